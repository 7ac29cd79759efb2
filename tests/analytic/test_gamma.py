import mpmath
import numpy as np
import pytest
from scipy import special

from conjucheck.analytic import Gamma

SHAPES = [0.01, 0.5, 1, 2.5, 219, 1e5]


def cdf(shape, x):
    with mpmath.workdps(40):
        return mpmath.gammainc(shape, 0, x, regularized=True)


def test_hoffs_birth_rates():
    posterior = Gamma(2, 1).update([217, 66], [111, 44])
    np.testing.assert_allclose(posterior.mean, [1.955357, 1.511111], atol=5e-7)
    np.testing.assert_allclose(posterior.eti()[0], [1.704943, 2.222679], atol=5e-7)


@pytest.mark.parametrize("shape", SHAPES)
def test_quantiles_and_densities_agree_with_mpmath(shape):
    law = Gamma(shape, 3)
    for level in (0.025, 0.5, 0.975, 1 - 1e-6):
        (x,) = law.quantile(level)
        assert float(cdf(shape, 3 * x)) == pytest.approx(level, rel=1e-9)
        with mpmath.workdps(40):
            density = (
                shape * mpmath.log(3 * mpmath.mpf(x)) - 3 * mpmath.mpf(x) - mpmath.loggamma(shape)
            )
        assert law.log_density(x)[0] == pytest.approx(float(density) - np.log(x), abs=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_shortest_interval_holds_its_mass_and_has_level_ends(shape):
    ((low, high),) = Gamma(shape, 1).hdi(0.9)
    assert float(cdf(shape, high) - cdf(shape, low)) == pytest.approx(0.9, abs=1e-9)
    if shape > 1:
        assert (shape - 1) * np.log(high / low) == pytest.approx(high - low, rel=1e-9)
    else:
        assert low == 0


def test_far_tails_at_a_huge_shape_follow_wilson_and_hilferty():
    scores = np.array([[-8.0], [-5], [0], [5], [8]])
    x = 1e12 * (1 - 1 / 9e12 + scores / 3e6) ** 3
    np.testing.assert_allclose(Gamma(1e12, 1).score(x), scores, atol=1e-7)


@pytest.mark.parametrize("counts", [[217, 66], [0, 0], [10**12, 3]])
def test_the_evidence_is_a_product_of_negative_binomials(counts):
    with mpmath.workdps(50):
        terms = [
            mpmath.loggamma(y + 2.5)
            - mpmath.loggamma(2.5)
            - mpmath.loggamma(y + 1)
            + 2.5 * mpmath.log(mpmath.mpf(3) / (3 + t))
            + y * mpmath.log(mpmath.mpf(t) / (3 + t))
            for y, t in zip(counts, [10**11, 44], strict=True)
        ]
        expected = float(sum(terms))
    assert Gamma(2.5, 3).log_evidence(counts, [10**11, 44]) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_quick_scores_of_draws_are_the_exact_ones(shape):
    dist = Gamma([shape], [1])
    draws = dist.draw((4, 1000), 0)
    levels = special.ndtr(dist.score_of_draws(draws)[0, :20, 0])
    assert levels == pytest.approx([float(cdf(shape, x)) for x in draws[0, :20, 0]], abs=2e-3)
