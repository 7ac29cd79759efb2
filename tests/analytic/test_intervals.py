import numpy as np
import pytest
from numpy.testing import assert_allclose

from conjucheck.analytic import Beta
from conjucheck.base.errors import InputError
from tests.analytic import reference
from tests.analytic.reference import mp


def crossings(a, b, between, start):
    """Solve for two logits of equal density that enclose the mass ``between``."""
    a, b = mp.mpf(a), mp.mpf(b)

    def height(t):
        return (a - 1) * t - (a + b - 2) * mp.log1p(mp.exp(t))

    def misses(low, high):
        mass = reference.beta_tails(a, b, high)[0] - reference.beta_tails(a, b, low)[0]
        return mp.matrix([height(high) - height(low), mass - between])

    ends = mp.matrix([reference.logit(x) for x in start])
    density = reference.logit_density(a, b)
    for _ in range(2):
        slopes = [(a - 1) - (a + b - 2) * reference.expit(t) for t in ends]
        jacobian = mp.matrix([[-slopes[0], slopes[1]], [-density(ends[0]), density(ends[1])]])
        ends -= jacobian**-1 * misses(*ends)
    assert mp.norm(misses(*ends)) < 1e-15
    return [float(reference.expit(t)) for t in ends]


def test_published_intervals():
    assert_allclose(Beta(18, 92).eti(), [0.10090844, 0.23792856], atol=5e-9, rtol=0)
    assert_allclose(Beta(440, 123).eti(), [0.7465011, 0.8146597], atol=5e-8, rtol=0)


@pytest.mark.parametrize("prob", [0.5, 0.95, 0.9999])
@pytest.mark.parametrize(
    ("a", "b"),
    [(1.05, 3), (2, 2), (30, 4), (1000, 9090), (2, 1e12), (3850, 5e6), (1e12, 9e12)],
)
def test_hdi_of_a_peaked_density(a, b, prob):
    ends = Beta(a, b).hdi(prob)
    assert_allclose(ends, crossings(a, b, prob, ends), rtol=1e-9)


def test_hdi_at_an_edge():
    assert_allclose(Beta(1, 10).hdi(), [0, 1 - 0.05**0.1], rtol=1e-13)
    assert_allclose(Beta(10, 1).hdi(), [0.05**0.1, 1], rtol=1e-13)
    assert_allclose(Beta(0.001, 1).hdi(), [0, 0.95**1000], rtol=1e-11)
    assert_allclose(Beta(1, 0.5).hdi(), [1 - 0.95**2, 1], rtol=1e-13)
    assert_allclose(Beta(1 + 1e-12, 10).hdi(), [0, 1 - 0.05**0.1], rtol=1e-10)


def test_hdi_of_a_flat_density_is_central():
    assert_allclose(Beta(1, 1).hdi(0.8), [0.1, 0.9])


@pytest.mark.parametrize(("a", "b", "edge"), [(0.3, 0.6, 0), (0.6, 0.3, 1), (0.5, 0.5, 0)])
def test_hdi_of_a_u_shape_starts_at_the_heavier_edge(a, b, edge):
    low, high = Beta(a, b).hdi(0.6)
    assert edge in (low, high)
    assert abs(reference.beta_cdf(a, b, high) - reference.beta_cdf(a, b, low) - 0.6) < 1e-13
    starts = np.linspace(0, 0.4, 41)
    assert (
        high - low
        <= (Beta(a, b).quantile(starts + 0.6) - Beta(a, b).quantile(starts)).min() + 1e-13
    )


@pytest.mark.parametrize(
    ("a", "b", "prob"), [(0.3, 0.6, 0.8), (0.9, 0.2, 0.95), (1e-3, 2e-3, 0.99)]
)
def test_region_of_a_u_shape_has_two_parts(a, b, prob):
    (zero, low), (high, one) = Beta(a, b).hdi_region(prob)
    assert (zero, one) == (0, 1)
    assert_allclose([low, high], crossings(a, b, 1 - mp.mpf(prob), [low, high]), rtol=1e-10)


def test_region_of_any_other_density_is_the_hdi():
    assert Beta(0.5, 3).hdi_region() == (tuple(Beta(0.5, 3).hdi()),)
    with pytest.raises(InputError, match="single Beta"):
        Beta([1, 2], 3).hdi_region()


@pytest.mark.parametrize("prob", [1e-300, 1e-9, 0.95, 1 - 1e-15])
def test_searches_converge_at_every_scale(prob):
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-4, 13, (2, 3000))
    a[:300] = 1 + 10 ** rng.uniform(-15, 0, 300)
    beta = Beta(a, b)
    hdi, eti = beta.hdi(prob), beta.eti(prob)
    assert ((hdi[:, 0] >= 0) & (hdi[:, 0] <= hdi[:, 1]) & (hdi[:, 1] <= 1)).all()
    assert (np.diff(hdi) <= np.diff(eti) + 1e-11).all()


@pytest.mark.parametrize("method", ["eti", "hdi", "hdi_region"])
def test_bad_interval_probabilities(method):
    interval = getattr(Beta(0.5, 0.5), method)
    with pytest.raises(InputError, match=r"not 95\. Use 0\.95 for 95%"):
        interval(95)
    for prob in 0, 1, -0.5, np.nan, "0.95", None, True:
        with pytest.raises(InputError, match="between 0 and 1"):
            interval(prob)
