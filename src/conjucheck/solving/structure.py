"""Ask a density which coordinates interact, which are jointly normal, and which stand alone."""

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.csgraph import connected_components

from conjucheck.base.arrays import Floats, Indices, blocks
from conjucheck.solving.probes import Probes, far_moves
from conjucheck.solving.section import Section

# Of the size of a gradient's terms. The confirmation catches a smaller effect, if it matters.
ROUNDING = 1e-10
_SHARE = 0.37
_PLAIN_STARTS = 12


@np.errstate(invalid="ignore")
def interactions(section: Section, points: Floats, rng: np.random.Generator) -> csr_array:
    """Return the graph that joins two coordinates if moving one changes the other's slope."""
    chart = section.chart
    size = section.size
    is_discrete = chart.is_discrete[section.coordinates]
    if not chart.density.has_gradient:
        return csr_array(np.ones((size, size), dtype=bool))
    graph = csr_array((size, size), dtype=bool)
    for point in points if size <= 50 else points[[0, -1]] if size <= 500 else points[:1]:
        before = section.gradient(point[None])
        parts = []
        for rows in blocks(size, size):
            after = _moved_gradients(section, point, np.arange(size)[rows], is_discrete)
            is_same = np.abs(after - before) <= 1e-12 * (np.abs(after) + np.abs(before))
            parts.append(csr_array(~is_same & ~is_discrete))
        graph += vstack(parts)
    groups = [
        np.flatnonzero(np.isin(section.coordinates, each.needs)) for each in chart.tangles.values()
    ]
    if not _is_additive(section, points, is_discrete, rng):
        groups.append(np.flatnonzero(is_discrete))
    for group in groups:
        graph += csr_array(
            (np.ones(len(group[1:]), dtype=bool), (group[:-1], group[1:])), graph.shape
        )
    graph = (graph + graph.T).tolil()
    graph.setdiag(False)
    return csr_array(graph)


def _moved_gradients(
    section: Section, point: Floats, moved: Indices, is_discrete: np.ndarray
) -> Floats:
    """Return the gradient after moving each of these coordinates, in a way that keeps a density."""
    found = np.full((len(moved), section.size), np.nan)
    left = np.arange(len(moved))
    for step in (0.7, -0.7, 0.01, -0.01):
        points = np.tile(point, (len(left), 1))
        steps = np.where(is_discrete[moved[left]], np.sign(step), step)
        points[np.arange(len(left)), moved[left]] += steps
        found[left] = section.gradient(points)
        left = left[np.isnan(found[left]).any(axis=1)]
    return found


@np.errstate(invalid="ignore")
def _is_additive(
    section: Section, points: Floats, among: np.ndarray, rng: np.random.Generator
) -> bool:
    """Tell whether many discrete coordinates are independent. A few are integrated together."""
    if among.sum() <= 4:
        return False
    first = np.tile(points[0], (40, 1))
    second = np.where(among, points[rng.integers(len(points), size=len(first))], first)
    return not swap_gaps(section, first, second, rng.random(first.shape) < 0.5).any()


@np.errstate(invalid="ignore")
def swap_gaps(
    section: Section, first: Floats, second: Floats, is_swapped: np.ndarray
) -> np.ndarray:
    """Mark the pairs of points whose total log density changes when they swap some coordinates."""
    points = np.vstack(
        [first, second, np.where(is_swapped, second, first), np.where(is_swapped, first, second)]
    )
    logs = section.log_density(points).reshape(2, 2, -1)
    before, after = logs.sum(axis=1)
    is_extreme = np.any(np.isfinite(logs) & (logs < -1e100), axis=(0, 1))  # a sum may overflow
    return (
        (before != after)
        & ~is_extreme
        & ~(np.abs(before - after) < 1e-7 + 1e-13 * np.abs(logs).sum(axis=(0, 1)))
    )


def components(graph: csr_array) -> list[Indices]:
    """Return the sets of coordinates that interact, directly or through others."""
    _, labels = connected_components(graph, directed=False)
    order = labels.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def hubs(graph: csr_array, forced: np.ndarray, most: int) -> Indices | None:
    """Return few coordinates without which no two interact, or None if that takes too many."""
    is_hub = forced.copy()
    while is_hub.sum() <= most:
        degrees = (graph @ (~is_hub).astype(float)) * ~is_hub
        if not degrees.any():
            return np.flatnonzero(is_hub)
        is_hub[degrees.argmax()] = True
    return None


