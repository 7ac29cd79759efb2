"""Quantiles and intervals of any vector of distributions whose CDF and density are known."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Self

import numpy as np
from scipy.special import expit, log_expit, ndtr, ndtri

from conjucheck.analytic.numerics.interpolation import interpolated
from conjucheck.analytic.numerics.roots import solve_increasing
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI
from conjucheck.base.arrays import Floats, Indices, Seed, Size
from conjucheck.core.posterior import Marginals
from conjucheck.inputs.arguments import interval_mass, probabilities

# Up to this many values, scoring each one exactly is as quick as interpolating.
_FEW_VALUES = 300
# The step of a finite difference, as a part of an interval's width.
_DIFFERENCE = 1e-7


class Continuous(ABC):
    """Continuous distributions, one for each column. Arguments have the columns on their last axis.

    A subclass gives the normal score and the log density. A moment that does not exist is infinite,
    or NaN where it has no sign.
    """

    def __init__(
        self,
        moments: tuple[Floats, Floats, Floats],
        support: tuple[Floats | float, Floats | float] = (-np.inf, np.inf),
        rough: tuple[Floats, Floats] | None = None,
    ) -> None:
        """`rough` is a centre and a width on the unbounded scale, by default from the moments."""
        self.mean, self.variance, self.excess_kurtosis = map(np.atleast_1d, moments)
        self._columns = np.arange(len(self.mean))
        self._low, self._high = (np.broadcast_to(end, self.mean.shape) for end in support)
        if rough is None:
            centre = unbounded(self.mean, self._low, self._high)
            rough = centre, self.sd * np.exp(-bounded(centre, self._low, self._high)[1])
        self._centre, self._width = map(np.atleast_1d, rough)

    @abstractmethod
    def _score(self, x: Floats, columns: Indices) -> Floats:
        """Return ``ndtri(cdf(x))`` from the smaller tail, for a vector of values and columns."""

    @abstractmethod
    def _log_density(self, x: Floats, columns: Indices) -> Floats:
        """Return the log density, for a vector of values and their columns."""

    @property
    def sd(self) -> Floats:
        """The standard deviations."""
        return np.sqrt(self.variance)

    @property
    def support(self) -> tuple[Floats, Floats]:
        """The least and the greatest possible values."""
        return self._low[self._columns], self._high[self._columns]

    def take(self, columns: Indices, /) -> Self:
        """Return the distributions of some of the columns."""
        part = copy(self)
        for name in ("mean", "variance", "excess_kurtosis", "_columns"):
            setattr(part, name, getattr(self, name)[columns])
        return part

    @np.errstate(all="ignore")
    def _each(self, method: Callable[[Floats, Indices], Floats], x: Floats) -> Floats:
        values, columns = np.broadcast_arrays(np.asarray(x, dtype=float), self._columns)
        return method(values.ravel(), columns.ravel()).reshape(values.shape)

    def _inside(self, x: Floats, columns: Indices) -> Floats:
        return self._score(np.clip(x, self._low[columns], self._high[columns]), columns)

    def cdf(self, x: Floats, /) -> Floats:
        """Return the probability of a value of at most ``x``."""
        return ndtr(self._each(self._inside, x))

    def log_density(self, x: Floats, /) -> Floats:
        """Return the log density at ``x``."""
        low, high = self.support
        found = self._each(self._log_density, np.clip(x, low, high))
        return np.where((x < low) | (x > high), -np.inf, found)

    def score(self, x: Floats, /) -> Floats:
        """Return the normal scores of draws, to well within their Monte Carlo error."""
        rows = np.reshape(x, (-1, len(self._columns)))
        if len(rows) <= _FEW_VALUES:
            return self._each(self._inside, x)
        each = (self.take(np.array([at])) for at in range(len(self._columns)))
        found = [
            interpolated(partial(dist._each, dist._inside), values)
            for dist, values in zip(each, rows.T, strict=True)
        ]
        return np.stack(found, axis=-1).reshape(np.shape(x))

    def quantile(self, p: Floats, /) -> Floats:
        """Return the value at which the CDF is ``p``."""
        return self._each(self._quantile, probabilities(p))

    def _quantile(self, p: Floats, columns: Indices) -> Floats:
        found = np.where(p < 0.5, self._low[columns], self._high[columns])
        inner = (p > 0) & (p < 1)
        wanted = ndtri(p[inner])
        own = columns[inner]
        low, high = self._low[own], self._high[own]
        width = self._width[own]

        def miss_and_slope(guess: Floats, which: Indices) -> tuple[Floats, Floats]:
            x, log_slope = bounded(guess, low[which], high[which])
            score = self._score(x, own[which])
            log_slope += self._log_density(x, own[which]) + score**2 / 2 + LOG_ROOT_TWO_PI
            return score - wanted[which], np.exp(log_slope)

        roots = solve_increasing(miss_and_slope, self._centre[own] + wanted * width, width)
        found[inner] = bounded(roots, low, high)[0]
        return found

    def eti(self, prob: float = 0.95, /) -> Floats:
        """Return the equal-tailed intervals, a row for each column."""
        return equal_tailed(self, prob)

    def hdi(self, prob: float = 0.95, /) -> Floats:
        """Return the shortest single intervals, a row for each column."""
        return shortest(self, prob)

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws, with the columns on a new last axis."""
        rng = np.random.default_rng(seed)
        return self.quantile(rng.random((*np.atleast_1d(size), len(self._columns))))


