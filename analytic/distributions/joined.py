"""Several vectors of marginal distributions, side by side."""

from collections.abc import Sequence

import numpy as np

from conjucheck.analytic.numerics.modes import modes_of
from conjucheck.base.arrays import Floats, Indices, slices
from conjucheck.core.posterior import Marginals


class Joined:
    """Several vectors of distributions that answer as one."""

    def __init__(self, dists: Sequence[Marginals]) -> None:
        self._dists = dists
        self._columns = slices([len(dist.mean) for dist in dists])
        self.mean = np.concatenate([dist.mean for dist in dists])
        self.variance = np.concatenate([dist.variance for dist in dists])
        self.excess_kurtosis = np.concatenate([dist.excess_kurtosis for dist in dists])

    @property
    def mode(self) -> Floats:
        """The highest point of each density."""
        return np.concatenate([modes_of(dist) for dist in self._dists])

    def cdf(self, x: Floats, /) -> Floats:
        """Return the CDF."""
        return self._apply("cdf", x)

    def log_density(self, x: Floats, /) -> Floats:
        """Return the log density, or the log probability of a discrete value."""
        return self._apply("log_density", x)

    def quantile(self, p: Floats, /) -> Floats:
        """Return quantiles."""
        return self._apply("quantile", p)

    def eti(self, prob: float, /) -> Floats:
        """Return the equal-tailed intervals."""
        return np.concatenate([dist.eti(prob) for dist in self._dists])

    def hdi(self, prob: float, /) -> Floats:
        """Return the shortest intervals."""
        return np.concatenate([dist.hdi(prob) for dist in self._dists])

    def take(self, columns: Indices, /) -> Marginals:
        """Return the distributions of some of the columns."""
        owners = np.searchsorted([place.stop for place in self._columns], columns, "right")
        # Each run of columns from one part is taken at once, or it would be evaluated for each.
        runs = np.split(np.arange(len(owners)), np.flatnonzero(np.diff(owners)) + 1)
        dists = []
        for run in runs:
            owner = owners[run[0]]
            dists.append(self._dists[owner].take(columns[run] - self._columns[owner].start))
        return Joined(dists)

    def _apply(self, method: str, x: Floats) -> Floats:
        points, _ = np.broadcast_arrays(x, self.mean)
        pairs = zip(self._dists, self._columns, strict=True)
        return np.concatenate(
            [getattr(dist, method)(points[..., at]) for dist, at in pairs], axis=-1
        )
