"""Finite mixtures of normal, Beta or Gamma distributions, with the same weights in each column."""

import math
from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, ndtri

from conjucheck.analytic.distributions import logit_beta
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.distributions.gamma import Gamma
from conjucheck.analytic.distributions.marginals import Continuous
from conjucheck.analytic.numerics.modes import highest_point
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI, log_sum_exp
from conjucheck.base.arrays import Floats, Indices, blocks

_MOST_HINTS = 100


class Mixture(Continuous):
    """The components' two parameters are arrays of shape (column, component)."""

    _support = -np.inf, np.inf

    def __init__(self, weights: Floats, first: Floats, second: Floats) -> None:
        self._weights = weights / weights.sum()
        self._parameters = first, second
        means, variances, skews, kurtoses = self._moments(first, second)
        mean = means @ self._weights
        variance = (variances + (means - mean[:, None]) ** 2) @ self._weights
        shifts = (means - mean[:, None]) / np.sqrt(variance)[:, None]
        shares = variances / variance[:, None]
        fourth = (kurtoses + 3) * shares**2 + 4 * shifts * skews * shares**1.5
        fourth += 6 * shifts**2 * shares + shifts**4
        super().__init__((mean, variance, fourth @ self._weights - 3), self._support)

    @staticmethod
    @abstractmethod
    def _moments(first: Floats, second: Floats) -> tuple[Floats, ...]:
        """Return each component's mean, variance, skewness and excess kurtosis."""

    @staticmethod
    @abstractmethod
    def _scores(x: Floats, first: Floats, second: Floats) -> Floats:
        """Return the normal scores under each component."""

    @staticmethod
    @abstractmethod
    def _log_densities(x: Floats, first: Floats, second: Floats) -> Floats:
        """Return the log density under each component."""

    @property
    def mode(self) -> Floats:
        """The highest point of each density."""
        means = self._moments(*(each[self._columns] for each in self._parameters))[0]
        step = math.ceil(means.shape[1] / _MOST_HINTS)
        return highest_point(self, means[:, ::step].T)

    def _score(self, x: Floats, columns: Indices) -> Floats:
        return self._mixed(self._scores, lambda own: mixed_score(own, self._weights), x, columns)

    def _log_density(self, x: Floats, columns: Indices) -> Floats:
        logs = np.log(self._weights)
        return self._mixed(self._log_densities, lambda own: log_sum_exp(own + logs), x, columns)

    def _mixed(
        self,
        method: Callable[[Floats, Floats, Floats], Floats],
        combine: Callable[[Floats], Floats],
        x: Floats,
        columns: Indices,
    ) -> Floats:
        found = np.empty(len(x))
        for rows in blocks(len(x), len(self._weights)):
            first, second = (each[columns[rows]] for each in self._parameters)
            found[rows] = combine(method(x[rows, None], first, second))
        return found


def mixed_score(scores: Floats, weights: Floats) -> Floats:
    """Return a mixture's normal scores from its components', of shape (value, component)."""
    weights = np.broadcast_to(weights, scores.shape)
    found = ndtri(np.minimum(np.einsum("vk,vk->v", ndtr(scores), weights), 1))
    upper = found > 3  # from here on, 1 minus the CDF would lose digits
    found[upper] = -ndtri(np.einsum("vk,vk->v", ndtr(-scores[upper]), weights[upper]))
    # Where even the smaller tail underflows, the nearest component says how far out it is.
    far = np.isinf(found)
    found[far] = np.sign(found[far]) * np.abs(scores[far]).min(axis=1)
    return found


class NormalMixture(Mixture):
    """The parameters are means and standard deviations."""

    @staticmethod
    def _moments(first: Floats, second: Floats) -> tuple[Floats, ...]:
        return first, second**2, 0 * first, 0 * first

    @staticmethod
    def _scores(x: Floats, first: Floats, second: Floats) -> Floats:
        return (x - first) / second

    @staticmethod
    def _log_densities(x: Floats, first: Floats, second: Floats) -> Floats:
        return -(((x - first) / second) ** 2) / 2 - np.log(second) - LOG_ROOT_TWO_PI


class BetaMixture(Mixture):
    """The parameters are the two shapes."""

    _support = 0.0, 1.0

    @property
    def complement(self) -> "BetaMixture":
        """The distribution of 1 minus each column."""
        second, first = (each[self._columns] for each in self._parameters)
        return BetaMixture(self._weights, first, second)

    @staticmethod
    def _moments(first: Floats, second: Floats) -> tuple[Floats, ...]:
        dist = Beta(first, second)
        total = first + second
        skew = 2 * (second - first) * np.sqrt((total + 1) / (first * second)) / (total + 2)
        return np.atleast_2d(dist.mean, dist.variance, skew, dist.excess_kurtosis)

    @staticmethod
    def _scores(x: Floats, first: Floats, second: Floats) -> Floats:
        return logit_beta.normal_score(first, second, np.log(x) - np.log1p(-x))

    @staticmethod
    def _log_densities(x: Floats, first: Floats, second: Floats) -> Floats:
        return np.asarray(Beta(first, second).log_density(x))


class GammaMixture(Mixture):
    """The parameters are shapes and rates."""

    _support = 0.0, np.inf

    @staticmethod
    def _moments(first: Floats, second: Floats) -> tuple[Floats, ...]:
        return first / second, first / second**2, 2 / np.sqrt(first), 6 / first

    @staticmethod
    def _scores(x: Floats, first: Floats, second: Floats) -> Floats:
        return Gamma(first, second).score(x)

    @staticmethod
    def _log_densities(x: Floats, first: Floats, second: Floats) -> Floats:
        return Gamma(first, second).log_density(x)
