"""Where a lattice's nodes lie: evenly along axes that are sheared, and stretched in long tails."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import exprel

from conjucheck.analytic.lattice.climbing import Climbers
from conjucheck.analytic.lattice.integrand import Flags, Space
from conjucheck.analytic.lattice.tails import Tails
from conjucheck.analytic.numerics.roots import solve_increasing
from conjucheck.base.arrays import Floats, Indices

# An axis is stretched until the density has fallen by the first number within the second of t.
_DEPTH, _REACH = 18.0, 7.0
_RATES = np.linspace(0, 0.7, 36)
# A weaker correlation costs few nodes, and often fades in a long tail, which a shear would bend.
_STRONG = 0.75
_STALL_WIDTH = 1.5


@dataclass(frozen=True)
class Axis:
    """A smooth map from t, in which the nodes are even, to a coordinate.

    The spacing grows at the rate `left` on one side and `right` on the other. It falls to 0 at each
    of the `stalls`, which hides a kink of the density.
    """

    scale: float = 1.0
    left: float = 0.0
    right: float = 0.0
    stalls: tuple[float, ...] = ()

    def position_and_slope(self, t: Floats) -> tuple[Floats, Floats]:
        """Return the coordinate and its derivative."""
        slope = np.ones(np.shape(t))
        for stall in reversed(self.stalls):
            bend = np.tanh((t - stall) / _STALL_WIDTH)
            slope = slope * bend**2
            t = t - _STALL_WIDTH * bend
        position = self.scale * t * (exprel(self.right * t) + exprel(-self.left * t)) / 2
        return position, slope * self.scale * (np.exp(self.right * t) + np.exp(-self.left * t)) / 2

    def inverse(self, positions: Floats) -> Floats:
        """Return t."""
        # The inverse hyperbolic sine is nearly straight in t, even far out.
        wanted = np.arcsinh(np.clip(np.nan_to_num(positions / self.scale), -1e100, 1e100))

        def miss_and_slope(t: Floats, which: Indices) -> tuple[Floats, Floats]:
            position, slope = self.position_and_slope(t)
            miss = np.arcsinh(position / self.scale) - wanted[which]
            return miss, slope / np.hypot(position, self.scale)

        return solve_increasing(miss_and_slope, wanted, np.ones_like(wanted), (-500, 500))

    def stalled_at(self, positions: Floats) -> Self:
        """Return the axis with a stall at each of these positions."""
        axis = self
        for position in positions:
            axis = replace(axis, stalls=(*axis.stalls, axis.inverse(np.array([position])).item()))
        return axis


@dataclass(frozen=True, eq=False)
class Grid:
    """A node with this index has ``t = (index + offset) * step`` on each axis.

    Its point is the centre plus the unit lower triangular shear times the axes' positions.
    """

    centre: Floats
    shear: Floats
    axes: tuple[Axis, ...]
    is_discrete: Flags
    steps: Floats
    offsets: Floats

    def spaced(self, steps: Floats, offsets: Floats) -> Self:
        """Return the grid with other nodes on its continuous axes."""
        is_fixed = self.is_discrete
        return replace(
            self, steps=np.where(is_fixed, 1, steps), offsets=np.where(is_fixed, 0, offsets)
        )

    @np.errstate(divide="ignore")
    def along(self, axis: int, index: np.ndarray) -> tuple[Floats, Floats]:
        """Return the positions on one axis, and the logs of the lengths that they stand for."""
        t = (index + self.offsets[axis]) * self.steps[axis]
        position, slope = self.axes[axis].position_and_slope(t)
        return position, np.log(slope * self.steps[axis])

    def points(self, index: Indices) -> tuple[Floats, Floats]:
        """Return the points of (node, axis) indices, and the logs of their cells' volumes."""
        positions, logs = zip(*map(self.along, range(len(self.axes)), index.T), strict=True)
        return self.centre + np.transpose(positions) @ self.shear.T, np.sum(logs, axis=0)

    def positions(self, points: Floats) -> Floats:
        """Return the points' positions on the axes."""
        return (points - self.centre) @ np.linalg.inv(self.shear).T

    def index(self, positions: Floats) -> Floats:
        """Return the fractional indices of positions on the first few axes."""
        found = positions.copy()
        for axis in np.flatnonzero(~self.is_discrete[: positions.shape[1]]):
            t = self.axes[axis].inverse(positions[:, axis])
            found[:, axis] = t / self.steps[axis] - self.offsets[axis]
        return found


def is_correlated(peak: Climbers, space: Space) -> bool:
    """Tell whether the others explain so much of some coordinate that a shear would pay."""
    frame = peak.frames[0, space.continuous]
    if len(frame) < 2:
        return False
    unit = frame / np.linalg.norm(frame, axis=1, keepdims=True)
    return bool(np.linalg.norm(np.linalg.pinv(unit), axis=0).max() ** -2 < 1 - _STRONG**2)


def grid_for(
    peak: Climbers, tails: Tails, kinks: list[Floats], space: Space, is_sheared: bool
) -> Grid:
    """Return a grid that fits a peak and its tails."""
    count = len(space.names)
    free = space.continuous
    scales = np.ones(count)
    scales[free] = np.linalg.norm(peak.frames[0, free], axis=1)
    shear = np.eye(count)
    if is_sheared:
        factor = np.linalg.qr(peak.frames[0, free].T, mode="r").T
        shear[np.ix_(free, free)] = factor / factor.diagonal()
        for axis, width in zip(free, np.abs(factor.diagonal()), strict=True):
            if len(kinks[axis]):  # they must stay across the axis
                shear[axis, :axis] = 0
            else:
                scales[axis] = width
    grid = Grid(peak.points[0], shear, (), space.is_discrete, np.ones(count), np.zeros(count))
    reached = grid.positions(np.vstack(list(map(_up_to_depth, tails.points, tails.logs)))) / scales
    axes = [Axis()] * count
    for axis in free:
        stretched = _stretched(scales[axis], -reached[:, axis].min(), reached[:, axis].max())
        axes[axis] = stretched.stalled_at(kinks[axis] - grid.centre[axis])
    return replace(grid, axes=tuple(axes))


def _up_to_depth(points: Floats, logs: Floats) -> Floats:
    """Return a ridge's points as far as it matters."""
    last = np.flatnonzero(logs > -_DEPTH).max(initial=0)
    if last == len(logs) - 1:
        return points
    roots = np.sqrt(np.maximum(-logs[last : last + 2], 0))
    share = np.nan_to_num((np.sqrt(_DEPTH) - roots[0]) / (roots[1] - roots[0]))
    return np.vstack([points[: last + 1], points[last] + share * (points[last + 1] - points[last])])


def _stretched(scale: float, below: float, above: float) -> Axis:
    """Return the least stretched axis that reaches so many scales on either side."""
    growing = _REACH * exprel(_RATES * _REACH) / 2
    fading = _REACH * exprel(-_RATES * _REACH) / 2
    left = right = 0
    for _ in range(3):
        left = min(int(growing.searchsorted(below - fading[right])), len(_RATES) - 1)
        right = min(int(growing.searchsorted(above - fading[left])), len(_RATES) - 1)
    return Axis(scale, _RATES[left], _RATES[right])
