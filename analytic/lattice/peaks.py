"""The search for every mode: from dispersed starts, mirror images, scans and discrete values."""

import math
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from conjucheck.analytic.lattice.climbing import Climbers, climb, distances
from conjucheck.analytic.lattice.integrand import Integrand, Space, known, measured_noise
from conjucheck.analytic.lattice.scanning import Box, tops_in_box, tops_on_lines
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError, listing

_MOST_STEPS = 150
_FIRST_WIDTH = 0.1
# A mode with this much less log mass could still move a variance, from far away.
_NEGLIGIBLE = 60
_MOST_SCANNED = 30_000
_LEAST_ON_LINE, _MOST_ON_LINE = 30, 200_000
_THOROUGH = 12
_NEIGHBOURS = 32
MOST_NOISE = 1e-3


class Search(NamedTuple):
    """Where to look for modes, and how hard.

    The search climbs from all the `hints`, and from so many of the `starts`: the highest, and
    others at random. It scans so many points of the `box`, and many more unless the model
    `is_plain` and shows only one mode.
    """

    starts: Floats
    hints: Floats
    box: Box
    climbs: int
    scanned: int
    is_plain: bool


def find_peaks(integrand: Integrand, search: Search, rng: np.random.Generator) -> Climbers:
    """Return the distinct peaks, the heaviest first.

    With discrete coordinates, a peak is one of the continuous coordinates alone.
    """
    space = integrand.space
    starts, effort = search.starts, search.climbs
    chosen = np.vstack([_most_promising(integrand, starts, effort, rng), search.hints])
    peaks = _climbed(integrand, chosen)
    if not len(peaks.points):
        raise not_computable(space)
    if not search.is_plain:
        peaks = _climbed(integrand, _far_out(space, peaks.points[0]), peaks)
    if len(space.continuous):
        peaks = _with_narrow_peaks(integrand, search, peaks)
    for _ in range(6):
        if space.is_discrete.any():
            others = _most_promising(integrand, _scanned(integrand, peaks, starts, rng), 64, rng)
        else:
            others = _most_promising(integrand, _images(peaks), effort, rng)
        more = _climbed(integrand, others, peaks)
        gain = np.logaddexp.reduce(more.log_masses) - np.logaddexp.reduce(peaks.log_masses)
        peaks = more
        if gain < (1 if space.is_discrete.any() else 0.01):
            break
    if space.is_discrete.any() and len(space.continuous):
        peaks = _climbed(integrand, _most_promising(integrand, _images(peaks), effort, rng), peaks)
    return peaks


def _far_out(space: Space, point: Floats) -> Floats:
    """Return points from which a climb reaches the outermost mode along each real coordinate."""
    axes = np.eye(len(point))[~space.is_discrete & ~space.is_logarithm]
    return point + np.vstack([distance * axes for distance in (-1e6, -1e3, 1e3, 1e6)])


