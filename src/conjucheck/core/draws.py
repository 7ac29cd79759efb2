"""Draws in one validated form: an array of shape (chain, draw, column)."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels
from conjucheck.base.limits import MAX_CHAINS, MAX_SAMPLED_CATEGORIES, MAX_VALUES


class Reliability(NamedTuple):
    """What the way in which draws were made does to the error bars.

    `doubts` say why none can be trusted, and `inflation` is a factor that every variance lacks.
    If the weights have a tail, `heaviest` is the largest over the mean one, and `heavy_places`
    says where the few heaviest draws stand among all the resampled ones.
    """

    doubts: tuple[str, ...] = ()
    inflation: float = 1.0
    heaviest: float = 0.0
    heavy_places: tuple[int, ...] = ()
    is_weighted: bool = False
    is_independent: bool = False


RELIABLE = Reliability()


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws of a problem's columns, in its order, with what the sampler said about them.

    Attributes
    ----------
    values : ndarray of float64, shape (chain, draw, column)
    divergences : int, or None where the sampler reports none
    gradients : int or None
        Gradient evaluations spent on these draws, warm-up apart.
    notes : tuple of str
        Whole sentences on what was assumed or left out while reading.
    by_position : tuple of tuple of str
        The problem's labels along each dim for which the draws had none.
    bare : bool
        Whether nothing but their order says which axis is the chain.
    log_weights : ndarray of shape (chain, draw), or None
    weighted : Draws or None
        The weighted draws from which these were resampled.
    reliability : Reliability
        What those weights, or known independence, do to the error bars.
    log_densities : ndarray of shape (chain, draw), or None
        What the sampler recorded, such as Stan's ``lp__``.
    divergent : ndarray of bool, shape (chain, draw), or None
        Which draws came from a divergent transition, where that is known.
    names : mapping
        The user's own name for a variable or for an entry, by the problem's name for it.
    """

    values: Floats
    divergences: int | None = None
    gradients: int | None = None
    notes: tuple[str, ...] = ()
    by_position: tuple[Labels, ...] = ()
    bare: bool = False
    log_weights: Floats | None = None
    weighted: "Draws | None" = None
    reliability: Reliability = RELIABLE
    log_densities: Floats | None = None
    divergent: NDArray[np.bool_] | None = None
    names: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        refuse_oversize(*self.values.shape)

    def noting(self, *notes: str) -> "Draws":
        """Return the draws with further notes."""
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

    def naming(self, names: Mapping[str, str]) -> "Draws":
        """Return the draws with further names of the user's."""
        return replace(self, names={**self.names, **names}) if names else self

    def part(self, where: tuple[slice | Indices, ...]) -> "Draws":
        """Return the draws, and their weights, at this index of the chains and draws."""
        logs = None if self.log_weights is None else self.log_weights[where]
        densities = None if self.log_densities is None else self.log_densities[where]
        return replace(
            self,
            values=self.values[where],
            log_weights=logs,
            log_densities=densities,
            divergent=None if self.divergent is None else self.divergent[where],
        )

    def as_requested(self, chains: int, draws: int, shape: tuple[int, ...]) -> "Draws":
        """Return what a sampler gave when asked for this size.

        An ensemble may add chains, and weighted draws may come in any number.
        """
        if self.log_weights is not None:
            return self
        rows, columns, _ = self.values.shape
        swapped = rows == draws != columns and rows != chains
        if swapped or rows * columns < chains * draws:
            remedy = "Swap its first two axes." if swapped else "Return all the draws."
            raise InputError(
                f"The sampler returned the shape {(rows, columns, *shape)}, but was asked for "
                f"{(chains, draws, *shape)}: the chain comes first, and then the draw. {remedy}"
            )
        return replace(self, bare=self.bare and rows == columns)


def refuse_oversize(chains: int, draws: int, columns: int) -> None:
    """Raise `InputError` if so many draws are past the limits."""
    if columns > MAX_SAMPLED_CATEGORIES:
        raise InputError(
            f"{columns:,} categories or parameters are past the limit of "
            f"{MAX_SAMPLED_CATEGORIES:,} for sampling and for draws. Merge some, or use the exact "
            "posterior alone."
        )
    if chains > MAX_CHAINS:
        raise InputError(
            f"{chains:,} chains is past the limit of {MAX_CHAINS:,}. The chain comes first: "
            "(chain, draw, category)."
        )
    if chains * draws * columns > MAX_VALUES:
        raise InputError(
            f"{chains:,} chains x {draws:,} draws x {columns:,} parameters is past the limit of "
            f"{MAX_VALUES:,} values. Use fewer draws, or thin them."
        )
