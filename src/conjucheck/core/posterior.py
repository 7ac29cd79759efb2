"""What the checks need to know about an exact posterior, of whatever family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats, Indices, Seed, Series, Size, slices
from conjucheck.base.labels import Labels
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.variables import Variable


class CoarseScores(NamedTuple):
    """Joint scores of the columns with these `labels`, which rounding has left far from normal.

    They can only be set beside those of exact draws that were rounded in the same way.
    ``rounded_alike(size, rng)`` returns these, in the shape (quantity, 1, size).
    """

    labels: Labels
    names: Labels
    seen: Series
    rounded_alike: Callable[[int, np.random.Generator], Series]


@dataclass(frozen=True, eq=False)
class Scores:
    """Draws passed through their exact CDF and then the normal quantile function.

    Under a correct sampler every score is standard normal, whatever the posterior.

    Attributes
    ----------
    marginal : ndarray of float32, shape (column, chain, draw)
    joint : ndarray of float32, shape (quantity, chain, draw)
        Scores that are also independent of each other within a draw: a Rosenblatt transform.
    joint_names : tuple of str
    rounding : ndarray, shape (column,)
        The step to which each column was rounded, in exact standard deviations.
    directions : dict
        Named unit vectors over the joint scores, along which faults tend to push.
    marginal_only : tuple of str
        The columns that the joint scores do not cover.
    groups : tuple of int
        The sizes of the runs of joint scores, if they are independent only within each run.
    coarse : tuple of CoarseScores
        What the digits still show of the dependence that rounding keeps out of `joint`.

    Examples
    --------
    >>> normal = np.zeros((1, 4, 1000), dtype=np.float32)
    >>> Scores(normal, normal, ("mu",), rounding=np.zeros(1)).runs
    [slice(0, 1, None)]
    """

    marginal: Series
    joint: Series
    joint_names: Labels
    rounding: Floats
    directions: dict[str, Floats] = field(default_factory=dict)
    marginal_only: Labels = ()
    groups: tuple[int, ...] = ()
    coarse: tuple[CoarseScores, ...] = ()

    @property
    def runs(self) -> list[slice]:
        """The runs of joint scores that are independent within themselves."""
        return slices(self.groups or [len(self.joint)])


class Marginals(Protocol):
    """The exact distribution of each column. Arrays have the columns on their last axis.

    A moment that does not exist is not finite. The results are typed loosely because `Beta`, which
    fits this protocol, gives floats for scalar shapes.
    """

    @property
    def mean(self) -> Any:
        """The means."""

    @property
    def variance(self) -> Any:
        """The variances."""

    @property
    def excess_kurtosis(self) -> Any:
        """The excess kurtoses."""

    def cdf(self, x: Floats, /) -> Any:
        """Return the CDF."""

    def log_density(self, x: Floats, /) -> Any:
        """Return the log density, or the log probability of a discrete value."""

    def quantile(self, p: Floats, /) -> Any:
        """Return quantiles."""

    def eti(self, prob: float, /) -> Floats:
        """Return the ends of the equal-tailed intervals, a row for each column."""

    def hdi(self, prob: float, /) -> Floats:
        """Return the ends of the shortest intervals, a row for each column."""

    def take(self, columns: Indices, /) -> "Marginals":
        """Return the distributions of some of the columns."""


class Distribution(Marginals, Protocol):
    """Marginals that can also score and draw."""

    @property
    def support(self) -> tuple[Floats | float, Floats | float]:
        """The least and the greatest possible values."""

    def score(self, x: Floats, /) -> Floats:
        """Return ``ndtri(cdf(x))``, from the smaller tail."""

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws, with the columns on a new last axis."""

    def take(self, columns: Indices, /) -> "Distribution":
        """Return the distributions of some of the columns."""


class Joint(Protocol):
    """Several dependent variables, side by side in points of shape (point, column)."""

    @property
    def marginals(self) -> Sequence[Distribution]:
        """The exact distribution of each variable's entries."""

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points."""

    def log_density(self, points: Floats) -> Floats:
        """Return the normalised log density."""

    def whiten(self, points: Floats, scores: Floats) -> Floats:
        """Return the Rosenblatt transform: independent standard normals, for exact points.

        `scores` holds the columns' own normal scores, one of which is the transform's first.
        """


class Posterior(ABC):
    """An exact posterior. Its variables flatten, in C order, to the columns of one array.

    Attributes
    ----------
    variables : tuple of Variable
    labels : tuple of str
        A name for each column.
    marginals : Marginals
    has_wall : bool
        Whether the density drops to 0 at a place that samplers run into. Transitions that hit it
        count as divergences, which then say nothing about the draws.
    error : float
        How far a normal score, a mean or an sd may be off, in sd. The verdict allows for it.
    is_known : bool
        False only for a model that was not solved, which has variables and nothing more.

    Examples
    --------
    >>> import conjucheck as cc
    >>> posterior = cc.named_problem("births").posterior
    >>> isinstance(posterior, Posterior), posterior.labels
    (True, ('rate[1]', 'rate[2]'))
    """

    variables: tuple[Variable, ...]
    labels: Labels
    marginals: Marginals
    has_wall: bool = False
    error: float = 0.0
    is_known: bool = True

    @abstractmethod
    def draw(self, size: Size, seed: Seed = None) -> Floats | dict[str, Floats]:
        """Return independent draws by variable, or the array itself for a single variable.

        Parameters
        ----------
        size : int or tuple of int
            The number of draws, or their shape, such as (chain, draw).
        seed : int or Generator, optional
            Fixes the draws.
        """

    @abstractmethod
    def log_density(self, columns: Floats, /) -> Floats | float | None:
        """Return the normalised log density at (..., column) points, or None if it is unknown.

        Parameters
        ----------
        columns : ndarray, shape (..., column)
            Points, with a column for each entry.
        """

    @abstractmethod
    def scores(self, values: Floats) -> Scores:
        """Return the normal scores of (chain, draw, column) values that have no flaw.

        Parameters
        ----------
        values : ndarray, shape (chain, draw, column)
            The draws, with a column for each entry of each variable.
        """

    def flaws(self, values: Floats) -> list[Finding]:
        """Say where finite (chain, draw, column) values lie outside the support.

        Parameters
        ----------
        values : ndarray, shape (chain, draw, column)
            The draws, with a column for each entry of each variable.
        """
        return []


def discrete_columns(variables: Sequence[Variable]) -> NDArray[np.bool_]:
    """Tell for each column whether it is discrete."""
    return np.repeat([each.discrete for each in variables], [each.size for each in variables])


def locate(
    bad: NDArray[np.bool_], what: str, values: Floats, labels: Labels, hint: str = ""
) -> list[Finding]:
    """Describe the first of the `bad` entries, over (chain, draw) or (chain, draw, column)."""
    if not bad.any():
        return []
    first = np.unravel_index(bad.argmax(), bad.shape)
    variable = f", {labels[first[2]]}" if bad.ndim == 3 else ""
    count = int(bad.sum())
    text = (
        f"{what}: {count:,}. The first is {values[first]:.10g} at chain {first[0]}, "
        f"draw {first[1]}{variable} (counting from 0). {hint}"
    )
    return [Finding(Kind.INVALID_DRAWS, "draws", 0.0, text.strip(), count, Unit.COUNT)]
