"""Normal scores of many values from the exact scores of a few, where the CDF is costly."""

from collections.abc import Callable

import numpy as np

from conjucheck.base.arrays import MAX_SCORE, Floats

# Scores of a (row, value) array, or of single values whose rows are given.
type ExactScores = Callable[[np.ndarray, Floats], Floats]


def nodes_for(size: int) -> int:
    """Return a number of nodes whose error falls as 1 / size, far below the Monte Carlo error."""
    return 32 + int(1.5 * np.sqrt(size))


def interpolated(exact: Callable[[Floats], Floats], values: Floats) -> Floats:
    """Score one distribution's draws, of whatever shape it has, from exact scores of some of them.

    A run of sorted draws is halved until a straight line gives the score of its middle one, and
    it holds no gap that is unusually wide, such as the valley between two modes.
    """
    ordered, places = np.unique(values, return_inverse=True)
    tolerance = 0.02 / np.sqrt(len(values))  # a fiftieth of the error of a mean score, at worst
    scores = np.full(len(ordered), np.nan)
    knots = np.unique(np.linspace(0, len(ordered) - 1, 17).astype(int))
    scores[knots] = np.clip(exact(ordered[knots]), -MAX_SCORE, MAX_SCORE)
    low, high = knots[:-1], knots[1:]
    gaps = np.diff(ordered, append=ordered[-1])
    while (open_ := high - low > 1).any():
        low, high = low[open_], high[open_]
        middle = (low + high) // 2
        scores[middle] = np.clip(exact(ordered[middle]), -MAX_SCORE, MAX_SCORE)
        share = (ordered[middle] - ordered[low]) / (ordered[high] - ordered[low])
        rise = scores[high] - scores[low]
        miss = np.abs(scores[middle] - scores[low] - share * rise)
        # With the middle known, the miss falls to a quarter. A steep run could hide an S-shape.
        bent = ~(miss <= 16 * share * (1 - share) * tolerance) | (rise > 8 * tolerance**0.5)
        # The widest of n even gaps is about log(n) times their mean.
        widest = np.maximum.reduceat(gaps, np.ravel([low, high], "F"))[::2]
        bent |= widest * (high - low) > (np.log(high - low) + 4) * (ordered[high] - ordered[low])
        low, middle, high = low[bent], middle[bent], high[bent]
        low, high = np.ravel([low, middle], "F"), np.ravel([middle, high], "F")
    known = ~np.isnan(scores)
    return np.interp(ordered, ordered[known], scores[known])[places]


class ScoreTable:
    """Piecewise linear scores for several distributions, a row for each.

    The nodes are even near `centre` and spread out geometrically beyond `scale` from it, until
    they reach `low` and `high`. Values outside are scored exactly.
    """

    def __init__(
        self,
        exact: ExactScores,
        centre: Floats,
        scale: Floats,
        low: Floats,
        high: Floats,
        nodes: int,
    ) -> None:
        self._exact = exact
        self._centre, self._scale = centre[:, None], scale[:, None]
        ends = (np.stack([low, high])[..., None] - self._centre) / self._scale
        self._start, end = _compress(ends)
        self._cells = nodes - 1
        self._step = (end - self._start) / self._cells
        grid = self._start + self._step * np.arange(nodes)
        points = np.sign(grid) * np.expm1(np.abs(grid))
        scores = exact(np.arange(len(centre))[:, None], self._centre + self._scale * points)
        scores = np.clip(scores, -MAX_SCORE, MAX_SCORE)
        widths = np.diff(points)
        # A chord lies to one side of a curve, by a twelfth of the second difference on average.
        bends = np.diff(np.diff(scores) / widths) * (widths[:, 1:] + widths[:, :-1]) / 2
        scores[:, 1:-1] -= bends / 12
        self._slopes = np.diff(scores) / widths
        self._intercepts = scores[:, :-1] - self._slopes * points[:, :-1]

    def __call__(self, rows: slice, values: Floats) -> Floats:
        """Score the (row, value) array of these rows."""
        points = (values - self._centre[rows]) / self._scale[rows]
        place = _compress(np.clip(points, -1e30, 1e30).astype(np.float32))
        place -= self._start[rows]
        place /= self._step[rows]
        outside = (place < 0) | (place >= self._cells)
        cells = np.clip(place, 0, self._cells - 1).astype(np.intp)
        own = np.arange(len(self._centre))[rows]
        cells += self._cells * own[:, None]
        with np.errstate(invalid="ignore"):
            points *= self._slopes.take(cells)
        points += self._intercepts.take(cells)
        if outside.any():
            found = self._exact(own[np.nonzero(outside)[0]], values[outside])
            points[outside] = np.clip(found, -MAX_SCORE, MAX_SCORE)
        return points


def _compress(x: np.ndarray) -> np.ndarray:
    return np.copysign(np.log(1 + np.abs(x)), x)
