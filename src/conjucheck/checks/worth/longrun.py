"""Standard errors of averages over autocorrelated chains, from their first cosine coefficients.

The squares of a chain's low-frequency cosine coefficients each estimate its long-run variance, so
their average gives a t statistic with known degrees of freedom: the equal-weighted cosine
estimator. What is chosen here is how many coefficients to trust.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct
from scipy.special import chdtri, stdtr, stdtrit

from conjucheck.base.arrays import Floats, Series, blocks

type Function = Callable[[Series], Series | NDArray[np.bool_]]

# The window spans no more coefficients than a chain has stretches of this many correlation times.
_TIMES_PER_COEFFICIENT = 5
# Chance of taking a flat spectrum for a falling one, or independent chains for coupled ones.
_SLOW_PART_LEVEL, _COUPLING_LEVEL = 0.001, 0.005
# A window a quarter as wide, and a level that is shared beyond four series. Both were set on the
# slow drift under noise of benchmarks.verdict.
_RUNGS_BACK = 4
_FEW_SERIES = 4
# NUTS's squares have an autocorrelation time below the first figure. The second keeps the false
# alarms of the benchmark's sticky chains within their share.
_BRISK_TIME = 2.5
_MOST_DISCOUNT = 1.5
# Of a variance. Only slow chains err by more, and theirs is no chi-squared.
_SMALL_EXCESS = 0.12


def excess_square(scores: Series) -> Series:
    """Return the squares less 1, which average 0 for standard normal scores."""
    return scores * scores - np.float32(1)


@dataclass(frozen=True, eq=False)
class Averages:
    """The average of each series, with its uncertainty."""

    mean: Floats
    variance: Floats
    time: Floats
    """The integrated autocorrelation time: draws per effective draw."""
    dof: Floats
    size: int

    def part(self, rows: slice) -> "Averages":
        """Return the averages of some of the series."""
        return Averages(
            self.mean[rows], self.variance[rows], self.time[rows], self.dof[rows], self.size
        )

    def error(self, exact_variance: Floats | float) -> Floats:
        """Return standard errors.

        A run that misses rare values underrates its own variance, so the exact one is a floor.
        """
        return np.sqrt(self.time * np.fmax(self.variance, exact_variance) / self.size)

    def spread_statistic(self, exact_variance: float) -> Floats:
        """Return the t statistics of mean squares less 1.

        Wide draws must not excuse themselves by their own variance, and the cube root takes out the
        skew of a chi-squared. Both matter only for small errors.
        """
        ratio = np.clip(1 + self.mean, 1 - _SMALL_EXCESS, 1 + _SMALL_EXCESS)
        rescaled = replace(self, variance=self.variance / np.maximum(ratio, 1) ** 2)
        return self.discounted(self.mean / rescaled.error(exact_variance) / np.cbrt(ratio))

    def discounted(self, statistic: Floats) -> Floats:
        """Discount a shortfall of far draws in a sticky chain.

        Such a chain makes up for many short visits to a tail with a rare long stay. A run without
        one is too narrow and also underrates its error.
        """
        stickiness = np.clip(self.time / _BRISK_TIME, 1, _MOST_DISCOUNT)
        return np.where(statistic < 0, statistic / np.sqrt(stickiness), statistic)

    def p_value(self, statistic: Floats) -> Floats:
        """Return two-sided p-values of t statistics."""
        return np.where(self.dof > 0, 2 * stdtr(np.maximum(self.dof, 1), -np.abs(statistic)), 1.0)

    def critical(self, p_value: float) -> Floats:
        """Return the t statistics that have this two-sided p-value."""
        return np.where(self.dof > 0, -stdtrit(np.maximum(self.dof, 1), p_value / 2), np.inf)


@dataclass(frozen=True, eq=False)
class Spectra:
    """Low-frequency power of many series, each summed over a ladder of ever wider windows."""

    chains: int
    draws: int
    mean: Floats
    variance: Floats
    separate: Floats
    """The long-run variance if chains are independent, shape (series, window)."""
    together: Floats
    """The same from the average of the chains, which holds for ensemble walkers too."""
    coupling: Floats
    """The mean ratio of the two over the window's frequencies: 1 for independent chains."""
    clustered: Floats
    """The long-run variance that repeated draws alone cause, wherever they stand; else 0."""
    cluster_dof: float

    @classmethod
    def of(
        cls, series: Series, function: Function | None = None, multiplicity: Floats | None = None
    ) -> "Spectra":
        """Analyse a function of series of shape (series, chain, draw), a block at a time.

        `multiplicity` says how often each draw occurs in the run.
        """
        count, chains, draws = series.shape
        pieces = (series[rows] for rows in blocks(count, chains * draws))
        parts = [_analyse(function(piece) if function else piece, multiplicity) for piece in pieces]
        mean, variance, separate, together, coupling, clustered = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        # Satterthwaite's degrees of freedom, for normal values in clusters of these sizes.
        dof = np.inf if multiplicity is None else multiplicity.sum() ** 2 / (multiplicity**3).sum()
        return cls(chains, draws, mean, variance, separate, together, coupling, clustered, dof / 3)

    def averages(self, slowest: float = 1.0) -> Averages:
        """Estimate each average, given the correlation time of the slowest motion known."""
        size = self.chains * self.draws
        widths = _ladder(self.draws)
        dofs = (self.chains * (widths + 1) - 1).astype(float)
        moving = self.variance > 0
        times = self.separate / np.where(moving, self.variance, 1)[:, None]
        allowed = widths * _TIMES_PER_COEFFICIENT * np.maximum(times, slowest) <= self.draws
        allowed[:, 0] = True
        window = np.logical_and.accumulate(allowed, axis=1).sum(axis=1) - 1
        # Among many series some look drifting by chance, while a shared drift shows in their mean.
        level = _SLOW_PART_LEVEL * min(1, _FEW_SERIES / len(times))
        shared = _flat_until(times.mean(axis=0)[None], dofs * np.sqrt(len(times)), _SLOW_PART_LEVEL)
        window = np.minimum(window, np.minimum(shared, _flat_until(times, dofs, level)))
        chosen = np.arange(len(window)), window
        long_run = self.separate[chosen]
        dof = dofs[window]
        typical = int(np.sort(window)[(len(window) - 1) // 2])
        if self._coupled(typical):
            long_run = np.maximum(long_run, self.together[chosen])
            dof = widths[window].astype(float)
        else:
            long_run = long_run * max(1.0, self.coupling[:, typical].mean())
        long_run = np.maximum(long_run, self.clustered)
        dof = np.minimum(dof, self.cluster_dof)
        known = moving & (dof > 0) & (long_run > 0)
        time = np.where(known, long_run / np.where(moving, self.variance, 1), self.draws)
        return Averages(self.mean, self.variance, time, np.where(known, dof, 0), size)

    def _coupled(self, narrowest: int) -> bool:
        if self.chains == 1:
            return False
        start = max(narrowest, 1)
        # Related series repeat each other, so they count for fewer than their number.
        dof = _ladder(self.draws)[start:] * np.sqrt(len(self.mean))
        ratios = self.coupling[:, start:].mean(axis=0)
        return bool(np.any(ratios > _upper_limits(tuple(dof.tolist()), _COUPLING_LEVEL)))


@lru_cache(maxsize=256)
def _upper_limits(dofs: tuple[float, ...], level: float) -> Floats:
    """Return the ratio to the truth that estimates of a variance exceed with this probability."""
    return chdtri(dofs, level) / dofs


@cache
def _ladder(draws: int) -> NDArray[np.int64]:
    """Return window widths from 0, which leaves only the scatter between chains."""
    widest = draws // _TIMES_PER_COEFFICIENT
    if not widest:
        return np.zeros(1, dtype=np.int64)
    rungs = np.geomspace(1, widest, 2 * widest.bit_length() + 1)
    return np.unique(np.rint([0, *rungs]).astype(np.int64))


def _analyse(series: Series | NDArray[np.bool_], multiplicity: Floats | None) -> tuple[Floats, ...]:
    _, chains, draws = series.shape
    widths = _ladder(draws)
    rows = series.reshape(len(series), -1).astype(np.float32, copy=False)
    mean = rows.mean(axis=1).astype(np.float64)  # summed in pairs, so good to 1e-7
    centred = (rows - mean.astype(np.float32)[:, None]).reshape(series.shape)
    squares = np.square(centred).reshape(len(series), -1)
    variance = squares.mean(axis=1).astype(np.float64)
    clustered = 0 * variance if multiplicity is None else squares @ multiplicity / multiplicity.size
    del squares
    cosines = dct(centred, norm="ortho", overwrite_x=True)[:, :, : widths[-1] + 1]
    power = np.square(cosines).sum(axis=1, dtype=np.float64)
    joint_power = np.square(cosines.sum(axis=1, dtype=np.float64))
    ratio = np.divide(joint_power, power, out=np.ones_like(power), where=power > 0)
    joint_power[:, 0] = ratio[:, 0] = 0
    return (
        mean,
        variance,
        power.cumsum(axis=1)[:, widths] / np.maximum(chains * (widths + 1) - 1, 1),
        joint_power.cumsum(axis=1)[:, widths] / (chains * np.maximum(widths, 1)),
        ratio.cumsum(axis=1)[:, widths] / np.maximum(widths, 1),
        clustered,
    )


def _flat_until(times: Floats, dofs: Floats, level: float) -> NDArray[np.int64]:
    """Return the widest window over which no slow drift hides under faster noise.

    Such a drift shows as an estimate clearly below that of a narrower window. By then it is well
    too low, so the answer is some rungs further back.
    """
    at_least = times / _upper_limits(tuple(np.maximum(dofs, 1).tolist()), level)
    fallen = times < np.maximum.accumulate(at_least, axis=1)
    return np.where(
        fallen.any(axis=1), np.maximum(fallen.argmax(axis=1) - _RUNGS_BACK, 0), len(dofs)
    )


def mean_of(series: Floats, least_variance: float = 0.0) -> tuple[float, float]:
    """Return the mean of a (chain, draw) series, and its error."""
    mean, sd = series.mean(), series.std()
    if not sd > 0:
        # Nothing was seen to vary, so only the exact variance, if any, says how far off this is.
        return float(mean), float(np.sqrt(least_variance / series.size))
    time = Spectra.of(((series - mean) / sd)[None].astype(np.float32)).averages().time[0]
    return float(mean), float(np.sqrt(time * max(sd**2, least_variance) / series.size))


def sd_of(series: Floats) -> tuple[float, float]:
    """Return the standard deviation, and its error by the delta method."""
    variance, error = mean_of(np.square(series - series.mean()))
    return variance**0.5, error / (2 * variance**0.5) if variance else np.nan


def quantile_of(series: Floats, level: float) -> tuple[float, float]:
    """Return a quantile, and half the distance between those one standard error either side."""
    value = np.quantile(series, level, method="inverted_cdf")
    _, error = mean_of((series <= value).astype(float), level * (1 - level))
    low, high = np.quantile(series, np.clip([level - error, level + error], 0, 1))
    return float(value), float(high - low) / 2
