"""The distributions that columns have, given a node. Each is stated on the unbounded scale.

A law reads the nodes' `details`, which have its parameters on their last axis.
"""

from abc import ABC, abstractmethod
from functools import cache, cached_property

import numpy as np
from numpy.polynomial.legendre import leggauss, legvander
from scipy import special

from conjucheck.analytic.distributions import logit_beta
from conjucheck.analytic.lattice.curves import Curves
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI, exp_rest, log_gamma_rest
from conjucheck.base.arrays import Floats

# As in `Gamma`: a Beta with so much larger a second shape is a Gamma.
_FAR_SHAPE = 2.0**64
CURVE_POINTS = 32
_FINE = np.linspace(-1, 1, 121)


class Law(ABC):
    """A batch of distributions. Arguments broadcast against it.

    `low` and `high` bound the columns' values, and only the moments need them.
    """

    def __init__(self, details: Floats) -> None:
        self._details = details
        self.first, self.second = details[..., 0], details[..., 1]

    @property
    @abstractmethod
    def location(self) -> tuple[Floats, Floats]:
        """A centre and a width."""

    @abstractmethod
    def score(self, u: Floats) -> Floats:
        """Return normal scores."""

    def cdf(self, u: Floats) -> Floats:
        """Return the CDF."""
        return special.ndtr(self.score(u))

    @abstractmethod
    def quantile(self, scores: Floats) -> Floats:
        """Undo `score`."""

    @abstractmethod
    def log_density(self, u: Floats) -> Floats:
        """Return the log density."""

    @abstractmethod
    def moments(self, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the mean, the variance, the skewness and the excess kurtosis of the values."""

    def log_moment(self, order: int) -> Floats:
        """Return the log of the mean of ``exp(order * u)``, roughly, where that can overflow."""
        centre, width = self.location
        return order * centre + (order * width) ** 2 / 2


def _from_edge(
    low: Floats, high: Floats, *moments: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Turn the moments of the distance from the only bound into those of the value."""
    mean, variance, skewness, kurtosis = moments
    sign = np.where(np.isfinite(low), 1, -1)
    return np.where(sign > 0, low, high) + sign * mean, variance, sign * skewness, kurtosis


class Normal(Law):
    """The parameters are the mean and the sd. A column with one bound is then log-normal."""

    @property
    def location(self) -> tuple[Floats, Floats]:
        """The mean and the sd."""
        return self.first, self.second

    def score(self, u: Floats) -> Floats:
        """Return normal scores."""
        return (u - self.first) / self.second

    def quantile(self, scores: Floats) -> Floats:
        """Undo `score`."""
        return self.first + scores * self.second

    def log_density(self, u: Floats) -> Floats:
        """Return the log density."""
        return -(self.score(u) ** 2) / 2 - np.log(self.second) - LOG_ROOT_TWO_PI

    def moments(self, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the moments of the values."""
        variance = self.second**2
        plain = self.first, variance, np.zeros(()), np.zeros(())
        is_real = np.isinf(low) & np.isinf(high)
        if is_real.all():
            return plain
        mean = np.exp(self.first + variance / 2)
        spread = np.expm1(variance)
        kurtosis = spread * (16 + spread * (15 + spread * (6 + spread)))
        logged = _from_edge(low, high, mean, mean**2 * spread, (spread + 3) * spread**0.5, kurtosis)
        first, second, third, fourth = (
            np.where(is_real, *pair) for pair in zip(plain, logged, strict=True)
        )
        return first, second, third, fourth


class LogitBeta(Law):
    """The parameters are a Beta's two shapes."""

    @property
    def location(self) -> tuple[Floats, Floats]:
        """The peak and the width there."""
        return np.log(self.first / self.second), np.sqrt(1 / self.first + 1 / self.second)

    def score(self, u: Floats) -> Floats:
        """Return normal scores."""
        return logit_beta.normal_score(self.first, self.second, u)

    def cdf(self, u: Floats) -> Floats:
        """Return the CDF, which is quicker than the scores."""
        if np.abs(u).max() > 20 or self._details.max() > 1e6:
            return super().cdf(u)
        return special.betainc(self.first, self.second, special.expit(u))

    def quantile(self, scores: Floats) -> Floats:
        """Undo `score`."""
        return logit_beta.quantile(self.first, self.second, scores)

    def log_density(self, u: Floats) -> Floats:
        """Return the log density."""
        return logit_beta.log_density(self.first, self.second, u)

    def moments(self, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the moments of the values."""
        total = self.first + self.second
        share, rest = self.first / total, self.second / total
        lopsided = (rest - share) * np.sqrt((total + 1) / (share * rest))
        kurtosis = 6 * (lopsided**2 / (total + 2) - 1) / (total + 3)
        variance = (high - low) ** 2 * share * rest / (total + 1)
        return low + (high - low) * share, variance, 2 * lopsided / (total + 2), kurtosis


class LogGamma(Law):
    """The parameters are the shape and the rate of the Gamma distribution of ``exp(u)``."""

    power = 1

    @property
    def location(self) -> tuple[Floats, Floats]:
        """The peak and the width there."""
        return self.power * np.log(self.first / self.second), self.first**-0.5

    @cached_property
    def _far(self) -> Floats:
        return _FAR_SHAPE * np.maximum(self.first, 1)

    def score(self, u: Floats) -> Floats:
        """Return normal scores."""
        logit = self.power * u + np.log(self.second / self._far)
        return self.power * logit_beta.normal_score(self.first, self._far, logit)

    def cdf(self, u: Floats) -> Floats:
        """Return the CDF, which is quicker than the scores."""
        if np.abs(u).max() > 300 or self.first.max() > 1e6:
            return super().cdf(u)
        lower = special.gammainc(self.first, self.second * np.exp(self.power * u))
        return lower if self.power > 0 else 1 - lower

    def quantile(self, scores: Floats) -> Floats:
        """Undo `score`."""
        logit = logit_beta.quantile(self.first, self._far, self.power * scores)
        return self.power * (logit - np.log(self.second / self._far))

    def log_density(self, u: Floats) -> Floats:
        """Return the log density."""
        offset = self.power * (u - self.location[0])
        return -log_gamma_rest(self.first) - self.first * exp_rest(offset)

    def moments(self, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the moments of the values."""
        shape, mean = self.first, self.first / self.second
        return _from_edge(low, high, mean, mean / self.second, 2 / np.sqrt(shape), 6 / shape)

    def log_moment(self, order: int) -> Floats:
        """Return the log of the mean of ``exp(order * u)``, roughly."""
        return order * np.log(self.first / self.second) + (order - 1) * np.log1p(order / self.first)


class LogInverseGamma(LogGamma):
    """The parameters are the shape and the rate of the Gamma distribution of ``exp(-u)``."""

    power = -1

    def moments(self, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the moments of the values. One that does not exist is infinite."""
        one, two, three, four = (np.maximum(self.first - order, 0) for order in (1, 2, 3, 4))
        mean = self.second / one
        kurtosis = (30 * self.first - 66) / (three * four)
        return _from_edge(low, high, mean, mean**2 / two, 4 * np.sqrt(two) / three, kurtosis)

    def log_moment(self, order: int) -> Floats:
        """Return the log of the mean of ``exp(order * u)``, roughly."""
        return order * np.log(self.second / np.maximum(self.first - order, 0))


@cache
def legendre(size: int) -> tuple[Floats, Floats, Floats]:
    """Return Gauss's points and weights, and the matrix from values there to a Legendre series."""
    points, weights = leggauss(size)
    return points, weights, np.linalg.inv(legvander(points, size - 1)).astype(float)


class Curve(Law):
    """Any smooth density of ``u = first + second * sinh(t)``, within an interval of t.

    The other parameters are that interval's middle and half its length, the four moments, and the
    log density of t at Gauss's points. The batch has a single axis, except for the moments.
    """

    @property
    def location(self) -> tuple[Floats, Floats]:
        """The peak and the width there."""
        return self.first, self.second / 2

    @cached_property
    def _curves(self) -> Curves:
        to_fine = legvander(_FINE, CURVE_POINTS - 1) @ legendre(CURVE_POINTS)[2]
        return Curves(_FINE, self._details[:, 8:] @ to_fine.T)

    def _place(self, u: Floats) -> Floats:
        t = np.arcsinh((u - self.first) / self.second)
        return (t - self._details[:, 2]) / self._details[:, 3]

    def cdf(self, u: Floats) -> Floats:
        """Return the CDF."""
        return self._curves.below(self._place(u)) / self._curves.totals

    def score(self, u: Floats) -> Floats:
        """Return normal scores, as far as the interval gives them."""
        return np.clip(special.ndtri(np.minimum(self.cdf(u), 1)), -6.5, 6.5)

    def quantile(self, scores: Floats) -> Floats:
        """Undo `score`."""
        places = self._curves.quantile(special.ndtr(scores))
        return self.first + self.second * np.sinh(
            self._details[:, 2] + self._details[:, 3] * places
        )

    def log_density(self, u: Floats) -> Floats:
        """Return the log density."""
        curves = self._curves
        stretch = self._details[:, 3] * np.hypot(u - self.first, self.second)
        return (
            curves.log_density(self._place(u)) - curves.log_units - np.log(curves.totals * stretch)
        )

    def moments(self, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the moments of the values."""
        mean, variance, skewness, kurtosis = np.moveaxis(self._details[..., 4:8], -1, 0)
        return mean, variance, skewness, kurtosis

    def log_moment(self, order: int) -> Floats:
        """Return minus infinity, as the moments cannot overflow."""
        return np.full(self.first.shape, -np.inf)