class NormalSearch:
    """Finds a large set of coordinates in which the gradient is affine, at all the points."""

    def __init__(self, section: Section, probes: Probes, rng: np.random.Generator) -> None:
        self._section = section
        points = probes.typical
        self._starts = probes.starts[: _PLAIN_STARTS if section.chart.density.is_plain else None]
        self._moves = far_moves(section, rng)
        # Each move starts from its own point, so that the other coordinates vary too.
        count = max(len(points), len(self._moves))
        self._points = np.resize(points, (count, section.size))
        self._moves = np.resize(self._moves, self._points.shape)
        self._gradients = section.gradient(self._points)

    @np.errstate(all="ignore")
    def is_affine(self, chosen: Indices) -> bool:
        """Tell whether these coordinates are jointly normal, given the others."""
        for rows in (slice(1), slice(1, None)):  # the first test is nearly always enough to say no
            moves = np.zeros_like(self._moves[rows])
            moves[:, chosen] = self._moves[rows, chosen]
            points = np.vstack([self._points[rows] + moves, self._points[rows] + _SHARE * moves])
            far, near = np.split(self._section.gradient(points)[:, chosen], 2)
            start = self._gradients[rows, chosen]
            sizes = np.abs(start) + np.abs(far)
            allowed = ROUNDING * sizes + 1e-15 * sizes.max(axis=1, keepdims=True)
            if not np.all(np.abs(near - start - _SHARE * (far - start)) <= allowed):
                return False
        return self._is_quadratic_at_starts(chosen)

    def _is_quadratic_at_starts(self, chosen: Indices) -> bool:
        """Test the model's start and its prior's draws, which can lie in a spike or a far mode."""
        section = self._section
        starts = self._starts
        others = starts.copy()
        others[:, chosen] = self._points[0, chosen]
        logs, gradients = section.with_gradient(np.vstack([starts, others]))
        (first, second), slopes = logs.reshape(2, -1), gradients.reshape(2, *starts.shape)
        # The trapezoid rule is exact for an affine gradient.
        terms = slopes[:, :, chosen] * (starts - others)[:, chosen] / 2
        allowed = 1e-7 + ROUNDING * (
            np.abs(first) + np.abs(second) + np.abs(terms).sum(axis=(0, 2))
        )
        return not np.any(np.abs(first - second - terms.sum(axis=(0, 2))) > allowed)

    def others(self, most: int) -> Indices:
        """Return the coordinates that are left out. The search stops once those are too many."""
        section = self._section
        chart = section.chart
        owners = chart.owners[section.coordinates]
        columns = chart.column_of[section.coordinates]
        has_two_bounds = np.isfinite(chart.low + chart.high)[columns] & (columns >= 0)
        is_out = forced_outer(section, keeps_linear=True) | has_two_bounds
        groups = [np.flatnonzero((owners == owner) & ~is_out) for owner in np.unique(owners)]
        # The largest go first: of a scale and the effects that it multiplies, only one is normal.
        waiting = sorted(filter(len, groups), key=len)
        chosen = np.empty(0, dtype=np.intp)
        while waiting and is_out.sum() <= most:
            group = waiting.pop()
            if self.is_affine(np.append(chosen, group)):
                chosen = np.append(chosen, group)
            elif len(group) == 1 or owners[group[0]] in chart.tangles:
                is_out[group] = True
            else:
                waiting += np.array_split(group, 2)[::-1]
        return np.flatnonzero(is_out)


def forced_outer(section: Section, keeps_linear: bool) -> np.ndarray:
    """Mark the coordinates that must be integrated: discrete ones, and those of tangles."""
    chart = section.chart
    is_forced = chart.is_discrete.copy()
    for tangle in chart.tangles.values():
        if tangle.matrix is None or not keeps_linear:
            is_forced[tangle.needs] = True
    return is_forced[section.coordinates]
