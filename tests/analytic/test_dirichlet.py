import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conjucheck.analytic import Beta, Dirichlet
from conjucheck.base.errors import InputError
from tests.analytic import reference
from tests.analytic.reference import mp

PRIOR = Dirichlet({"iPhone": 15, "Android": 15, "Windows": 10, "Other": 10})
PHONES = PRIOR.update([180, 230, 62, 41])


def test_phone_survey():
    means = [0.3463587922, 0.4351687389, 0.1278863233, 0.0905861456]
    variances = [4.0140847387e-4, 4.3581011983e-4, 1.9775072977e-4, 1.4606435437e-4]
    eti = [0.30762481, 0.38612673, 0.39448634, 0.47628745, 0.10160747, 0.15666790]
    hdi = [0.30726721, 0.38575614, 0.39433379, 0.47613267, 0.10078246, 0.15573423]
    assert_allclose(PHONES.mean, means, atol=5e-11, rtol=0)
    assert_allclose(PHONES.variance, variances, atol=5e-15, rtol=0)
    assert_allclose(PHONES.eti().ravel(), [*eti, 0.06831356, 0.11561119], atol=5e-9, rtol=0)
    assert_allclose(PHONES.hdi().ravel(), [*hdi, 0.06742455, 0.11456906], atol=5e-9, rtol=0)


def test_published_means():
    flat = Dirichlet([1, 1, 1])
    assert_allclose(flat.update([3, 2, 1]).mean, [4 / 9, 3 / 9, 2 / 9])
    assert_allclose(flat.update([727, 583, 137]).mean, [0.502, 0.403, 0.095], atol=5e-4)


def test_update_in_batches_and_by_label():
    first = {"Other": 1, "Windows": 2, "Android": 30, "iPhone": 80}
    assert PRIOR.update(first).update([100, 200, 60, 40]) == PHONES
    assert PRIOR.update([0, 0, 0, 0]) == PRIOR


def test_integer_shapes_do_not_overflow():
    variance = Dirichlet(np.array([1_100_000, 1_100_000], dtype=np.int32)).variance
    assert_allclose(variance, 0.25 / 2_200_001, rtol=1e-14)


def test_a_tiny_rest_does_not_cancel():
    dirichlet = Dirichlet([1e13, 1e-4, 2e-4])
    assert_allclose(dirichlet.marginals.b[0], 3e-4, rtol=1e-15)
    assert_allclose(dirichlet.marginal("1").b, 3e-4, rtol=1e-15)
    assert_allclose(dirichlet.variance[0], 3e-30, rtol=1e-12)


def test_covariance():
    expected = np.array([[5, -2, -3], [-2, 8, -6], [-3, -6, 9]]) / (36 * 7)
    assert_allclose(Dirichlet([1, 2, 3]).covariance, expected, rtol=1e-14)


def test_mode():
    assert_allclose(Dirichlet([1, 2, 4]).mode, [0, 0.25, 0.75])
    assert_array_equal(Dirichlet([0.5, 2]).mode, [0, 1])
    for alpha in [1, 1, 1], [0.5, 2, 2], [0.5, 0.5]:
        assert np.isnan(Dirichlet(alpha).mode).all()


@pytest.mark.parametrize(
    ("alpha", "theta"),
    [
        ([2, 3, 4], [0.25, 0.125, 0.625]),
        ([1e-3, 1e-3, 5], [1e-300, 0.5, 0.5]),
        ([1e12, 1e12, 2e12], [0.25 + 2**-21, 0.25, 0.5 - 2**-21]),
        ([1e13, 1e-4, 3], [1 - 2**-40, 2**-41, 2**-41]),
    ],
)
def test_log_density(alpha, theta):
    shapes = reference.precise(alpha)
    kernel = mp.fsum((a - 1) * mp.log(x) for a, x in zip(shapes, theta, strict=True))
    assert abs(Dirichlet(alpha).log_density(theta) - (kernel - reference.log_beta(shapes))) < 1e-8


def test_log_density_on_and_off_the_edge():
    points = [[0, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 0.5, 0.5], [-1, 1, 1], [np.nan, 0.5, 0.5]]
    expected = [math.log(6), -np.inf, -np.inf, -np.inf, np.nan]
    assert_allclose(Dirichlet([1, 2, 2]).log_density(points), expected)
    assert Dirichlet([0.5, 2]).log_density([0, 1]) == np.inf
    with pytest.raises(InputError, match="last axis"):
        PHONES.log_density([0.5, 0.5])


def test_sums_and_groups():
    assert PHONES.sum_of(["iPhone", "Android"]) == Beta(440, 123)
    grouped = PHONES.grouped({"small": ["Other", "Windows"]})
    assert grouped == Dirichlet({"iPhone": 195, "Android": 245, "small": 123})
    assert PHONES.grouped({"Other": ["Windows", "Other"]}).marginal("Other") == Beta(123, 440)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"x": ["Nokia"]}, "no category 'Nokia'. Choose from 'iPhone'"),
        ({"x": []}, "No category"),
        ({"x": ["Other", "Other"]}, "repeated: 'Other'"),
        ({"x": ["Other"], "y": ["Other"]}, "in both 'x' and 'y'"),
        ({"Other": ["iPhone", "Android"]}, "Rename the group"),
        ({"x": PHONES.labels}, "every category"),
        (["iPhone"], "mapping"),
    ],
)
def test_bad_groups(groups, message):
    with pytest.raises(InputError, match=message):
        PHONES.grouped(groups)


def test_the_sum_of_everything_is_refused():
    with pytest.raises(InputError, match="always sum to 1"):
        PHONES.sum_of(PHONES.labels)


def test_prior_size():
    assert PRIOR.with_size(500) == Dirichlet([150, 150, 100, 100], PRIOR.labels)
    with pytest.raises(InputError, match="sample size is 0"):
        PRIOR.with_size(0)


def test_shrinkage():
    parts = PRIOR.shrinkage([180, 230, 62, 41])
    assert parts.prior_weight == 50 / 563
    assert_allclose(parts.prior_mean, [0.3, 0.3, 0.2, 0.2])
    assert_allclose(parts.observed_share, np.array([180, 230, 62, 41]) / 513)
    assert_allclose(parts.posterior_mean, np.array([195, 245, 72, 51]) / 563)


def test_shrinkage_with_no_data():
    parts = PRIOR.shrinkage([0, 0, 0, 0])
    assert parts.prior_weight == 1
    assert np.isnan(parts.observed_share).all()
    assert_allclose(parts.posterior_mean, [0.3, 0.3, 0.2, 0.2])


def test_is_an_immutable_value():
    source = np.array([1.0, 2.0])
    dirichlet = Dirichlet(source)
    source[0] = 9
    copy = pickle.loads(pickle.dumps(dirichlet))
    assert {copy} == {Dirichlet({"1": 1, "2": 2})}
    assert copy != Dirichlet([1, 2], ["a", "b"])
    with pytest.raises(AttributeError):
        copy.labels = ("a", "b")
    with pytest.raises(ValueError, match="read-only"):
        copy.alpha[0] = 5


def test_repr_stays_short():
    assert repr(Dirichlet(np.ones(1000))).endswith("'12': 1, ... 988 more})")


@pytest.mark.parametrize("alpha", [[1], [1, 0], [1, np.inf], [1, np.nan], [[1, 2]], 3, "12"])
def test_bad_shapes(alpha):
    with pytest.raises(InputError):
        Dirichlet(alpha)


def test_import_is_light():
    code = "import sys, conjucheck.analytic; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy.stats", "scipy.optimize", "scipy.integrate", "pandas"} & set(loaded)
