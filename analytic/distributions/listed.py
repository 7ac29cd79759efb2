"""A discrete distribution, as a list of its values."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import ndtri

from conjucheck.analytic.distributions.joined import Joined
from conjucheck.analytic.distributions.marginals import equal_tailed, shortest_run
from conjucheck.base.arrays import Floats, Indices, Seed, Size


class Listed:
    """A single column that takes these increasing values, with these log probabilities."""

    def __init__(self, values: Floats, logs: Floats) -> None:
        self.logs = logs
        self.masses = np.exp(logs)
        self.values = values
        self.support = float(values[0]), float(values[-1])
        self._upto = np.minimum(np.cumsum([0, *self.masses]), 1)
        self._beyond = np.minimum(np.cumsum([0, *self.masses[::-1]])[::-1], 1)
        self.mean = np.array([self.masses @ self.values])
        self.mode = self.values[[logs.argmax()]]
        squares = (self.values - self.mean) ** 2
        self.variance = np.array([self.masses @ squares])
        with np.errstate(all="ignore"):
            self.excess_kurtosis = self.masses @ squares**2 / self.variance**2 - 3

    def take(self, columns: Indices, /) -> Self:
        """Return the distribution, which has only the one column."""
        return self

    def _steps(self, x: Floats) -> Indices:
        return self.values.searchsorted(x, "right")

    def cdf(self, x: Floats, /) -> Floats:
        """Return the probability of a value of at most ``x``."""
        return self._upto[self._steps(x)]

    def score(self, x: Floats, /) -> Floats:
        """Return ``ndtri(cdf(x))``, from the smaller tail."""
        steps = self._steps(x)
        below, above = self._upto[steps], self._beyond[steps]
        return np.where(below < above, ndtri(below), -ndtri(above))

    def log_density(self, x: Floats, /) -> Floats:
        """Return the log probability of ``x``."""
        index = self._steps(x) - 1
        return np.where(self.values[index] == x, self.logs[index], -np.inf)

    def quantile(self, p: Floats, /) -> Floats:
        """Return the least value at which the CDF reaches ``p``."""
        return self.values[np.minimum(self._upto[1:].searchsorted(p), len(self.values) - 1)]

    def eti(self, prob: float = 0.95, /) -> Floats:
        """Return the equal-tailed interval, which holds at least this probability."""
        return equal_tailed(self, prob)

    def hdi(self, prob: float = 0.95, /) -> Floats:
        """Return the shortest interval that holds at least this probability."""
        return np.array([shortest_run(self.values, self._upto[1:], self.masses, prob)])

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws, with a new last axis."""
        rng = np.random.default_rng(seed)
        return self.quantile(rng.random((*np.atleast_1d(size), 1)))


class Lists(Joined):
    """Several such columns. Their moments are given, since a list may end before its tail does."""

    def __init__(self, lists: Sequence[Listed], moments: tuple[Floats, Floats, Floats]) -> None:
        super().__init__(lists)
        self.lists = lists
        self.mean, self.variance, self.excess_kurtosis = moments
        self.support = tuple(np.transpose([each.support for each in lists]))

    def take(self, columns: Indices, /) -> "Lists":
        """Return the distributions of some of the columns."""
        moments = self.mean[columns], self.variance[columns], self.excess_kurtosis[columns]
        return Lists([self.lists[column] for column in columns], moments)

    def score(self, x: Floats, /) -> Floats:
        """Return ``ndtri(cdf(x))``, from the smaller tail."""
        return self._apply("score", x)

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws, with the columns on a new last axis."""
        rng = np.random.default_rng(seed)
        return self.quantile(rng.random((*np.atleast_1d(size), len(self.lists))))
