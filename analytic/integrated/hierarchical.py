"""The posterior of a hierarchical normal model. The columns are mu, tau, and then theta."""

from functools import cached_property

import numpy as np

from conjucheck.analytic.distributions.marginals import Continuous
from conjucheck.analytic.distributions.mixtures import NormalMixture
from conjucheck.analytic.integrated.scale import ScalePosterior
from conjucheck.analytic.integrated.scale_priors import ScalePrior
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI, log_normal
from conjucheck.base.arrays import Floats, blocks


class HierarchicalPosterior:
    """y ~ N(theta, se), theta ~ N(mu, tau), and mu ~ N(mean, sd). Given tau, all else is normal."""

    def __init__(
        self, y: Floats, se: Floats, mean: float, sd: float, tau_prior: ScalePrior
    ) -> None:
        self._y, self._se, self._mean, self._sd = y, se, mean, sd
        self.tau = ScalePosterior(tau_prior, self._log_likelihood)

    def _mu_given(self, tau: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the precision of each y about mu, and mu's mean and sd, for a column of tau."""
        precisions = 1 / (self._se**2 + tau**2)
        variance = 1 / (self._sd**-2 + precisions.sum(axis=1, keepdims=True))
        mean = variance * (self._mean / self._sd**2 + precisions @ self._y[:, None])
        return precisions, mean, np.sqrt(variance)

    def _log_likelihood(self, tau: Floats) -> Floats:
        found = np.empty(len(tau))
        for rows in blocks(len(tau), len(self._y)):
            precisions, mean, sd = self._mu_given(tau[rows, None])
            groups = (np.log(precisions) - precisions * (self._y - mean) ** 2).sum(axis=1) / 2
            prior = np.log(sd / self._sd) - ((mean - self._mean) / self._sd) ** 2 / 2
            found[rows] = groups + prior[:, 0]
        return found - len(self._y) * LOG_ROOT_TWO_PI

    def _theta_given(self, mu: Floats, tau: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        return mu + tau**2 * precisions * (self._y - mu), self._se * tau * np.sqrt(precisions)

    @cached_property
    def marginals(self) -> tuple[Continuous, Continuous, Continuous]:
        """The marginals of mu, tau and theta."""

        def normals(scales: Floats) -> tuple[Floats, Floats]:
            precisions, mu, mu_sd = self._mu_given(tau := scales[:, None])
            theta, sd = self._theta_given(mu, tau, precisions)
            sd = np.hypot(sd, self._se**2 * precisions * mu_sd)
            return np.hstack([mu, theta]), np.hstack([mu_sd, sd])

        both = self.tau.mixture(normals)
        return both.take(np.array([0])), self.tau, both.take(np.arange(1, len(self._y) + 1))

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points."""
        precisions, mean, sd = self._mu_given(tau := self.tau.draw_scales(size, rng)[:, None])
        mu = rng.normal(mean, sd)
        return np.hstack([mu, tau, rng.normal(*self._theta_given(mu, tau, precisions))])

    def _white(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the scores of mu and theta given what comes before them, and their sds."""
        mu, tau, theta = points[:, :1], points[:, 1:2], points[:, 2:]
        precisions, mu_mean, mu_sd = self._mu_given(tau)
        mean, sd = self._theta_given(mu, tau, precisions)
        sds = np.hstack([mu_sd, sd])
        return np.hstack([mu - mu_mean, theta - mean]) / sds, sds

    def log_density(self, points: Floats) -> Floats:
        """Return the normalised log density."""
        white, sds = self._white(points)
        return self.tau.log_density(points[:, 1:2])[:, 0] + log_normal(white) - np.log(sds).sum(1)

    def whiten(self, points: Floats, scores: Floats) -> Floats:
        """Return the scores of tau, of mu given tau, and of each theta given both."""
        return np.hstack([scores[:, 1:2], self._white(points)[0]])


def prior_marginals(groups: int, mean: float, sd: float, tau_prior: ScalePrior) -> list[Continuous]:
    """Return the marginal priors of mu, tau and theta."""
    tau = ScalePosterior(tau_prior, np.zeros_like)
    with np.errstate(all="ignore"):
        theta = tau.mixture(lambda own: (np.full((len(own), 1), mean), np.hypot(sd, own[:, None])))
        # Far tails that no CDF needs can decide a moment.
        square = tau.moment(2)
        theta.mean = np.array([mean if tau.mean[0] < np.inf else np.nan])
        theta.variance = np.array([sd**2 + square])
        theta.excess_kurtosis = 3 * (tau.moment(4) - square**2) / theta.variance**2
    mu = NormalMixture(np.ones(1), np.array([[mean]]), np.array([[sd]]))
    return [mu, tau, theta.take(np.zeros(groups, dtype=np.intp))]
