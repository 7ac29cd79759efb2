"""Look for narrow modes, to which no climb would lead, by evaluating a density at many points."""

from collections.abc import Callable

import numpy as np

from conjucheck.analytic.lattice.integrand import Integrand, known
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError

# Maps the unit cube to the range in which modes are looked for.
type Box = Callable[[Floats], Floats]

_MOST_TOPS = 200
_RANKED = 1000
# With fewer points than this to a bump, the highest peak could lie between two of them.
_LEAST_PER_BUMP = 8


def evenly(size: int, count: int) -> Floats:
    """Return points that fill a unit cube evenly, by the additive sequence of Roberts."""
    root = 2.0
    for _ in range(30):
        root = (1 + root) ** (1 / (count + 1))
    steps = np.power(root, -np.arange(1, count + 1))
    return np.mod(0.5 + np.arange(1, size + 1)[:, None] * steps, 1)


def tops_on_lines(
    integrand: Integrand, box: Box, point: Floats, size: int, is_last: bool
) -> Floats:
    """Return the tops of the bumps on the line along each continuous coordinate through a point.

    If this `is_last` look and the bumps are too close for it, the search cannot be trusted.
    """
    space = integrand.space
    along = box(np.repeat((np.arange(size)[:, None] + 0.5) / size, len(point), axis=1))
    tops = []
    for axis in space.continuous:
        line = np.tile(point, (size, 1))
        line[:, axis] = along[:, axis]
        heights = known(integrand.heights(line))
        middle, before, after = heights[1:-1], heights[:-2], heights[2:]
        lower = np.minimum(before, after)
        is_top = (middle >= np.maximum(before, after)) & (
            middle > lower + 1e-4 + 1e-9 * np.abs(middle)
        )
        places = 1 + np.flatnonzero(is_top & np.isfinite(lower))
        if is_last and len(places) > max(size / _LEAST_PER_BUMP, 20):
            raise UnsupportedError(
                f"The density rises and falls along {space.names[axis]!r} too often for a search "
                "to find its highest modes. A narrower prior would help."
            )
        tops.append(line[places[np.argsort(-heights[places])[:_MOST_TOPS]]])
    return np.vstack(tops)


def tops_in_box(integrand: Integrand, box: Box, size: int, most: int) -> Floats:
    """Return the points of the box that are higher than all their neighbours."""
    count = len(integrand.space.names)
    unit = evenly(size, count)
    points = box(unit)
    heights = known(integrand.heights(points))
    best = np.argsort(-heights)[: min(_RANKED, np.isfinite(heights).sum())]
    gaps = np.abs(unit[best, None] - unit[best]).max(axis=2, initial=0)
    has_higher = np.tril(gaps < 1.5 * size ** (-1 / count), -1).any(axis=1)
    return points[best[~has_higher][:most]]
