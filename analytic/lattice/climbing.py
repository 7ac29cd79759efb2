"""Newton's method from many points at once, with differences in frames that adapt their size."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from conjucheck.analytic.lattice.integrand import Flags, Integrand, known
from conjucheck.base.arrays import Floats

# In sd. Wide differences give the width of a whole peak, even of one with a kink.
_STEP = 0.5
_STRIDES = np.array([16, 4, 1, 0.3, 0.05])
_SMALL_GAIN = 1e-3
_MOST_STALLS = 16
# A longer step of a logarithm could cross the range in which rounding shows as noise, and land
# where it has cancelled whole terms.
LONGEST_STEP = 4.0


class Climbers(NamedTuple):
    """Points, their log densities, and for each a matrix whose columns are steps of one sd."""

    points: Floats
    heights: Floats
    frames: Floats

    @property
    def log_masses(self) -> Floats:
        """Laplace's approximation of the mass about each point, up to a constant."""
        with np.errstate(divide="ignore"):
            return self.heights + np.log(np.linalg.svdvals(self.frames)).sum(axis=1)

    def take(self, rows: np.ndarray | list[int]) -> "Climbers":
        """Return some of the climbers."""
        return Climbers(*(each[rows] for each in self))


@np.errstate(all="ignore")
def climb(
    integrand: Integrand, points: Floats, frames: Floats, most_steps: int, merge: bool = False
) -> Climbers:
    """Move each point uphill within the span of its frame, of shape (coordinate, direction).

    With `merge`, a climber that reaches another, which has settled, is left out.
    """
    state = Climbers(points.copy(), known(integrand.heights(points)), frames.copy())
    is_moving = np.isfinite(state.heights) & (frames.shape[2] > 0)
    is_kept = np.ones(len(points), dtype=bool)
    stalls = np.zeros(len(points), dtype=int)
    for _ in range(most_steps):
        rows = np.flatnonzero(is_moving)
        if not len(rows):
            break
        moved, is_scaled = _step(integrand, state.take(rows))
        is_stalled = moved.heights - state.heights[rows] < _SMALL_GAIN
        for whole, part in zip(state, moved, strict=True):
            whole[rows] = part
        stalls[rows] = np.where(is_stalled, stalls[rows] + 1, 0)
        is_moving[rows] = ~(is_stalled & is_scaled) & (stalls[rows] < _MOST_STALLS)
        for row in rows[is_stalled & is_scaled] if merge else ():
            is_near = (distances(state, row, integrand.space.is_discrete) < 1) & is_moving
            is_near &= state.heights < state.heights[row] + _SMALL_GAIN
            is_kept[is_near] = is_moving[is_near] = False
    return state.take(is_kept)


def distances(climbers: Climbers, row: int, is_discrete: Flags | None = None) -> Floats:
    """Return each climber's distance from one of them, in the sd of whichever is narrower.

    Given `is_discrete`, those that differ in such a coordinate are infinitely far apart.
    """
    offsets = climbers.points - climbers.points[row]
    inverses = np.linalg.pinv(climbers.frames, rtol=0)
    in_theirs = np.linalg.norm(np.matvec(inverses, offsets), axis=1)
    in_ours = np.linalg.norm(np.matvec(inverses[row], offsets), axis=1)
    found = np.maximum(in_theirs, in_ours)
    if is_discrete is None:
        return found
    return np.where(offsets[:, is_discrete].any(axis=1), np.inf, found)


def _step(integrand: Integrand, start: Climbers) -> tuple[Climbers, Flags]:
    """Take one step. Also tell whose frames already had the right size."""
    points, heights, frames = start
    size = frames.shape[2]
    around = points[:, None] + _STEP * _stencil(size) @ frames.mT
    around_heights = _heights_of(integrand, around)
    # Far down a steep side, a change of 1 would be lost in rounding.
    temperature = np.maximum(1, 1e-8 * np.abs(heights))
    rises = (around_heights - heights[:, None]) / temperature[:, None]
    is_inside = np.all(np.abs(rises) < 1e100, axis=1)
    gradient, hessian = _derivatives(np.where(is_inside[:, None], rises, 0), size)
    curvatures, directions = np.linalg.eigh(-hessian)
    curvatures = np.where(is_inside[:, None], np.abs(curvatures), 16)
    newton = np.matvec(directions.mT, gradient) / np.maximum(curvatures, 1e-4)
    turned = frames @ directions
    moves = _shortened(integrand, _STRIDES[:, None] * np.matvec(turned, newton)[:, None])
    ahead = points[:, None] + moves
    tried = np.hstack([points[:, None], around, ahead])
    tried_heights = np.hstack([heights[:, None], around_heights, _heights_of(integrand, ahead)])
    best = np.arange(len(points)), tried_heights.argmax(axis=1)
    rescaled = turned / np.sqrt(np.clip(curvatures, 0.01, 1e4))[:, None]
    is_scaled = np.all((curvatures > 0.5) & (curvatures < 2), axis=1)
    frames = _shortened(integrand, rescaled.mT).mT
    return Climbers(tried[best], tried_heights[best], frames), is_scaled


def _shortened(integrand: Integrand, moves: Floats) -> Floats:
    """Shorten any move, along the last axis, that changes a logarithm too much."""
    longest = np.abs(moves[..., integrand.space.is_logarithm]).max(axis=-1, initial=0)
    return moves / np.maximum(longest / LONGEST_STEP, 1)[..., None]


def _heights_of(integrand: Integrand, points: Floats) -> Floats:
    flat = points.reshape(-1, points.shape[-1])
    return known(integrand.heights(flat)).reshape(points.shape[:-1])


@cache
def _stencil(size: int) -> Floats:
    """Return the axes and the sums of two, followed by their opposites."""
    axes = np.eye(size)
    forward = np.array([*axes, *(first + second for first, second in combinations(axes, 2))])
    return np.vstack([forward, -forward])


def _derivatives(rises: Floats, size: int) -> tuple[Floats, Floats]:
    forward, backward = np.hsplit(rises, 2)
    gradient = (forward - backward)[:, :size] / (2 * _STEP)
    bends = (forward + backward) / _STEP**2
    hessian = bends[:, :size, None] * np.eye(size)
    for place, (first, second) in enumerate(combinations(range(size), 2), start=size):
        mixed = (bends[:, place] - bends[:, first] - bends[:, second]) / 2
        hessian[:, first, second] = hessian[:, second, first] = mixed
    return gradient, hessian
