"""Count the copies among draws, as resampling leaves them."""

from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Indices, Series, blocks

# Ties matter once they are this common, and once they inflate a variance by this factor.
_FEWEST_TIES, _LEAST_MULTIPLICITY = 0.01, 1.25
# Over a cell of at most this many normal scores, the exact density is as good as linear.
_WIDEST_CELL = 0.06
# So many scores, or so many neighbouring cells, give a cell's width well enough.
_NEARBY_CELLS = 15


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


def find_multiplicity(values: Floats, scores: Series) -> Floats | None:
    """Count each draw's copies, if any stand apart from each other.

    Resampling repeats draws anywhere in a run, where autocorrelation cannot see them. So does
    rounding to a grid that was not recognised. The variable with the most copies speaks for all.
    """
    most, (chains, draws, _) = None, values.shape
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
    width, middle = _cell_widths(ties.high - ties.low, counts), (ties.low + ties.high) / 2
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
