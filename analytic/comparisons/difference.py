"""The difference of two shares."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjucheck.analytic.comparisons.positive_difference import PositiveDifference
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.base.array_types import FloatOrArray, float_or_array
from conjucheck.base.arrays import Floats
from conjucheck.inputs.arguments import interval_mass, probabilities, real_array

# The logits of the floats next to 0 and 1.
_LOGIT_RANGE = (-745.0, 37.5)


class Half(Protocol):
    """The positive values of a difference."""

    def normal_score(self, logit: float) -> float:
        """Return the normal score of the CDF at the difference ``expit(logit)``."""


class SignedDifference(ABC):
    """The CDF and quantiles of a difference of shares, from its positive and negative halves."""

    @property
    @abstractmethod
    def mean(self) -> float:
        """The mean."""

    @property
    @abstractmethod
    def sd(self) -> float:
        """The standard deviation."""

    @property
    @abstractmethod
    def _halves(self) -> Mapping[int, Half]: ...

    @property
    @abstractmethod
    def _score_of_zero(self) -> float: ...

    def cdf(self, x: ArrayLike) -> FloatOrArray:
        """Return the probability of a difference of at most ``x``."""
        points = real_array(x, "x")
        scores = [self._normal_score(point) for point in points.flat]
        return float_or_array(special.ndtr(np.reshape(scores, points.shape)))

    def quantile(self, p: ArrayLike) -> FloatOrArray:
        """Return the difference at which the CDF is ``p``."""
        scores = special.ndtri(probabilities(p))
        return float_or_array(np.reshape([self._at_score(z) for z in scores.flat], scores.shape))

    def eti(self, prob: float = 0.95) -> Floats:
        """Return the equal-tailed interval of mass ``prob``."""
        score = special.ndtri((1 - interval_mass(prob)) / 2)
        return np.array([self._at_score(score), self._at_score(-score)])

    def _normal_score(self, x: float) -> float:
        if x == 0:
            return self._score_of_zero
        if not abs(x) < 1:
            return x * math.inf
        sign = 1 if x > 0 else -1
        return sign * self._halves[sign].normal_score(special.logit(abs(x)))

    def _at_score(self, score: float) -> float:
        from scipy.optimize import brentq  # slow to import, and rarely needed

        if not math.isfinite(score):
            return float(np.sign(score))
        if score == self._score_of_zero:
            return 0.0
        sign = 1 if score > self._score_of_zero else -1

        def miss(logit: float) -> float:
            return float(np.clip(self._halves[sign].normal_score(logit), -40, 40)) - sign * score

        # Chebyshev's inequality brackets the quantile.
        reach = self.sd * math.exp(-special.log_ndtr(-abs(score)) / 2) + 1e-15 * abs(self.mean)
        ends = np.clip([sign * self.mean - reach, sign * self.mean + reach], 0.0, 1.0)
        low, high = np.clip(special.logit(ends), *_LOGIT_RANGE)
        if miss(low) >= 0:
            return sign * float(ends[0]) + 0.0
        if miss(high) <= 0:
            return sign * float(ends[1])
        logit = brentq(miss, low, high, xtol=1e-14, maxiter=500)
        return sign * math.exp(special.log_expit(logit))


@dataclass(frozen=True)
class Difference(SignedDifference):
    """The distribution of one share minus another, from `Dirichlet.difference`.

    Probabilities come from quadrature, and are good to about 1e-9 or better.

    Attributes
    ----------
    first, second, rest : float
        The shapes of the two shares, and the sum of all other shapes.

    Examples
    --------
    >>> from conjucheck.analytic import Dirichlet
    >>> lead = Dirichlet([728, 584, 138]).difference("1", "2")
    >>> round(lead.mean, 4), round(lead.sd, 4)
    (0.0993, 0.0248)
    >>> lead.eti().round(3)
    array([0.051, 0.148])
    """

    first: float
    second: float
    rest: float

    @property
    def mean(self) -> float:
        """The mean."""
        return (self.first - self.second) / (self.first + self.second + self.rest)

    @property
    def sd(self) -> float:
        """The standard deviation."""
        total = self.first + self.second + self.rest
        first, second, rest = self.first / total, self.second / total, self.rest / total
        return math.sqrt((4 * first * second + (first + second) * rest) / (total + 1))

    @cached_property
    def _halves(self) -> dict[int, PositiveDifference]:
        return {
            1: PositiveDifference(self.first, self.second, self.rest),
            -1: PositiveDifference(self.second, self.first, self.rest),
        }

    @property
    def _score_of_zero(self) -> float:
        return 0.0 if self.first == self.second else Beta(self.first, self.second).normal_score(0)
