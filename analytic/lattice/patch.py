"""The part of a posterior about one mode, as both the panels and the lattice describe it."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from conjucheck.analytic.lattice.curves import Curves
from conjucheck.analytic.lattice.integrand import Nodes
from conjucheck.base.arrays import Floats, Indices

# Depths of a log density well below the first are compressed, and none is greater than the second.
_GENTLE, _DEEPEST = 30.0, 500.0


class Lines(NamedTuple):
    """A patch's nodes in rows along one axis, and the density along each row.

    `members` numbers the nodes, and repeats the nearest where a row has none. `refine` interpolates
    from a row's nodes to the positions of the `curves`. Each row has its share of the patch's mass.
    """

    members: Indices
    is_own: np.ndarray
    refine: csr_array
    curves: Curves


class Patch(Protocol):
    """Nodes with the logs of their masses, and a smooth density between them."""

    nodes: Nodes
    log_masses: Floats

    def conditional(self, points: Floats, coordinate: int) -> tuple[Curves, Floats]:
        """Return the joint density of a coordinate and those before it, along that coordinate.

        The points give the earlier ones. The second array must be added to the curves' positions.
        """

    def lines(self, axis: int) -> Lines:
        """Return the rows along a continuous axis."""

    def beside(self, is_chosen: np.ndarray) -> np.ndarray:
        """Mark the nodes that are next to a chosen one."""


class Point:
    """The patch of no coordinates, which is never asked for a line."""

    def __init__(self, nodes: Nodes) -> None:
        self.nodes = nodes
        self.log_masses = nodes.heights


def compressed(depths: Floats) -> Floats:
    """Tame how far a log density lies below its top, so that polynomials can interpolate it."""
    return np.log1p(np.minimum(depths, _DEEPEST) / _GENTLE)


def expanded(values: Floats) -> Floats:
    """Undo `compressed`."""
    return _GENTLE * np.expm1(values)


def nearest_own(is_own: np.ndarray) -> Indices:
    """Return for each place in each row the nearest earlier one that has a node, or the first."""
    places = np.where(is_own, np.arange(is_own.shape[1]), is_own.argmax(axis=1)[:, None])
    return np.maximum.accumulate(places, axis=1)
