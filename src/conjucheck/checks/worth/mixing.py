"""What limits the information in a run, beyond each series' own autocorrelation."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from conjucheck.base.arrays import Floats, Indices, Series, blocks
from conjucheck.checks.worth.longrun import Averages, Function, Spectra, excess_square
from conjucheck.core.posterior import Scores

# A level that the chains cross more often than this leaves enough crossings for the t tests.
_FEW_CROSSINGS = 40
# Independent draws cross into a tail of this exact mass seldom too, but leave it at once.
_SMALLEST_SIDE = 0.02
_SHORTEST_STAY = 3
# A side counts as explored once its draws span this much of its exact mass.
_EXPLORED = 0.7
# Independent draws come this close to their distribution once in 170,000 runs.
_TOO_EVEN = 0.01
_SORTED_SERIES = 8
# The false-alarm rate for weights and particles is measured from this effective number upward.
LEAST_ESS = 45
# The slowest motion is this quantile over the series; their maximum would be mostly noise.
_SLOW_QUANTILE = 0.9
# Single crossings are noisy, so a bottleneck sets the pace only if it is this much slower.
_BOTTLENECK_MARGIN = 2
# No allowance takes a run below this, so that gross errors still fail.
_LEAST_ALLOWED_ESS = 10

# Ties matter once they are this common, and once they inflate a variance by this factor.
_FEWEST_TIES = 0.01
_LEAST_MULTIPLICITY = 1.25
# Over a cell of at most this many normal scores, the exact density is as good as linear.
_WIDEST_CELL = 0.06
# So many scores, or so many neighbouring cells, give a cell's width well enough.
_NEARBY_CELLS = 15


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
    scores, squares : Spectra
        Of the marginal scores and then the joint ones, and of their squares less 1.
    slowest : float
        The autocorrelation time of the slowest motion seen in any series.
    multiplicity : ndarray or None
        How often each draw occurs, if draws recur out of sequence.
    bottleneck : Bottleneck or None
        The narrowest one, unless the run is far slower in other ways.
    still : ndarray
        The columns that move in no chain.
    inflation : float
        A factor on every variance, for an error that the draws are known to have but cannot show.
    is_stratified : bool
        Whether the draws are far more even than random ones. Their spectra then say nothing of
        their errors, which are at most those of independent draws.
    allowance : Allowance
        For an error that the draws may have.
    """

    scores: Spectra
    squares: Spectra
    slowest: float
    multiplicity: Floats | None
    bottleneck: Bottleneck | None
    still: Indices
    inflation: float
    is_stratified: bool
    allowance: Allowance = NO_ALLOWANCE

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


def measure_mixing(values: Floats, scores: Scores, inflation: float) -> Mixing:
    """Work out how much a run is worth, from its copies, its spectra and its crossings."""
    multiplicity = _multiplicity(values, scores.marginal)
    every = np.concatenate([scores.marginal, scores.joint])
    location = Spectra.of(every, None, multiplicity)
    spread = Spectra.of(every, excess_square, multiplicity)
    # A slow motion may be plain in one quantity and lie hidden under fast noise in another.
    own_times = np.maximum(location.averages().time, spread.averages().time)
    slowest = max(1.0, float(np.quantile(own_times, _SLOW_QUANTILE)))
    still = still_columns(values, scores.marginal)
    if len(still):  # every other variable may depend on where these happen to stand
        slowest = values.shape[1]
    narrow = _bottleneck(every)
    if narrow and narrow.time > _BOTTLENECK_MARGIN * slowest:
        slowest = narrow.time
    elif not (narrow and narrow.time > slowest / _BOTTLENECK_MARGIN > 1):
        narrow = None
    is_stratified = _is_stratified(scores.marginal)
    return Mixing(location, spread, slowest, multiplicity, narrow, still, inflation, is_stratified)


def _is_stratified(scores: Series) -> bool:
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


def _bottleneck(scores: Series) -> Bottleneck | None:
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
    begun = np.minimum(rank + few + 1, rank[-1])
    reach = -ndtri(_SMALLEST_SIDE)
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


