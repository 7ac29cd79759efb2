"""An exact move leaves exact draws exact, whatever force bends its line."""

import numpy as np
import pytest
from scipy import stats

from conjucheck.conditional.climbing import climbed
from conjucheck.conditional.metric import Metric
from conjucheck.conditional.orbits import Flow, Start, picked
from conjucheck.core.density import Density

LAW = stats.gamma(2)


class Gammas(Density):
    """Two of them, with a wall at 0 and a gradient that is `wrong` times the true one."""

    def __init__(self, wrong):
        self.wrong = wrong

    def with_gradient(self, x):
        return LAW.logpdf(x).sum(axis=1), self.wrong * (1 / x - 1)

    constrain = unconstrain = None


def flow_for(density, rng):
    return Flow(density, np.arange(2), Start.at(density, LAW.rvs((500, 2), random_state=rng)))


@pytest.mark.parametrize("wrong", [1, 0, -0.5])
@pytest.mark.parametrize("is_weighed", [True, False])
def test_a_move_keeps_the_distribution_only_with_its_weights(rng, wrong, is_weighed):
    density = Gammas(wrong)
    x = LAW.rvs((20_000, 2), random_state=rng)
    orbits = flow_for(density, rng).orbits(Start.at(density, x), rng)
    weights = orbits.weights if is_weighed else np.full(orbits.weights.shape, 1 / 12)
    moved = orbits.x[np.arange(len(x)), picked(weights, rng)]
    assert np.mean(moved != x) > 0.3
    assert (stats.kstest(moved.ravel(), LAW.cdf).pvalue > 1e-3) == is_weighed


def test_the_metric_is_a_normal_posteriors_own_even_from_wrong_points(rng):
    covariance = np.array([[4, 1.99], [1.99, 1]])
    points = rng.normal(0, 3, (400, 2))
    metric = Metric.fit(points, -points @ np.linalg.inv(covariance))
    root = metric.outward(np.eye(2))
    np.testing.assert_allclose(root.T @ root, covariance, rtol=0.05)


def test_a_climb_reaches_the_mode(rng):
    peaks, _ = climbed(flow_for(Gammas(1), rng), np.array([[0.01, 40.0], [5, 5]]))
    np.testing.assert_allclose(peaks, 1, atol=0.1)
