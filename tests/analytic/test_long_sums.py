"""The short cuts through sums of many terms, against the sums themselves."""

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

import conjucheck as cc
from conjucheck.analytic import Dirichlet
from conjucheck.analytic.conjugate.dirichlet_mixture import MixtureOfDirichlets
from conjucheck.analytic.distributions.gamma_table import TabulatedGammaMixture
from conjucheck.analytic.distributions.mixtures import GammaMixture


@pytest.mark.parametrize(
    ("weights", "shapes", "rates", "points"),
    [
        ([0.3, 0.7], [1, 3000], [2, 1000], [1e-200, 1e-9, 0.4, 2.9, 3.0, 3.2, 12, 40]),
        ([0.5, 0.5], [1e-4, 2], [1e-30, 1e30], [1e-306, 1e-100, 1e-30, 1, 1e30]),
        ([1 - 1e-9, 1e-9], [5, 40_000], [1, 2000], [1, 19.9, 20, 20.1]),  # a faint, narrow peak
    ],
)
@mp.workdps(40)
def test_a_table_of_gammas_agrees_with_mpmath(weights, shapes, rates, points):
    dist = TabulatedGammaMixture(np.array(weights), *np.array([[shapes], [rates]], dtype=float))
    parts = [list(map(mp.mpf, each)) for each in zip(weights, shapes, rates, strict=True)]
    for x in points:
        below = sum(w * mp.gammainc(a, 0, r * x, regularized=True) for w, a, r in parts)
        above = sum(w * mp.gammainc(a, r * x, mp.inf, regularized=True) for w, a, r in parts)
        density = sum(w * (r * x) ** a * mp.exp(-r * x) / mp.gamma(a) / x for w, a, r in parts)
        at = np.array([x])
        tail = special.ndtr(-abs(dist.score(at)[0]))
        assert tail == pytest.approx(float(min(below, above)), rel=1e-11, abs=0)
        assert dist.cdf(at)[0] == pytest.approx(float(below), rel=1e-11, abs=0)
        assert dist.log_density(at)[0] == pytest.approx(float(mp.log(density)), abs=1e-10)


def test_a_long_series_without_a_change_is_not_summed_for_each_value(monkeypatch):
    counts = np.random.default_rng(1).poisson(3, 1000)
    first, before = np.arange(1, 1000), np.cumsum(counts)[:-1]
    shapes = 1 + np.array([before, counts.sum() - before])
    rates = 1 + np.array([first, 1000 - first])
    weights = special.softmax(np.sum(special.gammaln(shapes) - shapes * np.log(rates), axis=0))
    parts = stats.gamma(shapes, scale=1 / rates)

    dist = cc.PoissonChangePoint(counts).posterior.marginals.take(np.array([1, 2]))
    monkeypatch.delattr(GammaMixture, "_scores")
    low, high = dist.hdi(0.95).T[..., None]
    assert (parts.cdf(high) - parts.cdf(low)) @ weights == pytest.approx(0.95, abs=1e-10)
    assert parts.pdf(low) @ weights == pytest.approx(parts.pdf(high) @ weights, rel=1e-8)


@pytest.mark.parametrize(
    ("a", "b", "m"), [(3, 5, 64), (0.5, 0.25, 127), (40, 70, 30_000), (1e12, 1e-4, 200)]
)
@mp.workdps(40)
def test_predicted_intervals_agree_with_mpmath(a, b, m):
    ends, held = Dirichlet([a, b]).predictive(m).interval_with_probability(0.9)
    a, b = mp.mpf(a), mp.mpf(b)
    masses = [mp.beta(a, b + m) / mp.beta(a, b)]
    for k in range(m):
        masses.append(masses[-1] * (m - k) * (a + k) / ((k + 1) * (b + m - k - 1)))
    low, high = np.searchsorted(np.cumsum(masses).astype(float), [0.05, 0.95])
    assert ends[0].tolist() == [low, high]
    assert held[0] == pytest.approx(float(sum(masses[low : high + 1])), rel=1e-12)


def test_each_share_of_a_mixture_is_scored_given_all_before_it():
    rng = np.random.default_rng(1)
    alpha = rng.uniform(4, 5, (3, 40))
    mixture = MixtureOfDirichlets([Dirichlet(row) for row in alpha], np.log([0.2, 0.3, 0.5]))
    points = mixture.draw(4000, rng)  # enough that the shares come in several blocks
    white = mixture.whiten(points, np.zeros_like(points))
    point = points[-1]
    for at in range(1, 39):
        merged = np.append(point[:at], point[at:].sum())
        seen = [stats.dirichlet.pdf(merged, [*row[:at], row[at:].sum()]) for row in alpha]
        own = stats.beta.cdf(point[at] / merged[-1], alpha[:, at], alpha[:, at + 1 :].sum(axis=1))
        expected = np.average(own, weights=np.multiply(seen, [0.2, 0.3, 0.5]))
        assert special.ndtr(white[-1, at]) == pytest.approx(expected, abs=1e-11)
