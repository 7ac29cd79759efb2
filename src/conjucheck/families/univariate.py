"""A posterior of one variable whose entries each have a distribution with an exact CDF."""

from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import MAX_SCORE, Floats, Seed, Size
from conjucheck.base.rounding import Rounding, held_noise, noise_for, score_between
from conjucheck.core.findings import Finding
from conjucheck.core.posterior import Distribution, Posterior, Scores, locate
from conjucheck.core.variables import Variable


class Univariate(Posterior):
    """The entries' marginals. Unless they are `independent`, nothing more is known of them."""

    marginals: Distribution

    def __init__(self, variable: Variable, dist: Distribution, independent: bool = True) -> None:
        self.variables = (variable,)
        self.labels = variable.labels
        self.marginals = dist
        self.independent = independent or variable.size == 1

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws of shape (*size, *shape)."""
        return self.variables[0].from_columns(self.marginals.draw(size, seed))

    def log_density(self, columns: Floats, /) -> Floats | None:
        """Return the log density at (..., column) points, if the entries are independent."""
        return self.marginals.log_density(columns).sum(axis=-1) if self.independent else None

    def flaws(self, values: Floats) -> list[Finding]:
        """Say where the draws leave the support by more than their rounding explains."""
        low, high = self.marginals.support
        outside = (values < low) | (values > high)
        if self.variables[0].discrete:
            outside = self._is_impossible(values)
            if outside.any():
                _, _, outside = self._steps_of_cdf(values)
        elif outside.any():
            slack = Rounding.of(values).step(values) / 2
            outside = (values + slack < low) | (values - slack > high)
        return locate(outside, "Values outside the support", values, self.labels)

    def scores(self, values: Floats) -> Scores:
        """Score each entry. A rounded or discrete value gets a score from its step of the CDF."""
        dist = self.marginals
        chains, draws, count = values.shape
        marginal = np.empty((count, chains, draws), dtype=np.float32)
        steps = np.zeros(count)
        rows = values.reshape(-1, count).T
        if self.variables[0].discrete:
            below, above, _ = self._steps_of_cdf(rows.T)
            low, high = below.T, above.T
            widths = np.max(high - low - 2 * _hair(rows), axis=1)
            if (is_rounded := widths > _hair(rows).max(axis=1)).any():
                steps = np.where(is_rounded, widths / np.maximum(self._typical[1], widths / 2), 0)
        else:
            low, high, steps = self._cells(rows)
        if low is high:
            score = getattr(dist, "score_of_draws", dist.score)
            ends = np.clip(score(values), -MAX_SCORE, MAX_SCORE)
            marginal[:] = np.moveaxis(ends, 2, 0)
        else:
            first, last = (
                np.clip(dist.score(end.T).T, -MAX_SCORE, MAX_SCORE) for end in (low, high)
            )
            noise = partial(held_noise, rows.reshape(marginal.shape), rng=noise_for(values))
            marginal[:] = score_between(
                first.reshape(marginal.shape), last.reshape(marginal.shape), noise
            )
        if self.independent:
            return Scores(marginal, marginal, self.labels, steps)
        return Scores(marginal, marginal[:0], (), steps, marginal_only=self.labels)

    def _is_impossible(self, values: Floats) -> NDArray[np.bool_]:
        return ~(self.marginals.log_density(values) > -np.inf)

    def _steps_of_cdf(self, values: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Return ends between which each discrete value has its mass, and where it has none.

        Each column gets the finest reading that makes all its values possible: as they are, as
        float32, or as rounded. A coarser one would take in a neighbour that never occurs.
        """
        rows = values.reshape(-1, values.shape[-1])
        reach = _hair(rows)
        missing = self._is_impossible(rows)
        for grid in Rounding(), Rounding(single=True), Rounding.of(rows):
            if (columns := missing.any(axis=0)).any():
                own = rows[:, columns]
                dist = self.marginals.take(np.flatnonzero(columns))
                half = _hair(own) + grid.step(own) / 2
                # An impossible whole number is likelier an index or an error than a rounded value.
                if not np.all(own == np.rint(own)) or grid.decimals is None:
                    reach[:, columns] = half
                    missing[:, columns] = dist.score(own + half) <= dist.score(own - half)
        reach = reach.reshape(values.shape)
        return values - reach, values + reach, missing.reshape(values.shape)

    @cached_property
    def _typical(self) -> tuple[Floats, Floats]:
        """Each entry's median, and its sd or what stands in for one that does not exist."""
        dist = self.marginals
        lower, median, upper = dist.quantile(np.array([[0.16], [0.5], [0.84]]))
        has_sd = np.isfinite(dist.variance)
        return median, np.where(has_sd, np.sqrt(dist.variance), (upper - lower) / 2)

    def _cells(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the interval behind each value, and each entry's rounding in exact sd."""
        dist = self.marginals
        median, scale = self._typical
        least, most = (np.broadcast_to(end, median.shape)[:, None] for end in dist.support)
        rounding = Rounding.of(rows.T)
        steps = rounding.step(median) / scale
        on_edge = (rows <= least) | (rows >= most)
        if not rounding and not on_edge.any() and steps.max() < _NEGLIGIBLE_STEP:
            return rows, rows, steps
        low, high = rounding.cells(rows)
        # The doubles next to a bound can hold real mass, which half a step would round away.
        low = np.where(rows >= most, np.minimum(low, np.nextafter(rows, -np.inf)), low)
        high = np.where(rows <= least, np.maximum(high, np.nextafter(rows, np.inf)), high)
        return low, high, steps


# In exact sd: far below the Monte Carlo error of the longest run that is allowed.
_NEGLIGIBLE_STEP = 1e-6


def _hair(values: Floats) -> Floats:
    """Return a distance that covers the error of arithmetic, but reaches no other value."""
    return np.maximum(np.minimum(1e-9 * np.abs(values), 0.25), 1e-12)
