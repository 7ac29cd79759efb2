import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conjucheck.analytic import Dirichlet
from conjucheck.base.errors import InputError
from tests.analytic import reference
from tests.analytic.reference import mp


def difference(*alpha):
    return Dirichlet(alpha).difference("1", "2")


def test_the_1988_poll():
    poll = Dirichlet([728, 584, 138])
    assert abs(poll.prob_greater("1", "2") - 0.99996566) < 5e-9
    assert abs(poll.difference("1", "2").cdf(0) - (1 - 0.99996566)) < 5e-9
    assert abs(poll.difference("1", "2").sd - 0.0248) < 5e-5


@pytest.mark.parametrize(("a", "b"), [(1e-4, 1e-3), (3, 400), (5e12, 5e12 + 4e6)])
def test_prob_greater(a, b):
    expected = float(reference.beta_tails(a, b, 0)[1])
    assert_allclose(Dirichlet([a, b, 7]).prob_greater("1", "2"), expected, rtol=1e-9)


def test_lists_stand_for_sums():
    whole, merged = Dirichlet([1, 2, 3, 4]), Dirichlet([5, 2, 3])
    assert whole.difference(["1", "4"], "2") == merged.difference("1", "2")
    assert whole.ratio("2", ["1", "4"]) == merged.ratio("2", "1")
    with pytest.raises(InputError, match="Both sides of the comparison hold '2'"):
        whole.prob_greater(["1", "2"], "2")


def test_moments_of_a_difference():
    # From the covariance matrix of Dirichlet(1, 2, 3): (5 + 8 + 2 * 2) / 252.
    assert_allclose([difference(1, 2, 3).mean, difference(1, 2, 3).sd ** 2], [-1 / 6, 17 / 252])
    assert_allclose(difference(1e13, 1e-4, 1e-4).sd ** 2, 5e-30, rtol=1e-12)


def test_difference_under_a_flat_prior_is_triangular():
    flat = difference(1, 1, 1)
    points = [-2, -1, -0.5, 0, 0.8, 1, np.nan]
    assert_allclose(flat.cdf(points), [0, 0, 0.125, 0.5, 0.98, 1, np.nan], rtol=1e-12)
    assert_allclose(flat.eti(0.96), [-0.8, 0.8], rtol=1e-12)
    assert_array_equal(flat.quantile([0, 0.5, 1, np.nan]), [-1, 0, 1, np.nan])


@pytest.mark.parametrize(
    ("a", "b", "c", "x"),
    [
        (2, 3, 4, 0.1),
        (0.5, 0.5, 0.5, 0.3),
        (0.001, 0.002, 0.003, 0.2),
        (0.001, 5, 0.001, 1e-5),
        (30, 0.01, 2, 0.9),
        (1e-4, 1e-4, 3, 1e-30),
        (40, 30, 0.01, 0.1),
        (3, 1, 0.2, 0.999),
    ],
)
def test_cdf_of_a_difference(a, b, c, x):
    expected = reference.difference_cdf(a, b, c, x)
    assert abs(difference(a, b, c).cdf(x) - expected) < 1e-11
    assert abs(difference(b, a, c).cdf(-x) - (1 - expected)) < 1e-11


def test_difference_of_two_categories_is_a_stretched_beta():
    assert_allclose(difference(18, 92).eti(), [2 * 0.10090844 - 1, 2 * 0.23792856 - 1], atol=1e-8)


def test_difference_of_two_rare_shares_is_a_laplace():
    # Each share is an exponential variable over 1e13, up to a relative error of 1e-13.
    rare = difference(1, 1, 1e13)
    assert_allclose(rare.eti(), np.array([1, -1]) * math.log(0.05) / 1e13, rtol=1e-10)


def test_difference_of_huge_shapes_is_an_edgeworth_series():
    a, b, c = reference.precise([3e12, 1e12, 5e12])
    n = a + b + c
    mean = (a - b) / n
    weights = [(a / n, 1 - mean), (b / n, -1 - mean), (c / n, -mean)]
    sd = mp.sqrt(mp.fsum(p * d**2 for p, d in weights) / (n + 1))
    skewness = 2 * mp.fsum(p * d**3 for p, d in weights) / ((n + 1) * (n + 2) * sd**3)
    for x in (float(mean + k * sd) for k in (-2, 0.1, 3)):
        z = (x - mean) / sd
        expected = mp.ncdf(z) - mp.npdf(z) * skewness / 6 * (z * z - 1)
        assert abs(difference(3e12, 1e12, 5e12).cdf(x) - expected) < 2e-9


@pytest.mark.parametrize(("a", "c"), [(5, 1e12), (1e12, 5), (1e9, 1e12), (1e-3, 0.5)])
def test_difference_from_a_vanishing_share_is_a_beta(a, c):
    x = Dirichlet([a, c]).marginal("1").quantile(0.9)
    assert abs(difference(a, 1e-14, c).cdf(x) - reference.beta_cdf(a, c, x)) < 1e-9


@pytest.mark.parametrize(
    "alpha", [(195, 245, 123), (1e-4, 1e-4, 1e-4), (1e13, 0.7, 300), (0.01, 0.01, 1e13)]
)
def test_quantiles_of_a_difference_invert_its_cdf(alpha):
    law, p = difference(*alpha), np.array([0.025, 0.6])
    x = law.quantile(p)
    margin = np.abs(x) * 1e-10 + 1e-320
    assert (law.cdf(x - margin) <= p).all()
    assert (law.cdf(x + margin) >= p).all()


@pytest.mark.parametrize(("a", "b"), [(1e-3, 2.5), (195, 245), (1e12, 3e12)])
def test_moments_of_a_ratio(a, b):
    first, second = (mp.rf(mp.mpf(a), k) / mp.rf(mp.mpf(b) - k, k) for k in (1, 2))
    ratio = Dirichlet([a, b, 4]).ratio("1", "2")
    assert_allclose(
        [ratio.mean, ratio.sd], [float(first), float(mp.sqrt(second - first**2))], 1e-13
    )


def test_moments_of_a_ratio_that_do_not_exist():
    assert Dirichlet([3, 1]).ratio("1", "2").mean == math.inf
    assert Dirichlet([3, 2]).ratio("1", "2").sd == math.inf


@pytest.mark.parametrize(("a", "b"), [(0.01, 0.01), (195, 245), (1e13, 0.5), (1e12, 3e12)])
def test_interval_of_a_ratio(a, b):
    ratio = Dirichlet([a, b]).ratio("1", "2")
    for p, x in zip([0.025, 0.975], ratio.eti(), strict=True):
        assert abs(reference.beta_tails(a, b, mp.log(x))[0] - p) < 1e-9
        assert abs(ratio.cdf(x) - p) < 1e-9
        assert_allclose(ratio.quantile(p), x, rtol=1e-10)


def test_edges_of_a_ratio():
    assert_array_equal(Dirichlet([2, 3]).ratio("1", "2").cdf([-1, 0, np.inf]), [0, 0, 1])
    assert_array_equal(Dirichlet([1e-4, 1e-4]).ratio("1", "2").eti(), [0, np.inf])
