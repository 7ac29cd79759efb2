"""What is integrated: a log density of a few coordinates, and the columns that depend on them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.labels import Labels

type Flags = NDArray[np.bool_]


class Nodes(NamedTuple):
    """Points of shape (node, coordinate), and what is known at each.

    `heights` holds the log density: minus infinity outside the support, and NaN where rounding
    hides it. `noise` estimates its error. `details` has the shape (node, column, parameter), and
    describes any columns that are still random, given the point.
    """

    points: Floats
    heights: Floats
    noise: Floats
    details: Floats

    def take(self, rows: Indices | Flags | slice) -> "Nodes":
        """Return some of the nodes."""
        return Nodes(*(each[rows] for each in self))

    @staticmethod
    def joined(parts: Sequence["Nodes"]) -> "Nodes":
        """Return the nodes of all the parts."""
        return (
            parts[0] if len(parts) == 1 else Nodes(*map(np.concatenate, zip(*parts, strict=True)))
        )


class Space(NamedTuple):
    """The coordinates. One that `is_logarithm` is the log or the logit of a parameter."""

    names: Labels
    is_discrete: Flags
    is_logarithm: Flags

    @property
    def continuous(self) -> Indices:
        """The positions of the continuous coordinates."""
        return np.flatnonzero(~self.is_discrete)


class Integrand(Protocol):
    """A density that need not be normalised.

    Attributes
    ----------
    space : Space
    is_proper : bool
        Whether the integral is known to be finite.
    is_random : ndarray of bool
        For each column, whether it depends on the nodes' `details`, and not only on the points.
    is_bounded : ndarray of bool
        For each column, whether it has both bounds, and so every moment.
    """

    space: Space
    is_proper: bool
    is_random: Flags
    is_bounded: Flags

    def heights(self, points: Floats) -> Floats:
        """Return the log density alone."""

    def nodes(self, points: Floats) -> Nodes:
        """Return all that is known at the points."""

    def moments(self, nodes: Nodes) -> tuple[Floats, Floats]:
        """Return the mean and the variance of each column at each node."""

    def log_sizes(self, nodes: Nodes, centres: Floats, order: int) -> Floats:
        """Return the log of the mean of ``abs(column - centre) ** order``, roughly."""


class Derived:
    """The base of an integrand that alters the heights of another."""

    def __init__(self, source: Integrand) -> None:
        self.source = source
        self.space = source.space
        self.is_proper = source.is_proper
        self.is_random = source.is_random
        self.is_bounded = source.is_bounded
        self.moments = source.moments
        self.log_sizes = source.log_sizes


def known(heights: Floats) -> Floats:
    """Return log densities in which those that rounding hides count as no mass."""
    return np.where(heights < np.inf, heights, -np.inf)


@np.errstate(invalid="ignore")
def measured_noise(integrand: Integrand, points: Floats, steps: Floats) -> Floats:
    """Estimate rounding errors from a fourth difference over steps too small to show any curve."""
    # On both sides of the point, since a kink may lie at it, or on one of them.
    offsets = np.add.outer([-130, 210], np.arange(5)).ravel()
    around = points[:, None] + offsets[:, None] * steps[:, None]
    heights = integrand.heights(around.reshape(-1, points.shape[1])).reshape(-1, 2, 5)
    noise = np.nan_to_num(np.abs(np.diff(heights, 4)[..., 0]) / 2, nan=np.inf)
    # A point beside a wall has neighbours without a density, and that is no noise.
    return np.where(np.isneginf(heights).any(axis=2), 0, noise).min(axis=1)
