"""The difference and the ratio of two independent shares, such as those of two groups.

Each CDF is an integral of one share's density times the other's CDF. Either share may be millions
of times narrower than the other, so the panels follow the quantiles of both.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjucheck.analytic.comparisons.difference import SignedDifference
from conjucheck.analytic.comparisons.panels import BENDS, marks
from conjucheck.analytic.distributions import logit_beta
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.numerics.quadrature import nodes_and_weights
from conjucheck.base.array_types import FloatOrArray, float_or_array
from conjucheck.base.arrays import Floats
from conjucheck.inputs.arguments import interval_mass, real_array


@dataclass(frozen=True)
class IndependentDifference(SignedDifference):
    """The distribution of one share minus an independent one, good to about 1e-9 or better.

    Parameters
    ----------
    first, second : Beta
        A single distribution each.

    Examples
    --------
    >>> round(IndependentDifference(Beta(1, 1), Beta(1, 1)).cdf(0.5), 9)
    0.875
    """

    first: Beta
    second: Beta

    @property
    def mean(self) -> float:
        """The mean."""
        return float(_exact_mean(self.first) - _exact_mean(self.second))

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return math.sqrt(self.first.variance + self.second.variance)

    @cached_property
    def _halves(self) -> dict[int, "_Lead"]:
        first, second = _Logit(self.first), _Logit(self.second)
        return {1: _Lead(first, second), -1: _Lead(second, first)}

    @cached_property
    def _score_of_zero(self) -> float:
        return 0.0 if self.first == self.second else self._halves[1].normal_score(-math.inf)


@dataclass(frozen=True)
class IndependentRatio:
    """The distribution of one share over an independent one, good to about 1e-9 or better.

    Parameters
    ----------
    first, second : Beta
        A single distribution each.

    Examples
    --------
    >>> ratio = IndependentRatio(Beta(1, 1), Beta(1, 1))
    >>> ratio.mean, ratio.eti().round(6).tolist()
    (inf, [0.05, 20.0])
    """

    first: Beta
    second: Beta

    @property
    def mean(self) -> float:
        """The mean; infinite unless the denominator's first shape is above 1."""
        a, b = float(self.second.a), float(self.second.b)
        return float(self.first.mean) * (1 + b / (a - 1)) if a > 1 else math.inf

    @property
    def sd(self) -> float:
        """The standard deviation; infinite unless the denominator's first shape is above 2."""
        if self.second.a <= 2:
            return math.inf
        # The squared coefficients of variation of the numerator, and of 1 over the denominator
        top = self.first.b / self.first.a / (self.first.a + self.first.b + 1)
        bottom = self.second.b / (self.second.a - 2) / (self.second.a + self.second.b - 1)
        return self.mean * math.sqrt(top + bottom + top * bottom)

    def cdf(self, x: ArrayLike) -> FloatOrArray:
        """Return the probability of a ratio of at most ``x``."""
        with np.errstate(divide="ignore"):
            logs = np.log(np.maximum(real_array(x, "x"), 0.0))
        scores = [self._normal_score(log) for log in logs.flat]
        return float_or_array(special.ndtr(np.reshape(scores, logs.shape)))

    def eti(self, prob: float = 0.95) -> Floats:
        """Return the equal-tailed interval of mass ``prob``; ``inf`` if beyond the floats."""
        score = special.ndtri((1 - interval_mass(prob)) / 2)
        with np.errstate(over="ignore"):
            return np.exp([self._log_at_score(score), self._log_at_score(-score)])

    @cached_property
    def _logits(self) -> tuple["_Logit", "_Logit"]:
        return _Logit(self.first), _Logit(self.second)

    def _normal_score(self, log_ratio: float) -> float:
        if not math.isfinite(log_ratio):
            return log_ratio
        first, second = self._logits
        if log_ratio <= 0:
            return _score_of_fraction(first, second, log_ratio)
        return -_score_of_fraction(second, first, -log_ratio)

    def _log_at_score(self, score: float) -> float:
        from scipy.optimize import brentq  # slow to import, and rarely needed

        def miss(log_ratio: float) -> float:
            return float(np.clip(self._normal_score(log_ratio), -40, 40)) - score

        top, bottom = (special.log_expit(each.marks[[0, -1]]) for each in self._logits)
        return float(brentq(miss, *(top - bottom[::-1]), xtol=1e-15, maxiter=500))


