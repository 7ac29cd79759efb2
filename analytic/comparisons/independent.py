"""The difference and the ratio of two independent shares, such as those of two groups.

Each CDF is an integral of one share's density times the other's CDF. Either share may be millions
of times narrower than the other, so the panels follow the quantiles of both.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy import special

from conjucheck.analytic.comparisons.contrast import Contrast, invert_score, one_by_one
from conjucheck.analytic.comparisons.difference import SignedDifference
from conjucheck.analytic.comparisons.panels import BENDS, Logit, score_of_mixture
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.numerics.quadrature import nodes_and_weights
from conjucheck.base.arrays import Floats


@dataclass(frozen=True)
class _Pair:
    """Two independent shares, a single distribution each."""

    first: Beta
    second: Beta

    @cached_property
    def _logits(self) -> list[Logit]:
        return [Logit(float(share.a), float(share.b)) for share in (self.first, self.second)]


class IndependentDifference(_Pair, SignedDifference):
    """The distribution of one share minus an independent one, good to about 1e-9 or better.

    Examples
    --------
    >>> round(IndependentDifference(Beta(1, 1), Beta(1, 1)).cdf(0.5), 9)
    0.875
    """

    @property
    def mean(self) -> float:
        """The mean."""
        return float(_exact_mean(self.first) - _exact_mean(self.second))

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return math.sqrt(self.first.variance + self.second.variance)

    def _half_score(self, sign: int, logit: float) -> float:
        x, y = self._logits if sign > 0 else reversed(self._logits)
        return _score_of_lead(x, y, logit)

    @cached_property
    def _score_of_zero(self) -> float:
        return 0.0 if self.first == self.second else self._half_score(1, -math.inf)


class IndependentRatio(_Pair, Contrast):
    """The distribution of one share over an independent one, good to about 1e-9 or better.

    Examples
    --------
    >>> ratio = IndependentRatio(Beta(1, 1), Beta(1, 1))
    >>> ratio.mean, ratio.eti().round(6).tolist()
    (inf, [0.05, 20.0])
    """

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

    def _scores(self, x: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            logs = np.log(np.maximum(x, 0.0))
        return one_by_one(self._normal_score, logs)

    def _at_scores(self, scores: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(one_by_one(self._log_at_score, scores))

    def _normal_score(self, log_ratio: float) -> float:
        if not math.isfinite(log_ratio):
            return log_ratio
        first, second = self._logits
        if log_ratio <= 0:
            return _score_of_fraction(first, second, log_ratio)
        return -_score_of_fraction(second, first, -log_ratio)

    def _log_at_score(self, score: float) -> float:
        top, bottom = (special.log_expit(each.marks[[0, -1]]) for each in self._logits)
        return invert_score(self._normal_score, score, top - bottom[::-1], 1e-15)


def _score_of_lead(x: Logit, y: Logit, logit: float) -> float:
    """Return the normal score of the probability that ``x - y <= d``, for ``d = expit(logit)``.

    The integral runs over ``u``, where ``y = (1 - d) expit(u)`` and ``1 - x = (1 - d) expit(-u)``.
    That keeps the digits of both shares, and smooths the power laws at ``y = 0`` and ``x = 1``.
    """
    log_d, log_room = special.log_expit(logit), special.log_expit(-logit)

    def u_at(logits: Floats) -> Floats:
        log_parts = special.log_expit(-logits)
        logits, log_parts = logits[log_parts > log_d], log_parts[log_parts > log_d]
        return logits - np.log(-np.expm1(log_d - log_parts))

    from_y = u_at(y.marks)
    if not len(from_y):  # y is certainly above 1 - d
        return math.inf
    # Where y or 1 - x passes d, the integrand bends again.
    bends = [BENDS, BENDS + log_d, BENDS - log_d] if log_d > -math.inf else [BENDS]
    edges = np.concatenate([from_y, -u_at(-x.marks), *bends])
    high = from_y[-1] if len(from_y) == len(y.marks) else math.inf
    u, weights = nodes_and_weights(np.unique(np.clip(edges, from_y[0], high)))
    log_y, log_not_x = log_room + special.log_expit(u), log_room + special.log_expit(-u)
    log_x, log_not_y = np.logaddexp(log_d, log_y), np.logaddexp(log_d, log_not_x)
    log_slope = special.log_expit(-u) - log_not_y
    mass = weights * np.exp(y.log_density(log_y - log_not_y) + log_slope)
    beyond = float(special.ndtr(-y.score(np.asarray(-logit))))
    return score_of_mixture(mass, x.score(log_x - log_not_x), beyond)


def _score_of_fraction(x: Logit, y: Logit, log_r: float) -> float:
    """Return the normal score of the probability that ``x <= r y``, for ``r`` of at most 1."""
    log_parts = special.log_expit(x.marks) - log_r
    log_parts = log_parts[log_parts < 0]
    from_x = log_parts - np.log(-np.expm1(log_parts)) if log_r else x.marks
    edges = np.union1d(y.marks, np.clip(from_x, y.marks[0], y.marks[-1]))
    logit, weights = nodes_and_weights(edges)
    log_gap = math.log(-math.expm1(log_r)) if log_r else -math.inf
    log_rest = np.logaddexp(log_gap, log_r + special.log_expit(-logit))
    scores = x.score(log_r + special.log_expit(logit) - log_rest)
    return score_of_mixture(weights * np.exp(y.log_density(logit)), scores)


def _exact_mean(share: Beta) -> Fraction:
    a, b = Fraction(float(share.a)), Fraction(float(share.b))
    return a / (a + b)
