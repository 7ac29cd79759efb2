"""Match the axes and labels of a variable's draws with those of the problem."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from conjucheck.base import labels
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels
from conjucheck.base.rounding import Rounding
from conjucheck.core.draws import Draws
from conjucheck.core.variables import Variable


class Axis(NamedTuple):
    """What a source says of one of a variable's axes. Positions are counted from `first`."""

    name: str | None = None
    labels: Labels | None = None
    first: int | None = None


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
    _require_constants(values, variable)
    flat = variable.to_columns(_symmetric(values, variable) if variable.symmetric else values)
    names = _renumbered(variable, axes)
    return Draws(flat, notes=tuple(notes), by_position=tuple(by_position), names=names)


def _renumbered(variable: Variable, axes: Sequence[Axis]) -> dict[str, str]:
    """Return the draws' own name for each entry, where they count from another number."""
    coords = dict(variable.coords)
    for (dim, own), axis in zip(variable.coords.items(), axes, strict=True):
        first = axis.first
        if axis.labels and labels.is_numbering(axis.labels):
            first = min(map(int, axis.labels))
        if first is not None and labels.is_numbering(own) and first != min(map(int, own)):
            coords[dim] = tuple(map(str, range(first, first + len(own))))
    if variable.simplex or coords == variable.coords:
        return {}
    return dict(zip(variable.labels, replace(variable, coords=coords).labels, strict=True))


def _require_constants(values: Floats, variable: Variable) -> None:
    """Make sure that leaving out the entries that never vary hides nothing."""
    every = replace(variable, constants=())
    for at, constant in variable.constants:
        if np.any(np.abs(every.to_columns(values)[..., at] - constant) > 1e-3):
            raise InputError(
                f"{every.labels[at]} is always {constant:g} in the model, but not in the draws. "
                "Give the matrix as the model declares it."
            )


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


def side_by_side(parts: Sequence[Draws]) -> Draws:
    """Join the draws of several variables."""
    if len(parts) == 1:
        return parts[0]
    if len(sizes := dict.fromkeys(part.values.shape[:2] for part in parts)) > 1:
        raise InputError(
            f"The variables' draws have the shapes {listing(sizes)}. Give variables that share one "
            "(chain, draw) shape."
        )
    return Draws(
        np.concatenate([part.values for part in parts], axis=2),
        by_position=sum((part.by_position for part in parts), ()),
        bare=all(part.bare for part in parts),
        names={ours: theirs for part in parts for ours, theirs in part.names.items()},
    ).noting(*(note for part in parts for note in part.notes))
