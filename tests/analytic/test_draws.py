import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from conjucheck.analytic import Dirichlet
from conjucheck.base.errors import InputError


def smallest_p_value(log_draws, dirichlet):
    """Test each marginal, on the logit scale, where tiny shares are still distinct."""
    others = [special.logsumexp(np.delete(log_draws, i, 1), 1) for i in range(len(dirichlet))]
    scores = dirichlet.marginals.normal_score(log_draws - np.transpose(others))
    return stats.kstest(scores, "norm").pvalue.min()


@pytest.mark.parametrize(
    "alpha", [[195, 245, 72, 51], [1e-3] * 4, [1e-4, 0.5, 3], [1e12, 9e12], [1e9, 1e9, 0.01]]
)
def test_draws_follow_the_marginals(alpha):
    exact, control = Dirichlet(alpha), Dirichlet(np.multiply(alpha, 1.3))
    assert smallest_p_value(exact.log_draw(20_000, 1), exact) > 1e-5
    assert smallest_p_value(control.log_draw(20_000, 1), exact) < 1e-5


def test_no_false_zeros_as_from_numpy_dirichlet():
    # P(share < 5e-324) is 0.75 * (5e-324) ** 0.01 = 0.044%; NumPy gives 49%.
    draws = Dirichlet([0.01] * 4).draw(20_000, 1)
    assert (draws == 0).mean(axis=0).max() < 0.002


def test_no_zero_over_zero_as_from_plain_gammas():
    dirichlet = Dirichlet([0.001] * 3)
    assert_allclose(dirichlet.draw(5000, 1).sum(axis=-1), 1, rtol=1e-14)
    assert np.isfinite(dirichlet.log_draw(5000, 1)).all()


def test_log_of_a_share_close_to_one_keeps_its_digits():
    logs = Dirichlet([1e13, 0.5]).log_draw(100, 1)
    assert_allclose(-logs[:, 0], np.exp(logs[:, 1]), rtol=1e-10)


def test_sizes_and_seeds():
    dirichlet = Dirichlet([0.5, 2, 3])
    assert [dirichlet.draw(size).shape for size in (0, (), (2, 5))] == [(0, 3), (3,), (2, 5, 3)]
    assert_array_equal(
        dirichlet.draw(5, 7), np.exp(dirichlet.log_draw(5, np.random.default_rng(7)))
    )
    assert not np.array_equal(dirichlet.draw(5, 7), dirichlet.draw(5, 8))


@pytest.mark.parametrize(("size", "seed"), [(-1, 1), (2.5, 1), (None, 1), (3, -1), (3, "x")])
def test_bad_size_or_seed(size, seed):
    with pytest.raises(InputError, match="whole number"):
        Dirichlet([1, 1]).draw(size, seed)
