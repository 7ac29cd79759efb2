"""Continuous distributions as tables of their normal scores, on the scale of their support."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgtsv
from scipy.special import ndtri

from conjucheck.analytic.distributions.marginals import Continuous, bounded, unbounded
from conjucheck.analytic.numerics.modes import highest_point
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI
from conjucheck.base.arrays import Floats, Indices

# A table is exact out to the first score, and holds none beyond the second.
_REACH, _FARTHEST = 5.2, 6.5
_FIRST_KNOTS = np.linspace(-2.7, 2.7, 19)
_LARGEST_RISE = 0.7
_MOST_KNOTS = 700
_MOST_ROUNDS = 45
_FEW_VALUES = 1000
_PARTS = 16
# Of the log density, which is the slope of a table.
_DENSITY_NOISE = 3e-4


class Table(NamedTuple):
    """Increasing values on the unbounded scale, and their normal scores."""

    knots: Floats
    scores: Floats


@np.errstate(all="ignore")
def tabulate(cdf: Callable[[Floats], Floats], centre: float, width: float, error: float) -> Table:
    """Add knots until a spline gives the CDF, which takes sorted values, to within the error."""

    def values_at(places: Floats) -> Floats:
        return centre + width * np.sinh(places)

    def scores_at(places: Floats) -> Floats:
        return np.clip(ndtri(np.clip(cdf(values_at(places)), 0, 1)), -2 * _FARTHEST, 2 * _FARTHEST)

    places = _FIRST_KNOTS
    scores = scores_at(places)
    is_doubtful = np.ones(len(places) - 1, dtype=bool)
    for _ in range(_MOST_ROUNDS):
        matters = (scores[1:] > -_REACH) & (scores[:-1] < _REACH)
        is_split = matters & (is_doubtful | (np.diff(scores) > _LARGEST_RISE))
        is_split &= np.diff(values_at(places)) > 1e-13 * np.abs(centre)
        middles = (places[:-1] + places[1:])[is_split] / 2
        further = np.array([1.15, 1.3, 1.5])
        below = places[0] * further[::-1] if scores[0] > -_REACH else []
        above = places[-1] * further if scores[-1] < _REACH else []
        added = np.r_[below, middles, above]
        added = added[np.abs(added) < 600]
        if not len(added) or len(places) > _MOST_KNOTS:
            break
        found = scores_at(added)
        table = _kept(values_at(places), scores)
        expected = (
            _hermite(*table, _slopes(*table), values_at(added))[0]
            if len(table.knots) > 2
            else np.inf
        )
        # With the middle known, the miss falls to a sixteenth. In a tail, a score matters less.
        is_missed = ~(np.abs(found - expected) < 8 * error * np.exp(found**2 / 3))
        order = np.append(places, added).argsort()
        is_missed = np.append(np.zeros(len(places), dtype=bool), is_missed)[order]
        is_doubtful = is_missed[:-1] | is_missed[1:]
        places, scores = np.append(places, added)[order], np.append(scores, found)[order]
    return _kept(values_at(places), scores)


def _kept(knots: Floats, scores: Floats) -> Table:
    is_kept = (np.abs(scores) < _FARTHEST) & (np.diff(knots, prepend=-np.inf) > 0)
    return Table(knots[is_kept], np.maximum.accumulate(scores[is_kept]))


def _slopes(knots: Floats, scores: Floats) -> Floats:
    """Return the slopes of a cubic spline, limited so that it never falls.

    SciPy's spline checks its input for longer than it computes, and a table is refitted often.
    """
    widths = np.diff(knots)
    secants = np.diff(scores) / widths
    before, after = widths[:-1], widths[1:]
    inner = 3 * (after * secants[:-1] + before * secants[1:]) / (before + after)
    diagonal = np.r_[1, np.full(len(inner), 2), 1]
    lower, upper = np.r_[after / (before + after), 1], np.r_[1, before / (before + after)]
    slopes = dgtsv(lower, diagonal, upper, np.r_[2 * secants[0], inner, 2 * secants[-1]])[3]
    limits = 3 * np.minimum(np.r_[secants[0], secants], np.r_[secants, secants[-1]])
    slopes = np.clip(slopes, 0, limits)
    slopes[[0, -1]] = np.maximum(slopes[[0, -1]], secants[[0, -1]] / 3)
    return slopes


def _hermite(
    knots: Floats, scores: Floats, slopes: Floats, x: Floats, cells: Indices | None = None
) -> tuple[Floats, Floats]:
    """Return the spline and its slope."""
    if cells is None:
        cells = np.clip(knots.searchsorted(x) - 1, 0, len(knots) - 2)
    width = knots[cells + 1] - knots[cells]
    first, last = slopes[cells], slopes[cells + 1]
    secant = (scores[cells + 1] - scores[cells]) / width
    square, cube = 3 * secant - 2 * first - last, first + last - 2 * secant
    t = (x - knots[cells]) / width
    value = scores[cells] + width * t * (first + t * (square + t * cube))
    return value, first + t * (2 * square + 3 * t * cube)


class Tabulated(Continuous):
    """A table for each column. Beyond its ends, a score grows with the log of the distance.

    That is slower than in any true tail, so a far draw never seems further out than it is.
    """

    def __init__(
        self,
        tables: Sequence[Table],
        moments: tuple[Floats, Floats, Floats],
        support: tuple[Floats, Floats],
    ) -> None:
        self._tables = tables
        self._knots, self._scores = map(np.concatenate, zip(*tables, strict=True))
        self._slopes = np.concatenate([_slopes(*table) for table in tables])
        sizes = np.array([len(table.knots) for table in tables])
        self._last = sizes.cumsum() - 1
        self._first = self._last - sizes + 1
        low, centre, high = np.transpose([np.interp([-1, 0, 1], *table[::-1]) for table in tables])
        super().__init__(moments, support, (centre, (high - low) / 2))
        self._keys = self._key(self._knots, np.repeat(np.arange(len(tables)), sizes))

    @property
    def tables(self) -> list[Table]:
        """The table of each column."""
        return [self._tables[column] for column in self._columns.tolist()]

    @property
    def mode(self) -> Floats:
        """The highest point of each density."""
        return highest_point(self, noise=_DENSITY_NOISE)

    def _key(self, u: Floats, columns: Indices | int) -> Floats:
        """Return numbers that rise through one column's table after another."""
        return np.arcsinh((u - self._centre[columns]) / self._width[columns]) + 2000 * columns

    def _spline(self, u: Floats, columns: Indices | int) -> tuple[Floats, Floats]:
        first, last = self._first[columns], self._last[columns]
        near = np.clip(u, self._knots[first], self._knots[last])
        cells = np.clip(self._keys.searchsorted(self._key(near, columns)) - 1, first, last - 1)
        score, slope = _hermite(self._knots, self._scores, self._slopes, near, cells)
        reach = np.abs(near - self._centre[columns]) + self._width[columns]
        beyond = (u - near) / reach
        score += slope * reach * np.sign(beyond) * np.log1p(np.abs(beyond))
        return score, slope / (1 + np.abs(beyond))

    @np.errstate(all="ignore")
    def score(self, x: Floats, /) -> Floats:
        """Return the normal scores. Many are read off straight lines between closer knots."""
        rows = np.reshape(x, (-1, len(self._columns)))
        if len(rows) <= _FEW_VALUES:
            return self._each(self._inside, x)
        found = np.empty(rows.shape[::-1])
        for own, values, column in zip(found, rows.T, self._columns.tolist(), strict=True):
            knots = self._tables[column].knots
            fine = np.interp(
                np.arange(0, len(knots) - 0.99, 1 / _PARTS), np.arange(len(knots)), knots
            )
            low, high = self._low[column], self._high[column]
            u = (
                unbounded(np.clip(values, low, high), low, high)
                if low > -np.inf or high < np.inf
                else values
            )
            own[:] = np.interp(u, fine, self._spline(fine, column)[0])
            if (is_beyond := (u < knots[0]) | (u > knots[-1])).any():
                own[is_beyond] = self._spline(u[is_beyond], column)[0]
        return found.T.reshape(np.shape(x))

    def _score(self, x: Floats, columns: Indices) -> Floats:
        return self._spline(unbounded(x, self._low[columns], self._high[columns]), columns)[0]

    def _log_density(self, x: Floats, columns: Indices) -> Floats:
        low, high = self._low[columns], self._high[columns]
        u = unbounded(x, low, high)
        # Beyond the table, the density stays as it is near a bound, and is not worth stating.
        near = np.clip(u, self._knots[self._first[columns]], self._knots[self._last[columns]])
        is_bounded = np.isfinite(np.where(u < near, low, high))
        u = np.where(is_bounded, near, u)
        score, slope = self._spline(u, columns)
        log_slope = np.log(np.maximum(slope, 0)) - bounded(u, low, high)[1]
        return np.nan_to_num(
            log_slope - score**2 / 2 - LOG_ROOT_TWO_PI, nan=-np.inf, neginf=-np.inf
        )
