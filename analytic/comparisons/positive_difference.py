"""The CDF of the difference of two shares, at positive values.

The difference is ``S tanh(T / 2)``, where ``S``, the sum of the two shares, is a Beta variable, and
``T``, the log of their ratio, is the logit of an independent one. To exceed ``x``, ``T`` must be
some distance ``h`` past ``2 atanh(x)``, and ``S`` must be above ``x / tanh(T / 2)``. The integral
runs over ``log(h)``, which smooths the power law at ``h = 0``. Either variable may be millions of
times narrower than the other, so the panels follow the quantiles of both.
"""

import math

import numpy as np
from scipy import special

from conjucheck.analytic.distributions import logit_beta
from conjucheck.analytic.numerics.quadrature import nodes_and_weights
from conjucheck.base.arrays import Floats

_SCORES = np.arange(-12, 12.1, 0.5)
# With small shapes a density bends within a few units of logit, between distant quantiles.
_BENDS = np.arange(-45, 45.1, 2.5)
_SMALLEST_DISTANCE = 1e-24
_LOG_DISTANCE_STEP = 1.5


class PositiveDifference:
    """The right half of the distribution of ``first - second``, for shares with these shapes."""

    def __init__(self, first: float, second: float, rest: float) -> None:
        self._ratio_shapes = np.asarray(first), np.asarray(second)
        self._sum_shapes = np.asarray(first + second), np.asarray(rest)
        self._ratio_marks = _marks(*self._ratio_shapes)
        self._sum_marks = _marks(*self._sum_shapes) if rest else None

    def normal_score(self, logit: float) -> float:
        """Return the normal score of the CDF at the difference ``expit(logit)``."""
        start = np.logaddexp(0.0, logit + math.log(2))
        start_score = float(logit_beta.normal_score(*self._ratio_shapes, start))
        if self._sum_marks is None or start >= self._ratio_marks[-1]:
            return start_score

        log_distance, weights = nodes_and_weights(self._edges(logit, start, self._sum_marks))
        distance = np.exp(log_distance)
        log_ratio = start + distance
        mass = weights * distance * np.exp(logit_beta.log_density(*self._ratio_shapes, log_ratio))
        # log(tanh(T / 2) - x), without the subtraction
        log_gap = special.log_expit(log_ratio) + special.log_expit(-logit)
        log_gap += np.log(-np.expm1(-distance))
        score = logit_beta.normal_score(*self._sum_shapes, special.log_expit(logit) - log_gap)
        below = special.ndtr(start_score) + mass @ special.ndtr(score)
        above = mass @ special.ndtr(-score)
        return float(special.ndtri(below) if below < above else -special.ndtri(above))

    def _edges(self, logit: float, start: float, sum_marks: Floats) -> Floats:
        x = special.expit(logit)
        log_gaps = special.log_expit(logit) - sum_marks
        # Each gap as a part of 1 - x, the most that tanh can supply.
        log_parts = log_gaps - special.log_expit(-logit)
        possible = log_parts < 0
        from_sum = np.log1p(np.exp(log_gaps[possible]) / (1 + x))
        from_sum -= special.log1p(-np.exp(np.minimum(log_parts[possible], -1e-16)))
        from_ratio = self._ratio_marks - start
        low, high = max(from_ratio[0], _SMALLEST_DISTANCE), from_ratio[-1]
        marks = np.log(np.clip(np.concatenate([from_ratio, from_sum]), low, high))
        return np.union1d(marks, np.arange(math.log(low), math.log(high), _LOG_DISTANCE_STEP))


def _marks(a: Floats, b: Floats) -> Floats:
    """Return ascending logits that span a Beta, which is smooth between each two."""
    quantiles = logit_beta.quantile(a, b, _SCORES)
    return np.union1d(quantiles, np.clip(_BENDS, quantiles[0], quantiles[-1]))
