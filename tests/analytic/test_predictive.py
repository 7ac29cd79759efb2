import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conjucheck.analytic import Dirichlet
from conjucheck.base.errors import InputError
from tests.analytic import reference

PAIRS = [(195, 368), (1e-4, 1e-4), (0.5, 12), (3e12, 7e12), (1e13, 1e-4)]


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_small_survey(a, b):
    masses = [reference.beta_binomial(a, b, 30, k) for k in range(31)]
    mean = sum(k * mass for k, mass in enumerate(masses))
    variance = sum((k - mean) ** 2 * mass for k, mass in enumerate(masses))
    future = Dirichlet([a, b]).predictive(30)
    assert_allclose(future.pmf("1"), np.array(masses, dtype=float), rtol=1e-10, atol=1e-300)
    assert_allclose([future.mean[0], future.sd[0] ** 2], [float(mean), float(variance)], 1e-12)
    cdf = np.cumsum(masses).astype(float)
    assert_array_equal(future.interval(0.9)[0], np.searchsorted(cdf, [0.05, 0.95]))
    ((low, high), _), held = future.interval_with_probability(0.9)
    assert_allclose(held[0], float(sum(masses[low : high + 1])), rtol=1e-10)


def test_the_largest_survey():
    m, k = 1_000_000, 300_123
    masses = Dirichlet([3e12, 7e12]).predictive(m).pmf("1")
    assert_allclose(masses[k], float(reference.beta_binomial(3e12, 7e12, m, k)), rtol=1e-11)
    assert abs(masses.sum() - 1) < 1e-11


@pytest.mark.parametrize("m", [39, 199, 999_999])
def test_a_cdf_that_lands_on_the_tail_probability(m):
    # Under a flat prior the count is uniform on 0..m.
    expected = [(m + 1) // 40 - 1, 39 * (m + 1) // 40 - 1]
    assert Dirichlet([1, 1]).predictive(m).interval().tolist() == [expected] * 2
    held = Dirichlet([1, 1]).predictive(m).interval_with_probability()[1]
    assert_allclose(held, (expected[1] - expected[0] + 1) / (m + 1), rtol=1e-10)


def test_intervals_of_many_categories_follow_their_pmfs():
    future = Dirichlet(np.linspace(9, 0.01, 30)).predictive(100_000)
    intervals = future.interval()
    for position in 0, 13, 29:
        cdf = np.cumsum(future.pmf(str(position + 1)))
        assert_array_equal(intervals[position], np.searchsorted(cdf, [0.025, 0.975]))


def test_probability_by_the_urn_scheme():
    future = Dirichlet({"a": 1, "b": 2, "c": 3}).predictive(3)
    assert math.isclose(future.probability({"c": 2, "a": 1, "b": 0}), 3 * (1 * 3 * 4) / (6 * 7 * 8))
    assert math.isclose(future.pmf(["a", "b"])[3], (3 * 4 * 5) / (6 * 7 * 8))
    with pytest.raises(InputError, match="total 2, but the prediction is for 3"):
        future.probability([1, 1, 0])


@pytest.mark.parametrize("m", [0, -1, 2.5, 1_000_001, np.nan, "3", True])
def test_bad_numbers_of_answers(m):
    with pytest.raises(InputError, match="from 1 to 1,000,000"):
        Dirichlet([1, 1]).predictive(m)