class Ties(NamedTuple):
    """The distinct values of a column, in increasing order.

    The scores of a rounded or discrete value are spread over its cell, so their range from `low`
    to `high` shows the cell's width. `order` sorts the draws.
    """

    order: Indices
    counts: Indices
    low: Floats
    high: Floats

    @classmethod
    def of(cls, values: Floats, scores: Series) -> "Ties":
        """Group a column's values, given with their scores as flat arrays."""
        order = values.argsort()
        ordered = scores[order].astype(float)
        starts = np.flatnonzero(np.diff(values[order], prepend=-np.inf))
        counts = np.diff(starts, append=len(order))
        low, high = np.minimum.reduceat(ordered, starts), np.maximum.reduceat(ordered, starts)
        return cls(order, counts, low, high)


def _multiplicity(values: Floats, scores: Series) -> Floats | None:
    """Count each draw's copies, if any stand apart from each other.

    Resampling repeats draws anywhere in a run, where autocorrelation cannot see them. So does
    rounding to a grid that was not recognised. The variable with the most copies speaks for all.
    """
    most = None
    chains, draws, _ = values.shape
    for part in blocks(len(scores), chains * draws):
        columns = np.array(np.moveaxis(values[:, :, part], 2, 0), order="C")
        arrives = np.ones(columns.shape, dtype=bool)
        arrives[:, :, 1:] = columns[:, :, 1:] != columns[:, :, :-1]
        stays = np.count_nonzero(arrives, axis=(1, 2))
        columns = columns.reshape(len(columns), -1)
        columns.sort(axis=1)
        distinct = 1 + np.count_nonzero(columns[:, 1:] != columns[:, :-1], axis=1)
        for row in np.flatnonzero(stays - distinct > _FEWEST_TIES * stays):
            own, own_scores = values[:, :, part.start + row], scores[part.start + row]
            # Chance ties leave noise in the count, as in a chi-squared over the distinct values.
            least = _LEAST_MULTIPLICITY + 8 / np.sqrt(distinct[row])
            found = _copies(own.ravel(), own_scores.ravel())
            if found.mean() > (least if most is None else most.mean()):
                # A chain's stays are copies too, but those show in its autocorrelation.
                apart = _copies(own[arrives[row]], own_scores[arrives[row]])
                most = found if apart.mean() > least else most
    return most


def _copies(values: Floats, scores: Series) -> Floats:
    """Return each value's count, less what rounding puts in the cells beside it by chance."""
    ties = Ties.of(values, scores)
    order, counts = ties.order, ties.counts
    width = _cell_widths(ties.high - ties.low, counts)
    middle = (ties.low + ties.high) / 2
    ordered = np.sort(scores).astype(float)
    near = ordered.searchsorted(middle + 1.5 * width, "right")
    near -= ordered.searchsorted(middle - 1.5 * width)
    own = np.where(width > _WIDEST_CELL, 1, counts - np.maximum(near - counts, 0) / 2)
    # A single count is noisy and can be below 1, so the floor of 1 may only apply after averaging.
    kept = np.maximum(own, 1)
    excess = max(float(own @ counts) - len(order), 0) / max(float((kept - 1) @ counts), 1)
    found = np.empty(len(order))
    found[order] = np.repeat(1 + (kept - 1) * excess, counts)
    return found


def _cell_widths(ranges: Floats, counts: Indices) -> Floats:
    """Estimate each cell's width from the range of its scores or, if it has few, from others'."""
    from scipy.ndimage import uniform_filter1d

    own = ranges * (counts + 1) / np.maximum(counts - 1, 1)
    known = np.flatnonzero((counts > 1) & (own < 2 * _WIDEST_CELL))
    if not len(known):
        return own
    nearby = np.interp(np.arange(len(own)), known, uniform_filter1d(own[known], _NEARBY_CELLS))
    return np.where((counts < _NEARBY_CELLS) & (own < 2 * _WIDEST_CELL), nearby, own)
