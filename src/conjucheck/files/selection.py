"""What is wanted from a file of draws, and which of its columns hold that."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjucheck.core import labels
from conjucheck.core.arrays import Floats
from conjucheck.core.bookkeeping import is_bookkeeping
from conjucheck.core.draws import Axis, Draws, aligned, side_by_side
from conjucheck.core.errors import InputError, listing
from conjucheck.core.variables import Variable
from conjucheck.files.delimited import tidy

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


@lru_cache(maxsize=2**15)  # each variable looks through all the headings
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
    """The positions of one variable's columns, in the variable's shape as the file has it."""

    positions: NDArray[np.intp]
    axes: Sequence[Axis] = ()
    # The refusal to give unless the values prove to be shares, where no heading says so.
    doubt: str = ""


@dataclass(frozen=True)
class Selection:
    """The variables to read, under the names that the file has for them."""

    variables: tuple[Variable, ...]
    is_renamed: bool

    def find(self, names: Sequence[str]) -> list[Choice]:
        """Find each variable among the names of a table's columns."""
        # Columns that do not name their variable cannot be the one that --var asks for.
        is_sole = len(self.variables) == 1 and not self.is_renamed
        return [_find(variable, names, is_sole) for variable in self.variables]

    def arrange(self, values: Floats, choices: Sequence[Choice]) -> Draws:
        """Put the chosen (chain, draw, column) values in the problem's order."""
        ends, parts = np.cumsum([choice.positions.size for choice in choices]), []
        for own, choice, variable in zip(
            np.split(values, ends[:-1], axis=2), choices, self.variables, strict=True
        ):
            shaped = own.reshape(*own.shape[:2], *choice.positions.shape)
            parts.append(aligned(shaped, choice.axes or [Axis()] * choice.positions.ndim, variable))
        return side_by_side(parts)


def _find(variable: Variable, names: Sequence[str], is_sole: bool) -> Choice:
    name, own = variable.name, next(iter(variable.coords.values()), ())
    if variable.shape and (entries := entries_of(name, names)):
        return _indexed(variable, names, entries)
    for prefix in ("", name)[not is_sole :] if len(variable.shape) == 1 else ():
        if found := labels.order([prefix + label for label in own], names, _SPELLINGS):
            return Choice(np.array(found), [Axis(None, own)])
    if found := labels.order([name], names, _SPELLINGS):
        return Choice(np.array(found[0]))
    rest = {at: each for at, each in enumerate(names) if not is_bookkeeping(each)}
    stems = dict.fromkeys(parse_heading(each).variable for each in rest.values())
    has = f"The file has {listing(stems) or 'no column of values'}: name one with --var"
    if not (is_sole and len(variable.shape) == 1):
        raise InputError(f"There is no variable {name!r}. {has}.")
    refusal = f"There is no variable {name!r}, nor a column for each of {listing(own)}. {has}."
    if rest and all(re.fullmatch(r"[VX]?\d+", each, re.I) for each in rest.values()):
        # R and pandas head a bare matrix so.
        return _indexed(variable, names, {at: (each.lstrip("VXvx"),) for at, each in rest.items()})
    if len(rest) == 1 and (found := labels.order(list(rest.values()), own, _SPELLINGS)):
        return Choice(np.array(list(rest)), [Axis(None, (own[found[0]],))])
    is_indexed = any(parse_heading(each).index_parts for each in rest.values())
    if len(rest) != len(own) or is_indexed or not variable.simplex:
        raise InputError(refusal)
    return Choice(np.array(list(rest)), [Axis(None, tuple(rest.values()))], refusal)


def _indexed(
    variable: Variable, names: Sequence[str], entries: dict[int, tuple[str, ...]]
) -> Choice:
    """Arrange a variable's columns by their indices, which must fill a whole grid."""
    columns = listing(names[position] for position in entries)
    if len(variable.shape) == 1 and not all("".join(at).isdecimal() for at in entries.values()):
        entries = {at: (", ".join(index),) for at, index in entries.items()}  # a label with a comma
    if repeated := [index for index, times in Counter(entries.values()).items() if times > 1]:
        raise InputError(
            f"The columns {columns} repeat the index {listing(map(', '.join, repeated))}."
        )
    ticks = [list(dict.fromkeys(parts)) for parts in zip(*entries.values(), strict=False)]
    axes = [_axis(own, variable) for own in ticks]
    is_grid = math.prod(map(len, ticks)) == len(entries) and len(ticks) <= len(variable.shape)
    if not is_grid or None in axes or len(set(map(len, entries.values()))) > 1:
        whole = "vector" if len(variable.shape) == 1 else f"array of shape {variable.shape}"
        raise InputError(
            f"The columns {columns} are not the whole of one {whole}. Number them from 0 or 1, "
            "without gaps, or use the same labels as the problem."
        )
    position = {index: at for at, index in entries.items()}
    found = np.array([position[index] for index in product(*ticks)])
    return Choice(found.reshape([len(own) for own in ticks]), [axis or Axis() for axis in axes])


def _axis(ticks: list[str], variable: Variable) -> Axis | None:
    """Read the indices along one axis as positions, which are then sorted, or as labels."""
    is_numeric = all(tick.isdecimal() for tick in ticks)
    if is_numeric and labels.is_numbering([str(int(tick)) for tick in ticks]):
        ticks.sort(key=int)
        return Axis()
    for own in variable.coords.values():
        if found := labels.order(ticks, own, _SPELLINGS):
            return Axis(None, tuple(own[at] for at in found))
    return None if is_numeric or len(ticks) == 1 else Axis(None, tuple(ticks))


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


_SPELLINGS = (tidy, _any_form, _any_case, _any_marks)
