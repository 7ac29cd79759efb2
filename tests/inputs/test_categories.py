from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conjucheck.analytic import Dirichlet, make_prior, parse_counts
from conjucheck.base.errors import InputError
from conjucheck.base.limits import MAX_CATEGORIES, MAX_TOTAL, MIN_PRIOR


@pytest.mark.parametrize(
    ("counts", "labels"),
    [
        ([3, 0], None),
        ((3.0, -0.0), None),
        (np.array([3, 0], dtype=np.uint8), None),
        ([np.int64(3), Decimal(0)], None),
        ({"a": 3, "b": 0}.values(), None),
        (pd.Series([3, 0]), None),
        (pd.Series([3, 0], dtype="Int64"), None),
        (Counter(b=3, a=0), ("b", "a")),
        ({"None": 3, "NA": 0}, ("None", "NA")),
        (pd.Series([3, 0], index=["x", "y"]), ("x", "y")),
        (pd.Series([3, 0], index=[1, 0]), ("1", "0")),
    ],
)
def test_kinds_of_counts(counts, labels):
    found, values = parse_counts(counts)
    assert found == labels
    assert values.dtype == np.float64
    assert_array_equal(values, [3, 0])


def test_counts_at_the_limits():
    assert parse_counts([2**31, MAX_TOTAL - 2**31])[1].sum() == MAX_TOTAL
    assert len(parse_counts(np.zeros(MAX_CATEGORIES))[1]) == MAX_CATEGORIES


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([3, -1], "category 2 is -1, which is negative"),
        ({"a": 3, "b": 2.5}, r"'b' is 2\.5, which is not a whole number"),
        ([0.35, 0.45, 0.2], "proportions. Multiply by the sample size"),
        ([35.1, 44.8, 20.1], "percentages"),
        ([3, None], "None, which is missing"),
        ([3, np.nan], "nan, which is missing"),
        (pd.Series([3, None], dtype="Int64"), "missing"),
        ([3, pd.NA], "missing"),
        (np.ma.array([3, 4], mask=[False, True]), "missing"),
        ([3, np.inf], "inf, which is too large"),
        ([3, 10**400], "too large"),
        ([3, True], "True, which is not a number"),
        (np.array([True, False]), "True, which is not a number"),
        ([3, "4"], "'4', which is text"),
        (pd.Series(["x", "y"]), "text"),
        ([3, 1j], "not a number"),
        ([[1, 2], [3, 4]], r"\[1, 2\], which is not a number"),
        (np.ones((2, 2)), r"table of shape \(2, 2\)"),
        (pd.DataFrame({"n": [1, 2]}), "table"),
        ("3,4", "Give a list"),
        ({3, 4}, "Give a list"),
        (7, "Give a list"),
        (None, "Give a list"),
        ([7], r"only one count \(7\)"),
        ([], "no counts"),
        (pd.Series([1, 2], index=["a", "a"]), "repeated: 'a'"),
        ({1: 1, "1": 2}, "repeated: '1'"),
        ({"a": 1, " ": 2}, "Label 2 is blank"),
        (pd.Series([1, 2], index=["a", None]), "Label 2 is blank"),
        ([MAX_TOTAL, 1], r"total 10000000000001, and the limit is 1e\+13"),
        ([1e308, 1e308], "limit"),
        (np.ones(MAX_CATEGORIES + 1), "100,001 categories, and the limit is 100,000"),
    ],
)
def test_bad_counts(counts, message):
    with pytest.raises(InputError, match=message):
        parse_counts(counts)


@pytest.mark.parametrize(
    ("prior", "alpha"),
    [
        (2, [2, 2]),
        (np.array(2.0), [2, 2]),
        (MIN_PRIOR, [MIN_PRIOR] * 2),
        (MAX_TOTAL / 2, [MAX_TOTAL / 2] * 2),
        ("FLAT", [1, 1]),
        ("Jeffreys", [0.5, 0.5]),
        ([4, 6], [4, 6]),
        (pd.Series([4, 6]).to_numpy(), [4, 6]),
        ({"b": 6, "a": 4}, [4, 6]),
        (pd.Series({"b": 6, "a": 4}), [4, 6]),
        (Dirichlet({"b": 6, "a": 4}), [4, 6]),
        (Dirichlet([4, 6]), [4, 6]),
    ],
)
def test_kinds_of_prior(prior, alpha):
    assert make_prior(prior, dict.fromkeys("ab").keys()) == Dirichlet(alpha, ["a", "b"])


def test_numbered_categories_are_matched_by_label():
    assert_array_equal(make_prior(Dirichlet([4, 6]), ["2", "1"]).alpha, [6, 4])
    assert_array_equal(make_prior({1: 4, 2: 6}, ["2", "1"]).alpha, [6, 4])


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (0, "is 0, which is not positive"),
        ([1, -2], "'b' is -2"),
        (np.nan, "missing"),
        (np.inf, "too large"),
        (True, "True, which is not a number"),
        (None, "The prior is None"),
        ("uniform", "'uniform'.*'flat' or 'jeffreys'"),
        ([1, 2, 3], "3 prior values for 2 categories"),
        ({"a": 1, "B": 1}, "no prior value for 'b', and there is no category 'B'"),
        (Dirichlet({"x": 1, "y": 1}), "do not match"),
        (1e-5, r"1e-05, below the limit. Use 0\.0001"),
        (Dirichlet([1e-5, 1]), "below the limit"),
        (MAX_TOTAL, "totals 20000000000000"),
    ],
)
def test_bad_priors(prior, message):
    with pytest.raises(InputError, match=message):
        make_prior(prior, ["a", "b"])


def test_a_rival_prior_is_paired_by_index_as_the_prior_is():
    counts = pd.Series([9, 1]).sort_values()
    prior = Dirichlet(pd.Series([2, 8]))
    assert Dirichlet(pd.Series([8, 2], counts.index)).log_bayes_factor(counts, prior) == 0


def test_prior_from_a_mean():
    assert_allclose(Dirichlet.from_mean([0.3, 0.3, 0.2, 0.2], 50).alpha, [15, 15, 10, 10])
    assert_allclose(Dirichlet.from_mean([0.33] * 3, 6).alpha, 2)
    assert_allclose(Dirichlet.from_mean(np.full(3, 1 / 3, np.float32), 6).alpha, 2)
    assert_allclose(Dirichlet.from_mean({"b": 0.6, "a": 0.4}, 10, ["a", "b"]).alpha, [4, 6])


@pytest.mark.parametrize(
    ("mean", "size", "message"),
    [
        ([0.3, 0.3, 0.3], 5, r"sum to 0\.9, not 1"),
        ([0.333, 0.333, 0.324], 5, r"sum to 0\.99, not 1"),
        ([40, 60], 5, r"Write 30% as 0\.3"),
        ([0, 1], 5, "not positive"),
        ([0.5, 0.5], -1, "sample size is -1"),
        ([0.5, 0.5], None, "sample size is None"),
    ],
)
def test_bad_means(mean, size, message):
    with pytest.raises(InputError, match=message):
        Dirichlet.from_mean(mean, size)
