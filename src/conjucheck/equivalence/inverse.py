"""Find the coordinates at which a model computes given values, by Newton's method."""

from collections.abc import Sequence

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.equivalence.sides import Side, slopes_of, stacked
from conjucheck.solving.budget import Budget

_MOST_STEPS, _MOST_TRIES = 60, 12
_LONGEST_LOGARITHM = 20
# A quantity that is off by more than this, in logarithms, is sought on that scale.
_FAR_RATIO = 3
# In the quantities' own sd. A search that ends further off than this finds them out of reach.
_NEAR = 1e-5
# More than any log ratio.
_WRONG_SIDE = 1500


class Inverse:
    """Moves the `unknown` coordinates. `typical` holds the quantities at many points."""

    def __init__(
        self,
        side: Side,
        names: Sequence[str],
        unknown: Indices,
        steps: Floats,
        typical: Floats,
        budget: Budget,
    ) -> None:
        self._side = side
        self._names = names
        self._unknown = unknown
        self._steps = steps
        self._budget = budget
        sizes = np.abs(typical).max(axis=0)
        spreads = np.ptp(np.quantile(typical, [0.16, 0.84], axis=0), axis=0)
        self._scales = np.maximum(spreads, 1e-9 * sizes + 1e-300)
        # A quantity that keeps its sign has all its digits near 0, and may need them.
        self._keeps_sign = np.abs(np.sign(typical).sum(axis=0)) == len(typical)

    def values(self, x: Floats) -> Floats:
        """Return the quantities side by side."""
        return stacked(self._side.values(x, self._names), self._names, len(x))

    def solve(self, x: Floats, wanted: Floats) -> np.ndarray:
        """Move the points in place, and say which have arrived."""
        starts = x.copy()
        left = np.arange(len(x))
        # A step past the target can end where the map is flat, so a second search takes none.
        for may_pass in (True, False):
            points = starts[left]
            if len(self._unknown):
                self._search(points, wanted[left], may_pass)
            x[left] = points
            sizes = np.maximum(self._scales, 1e-7 * np.abs(wanted[left]))
            misses = np.abs(self.values(points) - wanted[left]) / sizes
            left = left[~(misses.max(axis=1) < _NEAR)]
            if not (len(left) and len(self._unknown)):
                break
        return ~np.isin(np.arange(len(x)), left)

    def _search(self, x: Floats, wanted: Floats, may_pass: bool) -> None:
        near_zero = np.clip(np.abs(wanted), 1e-300, self._scales)
        scales = np.where(self._keeps_sign, near_zero, self._scales)
        floor = np.finfo(float).eps * np.linalg.norm(1 + np.abs(wanted) / scales, axis=1)
        misses = self._misses(x, wanted, scales)
        sizes = np.linalg.norm(misses, axis=1)

        def tried(rows: Indices, moves: Floats) -> np.ndarray:
            points = x[rows]
            points[:, self._unknown] += moves
            new = self._misses(points, wanted[rows], scales[rows])
            is_better = np.linalg.norm(new, axis=1) < sizes[rows]
            if not may_pass:
                is_better &= np.all(new * np.sign(misses[rows]) > -_NEAR / 100, axis=1)
            kept = rows[is_better]
            x[kept], misses[kept] = points[is_better], new[is_better]
            sizes[kept] = np.linalg.norm(new[is_better], axis=1)
            return is_better

        rows = np.flatnonzero(np.isfinite(sizes))
        for _ in range(_MOST_STEPS):
            rows = rows[sizes[rows] > floor[rows]]
            if not len(rows):
                break
            self._budget.check()
            moves = self._moves(x[rows], wanted[rows], scales[rows])
            has_moved = tried(rows, moves)
            for shrinking in range(1, _MOST_TRIES):
                if (left := ~has_moved & (sizes[rows] > 100 * floor[rows])).any():
                    has_moved[left] = tried(rows[left], moves[left] / 3**shrinking)
            rows = rows[has_moved]

    def _log_ratios(self, found: Floats, wanted: Floats) -> Floats:
        """Return those of the quantities that keep their sign, and 0 for the others."""
        ratios = np.log(np.abs(wanted)) - np.log(np.abs(found))
        return np.where(self._keeps_sign & (np.sign(found) == np.sign(wanted)), ratios, 0)

    def _misses(self, x: Floats, wanted: Floats, scales: Floats) -> Floats:
        found = self.values(x)
        misses = np.arcsinh((wanted - found) / scales)
        misses += np.sign(wanted) * np.nan_to_num(self._log_ratios(found, wanted))
        is_across = self._keeps_sign & (found * np.sign(wanted) <= 0)
        return misses + _WRONG_SIDE * np.sign(wanted) * is_across

    def _moves(self, x: Floats, wanted: Floats, scales: Floats) -> Floats:
        unknown = self._unknown
        found = self.values(x)
        ratios = self._log_ratios(found, wanted)
        is_far = np.abs(ratios) > _FAR_RATIO
        misses = np.where(is_far, found * ratios, wanted - found)
        steps = np.maximum(1e-6 * np.abs(x[:, unknown]), self._steps)
        slopes = slopes_of(self._side, x, self._names, unknown, steps)
        scales = np.where(is_far, np.abs(found), np.maximum(scales, np.abs(misses)))
        moves = _least_squares(slopes / scales[:, :, None], misses / scales)
        logarithms = moves * self._side.chart.is_logarithm[unknown]
        return moves / np.maximum(np.abs(logarithms).max(axis=1)[:, None] / _LONGEST_LOGARITHM, 1)


def _least_squares(slopes: Floats, misses: Floats) -> Floats:
    """Solve a stack of linear systems. One that is singular gets a short step."""
    slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
    lengths = np.maximum(np.linalg.norm(slopes, axis=1), 1e-300)
    slopes = slopes / lengths[:, None]
    normal = slopes.mT @ slopes + 1e-15 * np.eye(slopes.shape[2])
    return np.linalg.solve(normal, slopes.mT @ misses[:, :, None])[:, :, 0] / lengths
