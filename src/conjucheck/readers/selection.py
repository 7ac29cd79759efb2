"""What is wanted from a file of draws, and which of its columns hold that."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from conjucheck.draws import Draws, scalar_draws, vector_draws
from conjucheck.errors import InputError, listing
from conjucheck.readers.delimited import is_row_numbering, tidy

# Each in order of preference: R's .draw runs on across the chains, and .iteration does not.
CHAIN_NAMES = (".chain", "chain", "chain__", "chains", "chain_id", "walker")
DRAW_NAMES = (".iteration", "iteration", "iter__", "iter", "draw", ".draw", "draw__", "step")
DIVERGENCE_NAMES = ("divergent__", "diverging", "divergent")
GRADIENT_NAMES = ("n_leapfrog__", "n_leapfrog", "n_steps")

_BOOKKEEPING = {"", "index", "unnamed: 0"}.union(
    CHAIN_NAMES, DRAW_NAMES, DIVERGENCE_NAMES, GRADIENT_NAMES
)
# theta[1] or theta[Android]; theta.1 or theta.1.; theta1 or theta_1.
_INDEX_FORMS = (r" ?\[ ?(.+?) ?\]", r"\.(\d[\d.]*?)\.?", r"_{0,2}(\d+)")
_ANY_INDEX = re.compile(r"(?<=.)(\[.*\]|[._\d]*\d\.?)$")


class Columns(NamedTuple):
    """The positions of some columns, and their labels unless the file only numbers them."""

    positions: list[int]
    labels: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Vector:
    """One variable, with an entry for each of the problem's categories."""

    name: str
    labels: tuple[str, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables to read."""
        return (self.name,)

    def take(self, source: Any) -> Draws:
        """Take the draws from an array or from ArviZ data."""
        return vector_draws(source, self.name, len(self.labels))

    def find(self, names: Sequence[str]) -> Columns:
        """Find the variable among the names of a table's columns."""
        for form in _INDEX_FORMS:
            if indices := _indices(names, re.escape(self.name) + form):
                return self._indexed(names, indices)
        for prefix in ("", self.name):
            if found := _matches([prefix + label for label in self.labels], names):
                positions, labels = zip(*sorted(zip(found, self.labels, strict=True)), strict=True)
                return Columns(list(positions), labels)
        if found := _matches([self.name], names):
            return Columns(found)
        return self._unnamed(names)

    def _indexed(self, names: Sequence[str], indices: dict[int, str]) -> Columns:
        columns = listing(names[position] for position in indices)
        if repeated := [index for index, times in Counter(indices.values()).items() if times > 1]:
            raise InputError(f"The columns {columns} repeat the index {listing(repeated)}.")
        if all(index.isdecimal() for index in indices.values()):
            order = sorted(indices, key=lambda position: int(indices[position]))
            if is_row_numbering([str(int(indices[position])) for position in order]):
                return Columns(order)
        labels = list(indices.values())
        if found := _matches(labels, self.labels):
            return Columns(list(indices), tuple(self.labels[position] for position in found))
        if all(re.fullmatch(r"[\d., ]+", label) for label in labels):
            raise InputError(
                f"The columns {columns} are not the whole of one vector. Number them from 0 or 1, "
                "without gaps."
            )
        if len(labels) == 1:
            raise InputError(f"The column {columns} is none of {listing(self.labels)}.")
        return Columns(list(indices), tuple(labels))

    def _unnamed(self, names: Sequence[str]) -> Columns:
        """Fall back on all the columns of values, if they cannot be some other variable."""
        rest = {at: name for at, name in enumerate(names) if not _is_bookkeeping(name)}
        defaults = _indices(names, r"[VX]?(\d+)")  # as R and pandas head a bare matrix
        if defaults and defaults.keys() == rest.keys():
            return self._indexed(names, defaults)
        if len(rest) == 1 and (found := _matches(list(rest.values()), self.labels)):
            return Columns(list(rest), (self.labels[found[0]],))
        if len(rest) == len(self.labels) and not any(map(_ANY_INDEX.search, rest.values())):
            return Columns(list(rest), tuple(rest.values()))
        raise InputError(
            f"There is no variable {self.name!r}, nor a column for each of {listing(self.labels)}. "
            f"The file has {_variables_in(names)}: name one with --var."
        )


@dataclass(frozen=True)
class Scalars:
    """Some scalar variables."""

    variables: tuple[str, ...]

    def take(self, source: Any) -> Draws:
        """Take the draws from an array or from ArviZ data."""
        return scalar_draws(source, self.variables)

    def find(self, names: Sequence[str]) -> Columns:
        """Find the variables among the names of a table's columns."""
        if found := _matches(self.variables, names):
            return Columns(found, self.variables)
        missing = [name for name in self.variables if not _matches([name], names)]
        raise InputError(
            f"There is no single column for {listing(missing or self.variables)}. The file has "
            f"{listing(filter(None, names))}."
        )


type Selection = Vector | Scalars


def _indices(names: Sequence[str], pattern: str) -> dict[int, str]:
    """Return the index in each name that fits the pattern, by the name's position."""
    for flags in (re.NOFLAG, re.IGNORECASE):
        matches = map(re.compile(pattern, flags).fullmatch, names)
        if found := {at: match[1] for at, match in enumerate(matches) if match}:
            return found
    return {}


def _matches(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Find every wanted name exactly once, as strictly spelled as possible, or find none."""
    for spell in (tidy, _any_case, _letters_and_digits):
        keys, given = [spell(name) for name in wanted], [spell(name) for name in names]
        times = Counter(given)
        if len(set(keys)) == len(keys) and all(key and times[key] == 1 for key in keys):
            position = {key: at for at, key in enumerate(given)}
            return [position[key] for key in keys]
    return []


def _any_case(name: str) -> str:
    return tidy(name).casefold()


def _letters_and_digits(name: str) -> str:
    """Drop punctuation, which R rewrites: 'Don't know' becomes 'Don.t.know'."""
    return "" if name.startswith(".") else re.sub(r"[\W_]", "", _any_case(name))


def _is_bookkeeping(name: str) -> bool:
    return name.casefold() in _BOOKKEEPING or name.endswith("__")


def _variables_in(names: Sequence[str]) -> str:
    stems = (_ANY_INDEX.sub("", name) for name in names if not _is_bookkeeping(name))
    return listing(dict.fromkeys(stems)) or "no column of values"
