"""Compare a solution with figures that were worked out without it."""

import mpmath as mp
import numpy as np
import pytest

import conjucheck as cc


def solved(model):
    return cc.solve(model, progress=False)


def marginal(problem, label):
    return problem.posterior.marginals.take(np.array([problem.posterior.labels.index(label)]))


def assert_moments(problem, expected, known_to=1e-9):
    """Require each (mean, sd) within the accuracy that the problem states, which must be small."""
    assert problem.accuracy <= 1e-4
    for label, (mean, sd) in expected.items():
        own = marginal(problem, label)
        allowed = (problem.accuracy + known_to) * float(sd)
        assert own.mean[0] == pytest.approx(float(mean), abs=allowed, rel=0), label
        assert np.sqrt(own.variance[0]) == pytest.approx(float(sd), abs=allowed, rel=0), label


def by_quadrature(density, edges):
    """Return the log integral, the mean and the sd of a density of one variable."""
    total, first, second = (mp.quad(lambda x, k=k: x**k * density(x), edges) for k in range(3))
    mean = first / total
    return float(mp.log(total)), float(mean), float(mp.sqrt(second / total - mean**2))


def on_grid(log_density, *edges, order=24):
    """Return the log integral, and each coordinate's (mean, sd), by Gauss's rule between edges."""
    points, weights = np.polynomial.legendre.leggauss(order)
    axes, lengths = [], []
    for own in map(np.asarray, edges):
        half = np.diff(own)[:, None] / 2
        axes.append((own[:-1, None] + half * (points + 1)).ravel())
        lengths.append((half * weights).ravel())
    grid = np.meshgrid(*axes, indexing="ij", sparse=True)
    logs = log_density(*grid) + sum(map(np.log, np.meshgrid(*lengths, indexing="ij", sparse=True)))
    masses = np.exp(logs - logs.max())
    total = masses.sum()

    def moments(values):
        mean = (masses * values).sum() / total
        return mean, np.sqrt((masses * (values - mean) ** 2).sum() / total)

    return logs.max() + np.log(total), moments, grid


def assert_same_as(problem, family, labels):
    """Require a built-in family's figures. `labels` are the solution's, in the family's order."""
    theirs = family.posterior.marginals
    ours = problem.posterior.marginals.take(
        np.array(list(map(problem.posterior.labels.index, labels)))
    )
    sd = np.sqrt(theirs.variance)
    np.testing.assert_array_equal(np.isfinite(ours.variance), np.isfinite(sd))
    has_sd = np.isfinite(sd)
    allowed = problem.accuracy + 1e-9
    assert np.max(np.abs(ours.mean - theirs.mean)[has_sd] / sd[has_sd]) <= allowed
    assert np.max(np.abs(np.sqrt(ours.variance[has_sd]) / sd[has_sd] - 1)) <= allowed
    levels = np.array([[0.001], [0.025], [0.3], [0.5], [0.9], [0.999]])
    points = theirs.quantile(levels)
    np.testing.assert_allclose(ours.cdf(points), theirs.cdf(points), atol=problem.posterior.error)
    if problem.log_evidence is not None:
        assert problem.log_evidence == pytest.approx(family.log_evidence, abs=allowed, rel=1e-12)
