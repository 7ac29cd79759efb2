import numpy as np
import pytest
from numpy.testing import assert_allclose

from conjucheck.analytic import Dirichlet
from conjucheck.base.limits import MAX_CATEGORIES
from tests.analytic import reference
from tests.analytic.reference import mp


def test_phone_survey_where_plain_quad_finds_nothing():
    assert abs(Dirichlet([195, 245, 72, 51]).prob_largest()[1] - 0.991541476992) < 1e-12


@pytest.mark.parametrize("shapes", [[4, 3, 2], [12, 14, 13, 1], [5, 5, 6, 2, 2]])
def test_close_counts(shapes):
    expected = reference.prob_largest_whole(shapes)
    assert_allclose(Dirichlet(shapes).prob_largest(), expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (1e-4, 3e-4),
        (1e-3, 2.5),
        (0.5, 0.7),
        (990, 1030),
        (20, 90),
        (1e7, 1e7 + 2e4),
        (5e12, 5e12 + 3e6),
    ],
)
def test_two_categories_are_a_beta_tail(a, b):
    below, above = reference.beta_tails(a, b, 0)
    assert_allclose(Dirichlet([a, b]).prob_largest(), [float(above), float(below)], rtol=1e-9)


def test_three_huge_shapes_are_a_normal_orthant():
    # Skewness moves the answer by about shape ** -0.5.
    expected = mp.quad(lambda z: mp.npdf(z) * mp.ncdf(z + 1) * mp.ncdf(z + 2), [-10, 0, 10])
    found = Dirichlet([1e12 + 2e6, 1e12 + 1e6, 1e12]).prob_largest()[0]
    assert abs(found - expected) < 1e-6


def test_mixed_scales():
    assert_allclose(Dirichlet([1e9, 1e9, 1e-4]).prob_largest(), [0.5, 0.5, 0], atol=1e-11)
    assert_allclose(Dirichlet([1e13, 1]).prob_largest(), [1, 0], atol=1e-11)


def test_one_category_against_the_most_allowed():
    # The others' maximum is a sum of exponentials of rates 1..n, and P(Gamma(2) > m) is
    # (1 + m) exp(-m), which gives the harmonic number H(n + 1) over n + 1.
    alpha = np.ones(MAX_CATEGORIES)
    alpha[7] = 2
    found = Dirichlet(alpha).prob_largest()
    assert_allclose(found[7], float(mp.harmonic(MAX_CATEGORIES) / MAX_CATEGORIES), rtol=1e-9)
    assert abs(found.sum() - 1) < 1e-10


@pytest.mark.parametrize(("low", "high"), [(1e-4, 1e-3), (0.5, 3), (900, 1100), (1e8, 1.0005e8)])
def test_many_distinct_shapes(low, high):
    found = Dirichlet(np.linspace(low, high, 1000)).prob_largest()
    assert abs(found.sum() - 1) < 1e-10
    assert (np.diff(found) >= 0).all()


def test_equal_shapes():
    assert_allclose(Dirichlet([0.01] * 5).prob_largest(), 0.2)
