"""A flooded lattice as a smooth density, by interpolation between its nodes."""

from functools import cached_property

import numpy as np
from scipy.ndimage import binary_dilation, distance_transform_edt
from scipy.sparse import csr_array

from conjucheck.analytic.lattice.curves import Curves, Steps
from conjucheck.analytic.lattice.flood import Flooded
from conjucheck.analytic.lattice.integrand import known
from conjucheck.analytic.lattice.patch import Lines, compressed, expanded, nearest_own
from conjucheck.analytic.numerics.special import log_sum_exp
from conjucheck.base.arrays import Floats, Indices

_STENCIL = 6
# The curves have about this spacing in t, which is roughly in sd.
_FINE_STEP = 0.1
# Beyond the nodes, the log density is taken to fall by this much for each unit of t.
_FALL = 5.0


class Lattice:
    """A `Patch` on a grid."""

    def __init__(self, flooded: Flooded) -> None:
        self.nodes = flooded.nodes
        self.log_masses = flooded.log_masses
        self._grid = flooded.grid
        margins = np.where(self._grid.is_discrete, 0, _STENCIL // 2)
        self._corner = flooded.places.min(axis=0) - margins
        self._places = flooded.places - self._corner
        self._shape = tuple((self._places.max(axis=0) + margins + 1).tolist())
        self._lines: dict[int, Lines] = {}

    @cached_property
    def _tables(self) -> list[tuple[float, Floats]]:
        """The joint log density of each number of first positions: its top, and the depths."""
        heights = np.full(self._shape, np.nan)
        heights[*self._places.T] = known(self.nodes.heights)
        is_missing = np.isnan(heights)
        spacing = np.where(self._grid.is_discrete, 1e3, self._grid.steps)
        distance, nearest = distance_transform_edt(is_missing, spacing, return_indices=True)
        heights = heights[*nearest] - _FALL * distance
        tables = []
        for axis in reversed(range(len(self._shape))):
            top = heights.max()
            tables.append((top, compressed(top - heights)))
            _, log_lengths = self._grid.along(
                axis, self._corner[axis] + np.arange(self._shape[axis])
            )
            # Where an axis is stretched, the cells grow faster than the made-up density falls.
            is_beyond = is_missing & ~is_missing.all(axis=-1, keepdims=True)
            heights = log_sum_exp(np.where(is_beyond, -np.inf, heights + log_lengths))
            is_missing = is_missing.all(axis=-1)
        return tables[::-1]

    def conditional(self, points: Floats, coordinate: int) -> tuple[Curves, Floats]:
        """Return the joint density of a coordinate and those before it, along that coordinate."""
        grid = self._grid
        earlier = grid.positions(points)[:, :coordinate]
        shifts = grid.centre[coordinate] + earlier @ grid.shear[coordinate, :coordinate]
        top, table = self._tables[coordinate]
        if not coordinate:
            return self._curves(0, top, table[None]), shifts
        places = grid.index(earlier) - self._corner[:coordinate]
        rows = _interpolation(places, self._shape[:coordinate], grid.is_discrete[:coordinate])
        depths = rows @ table.reshape(-1, self._shape[coordinate])
        ends = np.array(self._shape[:coordinate]) - 1
        depths[np.any((places < 0) | (places > ends), axis=1)] = compressed(np.array(np.inf))
        return self._curves(coordinate, top, depths), shifts

    def lines(self, axis: int) -> Lines:
        """Return the rows along a continuous axis."""
        if axis not in self._lines:
            numbers = np.full(self._shape, -1)
            has_mass = np.isfinite(self.log_masses)
            numbers[*self._places[has_mass].T] = np.flatnonzero(has_mass)
            numbers = np.moveaxis(numbers, axis, -1).reshape(-1, self._shape[axis])
            is_used = numbers.max(axis=1) >= 0
            numbers = numbers[is_used]
            top, table = self._tables[-1]
            depths = np.moveaxis(table, axis, -1).reshape(-1, self._shape[axis])[is_used]
            members = np.take_along_axis(numbers, nearest_own(numbers >= 0), axis=1)
            curves = self._curves(axis, top, depths)
            self._lines[axis] = Lines(members, numbers >= 0, self._refinement(axis)[1], curves)
        return self._lines[axis]

    def beside(self, is_chosen: np.ndarray) -> np.ndarray:
        """Mark the nodes that are next to a chosen one."""
        box = np.zeros(self._shape, dtype=bool)
        box[*self._places[is_chosen].T] = True
        return binary_dilation(box)[*self._places.T]

    def _curves(self, axis: int, top: float, depths: Floats) -> Curves:
        if self._grid.is_discrete[axis]:
            values = self._corner[axis] + np.arange(self._shape[axis], dtype=float)
            return Steps(values, top - expanded(depths))
        positions, refine = self._refinement(axis)
        return Curves(positions, top - expanded(depths @ refine.T))

    def _refinement(self, axis: int) -> tuple[Floats, csr_array]:
        """Return closer positions on an axis, and the matrix that interpolates to them."""
        parts = max(int(np.ceil(self._grid.steps[axis] / _FINE_STEP)), 4)
        margin = _STENCIL // 2
        places = margin + np.arange(parts * (self._shape[axis] - 2 * margin - 1) + 1) / parts
        positions, _ = self._grid.along(axis, self._corner[axis] + places)
        positions, kept = np.unique(positions, return_index=True)
        return positions, _interpolation(places[kept, None], self._shape[axis : axis + 1], [False])


def _interpolation(
    places: Floats, shape: tuple[int, ...], is_discrete: np.ndarray | list[bool]
) -> csr_array:
    """Return the matrix that takes a flattened table to its values at fractional places."""
    columns = np.zeros((len(places), 1), dtype=np.intp)
    weights = np.ones((len(places), 1))
    for own, length, is_whole in zip(places.T, shape, is_discrete, strict=True):
        near, shares = _lagrange(np.clip(own, 0, length - 1), length, 1 if is_whole else _STENCIL)
        columns = (length * columns[:, :, None] + near[:, None]).reshape(len(places), -1)
        weights = (weights[:, :, None] * shares[:, None]).reshape(len(places), -1)
    starts = columns.shape[1] * np.arange(len(places) + 1)
    return csr_array((weights.ravel(), columns.ravel(), starts), (len(places), np.prod(shape)))


def _lagrange(places: Floats, length: int, size: int) -> tuple[Indices, Floats]:
    """Return so many whole places about each, and their weights in a polynomial through them."""
    first = np.clip(np.floor(places + 1 - size / 2), 0, length - size).astype(np.intp)
    near = first[:, None] + np.arange(size)
    weights = np.ones(near.shape)
    for own in range(size):
        for other in set(range(size)) - {own}:
            weights[:, own] *= (places - near[:, other]) / (own - other)
    return near, weights
