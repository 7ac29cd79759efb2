"""Many one-dimensional densities, given by their logs at the same closely spaced positions."""

from functools import cached_property

import numpy as np
from scipy.special import exprel

from conjucheck.base.arrays import Floats, Indices

# Keeps every ratio of masses finite, and is far below any mass that matters.
_FLOOR = -600


class Curves:
    """A row of `heights` for each density. None need be normalised.

    Between positions the log density is a straight line, raised by the mean of its bend. The error
    of a probability then falls as the third power of the spacing.
    """

    def __init__(self, positions: Floats, heights: Floats) -> None:
        self.positions = positions
        self._widths = np.diff(positions)
        top = heights.max(axis=1)
        self.log_units = np.where(top > -np.inf, top, -1e300)
        self._heights = np.maximum(heights - self.log_units[:, None], _FLOOR)

    @cached_property
    def _rises(self) -> Floats:
        return np.diff(self._heights, axis=1)

    @cached_property
    def _bulges(self) -> Floats:
        """How far the log density lies above each chord, on average."""
        slopes = self._rises / self._widths
        bends = np.diff(slopes, axis=1) / (self._widths[1:] + self._widths[:-1])
        bends = np.pad(bends, ((0, 0), (1, 1)), "edge")
        return np.clip(-(bends[:, 1:] + bends[:, :-1]) * self._widths**2 / 12, -0.3, 0.3)

    @cached_property
    def masses(self) -> Floats:
        """The mass between each two positions, in each row's own unit."""
        higher = np.maximum(self._heights[:, 1:], self._heights[:, :-1])
        falls = np.maximum(np.abs(self._rises), 1e-12)
        return np.exp(higher + self._bulges) * (np.expm1(-falls) / -falls) * self._widths

    @cached_property
    def _below(self) -> Floats:
        return np.pad(self.masses.cumsum(axis=1), ((0, 0), (1, 0)))

    @property
    def totals(self) -> Floats:
        """The mass of each row, in its own unit."""
        return self._below[:, -1]

    def share(self, rows: Indices, segments: Indices, fractions: Floats) -> Floats:
        """Return the part of a segment's mass that lies before this fraction of its width."""
        rises = self._rises[rows, segments]
        return fractions * exprel(rises * fractions) / exprel(rises)

    def _fraction(self, rows: Indices, segments: Indices, shares: Floats) -> Floats:
        """Undo `share`."""
        rises = self._rises[rows, segments]
        rises = np.where(np.abs(rises) < 1e-12, 1e-12, rises)
        return np.clip(np.log1p(shares * np.expm1(rises)) / rises, 0, 1)

    def _locate(self, x: Floats) -> tuple[Indices, Indices, Floats]:
        """Values have the rows on their last axis. One row serves for any number of them."""
        segments = np.clip(self.positions.searchsorted(x) - 1, 0, len(self._widths) - 1)
        fractions = np.clip((x - self.positions[segments]) / self._widths[segments], 0, 1)
        return np.arange(len(self._heights)), segments, fractions

    def below(self, x: Floats) -> Floats:
        """Return the mass below a value of each row, in the row's own unit."""
        rows, segments, fractions = self._locate(x)
        part = self.masses[rows, segments] * self.share(rows, segments, fractions)
        return self._below[rows, segments] + part

    def log_density(self, x: Floats) -> Floats:
        """Return the log density at a value of each row."""
        rows, segments, fractions = self._locate(x)
        chord = self._heights[rows, segments] + fractions * self._rises[rows, segments]
        bulge = 6 * fractions * (1 - fractions) * self._bulges[rows, segments]
        is_inside = (x >= self.positions[0]) & (x <= self.positions[-1])
        return np.where(is_inside, self.log_units + chord + bulge, -np.inf)

    @np.errstate(divide="ignore")
    def quantile(self, p: Floats) -> Floats:
        """Return the value below which each row has this share of its mass."""
        wanted = p * self.totals
        if len(self._heights) == 1:
            counts = self._below[0].searchsorted(wanted)
        else:
            counts = np.sum(self._below < wanted[..., None], axis=-1)
        rows = np.arange(len(self._heights))
        segments = np.clip(counts - 1, 0, len(self._widths) - 1)
        shares = np.clip((wanted - self._below[rows, segments]) / self.masses[rows, segments], 0, 1)
        fractions = self._fraction(rows, segments, shares)
        return self.positions[segments] + self._widths[segments] * fractions


class Steps(Curves):
    """Whole numbers in a row. Each has its mass spread evenly within a half of it."""

    def __init__(self, values: Floats, heights: Floats) -> None:
        edges = np.append(values - 0.5, values[-1] + 0.5)
        super().__init__(edges, np.pad(heights, ((0, 0), (0, 1)), "edge"))
        self._rises = self._bulges = np.zeros_like(heights)
        self.masses = np.exp(self._heights[:, :-1])


def mass_below(
    curves: Curves, rows: Indices, weights: Floats, values: Floats, knots: Floats
) -> Floats:
    """Return the mass on which a function is at most each of the increasing knots.

    `values` has the function at each position, for each of these `rows` of the curves, and it need
    not be monotone. `weights` multiply the rows' masses.
    """
    places = knots.searchsorted(values)
    first = np.minimum(places[:, :-1], places[:, 1:])
    last = np.maximum(places[:, :-1], places[:, 1:])
    masses = curves.masses[rows] * weights[:, None]
    whole = np.bincount(last.ravel(), masses.ravel(), len(knots) + 1).cumsum()[:-1]
    # Each segment that a knot cuts, once for each such knot.
    lines, segments = np.nonzero(last > first)
    counts = (last - first)[lines, segments]
    offsets = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    lines, segments = np.repeat(lines, counts), np.repeat(segments, counts)
    cutting = first[lines, segments] + offsets
    starts, ends = values[lines, segments], values[lines, segments + 1]
    shares = curves.share(rows[lines], segments, (knots[cutting] - starts) / (ends - starts))
    parts = masses[lines, segments] * np.where(ends > starts, shares, 1 - shares)
    return whole + np.bincount(cutting, parts, len(knots))
