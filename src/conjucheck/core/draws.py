"""Draws in one validated form: an array of shape (chain, draw, column)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from conjucheck.base import labels
from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels
from conjucheck.base.limits import MAX_CHAINS, MAX_SAMPLED_CATEGORIES, MAX_VALUES
from conjucheck.base.rounding import Rounding
from conjucheck.core.variables import Variable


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

    def __post_init__(self) -> None:
        refuse_oversize(*self.values.shape)

    def noting(self, *notes: str) -> "Draws":
        """Return the draws with further notes."""
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

    def part(self, where: tuple[slice | Indices, ...]) -> "Draws":
        """Return the draws, and their weights, at this index of the chains and draws."""
        logs = None if self.log_weights is None else self.log_weights[where]
        return replace(self, values=self.values[where], log_weights=logs)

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


class Axis(NamedTuple):
    """What a source says of one of a variable's axes."""

    name: str | None = None
    labels: Labels | None = None


def aligned(values: Floats, axes: Sequence[Axis], variable: Variable) -> Draws:
    """Put one variable's (chain, draw, ...) values in the problem's order.

    Dims are matched by name, or else by their labels, or else by position, and so are entries. Of
    two shares, one will do.
    """
    given = values.shape
    wanted = list(variable.coords.values())
    notes = []
    is_pair = variable.simplex and variable.shape[-1] == 2
    if len(axes) == len(wanted) - 1 and (is_pair or variable.shape == (1,)):
        values = values[..., None]
        axes = [*axes, Axis()]
    if len(axes) == len(wanted):
        turn = max(permutations(range(len(axes))), key=lambda turn: _fit(turn, axes, variable))
        values = values.transpose(0, 1, *(2 + n for n in turn))
        axes = [axes[n] for n in turn]
    if is_pair and values.shape[2:] == (*variable.shape[:-1], 1):
        share = next(iter(labels.positions(wanted[-1], axes[-1].labels or ())), wanted[-1][0])
        both = [values, 1 - values] if share == wanted[-1][0] else [1 - values, values]
        values = np.concatenate(both, axis=-1)
        axes = [*axes[:-1], Axis(None, wanted[-1])]
        notes.append(f"The single variable was read as the share of {share!r}.")
    if values.shape[2:] != variable.shape or not values.size:
        shape = ", ".join(["chain", "draw", *map(str, variable.shape)])
        raise InputError(
            f"The draws of {variable.name!r} have shape {given}, which does not fit the problem. "
            f"Give at least one draw, in an array of shape ({shape})."
        )
    by_position = []
    for number, (axis, own) in enumerate(zip(axes, wanted, strict=True)):
        order = _order(axis.labels, own, notes)
        if order is None or (axis.labels and not labels.order(own, axis.labels)):
            by_position.append(own)
        if order is not None and order != sorted(order):
            values = values.take(order, axis=2 + number)
    flat = variable.to_columns(_symmetric(values, variable) if variable.symmetric else values)
    return Draws(flat, notes=tuple(notes), by_position=tuple(by_position))


@np.errstate(invalid="ignore")
def _symmetric(matrices: Floats, variable: Variable) -> Floats:
    """Make sure that keeping the upper triangle hides nothing in the lower one."""
    sizes = np.sqrt(np.abs(np.diagonal(matrices, axis1=2, axis2=3)))
    # An inverse that was taken in float32, and then rounded, is symmetric only this far.
    allowed = 1e-3 * sizes[..., None] * sizes[..., None, :]
    gaps = np.abs(matrices - matrices.mT)
    if np.any(gaps > allowed):
        allowed += 1.01 * Rounding.of(variable.to_columns(matrices)).step(matrices)
    if np.any(gaps > allowed):
        chain, draw, *_ = np.argwhere(gaps > allowed)[0]
        raise InputError(
            f"The matrix {variable.name!r} is not symmetric in chain {chain}, draw {draw} "
            "(counting from 0). Give the matrix itself, and not its Cholesky factor."
        )
    return np.where(np.isfinite(matrices.mT), matrices, matrices.mT)


def _fit(turn: Sequence[int], axes: Sequence[Axis], variable: Variable) -> tuple[int, int]:
    pairs = [
        (axes[n], dim, own) for n, (dim, own) in zip(turn, variable.coords.items(), strict=True)
    ]
    return (
        sum(axis.name == dim for axis, dim, _ in pairs),
        sum(len(turn) > 1 and bool(labels.order(own, axis.labels or ())) for axis, _, own in pairs),
    )


def _order(given: Labels | None, wanted: Labels, notes: list[str]) -> list[int] | None:
    """Return where each wanted label stands, or None to take the entries as they come."""
    if given is None:
        return None
    if repeated := [label for label, times in Counter(given).items() if times > 1]:
        raise InputError(f"The draws repeat the label {listing(repeated)}. Name each once.")
    if found := labels.order(wanted, given):
        return found
    if labels.is_numbering(given):
        return np.argsort([int(label) for label in given]).tolist()
    if wanted == labels.numbered(len(wanted)) or labels.is_numbering(wanted):
        notes.append(f"The draws' columns {listing(given)} were matched by position.")
        return None
    raise InputError(
        f"The draws are labelled {listing(given)}, but the problem has {listing(wanted)}. "
        "Use the same labels in both."
    )
