import math
import pickle
from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from conjucheck.analytic import Beta
from conjucheck.base.errors import InputError
from conjucheck.base.limits import MAX_TOTAL, MIN_PRIOR
from tests.analytic import reference
from tests.analytic.reference import mp

SHAPES = [MIN_PRIOR, 1e-3, 0.5, 1, 30, 999, 1000, 1e9, MAX_TOTAL]
PAIRS = list(combinations_with_replacement(SHAPES, 2))
shapes = st.floats(math.log(MIN_PRIOR), math.log(MAX_TOTAL)).map(math.exp)


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_moments(a, b):
    raw = [mp.rf(mp.mpf(a), k) / mp.rf(mp.mpf(a) + b, k) for k in range(5)]
    variance = raw[2] - raw[1] ** 2
    fourth = raw[4] - 4 * raw[3] * raw[1] + 6 * raw[2] * raw[1] ** 2 - 3 * raw[1] ** 4
    for beta in Beta(a, b), Beta(b, a):
        assert_allclose(beta.variance, float(variance), rtol=1e-13)
        assert_allclose(beta.sd, float(mp.sqrt(variance)), rtol=1e-13)
        assert_allclose(beta.excess_kurtosis, float(fourth / variance**2 - 3), rtol=1e-8)
    assert_allclose(Beta(a, b).mean, float(raw[1]), rtol=1e-14)


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_normal_score_in_the_body_and_both_tails(a, b):
    def reach(shape, z):
        return z * z / (2 * shape) if shape < 1 else z * math.sqrt(1 / a + 1 / b)

    centre = math.log(a / b)
    for offset in -reach(a, 7.5), -reach(a, 0.5), 0, min(reach(b, 3), 12), reach(b, 7.5):
        if b > 1 and offset > 15:
            continue
        expected = reference.normal_score(a, b, centre + offset)
        tolerance = 1e-8 if abs(expected) < 8 else 1e-6 * abs(expected)
        assert abs(Beta(a, b).normal_score(centre + offset) - expected) < tolerance
        assert abs(Beta(b, a).normal_score(-centre - offset) + expected) < tolerance


@pytest.mark.parametrize(("a", "b", "logit"), [(195, 368, 30), (5, 1e12, 0), (1e9, 1e9, 0.09)])
def test_normal_score_far_beyond_underflow(a, b, logit):
    assert_allclose(Beta(a, b).normal_score(logit), reference.normal_score(a, b, logit), rtol=1e-6)


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_normal_score_is_finite_and_increasing(a, b):
    side = np.logspace(-5, 6, 1500)
    logits = math.log(a / b) + np.concatenate([-side[::-1], side])
    scores = Beta(a, b).normal_score(logits)
    assert np.isfinite(scores).all()
    assert (np.diff(scores) > 0).all()
    assert_array_equal(
        Beta(a, b).normal_score([-np.inf, np.inf, np.nan]), [-np.inf, np.inf, np.nan]
    )


def test_whole_shapes_where_scipy_betainc_is_off_by_3e_8():
    points = np.linspace(2e-8, 4e-8, 15)
    expected = [float(reference.beta_cdf(30, 1e9, x)) for x in points]
    assert_allclose(Beta(30, 1e9).cdf(points), expected, rtol=1e-12)


def test_quantile_where_scipy_ppf_gives_a_quarter():
    assert_allclose(Beta(1000, 9090).quantile(0.975), 0.1050128448, rtol=1e-9)


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_quantiles_are_within_1e_9_relative(a, b):
    for first, second, p in (a, b, 0.025), (a, b, 0.975), (b, a, 0.3):
        x = Beta(first, second).quantile(p)
        assert reference.beta_cdf(first, second, x * (1 - 1e-9)) <= p
        assert reference.beta_cdf(first, second, x * (1 + 1e-9) + 1e-323) >= p


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(shapes, shapes, st.floats(1e-12, 1 - 1e-12))
def test_quantile_inverts_the_cdf(a, b, p):
    beta = Beta(a, b)
    x = beta.quantile(p)
    assert beta.cdf(x * (1 - 1e-10)) <= p * (1 + 1e-12)
    assert beta.cdf(x * (1 + 1e-10) + 1e-323) >= p * (1 - 1e-12)


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_log_density(a, b):
    x = min(Beta(a, b).mean + Beta(a, b).sd, 0.9)
    expected = mp.log(reference.logit_density(a, b)(reference.logit(x)) / x / (1 - mp.mpf(x)))
    assert abs(Beta(a, b).log_density(x) - expected) < 1e-8


def test_edges_of_the_range():
    points = [-1, 0, 1, 2, np.nan]
    assert_array_equal(Beta(2, 3).cdf(points), [0, 0, 1, 1, np.nan])
    assert_array_equal(Beta(2e4, 3e4).sf(points), [1, 1, 0, 0, np.nan])
    assert_array_equal(Beta(2, 3).quantile([0, 1, np.nan]), [0, 1, np.nan])
    inf = np.inf
    assert_array_equal(Beta(0.5, 3).log_density(points), [-inf, inf, -inf, -inf, np.nan])
    assert_allclose(Beta([1, 3], [3, 1]).log_density([0, 1]), math.log(3))


def test_mode():
    beta = Beta([3, 1, 0.5, 2, 0.5, 1, 1, 0.5], [2, 2, 2, 0.5, 1, 0.5, 1, 0.7])
    assert_array_equal(beta.mode, [2 / 3, 0, 0, 1, 0, 1, np.nan, np.nan])


def test_median_of_a_power_law():
    assert_allclose(Beta([0.001, 5], 1).median, [0.5**1000, 0.5**0.2], rtol=1e-11)


def test_arrays_of_mixed_sizes_agree_with_scalars():
    logits = np.array([[-700.0], [-0.7], [3.0]])
    beta = Beta([0.01, 40, 5e4], [2, 80, 1e5])
    for column, (a, b) in enumerate(zip(beta.a, beta.b, strict=True)):
        single = Beta(a, b)
        assert_allclose(beta.normal_score(logits)[:, column], single.normal_score(logits[:, 0]))
        assert_allclose(beta.hdi()[column], single.hdi())
        assert_allclose(beta.eti()[column], single.eti())


def test_scalars_give_python_floats():
    beta = Beta(np.int64(2), 3)
    values = [beta.a, beta.mean, beta.sd, beta.excess_kurtosis, beta.mode, beta.median]
    values += [beta.cdf(0.1), beta.sf(0.1), beta.log_density(0.1), beta.normal_score(0)]
    assert {type(value) for value in values} == {float}


def test_is_an_immutable_value():
    beta = pickle.loads(pickle.dumps(Beta([1, 2], 3)))
    assert {beta} == {Beta([1, 2], [3, 3])}
    assert beta != Beta([1, 2], 4)
    with pytest.raises(AttributeError):
        beta.a = 1
    with pytest.raises(ValueError, match="read-only"):
        beta.a[0] = 1


@pytest.mark.parametrize("a", [0, -1, np.nan, np.inf, "2", None, True, [1, 2, 3]])
def test_bad_shapes(a):
    with pytest.raises(InputError):
        Beta(a, [1, 2])


def test_percentage_for_a_quantile():
    with pytest.raises(InputError, match=r"not 97\.5.*0\.975"):
        Beta(1, 1).quantile(97.5)
