"""Comparisons of independent shares, against closed forms in mpmath."""

import mpmath as mp
import numpy as np
import pytest

from conjucheck.analytic import Beta, Dirichlet
from conjucheck.analytic.comparisons.best import best_of
from conjucheck.analytic.comparisons.independent import IndependentDifference, IndependentRatio

SHAPES = [(0.01, 0.01), (0.01, 40), (3, 0.5), (30, 70)]


@pytest.fixture(autouse=True)
def _precise():
    with mp.workdps(40):
        yield


def close(expected):
    return pytest.approx(float(expected), abs=1e-10)


def millers_sum(a, b, c, d):
    """P(Beta(a, b) > Beta(c, d)) for whole a, as Evan Miller gives it."""
    b, c, d = map(mp.mpf, (b, c, d))
    terms = (mp.beta(c + i, b + d) / ((b + i) * mp.beta(1 + i, b)) for i in range(a))
    return mp.fsum(terms) / mp.beta(c, d)


def partial_moment(a, b, power, low, high):
    return mp.betainc(mp.mpf(a) + power, b, low, high) / mp.beta(a, b)


@pytest.mark.parametrize(
    ("a", "b", "c", "d"),
    [
        (90, 20, 513, 314),
        (1, 0.01, 0.01, 0.01),
        (2, 1e9, 0.01, 1e7),
        (3, 5, 4e9, 6e9),
        (40, 1e9, 50, 1e9),
        (5, 200, 60, 40),
    ],
)
def test_two_groups_match_millers_sum(a, b, c, d):
    first, second = Beta(a, b), Beta(c, d)
    ahead = millers_sum(a, b, c, d)
    # E[(Y - X)+], since x times a Beta density is its mean times the density with a + 1.
    loss = c / (mp.mpf(c) + d) * (1 - millers_sum(a, b, mp.mpf(c) + 1, d))
    loss -= a / (mp.mpf(a) + b) * (1 - millers_sum(a + 1, b, c, d))
    probability, losses = best_of(Beta([a, c], [b, d]))
    assert probability == pytest.approx([float(ahead), float(1 - ahead)], rel=1e-9, abs=1e-15)
    assert losses[0] == pytest.approx(float(loss), rel=1e-9, abs=0)
    assert IndependentDifference(first, second).cdf(0) == close(1 - ahead)
    assert IndependentRatio(first, second).cdf(1) == close(1 - ahead)


@pytest.mark.parametrize("scale", [0.01, 1, 1e9])
def test_the_maximum_of_powers_is_a_power(scale):
    a = scale * np.r_[np.linspace(1, 3, 300), 1, 1]
    probability, loss = best_of(Beta(a, 1))
    np.testing.assert_allclose(probability, a / a.sum(), rtol=1e-9)
    np.testing.assert_allclose(loss, 1 / (a + 1) - 1 / (a.sum() + 1), rtol=1e-9)


def test_huge_symmetric_shares_differ_as_normal_ones_do():
    # Their skewness cancels, and their kurtosis is of order 1e-9.
    first, second = Beta(1e9 + 2e4, 1e9 - 2e4), Beta(1e9 - 2e4, 1e9 + 2e4)
    mean, sd = 2e-5, mp.sqrt(2 * (0.25 - 1e-10) / (2e9 + 1))
    probability, loss = best_of(Beta([first.a, second.a], [first.b, second.b]))
    z = mean / sd
    assert probability[0] == pytest.approx(float(mp.ncdf(z)), abs=1e-9)
    assert loss[0] == pytest.approx(float(sd * mp.npdf(z) - mean * mp.ncdf(-z)), rel=1e-8, abs=0)
    high = IndependentDifference(first, second).eti(float(mp.erf(mp.sqrt(2))))[1]
    assert high == pytest.approx(float(mean + 2 * sd), rel=1e-8, abs=0)


@pytest.mark.parametrize(("a", "b"), SHAPES)
def test_the_difference_from_a_uniform_share(a, b):
    def cdf(d):  # the mean of 1 + d - X, kept within 0 and 1
        low, high = max(mp.mpf(d), 0), min(1 + mp.mpf(d), 1)
        inner = (1 + mp.mpf(d)) * partial_moment(a, b, 0, low, high)
        return partial_moment(a, b, 0, 0, low) + inner - partial_moment(a, b, 1, low, high)

    dist = IndependentDifference(Beta(a, b), Beta(1, 1))
    for d in (-0.9, -1e-9, 0.3):
        assert dist.cdf(d) == close(cdf(d))
    assert cdf(dist.quantile(0.025)) == close(0.025)


@pytest.mark.parametrize(("a", "b"), SHAPES)
@pytest.mark.parametrize("c", [0.01, 4])
def test_the_ratio_to_a_power(a, b, c):
    def cdf(r):  # the mean of 1 - (X / r) ** c, where that is positive
        top = min(mp.mpf(r), 1)
        return partial_moment(a, b, 0, 0, top) - partial_moment(a, b, c, 0, top) / mp.mpf(r) ** c

    dist = IndependentRatio(Beta(a, b), Beta(c, 1))
    for r in (1e-30, 0.4, 1 - 1e-9, 50):
        assert dist.cdf(r) == close(cdf(r))
    assert cdf(dist.eti(0.8)[1]) == close(0.9)


def test_the_moments_of_a_ratio_exist_only_for_a_large_enough_denominator():
    mean, square = (
        partial_moment(3, 4, k, 0, 1) * partial_moment(2.5, 7, -k, 0, 1) for k in (1, 2)
    )
    dist = IndependentRatio(Beta(3, 4), Beta(2.5, 7))
    assert (dist.mean, dist.sd) == (close(mean), close(mp.sqrt(square - mean**2)))
    assert IndependentRatio(Beta(3, 4), Beta(2, 7)).sd == np.inf
    assert IndependentRatio(Beta(3, 4), Beta(1, 7)).mean == np.inf


@pytest.mark.parametrize(
    "rows",
    [[[512, 313, 0], [89, 19, 2]], [[10**12, 2 * 10**12, 7], [10**12 + 10**6, 2 * 10**12, 0]]],
)
def test_the_bayes_factor_for_separate_shares(rows):
    alpha = [0.5, 2, 1]

    def log_beta(counts):
        shapes = [mp.mpf(a) + int(n) for a, n in zip(alpha, counts, strict=True)]
        return mp.fsum(map(mp.loggamma, shapes)) - mp.loggamma(mp.fsum(shapes))

    expected = sum(map(log_beta, rows)) - log_beta([0, 0, 0]) - log_beta(np.sum(rows, axis=0))
    assert Dirichlet(alpha).log_bayes_factor_of_groups(rows) == close(expected)
