"""Carry independent standard normals to the posterior of each family, without conjucheck.

Any imitation of a sampler on the normal distribution then imitates it on all of them.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import special, stats

import conjucheck as cc
from benchmarks import chains, faults
from conjucheck.jobs.problems import as_problem


class Target(NamedTuple):
    """`carry` maps (..., dim) normals to the problem's columns."""

    problem: cc.Problem
    dim: int
    carry: Callable

    def __call__(self, normals):
        return self.carry(np.clip(normals, -7.9, 7.9))


def _gammas(normals, shapes):
    return np.exp(chains.to_log_gammas(normals, shapes))


def _births(normals):
    return _gammas(normals, [219, 68]) / [112, 45]


def _wall(normals):
    return 2 * special.ndtr(-normals) ** -0.25


def _by_table(grid, masses):
    """Return the quantile function, in normal scores, of a density on a fine grid."""
    below, above = np.cumsum(masses) - masses / 2, np.cumsum(masses[::-1])[::-1] - masses / 2
    scores = np.sign(below - above) * -special.ndtri(np.minimum(below, above) / masses.sum())
    return partial(np.interp, xp=scores, fp=grid)


def _two_modes(problem):
    logits = np.linspace(-8, 14, 200_001)
    shapes, shares = problem.priors + problem.counts, special.expit(logits)
    evidences = special.betaln(*shapes.T) - special.betaln(*problem.priors.T)
    parts = stats.beta.pdf(shares[:, None], *shapes.T) @ (problem.weights * np.exp(evidences))
    quantile = _by_table(logits, parts * shares * (1 - shares))
    return lambda normals: special.expit(quantile(normals) * [1, -1])


def _regression(problem):
    """Under the reference prior."""
    orthogonal, root = np.linalg.qr(problem.X)
    centre = np.linalg.solve(root, orthogonal.T @ problem.y)
    squares, dof = np.sum((problem.y - problem.X @ centre) ** 2), len(problem.y) - len(root)

    def carry(normals):
        sigma = np.sqrt(squares / 2 / _gammas(-normals[..., :1], [dof / 2]))
        return np.concatenate(
            [centre + sigma * normals[..., 1:] @ np.linalg.inv(root).T, sigma], -1
        )

    return carry


def _schools(problem):
    """With mu ~ N(0, 5) and tau ~ half-Cauchy(5)."""
    y, se = problem.y, problem.se

    def given(tau):
        precisions = 1 / (se**2 + tau**2)
        variance = 1 / (1 / 25 + precisions.sum(axis=-1, keepdims=True))
        return precisions, variance * (precisions @ y)[..., None], variance

    logs = np.linspace(-36, 9, 100_001)
    precisions, mean, variance = given(np.exp(logs)[:, None])
    heights = (np.log(precisions) - precisions * y**2).sum(axis=1, keepdims=True)
    heights += np.log(variance) + mean**2 / variance
    quantile = _by_table(logs, np.exp(heights[:, 0] / 2 + logs) / (25 + np.exp(2 * logs)))

    def carry(normals):
        tau = np.exp(quantile(normals[..., :1]))
        precisions, mean, variance = given(tau)
        mu = mean + np.sqrt(variance) * normals[..., 1:2]
        theta = mu + tau**2 * precisions * (y - mu)
        theta += se * tau * np.sqrt(precisions) * normals[..., 2:]
        return np.concatenate([mu, tau, theta], axis=-1)

    return carry


def _change_point(problem):
    """Under Gamma(1, 1) priors."""
    before, times = np.cumsum(problem.counts)[:-1], np.arange(1, len(problem.counts))
    shapes = 1 + np.stack([before, problem.counts.sum() - before], axis=1)
    rates = 1 + np.stack([times, len(problem.counts) - times], axis=1)
    masses = special.softmax((special.gammaln(shapes) - shapes * np.log(rates)).sum(axis=1))

    def carry(normals):
        index = np.cumsum(masses)[:-1].searchsorted(special.ndtr(normals[..., 0]))
        own = special.gammaincinv(shapes[index], special.ndtr(normals[..., 1:])) / rates[index]
        return np.concatenate([1.0 + index[..., None], own], axis=-1)

    return carry


def _of_law(law):
    if isinstance(law.dist, stats.rv_discrete):
        values = np.arange(law.ppf(1e-15), law.isf(1e-15) + 1)
        levels = special.ndtri(law.cdf(values[:-1]))
        return Target(as_problem({"x": law}), 1, lambda z: values[levels.searchsorted(z)])
    return Target(as_problem({"x": law}), 1, lambda z: law.ppf(special.ndtr(z)))


@cache
def target(name):
    if name in _LAWS:
        return _of_law(_LAWS[name])
    problem, (dim, build) = cc.named_problem(name), _NAMED[name]
    return Target(problem, dim, build(problem))


_LAWS = {
    "normal": stats.norm(),
    "Poisson(5)": stats.poisson(5),
    "Poisson(40)": stats.poisson(40),
    "Binomial(20, 0.3)": stats.binom(20, 0.3),
}
_NAMED = {
    "phones": (3, lambda _: faults.assemble),
    "births": (2, lambda _: _births),
    "wall": (1, lambda _: _wall),
    "two-modes": (1, _two_modes),
    "far-modes": (1, _two_modes),
    "longley": (8, _regression),
    "eight-schools": (10, _schools),
    "coal": (3, _change_point),
}
FAMILIES = ("phones", "births", "wall", "two-modes", "longley", "eight-schools", "coal")
DISCRETE = ("Poisson(5)", "Poisson(40)", "Binomial(20, 0.3)")