@np.errstate(all="ignore")
def bounded(u: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Map the real line upward to the support, and give the log of the map's slope."""
    cases = [np.isinf(low) & np.isinf(high), np.isinf(high), np.isinf(low)]
    x = np.select(cases, [u, low + np.exp(u), high - np.exp(-u)], low + (high - low) * expit(u))
    log_slope = np.select(cases, [0, u, -u], np.log(high - low) + log_expit(u) + log_expit(-u))
    return x, log_slope


@np.errstate(all="ignore")
def unbounded(x: Floats, low: Floats, high: Floats) -> Floats:
    """Undo `bounded`."""
    above, below = np.log(x - low), np.log(high - x)
    cases = [np.isinf(low) & np.isinf(high), np.isinf(high), np.isinf(low)]
    return np.select(cases, [x, above, -below], above - below)


def equal_tailed(dist: Marginals, prob: float) -> Floats:
    """Return the intervals that leave the same mass on either side."""
    mass = interval_mass(prob)
    return dist.quantile(np.array([[(1 - mass) / 2], [(1 + mass) / 2]])).T


def shortest(dist: Marginals, prob: float) -> Floats:
    """Return the shortest intervals of continuous distributions, which may have several modes."""
    mass = interval_mass(prob)

    def ends(start: Floats, own: Marginals = dist) -> Floats:
        return own.quantile(np.stack([start, np.minimum(start + mass, 1)]))

    @np.errstate(all="ignore")
    def fall_and_slope(start: Floats, which: Indices) -> tuple[Floats, Floats]:
        """Return how far the log density is lower at the upper end, and its slope by `start`."""
        own = dist.take(columns[which])
        outer = ends(start, own)
        inward = _DIFFERENCE * (outer[::-1] - outer)
        heights, inner = own.log_density(np.stack([outer, outer + inward]))
        slopes = (inner - heights) / inward / np.exp(heights)
        return heights[0] - heights[1], slopes[0] - slopes[1]

    # The mass below the interval, in steps of at most 1%: a mode may lie between any two.
    steps = np.linspace(0, 1, max(7, int(100 * (1 - mass)) + 2))[1:-1]
    starts = (1 - mass) * np.array([0, 1e-9, *steps, 1 - 1e-9, 1])
    tried = ends(starts[:, None])
    with np.errstate(invalid="ignore"):
        rise = np.diff(dist.log_density(tried[:, 1:-1]), axis=0)[0]
    # The width has a minimum wherever the upper end's density falls below the lower end's.
    step, columns = np.nonzero((rise[:-1] > 0) & (rise[1:] <= 0))
    every = np.arange(tried.shape[2])
    best = tried[:, np.diff(tried, axis=0)[0].argmin(axis=0), every].T
    if len(columns):
        first, last = starts[step + 1], starts[step + 2]
        root = solve_increasing(fall_and_slope, (first + last) / 2, last - first, (first, last))
        found = ends(root, dist.take(columns)).T
        for column, (low, high) in zip(columns, found, strict=True):
            if high - low <= np.ptp(best[column]) * (1 + 1e-12):
                best[column] = low, high
    return best


def shortest_run(values: Floats, upto: Floats, masses: Floats, prob: float) -> tuple[float, float]:
    """Of a discrete variable's shortest intervals that hold `prob`, return that which holds most.

    `upto` is the CDF at the increasing `values`, and `masses` are their probabilities.
    """
    before = upto - masses
    ends = np.searchsorted(upto, before + prob - 1e-12)
    starts = np.flatnonzero(ends < len(values))
    ends = ends[starts]
    best = np.lexsort((before[starts] - upto[ends], values[ends] - values[starts]))[0]
    return values[starts[best]], values[ends[best]]