def _with_narrow_peaks(integrand: Integrand, search: Search, peaks: Climbers) -> Climbers:
    count = len(integrand.space.continuous)
    is_suspect = not search.is_plain or len(peaks.points) > 1
    for is_last in [True] if is_suspect else [False, True]:
        work = search.scanned * (_THOROUGH if is_last else 1)
        size = int(np.clip(work // (2 * count), _LEAST_ON_LINE, _MOST_ON_LINE))
        tops = tops_on_lines(integrand, search.box, peaks.points[0], size, is_last)
        is_bumpy = len(tops) > count
        if count > 1:
            tops = np.vstack(
                [tops, tops_in_box(integrand, search.box, size * count, search.climbs)]
            )
        peaks = _climbed(integrand, tops, peaks)
        if not is_bumpy and len(peaks.points) == 1:
            break
    return peaks


def not_computable(space: Space) -> UnsupportedError:
    """Return the error for a density whose peak is not known well enough to start from."""
    return UnsupportedError(
        f"The density of {listing(space.names)} has no peak that can be computed accurately. "
        "Rounding, a wall or an improper posterior can cause that."
    )


def _most_promising(
    integrand: Integrand, points: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """Return the highest points, and as many others that have a density."""
    if not len(points):
        return points
    heights = known(integrand.heights(points))
    order = np.argsort(-heights)[: np.isfinite(heights).sum()]
    highest, rest = np.split(order, [count // 2])
    return points[np.append(highest, rng.permutation(rest)[: count - len(highest)])]


def _climbed(integrand: Integrand, starts: Floats, earlier: Climbers | None = None) -> Climbers:
    """Return the distinct peaks among the earlier ones and those above these starts."""
    space = integrand.space
    axes = _FIRST_WIDTH * np.eye(len(space.names))[:, space.continuous]
    if not len(starts):
        return earlier or Climbers(starts, np.empty(0), axes[None][:0])
    found = climb(integrand, starts, np.tile(axes, (len(starts), 1, 1)), _MOST_STEPS, merge=True)
    steps = 1e-4 * found.frames.sum(axis=2)
    noise = measured_noise(integrand, found.points, steps)
    found = found.take(np.isfinite(found.log_masses) & (noise < MOST_NOISE))
    if earlier:
        found = Climbers(*map(np.concatenate, zip(earlier, found, strict=True)))
    masses = found.log_masses
    order = np.argsort(-found.heights, kind="stable")
    left = found.take(order[masses[order] > masses.max(initial=-np.inf) - _NEGLIGIBLE])
    distinct = []
    is_left = np.ones(len(left.points), dtype=bool)
    while is_left.any():
        row = int(is_left.argmax())
        distinct.append(row)
        apart = distances(left, row, space.is_discrete)
        is_left &= apart > 1
        nearest = np.flatnonzero(is_left)[apart[is_left].argsort()[:_NEIGHBOURS]]
        is_left[nearest] = _is_across_valley(integrand, left, row, nearest)
    peaks = left.take(distinct)
    return peaks.take(np.argsort(-peaks.log_masses, kind="stable"))


def _is_across_valley(
    integrand: Integrand, peaks: Climbers, row: int, lower: np.ndarray
) -> np.ndarray:
    """Tell which lower points are peaks of their own, and not climbers that stopped on a slope."""
    offsets = peaks.points[row] - peaks.points[lower]
    is_apart = offsets[:, integrand.space.is_discrete].any(axis=1)
    if not is_apart.all():
        shares = np.array([1e-4, 1e-3, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.9])[:, None, None]
        path = peaks.points[lower[~is_apart]] + shares * offsets[~is_apart]
        heights = known(integrand.heights(path.reshape(-1, path.shape[2])))
        lowest = heights.reshape(path.shape[:2]).min(axis=0)
        is_apart[~is_apart] = lowest < peaks.heights[lower[~is_apart]] - 0.01
    return is_apart


def _images(peaks: Climbers) -> Floats:
    """Return the best peaks with their continuous coordinates swapped and mirrored in every way."""
    free = np.flatnonzero(peaks.frames[0].any(axis=1))
    images = []
    for order, signs in product(permutations(free), product([1, -1], repeat=len(free))):
        image = peaks.points[:2].copy()
        image[:, free] = image[:, list(order)] * signs
        images.append(image)
    return np.vstack([peaks.points[:0], *images[1:]])


def _scanned(
    integrand: Integrand, peaks: Climbers, starts: Floats, rng: np.random.Generator
) -> Floats:
    """Return the best peak with other discrete values, from somewhat beyond all that are known."""
    best = peaks.points[0]
    axes = np.flatnonzero(integrand.space.is_discrete)
    ranges = []
    scans = []
    for axis in axes:
        seen = np.append(starts[:, axis], peaks.points[:, axis])
        margin = 50 + np.ptp(seen) // 10
        wide = np.linspace(seen.min() - margin, seen.max() + margin, _MOST_SCANNED)
        values = np.unique(np.rint(np.append(wide, best[axis] + np.arange(-50, 51))))
        scan = np.tile(best, (len(values), 1))
        scan[:, axis] = values
        is_possible = np.isfinite(integrand.heights(scan))
        ranges.append(values[is_possible])
        scans.append(scan[is_possible])
    if len(axes) > 1:
        if math.prod(map(len, ranges)) <= _MOST_SCANNED:
            together = np.array(list(product(*ranges)))
        else:
            together = np.transpose([rng.choice(values, _MOST_SCANNED) for values in ranges])
        scans.append(np.tile(best, (len(together), 1)))
        scans[-1][:, axes] = together
    return np.vstack(scans)
