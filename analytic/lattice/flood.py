"""Fill a lattice outward from some seeds, as far as its nodes matter."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from conjucheck.analytic.lattice.grid import Grid
from conjucheck.analytic.lattice.integrand import Flags, Nodes, known
from conjucheck.base.arrays import Floats, Indices

# Four indices of this many bits make one key.
_BITS = 15
_HALF = 2 ** (_BITS - 1)
_CORE = 6
# The tables of a lattice have an entry for each place in the box that holds its nodes.
_LARGEST_BOX = 30_000_000


class OversizeError(Exception):
    """The lattice needs more nodes than it may have."""


class Flooded(NamedTuple):
    """A lattice's nodes, and their `places` on its axes.

    `importance` is the log of what each adds to the mass or to a variance, whichever is more.
    Those that are `on_edge` matter too little for the flood to have gone on from them.
    """

    grid: Grid
    places: Indices
    nodes: Nodes
    log_masses: Floats
    importance: Floats
    on_edge: Flags


def flood(
    evaluate: Callable[[Floats], Nodes],
    grid: Grid,
    seeds: Floats,
    log_tilt: Callable[[Nodes], Floats],
    depth: float,
    most: int,
) -> Flooded:
    """Visit the nodes nearest to the seeds, and every neighbour of one that is important enough."""
    count = len(grid.axes)
    shifts = _BITS * np.arange(count)
    moves = np.append(1 << shifts, -(1 << shifts))
    nearest = np.rint(grid.index(grid.positions(seeds)))
    nearest = nearest[np.all(np.abs(nearest) < _HALF - 3, axis=1)].astype(np.int64)
    frontier = np.unique((nearest + _HALF) @ (1 << shifts))
    seen: set[int] = set()
    top = -np.inf
    layers = []
    while len(frontier):
        seen.update(frontier.tolist())
        index = (frontier[:, None] >> shifts) % (2 * _HALF) - _HALF
        if len(seen) > most or np.abs(index).max() >= _HALF - 3:
            raise OversizeError
        points, log_cells = grid.points(index)
        nodes = evaluate(points)
        log_masses = known(nodes.heights) + log_cells
        importance = log_masses + log_tilt(nodes)
        top = max(top, log_masses.max())
        layers.append((index, nodes, log_masses, importance))
        # A stall has cells of no volume, which must not stop the flood.
        going = np.maximum(importance, known(nodes.heights) + _usual_cell(grid)) > top - depth
        # Interpolation looks three nodes ahead, where a steep density has long been negligible.
        ahead = frontier[log_masses > top - _CORE, None] + np.append(2 * moves, 3 * moves)
        around = np.union1d(frontier[going, None] + moves, ahead).tolist()
        frontier = np.array([key for key in around if key not in seen], dtype=np.int64)
    indices, parts, masses, importances = zip(*layers, strict=True)
    index, importance = np.concatenate(indices), np.concatenate(importances)
    # Seeds far out in a tail would stretch the box for nothing.
    heights = known(np.concatenate([nodes.heights for nodes in parts]))
    is_inner = np.maximum(importance, heights + _usual_cell(grid)) > top - depth
    low, high = index[is_inner].min(axis=0) - 3, index[is_inner].max(axis=0) + 3
    if np.prod(high - low + 1.0) > _LARGEST_BOX:
        raise OversizeError
    kept = np.all((index >= low) & (index <= high), axis=1)
    nodes = Nodes.joined(parts).take(kept)
    log_masses = np.concatenate(masses)[kept]
    return Flooded(grid, index[kept], nodes, log_masses, importance[kept], ~is_inner[kept])


def _usual_cell(grid: Grid) -> float:
    return float(np.log([axis.scale for axis in grid.axes] * grid.steps).sum()) - 3
