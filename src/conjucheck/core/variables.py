"""Named variables, and how they flatten to the columns that the checks take."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels
from conjucheck.core.supports import DISCRETE, REAL, SIMPLEX, Support

# The user's name for a variable, or their names for its pieces: in order, or by entry's label.
type Naming = str | Sequence[str] | Mapping[str, str]
type VarName = str | Sequence[str] | Mapping[str, Naming] | None


@dataclass(frozen=True)
class Variable:
    """A scalar, vector or matrix of a model.

    Parameters
    ----------
    name : str
        The name that the model and the draws have for it.
    coords : mapping, optional
        The labels along each dim, by the dim's name. A scalar has none.
    simplex : bool, default False
        Whether the entries along the last dim sum to 1. Of two such shares, draws may give one.
    discrete : bool, default False
        Whether it takes whole numbers, or other separate values.
    symmetric : bool, default False
        Whether it is a symmetric matrix. Only its upper triangle then has columns.
    support : Support, optional
        The set in which it lies, from ``conjucheck.core.supports``, which also gives its
        unconstrained coordinates. By default, that of `simplex` or `discrete`, or else the reals.
    constants : tuple of (int, float), optional
        The place and the value of each entry that never varies, and so has no column.

    Examples
    --------
    >>> Variable("rate", {"site": ("north", "south")}).labels
    ('rate[north]', 'rate[south]')
    """

    name: str
    coords: Mapping[str, Labels] = field(default_factory=dict)
    simplex: bool = False
    discrete: bool = False
    symmetric: bool = False
    support: Support = REAL
    constants: tuple[tuple[int, float], ...] = ()

    def __post_init__(self) -> None:
        for flag, support in (("simplex", SIMPLEX), ("discrete", DISCRETE)):
            if getattr(self, flag) or self.support == support:
                object.__setattr__(self, flag, True)
                object.__setattr__(self, "support", support)

    @property
    def dims(self) -> tuple[str, ...]:
        """The names of the axes."""
        return tuple(self.coords)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one draw."""
        return tuple(map(len, self.coords.values()))

    @property
    def size(self) -> int:
        """The number of columns."""
        count = math.comb(self.shape[0] + 1, 2) if self.symmetric else math.prod(self.shape)
        return count - len(self.constants)

    @property
    def indices(self) -> list[Labels]:
        """Each column's labels, in C order."""
        every = list(product(*self.coords.values()))
        return [every[at] for at in self.to_columns(np.arange(len(every)).reshape(self.shape))]

    @property
    def labels(self) -> Labels:
        """Each entry's name, in C order."""
        return tuple(f"{self.name}[{', '.join(at)}]" if at else self.name for at in self.indices)

    def to_columns(self, array: np.ndarray) -> np.ndarray:
        """Flatten an array of shape (..., *shape) to one of shape (..., column).

        Parameters
        ----------
        array : ndarray, shape (..., *shape)
            Values of this variable.
        """
        if self.symmetric:
            flat = array[..., *np.triu_indices(self.shape[0])]
        else:
            flat = array.reshape(
                *array.shape[: array.ndim - len(self.shape)], math.prod(self.shape)
            )
        return (
            np.delete(flat, [at for at, _ in self.constants], axis=-1) if self.constants else flat
        )

    def from_columns(self, columns: np.ndarray) -> np.ndarray:
        """Undo `to_columns`.

        Parameters
        ----------
        columns : ndarray, shape (..., column)
            Points, with a column for each entry.
        """
        for at, value in self.constants:
            columns = np.insert(columns, at, value, axis=-1)
        if self.symmetric:
            rows, others = np.triu_indices(self.shape[0])
            places = np.empty(self.shape, int)
            places[rows, others] = places[others, rows] = range(len(rows))
            return columns[..., places]
        return columns.reshape((*columns.shape[:-1], *self.shape))


def unlabelled(name: str, shape: Sequence[int], first: int = 0) -> Variable:
    """Return a variable whose entries are numbered from `first`, with dims as ArviZ names them."""
    numbers = (tuple(map(str, range(first, first + length))) for length in shape)
    return Variable(name, {f"{name}_dim_{axis}": own for axis, own in enumerate(numbers)})


def split(columns: Floats, variables: Sequence[Variable]) -> dict[str, Floats]:
    """Turn an array of shape (..., column) into one of shape (..., *shape) for each variable."""
    parts = np.split(columns, np.cumsum([each.size for each in variables])[:-1], axis=-1)
    return {each.name: each.from_columns(part) for each, part in zip(variables, parts, strict=True)}


def as_draws(columns: Floats, variables: Sequence[Variable]) -> Floats | dict[str, Floats]:
    """Do as `split` does, but return the array itself for a single variable."""
    named = split(columns, variables)
    return named if len(named) > 1 else named[variables[0].name]


def join(arrays: Floats | Mapping[str, Floats], variables: Sequence[Variable]) -> Floats:
    """Undo `split`. One variable's array may stand alone."""
    named = arrays if isinstance(arrays, Mapping) else {variables[0].name: arrays}
    parts = [each.to_columns(np.asarray(named[each.name], dtype=float)) for each in variables]
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def renamed(variables: Sequence[Variable], var_name: VarName) -> tuple[Variable, ...]:
    """Return the variables under the names that the user's model or draws have for them."""
    given = _namings(variables, var_name)
    names = {ours: theirs for ours, theirs in given.items() if isinstance(theirs, str)}
    found = tuple(replace(each, name=names.get(each.name, each.name)) for each in variables)
    if len({each.name for each in found}) < len(found):
        raise _misnamed(variables, var_name)
    return found


def split_names(variables: Sequence[Variable], var_name: VarName) -> dict[str, Labels]:
    """Return the user's names for the pieces of each variable that they hold in several."""
    given = _namings(variables, var_name)
    return {
        each.name: _pieces(each, given[each.name])
        for each in variables
        if not isinstance(given.get(each.name, ""), str)
    }


def _pieces(variable: Variable, naming: Naming) -> Labels:
    if not isinstance(naming, Mapping):
        return tuple(naming)
    entries = [", ".join(index) for index in variable.indices]
    if unknown := [label for label in naming if label not in entries]:
        raise InputError(
            f"var_name has {listing(unknown)}, but the entries of {variable.name!r} are "
            f"{listing(entries)}. Use those labels."
        )
    return tuple(naming.get(label, label) for label in entries)


def _namings(variables: Sequence[Variable], var_name: VarName) -> Mapping[str, Naming]:
    if var_name is None:
        return {}
    if isinstance(var_name, Mapping):
        given = var_name
    elif len(variables) == 1:
        given = {variables[0].name: var_name}
    else:
        raise _misnamed(variables, var_name)
    if not (
        set(given) <= {each.name for each in variables} and all(map(_is_naming, given.values()))
    ):
        raise _misnamed(variables, var_name)
    return given


def _is_naming(given: object) -> bool:
    names = given.values() if isinstance(given, Mapping) else given
    return (
        isinstance(names, Collection)
        and not isinstance(names, set)
        and all(isinstance(name, str) for name in names)
    )


def _misnamed(variables: Sequence[Variable], var_name: VarName) -> InputError:
    ours = [each.name for each in variables]
    return InputError(
        f"var_name is {var_name!r}, and the problem's variables are {listing(ours)}. Give each "
        f"a name of its own, as {{{ours[0]!r}: 'your name'}} or --var {ours[0]}=your_name."
    )
