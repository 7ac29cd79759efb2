"""The difference of two shares."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special

from conjucheck.analytic.comparisons.contrast import Contrast, invert_score, one_by_one
from conjucheck.analytic.comparisons.panels import Logit, score_of_mixture
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.numerics.quadrature import nodes_and_weights
from conjucheck.base.arrays import Floats

# The logits of the floats next to 0 and 1.
_LOGIT_RANGE = (-745.0, 37.5)
# Finer than for independent shares.
_SCORES = np.arange(-12, 12.1, 0.5)
_BENDS = np.arange(-45, 45.1, 2.5)
_SMALLEST_DISTANCE = 1e-24
_LOG_DISTANCE_STEP = 1.5


class SignedDifference(Contrast):
    """The CDF and quantiles of a difference of shares, from its positive and negative halves."""

    @abstractmethod
    def _half_score(self, sign: int, logit: float) -> float:
        """Return the normal score of `sign` times the difference, at ``expit(logit)``."""

    @property
    @abstractmethod
    def _score_of_zero(self) -> float: ...

    def _scores(self, x: Floats) -> Floats:
        return one_by_one(self._normal_score, x)

    def _at_scores(self, scores: Floats) -> Floats:
        return one_by_one(self._at_score, scores)

    def _normal_score(self, x: float) -> float:
        if x == 0:
            return self._score_of_zero
        if not abs(x) < 1:
            return x * math.inf
        sign = 1 if x > 0 else -1
        return sign * self._half_score(sign, special.logit(abs(x)))

    def _at_score(self, score: float) -> float:
        if not math.isfinite(score):
            return float(np.sign(score))
        if score == self._score_of_zero:
            return 0.0
        sign = 1 if score > self._score_of_zero else -1
        # Chebyshev's inequality brackets the quantile.
        reach = self.sd * math.exp(-special.log_ndtr(-abs(score)) / 2) + 1e-15 * abs(self.mean)
        ends = np.clip([sign * self.mean - reach, sign * self.mean + reach], 0.0, 1.0)
        bracket = np.clip(special.logit(ends), *_LOGIT_RANGE)
        logit = invert_score(partial(self._half_score, sign), sign * score, bracket, 1e-14)
        size = np.clip(math.exp(special.log_expit(logit)), ends[0], ends[1])
        return sign * float(size) + 0.0  # turns -0.0 into 0.0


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
    def _log_ratios(self) -> dict[int, Logit]:
        return {
            1: Logit(self.first, self.second, _SCORES, _BENDS),
            -1: Logit(self.second, self.first, _SCORES, _BENDS),
        }

    @cached_property
    def _sum(self) -> Logit | None:
        return Logit(self.first + self.second, self.rest, _SCORES, _BENDS) if self.rest else None

    def _half_score(self, sign: int, logit: float) -> float:
        return _score_of_lead(self._log_ratios[sign], self._sum, logit)

    @property
    def _score_of_zero(self) -> float:
        if self.first == self.second:
            return 0.0
        return float(Beta(self.first, self.second).normal_score(0))


def _score_of_lead(ratio: Logit, total: Logit | None, logit: float) -> float:
    """Return the normal score of the CDF at the positive difference ``x = expit(logit)``.

    The difference is ``S tanh(T / 2)``, where ``S``, the sum of the two shares, is a Beta variable,
    and ``T``, the log of their ratio, is the logit of an independent one. To exceed ``x``, ``T``
    must be some distance ``h`` past ``2 atanh(x)``, and ``S`` must be above ``x / tanh(T / 2)``.
    The integral runs over ``log(h)``, which smooths the power law at ``h = 0``.
    """
    start = np.logaddexp(0.0, logit + math.log(2))
    start_score = float(ratio.score(start))
    if total is None or start >= ratio.marks[-1]:
        return start_score

    log_distance, weights = nodes_and_weights(_edges(logit, ratio.marks - start, total.marks))
    distance = np.exp(log_distance)
    log_ratio = start + distance
    mass = weights * distance * np.exp(ratio.log_density(log_ratio))
    # log(tanh(T / 2) - x), without the subtraction
    log_gap = special.log_expit(log_ratio) + special.log_expit(-logit)
    log_gap += np.log(-np.expm1(-distance))
    score = total.score(special.log_expit(logit) - log_gap)
    return score_of_mixture(mass, score, special.ndtr(start_score))


def _edges(logit: float, from_ratio: Floats, sum_marks: Floats) -> Floats:
    """Follow the quantiles of both variables: either may be millions of times the narrower."""
    x = special.expit(logit)
    log_gaps = special.log_expit(logit) - sum_marks
    # Each gap as a part of 1 - x, the most that tanh can supply.
    log_parts = log_gaps - special.log_expit(-logit)
    possible = log_parts < 0
    from_sum = np.log1p(np.exp(log_gaps[possible]) / (1 + x))
    from_sum -= special.log1p(-np.exp(np.minimum(log_parts[possible], -1e-16)))
    low, high = max(from_ratio[0], _SMALLEST_DISTANCE), from_ratio[-1]
    marks = np.log(np.clip(np.concatenate([from_ratio, from_sum]), low, high))
    return np.union1d(marks, np.arange(math.log(low), math.log(high), _LOG_DISTANCE_STEP))
