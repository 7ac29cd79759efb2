"""Discrete distributions for which SciPy has no CDF of their own."""

import math
from unittest.mock import Mock

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

import conjucheck as cc
from conjucheck.families.distributions import running_sums
from conjucheck.families.distributions.marginals import SciPyMarginals


@pytest.mark.parametrize(
    "law",
    [
        stats.betabinom(500, 2, 3),
        stats.betabinom([5, 300], 2, 3, loc=-2),
        stats.betanbinom(5, 9, 30),
        stats.nhypergeom(60, 20, 10),
        stats.zipf(4),
        stats.logser(0.9),
    ],
)
def test_scipy_does_not_sum_for_each_value(law, monkeypatch):
    draws, others = law.rvs((2, 4, 1000, *np.shape(law.mean())), random_state=1)
    points, levels = np.array([[-5], [1], [2], [4], [17], [299]]), np.array([[0.03], [0.5], [0.99]])
    cdf, quantiles = law.cdf(points), law.ppf(levels)
    sums = Mock(wraps=law.dist._cdfvec)
    monkeypatch.setattr(law.dist, "_cdfvec", sums)
    dist = SciPyMarginals(law, discrete=True)
    assert dist.cdf(points + 0.5) == pytest.approx(cdf, abs=1e-11)
    assert dist.quantile(levels).tolist() == quantiles.tolist()
    assert cc.check({"k": draws}, {"k": law}).verdict != "fail"
    assert cc.check({"k": np.maximum(draws, others)}, {"k": law}).verdict == "fail"
    assert sums.call_count < 50  # some of SciPy's moments start from its median


def test_both_interfaces_tell_whether_they_have_a_cdf():
    for law, expected in [
        (stats.binom(9, 0.5), True),
        (stats.Binomial(n=9, p=0.5), True),
        (stats.betabinom(9, 2, 3), False),
        (stats.make_distribution(stats.betabinom)(n=9, a=2, b=3), False),
    ]:
        assert running_sums.has_formula(law, "cdf") == expected


def test_a_far_upper_tail_keeps_its_digits():
    dist = SciPyMarginals(stats.betabinom(200, 2, 60), discrete=True)
    masses = [mp.binomial(200, k) * mp.beta(k + 2, 260 - k) for k in range(181, 201)]
    expected = float(sum(masses) / mp.beta(2, 60))
    assert special.ndtr(-dist.score(np.array([180.0]))) == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_flat_distribution_has_its_quantiles_on_the_steps():
    dist = SciPyMarginals(stats.betabinom(39, 1, 1), discrete=True)
    assert dist.quantile(np.arange(41)[:, None] / 40)[:, 0].tolist() == [0, *range(40)]


def test_the_table_grows_up_to_its_limit(monkeypatch):
    monkeypatch.setattr(running_sums, "_MOST_SUMS", 10_000)
    dist, points = SciPyMarginals(stats.zipf(2), discrete=True), [3, 1500, 2000, 2001, 9000]
    with pytest.raises(ValueError, match="limit of 10,000 values"):
        dist.cdf(np.array([1e9]))
    above = np.array([float(mp.zeta(2, k + 1) / mp.zeta(2)) for k in points])
    found = special.ndtr(-dist.score(np.array(points, dtype=float)[:, None]))
    assert found[:, 0] == pytest.approx(above, rel=1e-9)
    assert dist.quantile(1 - above[:, None] * (1 + 1e-6))[:, 0].tolist() == points


def test_a_hypergeometric_is_summed_only_far_in_its_tails(monkeypatch):
    law = stats.hypergeom(300, 120, 90)
    sums = Mock(wraps=law.dist._logsf)
    monkeypatch.setattr(law.dist, "_logsf", sums)
    points = [40, 50, 80]
    found = SciPyMarginals(law, discrete=True).score(np.array(points, dtype=float)[:, None])
    ways = [math.comb(120, k) * math.comb(180, 90 - k) for k in range(91)]
    above = [sum(ways[k + 1 :]) / sum(ways) for k in points]
    assert special.ndtr(-found[:, 0]) == pytest.approx(above, rel=1e-9, abs=0)
    assert [call.args[0].tolist() for call in sums.call_args_list] == [[80]]
