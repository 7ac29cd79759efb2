"""What limits the information in a run, beyond each series' own autocorrelation."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from conjucheck.base.arrays import Floats, Indices, Series, blocks
from conjucheck.checks.longrun import Averages, Function, Spectra

# A level that the chains cross more often than this leaves enough crossings for the t tests.
_FEW_CROSSINGS = 40
# Independent draws cross into a tail of this exact mass seldom too, but leave it at once.
_SMALLEST_SIDE, _SHORTEST_STAY = 0.02, 3
# A side counts as explored once its draws span this much of its exact mass.
_EXPLORED = 0.7
# Independent draws come this close to their distribution once in 170,000 runs.
_TOO_EVEN, _SORTED_SERIES = 0.01, 8
# The false-alarm rate for weights and particles is measured from this effective number upward.
LEAST_ESS = 45
# No allowance takes a run below this, so that gross errors still fail.
_LEAST_ALLOWED_ESS = 10


@dataclass(frozen=True)
class Allowance:
    """How much less than it seems a run could be worth.

    Attributes
    ----------
    doubt : str
        Why, as it is told to a user whose draws fail only without the allowance.
    inflation, least_time : float
        A factor on every autocorrelation time, and a floor under it.
    is_evident : bool
        Whether the draws give a sign of it, and do not merely leave it possible.
    """

    doubt: str = ""
    inflation: float = 1.0
    least_time: float = 0.0
    is_evident: bool = True


NO_ALLOWANCE = Allowance(is_evident=False)


@dataclass(frozen=True)
class Bottleneck:
    """A level that one series seldom crossed, and the autocorrelation time that this implies."""

    series: int
    crossings: int
    time: float


@dataclass(frozen=True, eq=False)
class Mixing:
    """Estimates averages, taking none to mix much better than the run as a whole allows.

    Attributes
    ----------
    slowest : float
        The autocorrelation time of the slowest motion seen in any series.
    multiplicity : ndarray or None
        How often each draw occurs, if draws recur out of sequence.
    bottleneck : Bottleneck or None
        The narrowest one, unless the run is far slower in other ways.
    inflation : float
        A factor on every variance, for an error that the draws are known to have but cannot show.
    allowance : Allowance
        For an error that they may have.
    is_stratified : bool
        Whether the draws are far more even than random ones. Their spectra then say nothing of
        their errors, which are at most those of independent draws.
    """

    slowest: float
    multiplicity: Floats | None
    bottleneck: Bottleneck | None
    inflation: float = 1.0
    allowance: Allowance = NO_ALLOWANCE
    is_stratified: bool = False

    def averages(self, series: Series, function: Function | None = None) -> Averages:
        """Estimate the average of a function of each series."""
        return self.estimate(Spectra.of(series, function, self.multiplicity))

    def estimate(self, spectra: Spectra) -> Averages:
        """Estimate averages from spectra that are at hand."""
        averages = spectra.averages(self.slowest)
        return replace(averages, time=self._widened(averages.time, averages.size))

    def least_time(self, size: int) -> float:
        """Return the autocorrelation time for a series of this size that shows none of its own."""
        return float(self._widened(np.array(self.slowest), size))

    def _widened(self, time: Floats, size: int) -> Floats:
        time = self.inflation * np.maximum(time, max((self.slowest - 1) / 2, self.is_stratified))
        allowed = np.maximum(time * self.allowance.inflation, self.allowance.least_time)
        return np.maximum(time, np.minimum(allowed, size / _LEAST_ALLOWED_ESS))


def is_stratified(scores: Series) -> bool:
    """Tell whether some series is spread as evenly as only quasi-random draws are.

    The statistic is that of Cramér and von Mises, on some of the order statistics.
    """
    size = scores[0].size
    ranks = np.unique(np.linspace(0, size - 1, 200, dtype=int))
    ordered = np.sort(scores[:_SORTED_SERIES].reshape(-1, size), axis=1)[:, ranks]
    misses = ndtr(ordered.astype(float)) - (ranks + 0.5) / size
    return size >= 200 and bool(size * np.mean(misses**2, axis=1).min() < _TOO_EVEN)


def still_columns(values: Floats, scores: Series) -> Indices:
    """Return the columns that move in no chain. A value that is nearly certain has noisy scores."""
    if values.shape[1] < 2:
        return np.empty(0, dtype=np.intp)
    suspects = np.flatnonzero(np.all(values[:, 0] == values[:, -1], axis=0))
    still = np.all(values[:, :, suspects] == values[:, :1, suspects], axis=(0, 1))
    return suspects[still & np.all(scores[suspects] == scores[suspects, :, :1], axis=(1, 2))]


def find_bottleneck(scores: Series) -> Bottleneck | None:
    """Find the level that is crossed least often for the mass on its two sides.

    Between two modes, the time spent on either side is worth only as many draws as there were
    crossings, however quickly the chains move within a mode. A two-state Markov chain with mass p
    on one side that crosses c times in n draws has an autocorrelation time of 4 p (1 - p) n / c.
    """
    count, chains, draws = scores.shape
    if draws <= _SHORTEST_STAY:
        return None
    # A cheap first look: just above the i-th lowest move, few other moves have begun.
    rank = np.arange(chains * (draws - 1))
    few = np.minimum(np.minimum(rank + 1, (len(rank) - rank - 1) // 2), _FEW_CROSSINGS)
    begun, reach = np.minimum(rank + few + 1, rank[-1]), -ndtri(_SMALLEST_SIDE)
    found = []
    for part in blocks(count, chains * draws):
        before, after = scores[part, :, :-1], scores[part, :, 1:]
        lows, highs = (
            pick(before, after).reshape(len(before), -1) for pick in (np.minimum, np.maximum)
        )
        lows.sort(axis=1)
        highs.sort(axis=1)
        seldom = (lows.take(begun, axis=1) > highs) & (np.abs(highs) < reach) & (few > 0)
        for row in np.flatnonzero(seldom.any(axis=1)):
            found.append(_narrowest(part.start + int(row), lows[row], highs[row], draws))
    return max(found, key=lambda each: each.time, default=None)


def _narrowest(series: int, lows: Series, highs: Series, draws: int) -> Bottleneck:
    size = len(highs)
    levels = highs[np.flatnonzero(np.diff(highs))]
    below = highs.searchsorted(levels, "right")
    crossings = lows.searchsorted(levels, "right") - below
    above = size - below - crossings
    few = crossings <= _FEW_CROSSINGS
    levels, below, above, crossings = levels[few], below[few], above[few], crossings[few]
    lower = below < above
    stayed = np.minimum(below, above)
    # A brief visit underrates a mode, so its exact mass counts. That must not excuse draws that
    # are merely too narrow, and those barely reach past the level.
    exact = ndtr(np.where(lower, levels, -levels))
    explored = ndtr(np.where(lower, lows[0], -highs[-1])) < (1 - _EXPLORED) * exact
    seen = stayed / size
    variance = np.maximum(seen * (1 - seen), explored * exact * (1 - exact))
    lingers = stayed >= (_SHORTEST_STAY - 1) * np.maximum(crossings, 2) / 2
    sizeable = np.minimum(exact, 1 - exact) >= _SMALLEST_SIDE
    times = 4 * variance * size / np.maximum(crossings, 1) * (lingers & sizeable)
    if not times.any():
        return Bottleneck(series, size, 1.0)
    return Bottleneck(series, int(crossings[times.argmax()]), float(min(times.max(), draws)))
