"""A hierarchical normal model. The inner columns are mu and theta, and the outer one is tau."""

import numpy as np

from conjucheck.analytic.distributions.marginals import Continuous
from conjucheck.analytic.distributions.mixtures import NormalMixture
from conjucheck.analytic.integrated.scale import ScaleRule
from conjucheck.analytic.integrated.scale_priors import ScalePrior
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI
from conjucheck.base.arrays import Floats, blocks


class Hierarchy:
    """y ~ N(theta, se), theta ~ N(mu, tau), and mu ~ N(mean, sd), as a `NormalGiven` tau."""

    def __init__(self, y: Floats, se: Floats, mean: float, sd: float) -> None:
        self._y = y
        self._se = se
        self._mean = mean
        self._sd = sd
        self.log_constant = -len(y) * LOG_ROOT_TWO_PI

    def _mu_given(self, tau: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the precision of each y about mu, and mu's mean and sd."""
        precisions = 1 / (self._se**2 + tau**2)
        variance = 1 / (self._sd**-2 + precisions.sum(axis=1, keepdims=True))
        mean = variance * (self._mean / self._sd**2 + precisions @ self._y[:, None])
        return precisions, mean, np.sqrt(variance)

    def _theta_given(self, mu: Floats, tau: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        return mu + tau**2 * precisions * (self._y - mu), self._se * tau * np.sqrt(precisions)

    def log_likelihood(self, tau: Floats) -> Floats:
        """Return the log likelihood of tau, less `log_constant`."""
        found = np.empty(len(tau))
        for rows in blocks(len(tau), len(self._y)):
            precisions, mean, sd = self._mu_given(tau[rows])
            groups = (np.log(precisions) - precisions * (self._y - mean) ** 2).sum(axis=1) / 2
            prior = np.log(sd / self._sd) - ((mean - self._mean) / self._sd) ** 2 / 2
            found[rows] = groups + prior[:, 0]
        return found

    def moments(self, tau: Floats) -> tuple[Floats, Floats]:
        """Return the means and the sds of mu and theta."""
        precisions, mu, mu_sd = self._mu_given(tau)
        theta, sd = self._theta_given(mu, tau, precisions)
        sd = np.hypot(sd, self._se**2 * precisions * mu_sd)
        return np.hstack([mu, theta]), np.hstack([mu_sd, sd])

    def whiten(self, inner: Floats, tau: Floats) -> Floats:
        """Return the scores of mu, and of each theta given mu."""
        mu, theta = np.hsplit(inner, [1])
        precisions, mu_mean, mu_sd = self._mu_given(tau)
        mean, sd = self._theta_given(mu, tau, precisions)
        return np.hstack([(mu - mu_mean) / mu_sd, (theta - mean) / sd])

    def colour(self, white: Floats, tau: Floats) -> Floats:
        """Undo `whiten`."""
        precisions, mu_mean, mu_sd = self._mu_given(tau)
        mu = mu_mean + mu_sd * white[:, :1]
        mean, sd = self._theta_given(mu, tau, precisions)
        return np.hstack([mu, mean + sd * white[:, 1:]])

    def log_volume(self, tau: Floats) -> Floats:
        """Return the log determinant of `colour`."""
        precisions, mu, mu_sd = self._mu_given(tau)
        _, sd = self._theta_given(mu, tau, precisions)
        return np.log(mu_sd[:, 0]) + np.log(sd).sum(axis=1)

    @np.errstate(all="ignore")
    def prior_marginals(self, tau_prior: ScalePrior) -> list[Continuous]:
        """Return the marginal priors of mu, tau and theta."""
        mean, sd = self._mean, self._sd
        rule = ScaleRule(tau_prior, lambda tau: np.zeros(len(tau)))
        theta = rule.mixture(lambda tau: (np.full(tau.shape, mean), np.hypot(sd, tau)))
        # Far tails that no CDF needs can decide a moment.
        square = rule.moment(2)
        theta.mean = np.array([mean if rule.moment(1) < np.inf else np.nan])
        theta.variance = np.array([sd**2 + square])
        theta.excess_kurtosis = 3 * (rule.moment(4) - square**2) / theta.variance**2
        mu = NormalMixture(np.ones(1), np.array([[mean]]), np.array([[sd]]))
        return [mu, rule.marginals, theta.take(np.zeros(len(self._y), dtype=np.intp))]
