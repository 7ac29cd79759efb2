"""Differences, ratios and the largest of any independent continuous distributions.

Only their CDFs, quantiles and densities are used. The panels follow the quantiles of all of them.
"""

import math
from bisect import bisect_left
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from conjucheck.analytic.comparisons.panels import shared_edges
from conjucheck.analytic.numerics.quadrature import nodes_and_weights
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI
from conjucheck.base.arrays import Floats, blocks
from conjucheck.core.posterior import Marginals

# Beyond these normal scores lies 3e-12 of the mass.
_SCORES = np.linspace(-7, 7, 29)


class MarginalPair:
    """The difference or the ratio of two columns, each given as a vector of one distribution."""

    def __init__(self, first: Marginals, second: Marginals, is_ratio: bool) -> None:
        self._first = first
        self._second = second
        self.is_ratio = is_ratio
        self._marks = [each.quantile(ndtr(_SCORES)[:, None]) for each in (first, second)]
        self.cdf = cache(self._cdf)

    @np.errstate(all="ignore")
    def _cdf(self, x: float, parts: int = 1) -> float:
        """Average the first's CDF over the second's normal score."""
        own = self._marks[0]
        meetings = np.vstack([np.nan_to_num(own / x), [[0]]]) if self.is_ratio else own - x
        scores = np.clip(ndtri(self._second.cdf(meetings)), _SCORES[0], _SCORES[-1])
        edges = np.union1d(_SCORES, scores)
        steps = np.arange(parts * (len(edges) - 1) + 1) / parts
        nodes, weights = nodes_and_weights(np.interp(steps, np.arange(len(edges)), edges))
        second = self._second.quantile(ndtr(nodes)[:, None])
        below = self._first.cdf(x * second if self.is_ratio else x + second)
        if self.is_ratio:
            below = np.where(second < 0, 1 - below, below)
        return float(weights * np.exp(-(nodes**2) / 2 - LOG_ROOT_TWO_PI) @ below[:, 0])

    @cached_property
    @np.errstate(all="ignore")
    def _candidates(self) -> Floats:
        first, second = self._marks
        found = first / second.T if self.is_ratio else first - second.T
        return np.unique(found[np.isfinite(found)])

    @cached_property
    def error(self) -> float:
        """The error of the CDF, from panels of half the width and from what floats cannot hold."""
        tried = np.quantile(self._candidates, [0.3, 0.5, 0.7]).tolist()
        halving = max(abs(self.cdf(x) - self._cdf(x, parts=2)) for x in tried)
        ties = [np.diff(ndtr(_SCORES)) @ (np.diff(own[:, 0]) <= 0) for own in self._marks]
        return float(halving + (ties[1] if self.is_ratio else min(ties)))

    def quantile(self, p: float) -> float:
        """Return the value at which the CDF is ``p``, or an infinity if that is out of reach."""
        from scipy.optimize import brentq  # slow to import, and rarely needed

        candidates = self._candidates.tolist()
        at = bisect_left(candidates, p, key=self.cdf)
        if not 0 < at < len(candidates):
            return math.inf if at else -math.inf
        low, high = candidates[at - 1 : at + 1]
        if np.sign(low) == np.sign(high):  # they may be many powers of 10 apart
            sign, logs = np.sign(low), np.log(np.abs([low, high]))
            logs += np.sign(logs - logs[::-1]) * 1e-12
            root = brentq(lambda u: self.cdf(sign * math.exp(u)) - p, *logs, xtol=1e-15)
            return float(sign * math.exp(root))
        return brentq(lambda x: self.cdf(x) - p, low, high, xtol=1e-11 * (high - low) + 1e-310)


@np.errstate(all="ignore")
def largest_of(dists: Marginals) -> tuple[Floats, float]:
    """Return each column's probability of being the largest, and how far their sum is from 1."""
    marks = dists.quantile(ndtr(_SCORES)[:, None]).T
    contenders = np.flatnonzero(marks[:, -1] >= marks[:, 0].max())
    dists = dists.take(contenders)
    nodes, weights = nodes_and_weights(shared_edges(marks[contenders]))
    chances = np.zeros(len(marks))
    for rows in blocks(len(nodes), len(contenders)):
        logs = np.log(np.maximum(dists.cdf(nodes[rows, None]), 1e-300))
        others = logs.sum(axis=1, keepdims=True) - logs
        chances[contenders] += weights[rows] @ np.exp(dists.log_density(nodes[rows, None]) + others)
    return np.minimum(chances, 1), float(abs(chances.sum() - 1))
