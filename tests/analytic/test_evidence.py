import decimal
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conjucheck.analytic import Dirichlet
from conjucheck.base.errors import InputError
from tests.analytic import reference
from tests.analytic.reference import mp


def assert_exact(found, expected):
    assert abs(found - expected) <= 1e-11 + math.ulp(found)


def test_phone_survey():
    prior, counts = Dirichlet([15, 15, 10, 10]), [180, 230, 62, 41]
    assert abs(prior.log_evidence(counts) + 17.379389814705) < 1e-12
    assert abs(prior.log_evidence(counts, ordered=True) + 616.135) < 5e-4


@pytest.mark.parametrize("n", [1e9, 1e12, 1e13])
def test_huge_totals_where_gammaln_differences_fail(n):
    # Under a flat prior all (n + 1)(n + 2) / 2 sets of counts are equally likely.
    found = Dirichlet([1, 1, 1]).log_evidence([n / 2, n / 2 - 7, 7])
    assert_exact(found, -math.log((n + 1) * (n + 2) / 2))


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(
    ("alpha", "counts"),
    [
        ([1e-4, 1e-4, 1e-4], [1e13, 0, 0]),
        ([3e12, 7e12], [3e11 + 2e9, 7e11 - 2e9]),
        ([3e12, 7e12], [1, 0]),
        ([1e-4, 1e13], [1e12, 5]),
    ],
)
def test_edges_of_the_limits(alpha, counts, ordered):
    expected = reference.log_evidence(alpha, counts, ordered)
    assert_exact(Dirichlet(alpha).log_evidence(counts, ordered), expected)


shapes = st.floats(-4, 12).map(lambda power: 10**power)
tallies = st.floats(-1, 12).map(lambda power: int(10**power))


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.tuples(shapes, shapes, tallies), min_size=2, max_size=6))
def test_any_scale(rows):
    alpha, other, counts = zip(*rows, strict=True)
    expected = reference.log_evidence(alpha, counts)
    assert_exact(Dirichlet(alpha).log_evidence(counts), expected)
    factor = Dirichlet(alpha).log_bayes_factor(counts, Dirichlet(other))
    assert_exact(factor, expected - reference.log_evidence(other, counts))


def test_no_data():
    prior = Dirichlet([0.5, 3])
    assert prior.log_evidence([0, 0]) == prior.log_evidence([0, 0], ordered=True) == 0
    assert prior.log_bayes_factor([0, 0], [0.1, 0.9]) == 0


def test_the_callers_decimal_settings_do_not_matter():
    with decimal.localcontext(prec=2, traps=[decimal.Inexact, decimal.FloatOperation]):
        assert_exact(Dirichlet([1, 1]).log_evidence([12345, 7]), -math.log(12353))


@pytest.mark.parametrize(
    ("counts", "shares"),
    [([727, 583, 137], [0.5, 0.375, 0.125]), ([5e11 + 1e6, 25e10, 25e10], [0.5, 0.25, 0.25])],
)
def test_bayes_factor_against_fixed_shares(counts, shares):
    fixed = mp.fsum(y * mp.log(share) for y, share in zip(counts, shares, strict=True))
    expected = reference.log_evidence([1, 2, 3], counts, ordered=True) - fixed
    assert_exact(Dirichlet([1, 2, 3]).log_bayes_factor(counts, shares), expected)


def test_rounded_shares_are_rescaled():
    counts = [3e11] * 3
    expected = reference.log_evidence([1, 1, 1], counts, ordered=True) + 9e11 * mp.log(3)
    assert_exact(Dirichlet([1, 1, 1]).log_bayes_factor(counts, [0.33] * 3), expected)


def test_fixed_shares_of_zero():
    assert Dirichlet([1, 1]).log_bayes_factor([3, 1], [1, 0]) == math.inf
    assert_exact(Dirichlet([1, 1]).log_bayes_factor([3, 0], [1, 0]), math.log(1 / 4))


def test_rivals_are_matched_by_label():
    prior = Dirichlet({"a": 3, "b": 1})
    assert_exact(prior.log_bayes_factor([1, 0], {"b": 0.75, "a": 0.25}), math.log(3))
    assert_exact(prior.log_bayes_factor([1, 0], Dirichlet({"b": 3, "a": 1})), math.log(3))
    assert_exact(prior.log_bayes_factor([1, 0], Dirichlet([1, 3])), math.log(3))


@pytest.mark.parametrize(
    ("against", "message"),
    [
        ([2, 3], "sum to 5"),
        ([1.5, -0.5], "negative"),
        ([0.5, 0.3, 0.2], "3 fixed shares for 2"),
        (Dirichlet({"a": 1, "c": 1}), "no category 'c'"),
    ],
)
def test_bad_rivals(against, message):
    with pytest.raises(InputError, match=message):
        Dirichlet({"a": 3, "b": 1}).log_bayes_factor([1, 0], against)