class _Logit:
    """The logit of one share, and the points between which its distribution is smooth."""

    def __init__(self, share: Beta) -> None:
        self._shapes = np.asarray(share.a), np.asarray(share.b)
        self.marks = marks(float(share.a), float(share.b))

    def log_density(self, logit: Floats) -> Floats:
        return logit_beta.log_density(*self._shapes, logit)

    def score(self, logit: Floats) -> Floats:
        return logit_beta.normal_score(*self._shapes, logit)


@dataclass(frozen=True)
class _Lead:
    """The positive values ``d`` of ``x - y``.

    The integral runs over ``u``, where ``y = (1 - d) expit(u)`` and ``1 - x = (1 - d) expit(-u)``.
    That keeps the digits of both shares, and smooths the power laws at ``y = 0`` and ``x = 1``.
    """

    x: _Logit
    y: _Logit

    def normal_score(self, logit: float) -> float:
        log_d, log_room = special.log_expit(logit), special.log_expit(-logit)

        def u_at(logits: Floats) -> Floats:
            log_parts = special.log_expit(-logits)
            logits, log_parts = logits[log_parts > log_d], log_parts[log_parts > log_d]
            return logits - np.log(-np.expm1(log_d - log_parts))

        from_y = u_at(self.y.marks)
        if not len(from_y):  # y is certainly above 1 - d
            return math.inf
        # Where y or 1 - x passes d, the integrand bends again.
        bends = [BENDS, BENDS + log_d, BENDS - log_d] if log_d > -math.inf else [BENDS]
        edges = np.concatenate([from_y, -u_at(-self.x.marks), *bends])
        high = from_y[-1] if len(from_y) == len(self.y.marks) else math.inf
        u, weights = nodes_and_weights(np.unique(np.clip(edges, from_y[0], high)))
        log_y, log_not_x = log_room + special.log_expit(u), log_room + special.log_expit(-u)
        log_x, log_not_y = np.logaddexp(log_d, log_y), np.logaddexp(log_d, log_not_x)
        log_slope = special.log_expit(-u) - log_not_y
        mass = weights * np.exp(self.y.log_density(log_y - log_not_y) + log_slope)
        beyond = float(special.ndtr(-self.y.score(np.asarray(-logit))))
        return _score_of_mixture(mass, self.x.score(log_x - log_not_x), beyond)


def _score_of_fraction(x: _Logit, y: _Logit, log_r: float) -> float:
    """Return the normal score of the probability that ``x <= r y``, for ``r`` of at most 1."""
    log_parts = special.log_expit(x.marks) - log_r
    log_parts = log_parts[log_parts < 0]
    from_x = log_parts - np.log(-np.expm1(log_parts)) if log_r else x.marks
    edges = np.union1d(y.marks, np.clip(from_x, y.marks[0], y.marks[-1]))
    logit, weights = nodes_and_weights(edges)
    log_gap = math.log(-math.expm1(log_r)) if log_r else -math.inf
    log_rest = np.logaddexp(log_gap, log_r + special.log_expit(-logit))
    scores = x.score(log_r + special.log_expit(logit) - log_rest)
    return _score_of_mixture(weights * np.exp(y.log_density(logit)), scores)


def _score_of_mixture(mass: Floats, scores: Floats, certainly_below: float = 0.0) -> float:
    """Add up whichever tail is the smaller, since only that one keeps its digits."""
    below, above = certainly_below + mass @ special.ndtr(scores), mass @ special.ndtr(-scores)
    return float(special.ndtri(below) if below < above else -special.ndtri(above))


def _exact_mean(share: Beta) -> Fraction:
    a, b = Fraction(float(share.a)), Fraction(float(share.b))
    return a / (a + b)
