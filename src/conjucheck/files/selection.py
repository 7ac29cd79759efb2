"""What is wanted from a file of draws, and which of its columns hold that."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from conjucheck.core.draws import Draws, scalar_draws, vector_draws
from conjucheck.core.errors import InputError, listing
from conjucheck.files.bookkeeping import is_bookkeeping
from conjucheck.files.delimited import is_row_numbering, tidy

DEFAULT_VARIABLE = "theta"

# From the surest to the least sure: P[1,2] or P[Android]; P.1.2 or P.1.2.; P_1_2; P1.
_FORMS = [
    (re.compile(pattern), separator)
    for pattern, separator in (
        (r"(.+?) ?\[(.+)\]", ","),
        (r"(.+?)\.(\d+(?:\.\d+)*)\.?", "."),
        (r"(.+?)__?(\d+(?:_\d+)*)", "_"),
        (r"(.*\D)(\d+)", "_"),
    )
]


class Heading(NamedTuple):
    """A column's variable, its index within that, and the rank of the form it is written in."""

    variable: str
    index_parts: tuple[str, ...] = ()
    form: int = len(_FORMS)


def parse_heading(text: str) -> Heading:
    """Split a heading such as P[1,2] or P.1.2 into the variable P and the index ("1", "2")."""
    for form, (pattern, separator) in enumerate(_FORMS):
        if found := pattern.fullmatch(text):
            return Heading(found[1], tuple(map(str.strip, found[2].split(separator))), form)
    return Heading(text)


def entries_of(variable: str, names: Sequence[str]) -> dict[int, tuple[str, ...]]:
    """Return the index of each column of a vector or matrix, by the column's position."""
    parsed = [(at, each) for at, each in enumerate(map(parse_heading, names)) if each.index_parts]
    own = [(at, each) for at, each in parsed if each.variable == variable] or [
        (at, each) for at, each in parsed if each.variable.casefold() == variable.casefold()
    ]
    # Beside theta[1] and theta[2], theta0 is another variable.
    surest = min((each.form for _, each in own), default=0)
    return {at: each.index_parts for at, each in own if each.form == surest}


class Choice(NamedTuple):
    """The positions of some columns, and their labels unless the file only numbers them."""

    positions: list[int]
    labels: tuple[str, ...] | None = None
    # The refusal to give unless the values prove to be shares, where no heading says so.
    doubt: str = ""


@dataclass(frozen=True)
class Vector:
    """One variable, with an entry for each of the problem's categories."""

    name: str
    labels: tuple[str, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables to read."""
        return (self.name,)

    def take(self, source: object) -> Draws:
        """Take the draws from an array or from ArviZ data."""
        return vector_draws(source, self.name, len(self.labels))

    def find(self, names: Sequence[str]) -> Choice:
        """Find the variable among the names of a table's columns."""
        if entries := entries_of(self.name, names):
            return self._indexed(names, entries)
        # Columns that do not name their variable cannot be the one that --var asks for.
        is_default = self.name == DEFAULT_VARIABLE
        for prefix in ("", self.name) if is_default else (self.name,):
            if found := _matches([prefix + label for label in self.labels], names):
                positions, labels = zip(*sorted(zip(found, self.labels, strict=True)), strict=True)
                return Choice(list(positions), labels)
        if found := _matches([self.name], names):
            return Choice(found)
        rest = {at: name for at, name in enumerate(names) if not is_bookkeeping(name)}
        variables = dict.fromkeys(parse_heading(name).variable for name in rest.values())
        has = f"The file has {listing(variables) or 'no column of values'}: name one with --var"
        if not is_default:
            raise InputError(
                f"There is no variable {self.name!r}. {has}, or leave --var out if they are the "
                "categories."
            )
        absent = f"There is no variable {self.name!r}, nor a column for each of "
        return self._unnamed(names, rest, f"{absent}{listing(self.labels)}. {has}.")

    def _indexed(self, names: Sequence[str], entries: dict[int, tuple[str, ...]]) -> Choice:
        columns = listing(names[position] for position in entries)
        indices = {at: ", ".join(index) for at, index in entries.items()}
        if repeated := [index for index, times in Counter(indices.values()).items() if times > 1]:
            raise InputError(f"The columns {columns} repeat the index {listing(repeated)}.")
        if all(index.isdecimal() for index in indices.values()):
            order = sorted(indices, key=lambda position: int(indices[position]))
            if is_row_numbering([str(int(indices[position])) for position in order]):
                return Choice(order)
        labels = list(indices.values())
        if found := _matches(labels, self.labels):
            return Choice(list(indices), tuple(self.labels[position] for position in found))
        if all(part.isdecimal() for index in entries.values() for part in index):
            raise InputError(
                f"The columns {columns} are not the whole of one vector. Number them from 0 or 1, "
                "without gaps."
            )
        if len(labels) == 1:
            raise InputError(f"The column {columns} is none of {listing(self.labels)}.")
        return Choice(list(indices), tuple(labels))

    def _unnamed(self, names: Sequence[str], rest: dict[int, str], refusal: str) -> Choice:
        """Fall back on all the columns of values, if they cannot be some other variable."""
        if rest and all(re.fullmatch(r"[VX]?\d+", name, re.I) for name in rest.values()):
            # R and pandas head a bare matrix so.
            return self._indexed(names, {at: (name.lstrip("VXvx"),) for at, name in rest.items()})
        if len(rest) == 1 and (found := _matches(list(rest.values()), self.labels)):
            return Choice(list(rest), (self.labels[found[0]],))
        is_indexed = any(parse_heading(name).index_parts for name in rest.values())
        if len(rest) != len(self.labels) or is_indexed:
            raise InputError(refusal)
        return Choice(list(rest), tuple(rest.values()), refusal)


@dataclass(frozen=True)
class Scalars:
    """Some scalar variables."""

    variables: tuple[str, ...]

    def take(self, source: object) -> Draws:
        """Take the draws from an array or from ArviZ data."""
        return scalar_draws(source, self.variables)

    def find(self, names: Sequence[str]) -> Choice:
        """Find the variables among the names of a table's columns."""
        if found := _matches(self.variables, names):
            return Choice(found, self.variables)
        missing = [name for name in self.variables if not _matches([name], names)]
        raise InputError(
            f"There is no single column for {listing(missing or self.variables)}. The file has "
            f"{listing(filter(None, names))}."
        )


type Selection = Vector | Scalars


def _matches(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Find a name of its own for each wanted one, spelt as strictly as can be, or find none."""
    spellings: tuple[Callable[[str], Hashable], ...] = (tidy, _any_form, _any_case, _any_marks)
    found: dict[str, int] = {}
    for spell in spellings:
        positions = defaultdict(list)
        for at, name in enumerate(names):
            positions[spell(name)].append(at)
        for name in wanted:
            if name not in found and (key := spell(name)) and len(positions[key]) == 1:
                found[name] = positions[key][0]
        if len(set(found.values())) == len(wanted):
            return [found[name] for name in wanted]
    return []


def _any_form(name: str) -> Hashable:
    return parse_heading(tidy(name))[:2]


def _any_case(name: str) -> Hashable:
    return _any_form(name.casefold())


def _any_marks(name: str) -> str:
    """Drop punctuation, which R rewrites: 'Don't know' becomes 'Don.t.know'."""
    if name.startswith("."):
        return ""
    # Between digits it stays a mark: B[12] is not B.1.2.
    parts = re.split(r"(?<=\d)[\W_]+(?=\d)", tidy(name).casefold())
    return ".".join(re.sub(r"[\W_]", "", part) for part in parts)
