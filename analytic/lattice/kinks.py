"""Find where a density is not smooth. A lattice converges slowly there, and could stop by luck."""

from typing import NamedTuple

import numpy as np

from conjucheck.analytic.lattice.climbing import Climbers
from conjucheck.analytic.lattice.integrand import Integrand
from conjucheck.analytic.lattice.panels import points_between, roughness
from conjucheck.base.arrays import Floats

# In sd. A kink often lies at the peak itself, where no edge may hide it.
_EDGES = np.linspace(-6, 6, 7) + 0.71
_SMOOTH = 1e-9
# Only a break is still rough after the first number of halvings, and only a jump after the second.
_KINK_DEPTH, _JUMP_DEPTH = 8, 34
_MOST_KINKS = 4


class Breaks(NamedTuple):
    """The values of each coordinate at which the density has a kink, whatever the others are.

    `rough` lists the coordinates along which it has other breaks, or jumps.
    """

    kinks: list[Floats]
    rough: list[int]


def find_breaks(integrand: Integrand, peak: Climbers, noise: float) -> Breaks:
    """Search the line through the peak along each coordinate, which any flat break must cross."""
    point, frame = peak.points[0], peak.frames[0]
    widths = np.linalg.norm(frame, axis=1)
    kinks = [np.empty(0)] * len(point)
    rough = []
    for axis in integrand.space.continuous.tolist():
        found, is_rough = _breaks_along(integrand, peak, point, axis, noise)
        if len(found) and not is_rough:
            aside = point + 0.3 * frame @ np.linspace(0.5, 1, frame.shape[1])
            aside[axis] = point[axis]
            again, _ = _breaks_along(integrand, peak, aside, axis, noise)
            is_rough = len(again) != len(found) or np.abs(again - found).max() > 0.02 * widths[axis]
        if is_rough:
            rough.append(axis)
        else:
            kinks[axis] = found
    return Breaks(kinks, rough)


@np.errstate(all="ignore")
def _breaks_along(
    integrand: Integrand, peak: Climbers, point: Floats, axis: int, noise: float
) -> tuple[Floats, bool]:
    """Return the kinks on one line, and whether it has a jump or too many of them."""
    width = np.linalg.norm(peak.frames[0, axis])
    edges = point[axis] + width * _EDGES
    starts, ends = edges[:-1], edges[1:]
    found = np.empty(0)
    for depth in range(_JUMP_DEPTH):
        along = points_between(starts, ends)
        points = np.tile(point, (along.size, 1))
        points[:, axis] = along.ravel()
        heights = integrand.heights(points).reshape(along.shape) - peak.heights[0]
        # The correlation of the coordinates makes the line fall faster than the mass near it.
        weights = np.exp(np.nan_to_num(heights, nan=-np.inf).max(axis=1) / 2)
        errors = np.nan_to_num(roughness(np.maximum(heights, -1e4)))
        is_rough = (errors * weights > _SMOOTH) & (errors > 30 * noise)
        if depth >= _KINK_DEPTH and is_rough.any():
            middles = (starts + ends)[is_rough] / 2
            is_outdated = np.abs(found[:, None] - middles).min(axis=1) < 4 * (ends - starts)[0]
            found = np.append(found[~is_outdated], middles)
        if not is_rough.any() or len(found) > _MOST_KINKS or is_rough.sum() > 10 * _MOST_KINKS:
            return np.sort(found), bool(is_rough.any())
        middles = (starts + ends)[is_rough] / 2
        starts, ends = np.append(starts[is_rough], middles), np.append(middles, ends[is_rough])
    return found, True
