"""The rule for one continuous coordinate: Clenshaw-Curtis panels, halved wherever they must be.

It needs no smoothness, so it takes kinks, jumps and any number of modes.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.sparse import block_diag, csr_array

from conjucheck.analytic.lattice.curves import Curves
from conjucheck.analytic.lattice.integrand import Nodes, known
from conjucheck.analytic.lattice.patch import Lines, compressed, expanded, nearest_own
from conjucheck.base.arrays import Floats

_DEGREE = 16
_SIZE = _DEGREE + 1
# The panel's own ends are among the points, so no jump can hide beside them.
_POINTS = -np.cos(np.pi * np.arange(_SIZE) / _DEGREE)
_TO_SERIES = np.linalg.inv(chebvander(_POINTS, _DEGREE))
_WEIGHTS = [0 if k % 2 else 2 / (1 - k * k) for k in range(_SIZE)] @ _TO_SERIES
_FINE = np.linspace(-1, 1, 97)[:-1]
_TO_FINE = chebvander(_FINE, _DEGREE) @ _TO_SERIES
_MOST_PANELS = 3000
_MOST_ROUNDS = 300


def points_between(starts: Floats, ends: Floats) -> Floats:
    """Return a row of points for each panel."""
    return starts[:, None] + (ends - starts)[:, None] * (_POINTS + 1) / 2


def roughness(values: Floats) -> Floats:
    """Return the size of the last terms of a series through the values on the last axis."""
    return np.abs(values @ _TO_SERIES[-3:].T).max(axis=-1)


class Panels:
    """A `Patch` over the whole line.

    Parameters
    ----------
    evaluate : callable
        Returns the nodes at points of shape (node, 1).
    edges : ndarray
        The first panels. They must show every mode, and are extended until the tails end.
    functions : callable
        Returns, at some nodes, the functions of shape (node, function) whose means must be right.
    tolerance : float
        The error that is allowed in each of those means, or in a larger one's ratio to the truth.
    """

    @np.errstate(all="ignore")
    def __init__(
        self,
        evaluate: Callable[[Floats], Nodes],
        edges: Floats,
        functions: Callable[[Nodes], Floats],
        tolerance: float,
    ) -> None:
        fill = partial(_filled, evaluate, functions)
        starts, ends = edges[:-1], edges[1:]
        nodes, values = fill(starts, ends)
        for _ in range(_MOST_ROUNDS):
            errors, shares = _errors(ends - starts, nodes, values)
            outermost = starts.argmin(), ends.argmax()
            is_open = shares[list(outermost)] > tolerance / 100
            self.error = float(errors.sum() + shares[list(outermost)].sum())
            is_split = errors > tolerance / 10
            is_split &= ends - starts > 1e-14 * np.maximum(np.abs(starts), np.abs(ends))
            if not (is_split.any() or is_open.any()) or len(starts) > _MOST_PANELS:
                break
            middles = (starts + ends)[is_split] / 2
            low, high = starts.min(), ends.max()
            reach = (high - low) / 2
            new_starts = np.r_[starts[is_split], middles, np.array([low - reach, high])[is_open]]
            new_ends = np.r_[middles, ends[is_split], np.array([low, high + reach])[is_open]]
            new_nodes, new_values = fill(new_starts, new_ends)
            starts, ends = np.r_[starts[~is_split], new_starts], np.r_[ends[~is_split], new_ends]
            nodes = Nodes.joined([nodes.take(np.repeat(~is_split, _SIZE)), new_nodes])
            values = np.concatenate([values[~is_split], new_values])
        order = starts.argsort()
        self.edges = np.append(starts[order], ends.max())
        self.nodes = nodes.take((_SIZE * order[:, None] + np.arange(_SIZE)).ravel())
        weights = np.diff(self.edges)[:, None] / 2 * _WEIGHTS
        self.log_masses = known(self.nodes.heights) + np.log(weights).ravel()

    @cached_property
    def _lines(self) -> Lines:
        count = len(self.edges) - 1
        pieces = [_TO_FINE] * (count - 1) + [np.vstack([_TO_FINE, np.eye(_SIZE)[-1]])]
        refine = block_diag(list(map(csr_array, pieces)), format="csr")
        fine = self.edges[:-1, None] + np.diff(self.edges)[:, None] * (_FINE + 1) / 2
        positions, kept = np.unique(np.append(fine, self.edges[-1]), return_index=True)
        refine = refine[kept]
        heights = known(self.nodes.heights)
        top = heights.max()
        depths = compressed(top - heights)
        # Across a jump, a polynomial overshoots.
        least = np.repeat(depths.reshape(count, _SIZE).min(axis=1) - 0.002, len(_FINE))
        fine_depths = np.maximum(refine @ depths, np.append(least, least[-1])[kept])
        curves = Curves(positions, top - expanded(fine_depths)[None])
        is_own = np.isfinite(heights)
        members = nearest_own(is_own[None])
        return Lines(members, is_own[None], refine, curves)

    def lines(self, axis: int) -> Lines:
        """Return the only row."""
        return self._lines

    def beside(self, is_chosen: np.ndarray) -> np.ndarray:
        """Mark the nodes of each panel that has a chosen one, and of the panels next to it."""
        is_touched = is_chosen.reshape(-1, _SIZE).any(axis=1)
        return np.repeat(np.convolve(is_touched, np.ones(3), "same") > 0, _SIZE)

    def conditional(self, points: Floats, coordinate: int) -> tuple[Curves, Floats]:
        """Return the density, which is the same for all points."""
        return self._lines.curves, np.zeros(len(points))


def _filled(
    evaluate: Callable[[Floats], Nodes],
    functions: Callable[[Nodes], Floats],
    starts: Floats,
    ends: Floats,
) -> tuple[Nodes, Floats]:
    """Return the panels' nodes, and the functions in the shape (panel, function, point)."""
    nodes = evaluate(points_between(starts, ends).reshape(-1, 1))
    values = np.hstack([np.ones((len(nodes.points), 1)), functions(nodes)])
    return nodes, np.nan_to_num(values, posinf=0).reshape(len(starts), _SIZE, -1).mT


def _errors(widths: Floats, nodes: Nodes, values: Floats) -> tuple[Floats, Floats]:
    """Return each panel's error beyond its noise, and its largest share of an integral."""
    heights = known(nodes.heights).reshape(len(widths), 1, _SIZE)
    weighted = np.exp(heights - heights.max()) * values * widths[:, None, None] / 2
    sizes = np.abs(weighted) @ _WEIGHTS
    units = np.maximum(sizes.sum(axis=0), sizes[:, 0].sum())
    shares = (sizes / units).max(axis=1)
    noise = np.nan_to_num(nodes.noise, posinf=0).reshape(-1, _SIZE).max(axis=1)
    errors = (roughness(weighted) / units).max(axis=1)
    return np.maximum(errors - noise * shares, 0), shares
