"""Find the columns that hold each variable, by their headings."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjucheck.base import labels
from conjucheck.base.arrays import Floats, slices
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import tidy
from conjucheck.core.draws import Draws
from conjucheck.core.variables import Variable
from conjucheck.inputs.draws.bookkeeping import is_bookkeeping
from conjucheck.inputs.draws.matching import Axis, aligned, side_by_side
from conjucheck.inputs.draws.selection import Selection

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
# brms writes this before each coefficient. Its plain Intercept is that of centred predictors.
_BRMS_PREFIX = "b_"
# How far a share that is written with two decimals can be off.
ROUNDED_SHARE = 0.005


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
    """The positions of one variable's columns, in the variable's shape as the draws have it."""

    variable: Variable
    positions: NDArray[np.intp]
    axes: Sequence[Axis] = ()
    notes: tuple[str, ...] = ()
    # The refusal to give unless the values prove to be shares, where no heading says so.
    doubt: str = ""
    # The heading of each entry, where it has a name of its own.
    headings: tuple[str, ...] = ()

    @property
    def columns(self) -> list[int]:
        """The positions in one list."""
        return self.positions.ravel().tolist()


def choose(wanted: Selection, variables: Sequence[Variable], names: Sequence[str]) -> list[Choice]:
    """Find some or all of the wanted variables among a table's headings."""
    choices = [_choice(wanted, variable, names) for variable in variables]
    uses = Counter(at for choice in choices for at in choice.columns)
    written = Counter(names)
    if twice := [names[at] for at, times in uses.items() if times > 1 or written[names[at]] > 1]:
        raise InputError(
            f"{listing(twice)} would stand for two things, or heads two columns. Give each entry a "
            "column with a name of its own, and name those with --var or var_name."
        )
    return choices


def arranged(values: Floats, choices: Sequence[Choice]) -> Draws:
    """Put the chosen (chain, draw, column) values in the problem's order."""
    parts = []
    spans = slices([each.positions.size for each in choices])
    for choice, columns in zip(choices, spans, strict=True):
        own = values[..., columns]
        if choice.doubt and not np.median(gaps_to_one(own)) <= ROUNDED_SHARE * own.shape[2]:
            raise InputError(choice.doubt)
        shaped = own.reshape(*own.shape[:2], *choice.positions.shape)
        axes = choice.axes or [Axis()] * choice.positions.ndim
        part = aligned(shaped, axes, choice.variable).noting(*choice.notes)
        if choice.headings:
            part = part.naming(dict(zip(choice.variable.labels, choice.headings, strict=True)))
        parts.append(part)
    return side_by_side(parts)


@np.errstate(invalid="ignore", over="ignore")
def gaps_to_one(rows: Floats) -> Floats:
    """Return how far each draw's values are from summing to 1."""
    return np.abs(rows.sum(axis=-1) - 1)


def _choice(wanted: Selection, variable: Variable, names: Sequence[str]) -> Choice:
    if variable.name in wanted.pieces:
        return _from_pieces(variable, names, wanted.pieces[variable.name])
    # A predictor may be called beta1.
    own_labels = set().union(*variable.coords.values())
    entries = entries_of(variable.name, names)
    entries = {at: index for at, index in entries.items() if names[at] not in own_labels}
    if variable.shape and entries:
        return _indexed(variable, names, entries)
    # Columns that do not name their variable cannot be the one that the user named.
    is_named = variable not in wanted.ours
    is_sole = len(wanted.variables) == 1 and not is_named
    if len(variable.shape) == 1 and (found := _by_labels(variable, names, is_named, is_sole)):
        return found
    if position := labels.order([variable.name], names, _SPELLINGS):
        return Choice(variable, np.array(position[0]))
    rest = {at: each for at, each in enumerate(names) if not is_bookkeeping(each)}
    refusal = _missing(variable, list(rest.values()), is_named)
    if not (is_sole and len(variable.shape) == 1):
        raise InputError(refusal)
    return _unnamed(variable, names, rest, refusal)


def _by_labels(
    variable: Variable, names: Sequence[str], is_named: bool, is_sole: bool
) -> Choice | None:
    """Find a column for each entry of a vector, as Bambi, rstanarm and brms name coefficients."""
    (own,) = variable.coords.values()
    axes = [Axis(None, own)]
    if found := labels.order([variable.name + label for label in own], names, _SPELLINGS):
        return Choice(variable, np.array(found), axes)
    if is_named or (labels.is_numbering(own) and not is_sole):
        return None
    if is_sole and variable.simplex:
        found = labels.order(own, names, _SPELLINGS)
        return Choice(variable, np.array(found), axes) if found else None
    of_brms = [name[2:] if name.startswith(_BRMS_PREFIX) else "" for name in names]
    found = labels.order(own, of_brms, _SPELLINGS) or labels.order(own, names, _SPELLINGS)
    if not found:
        return None
    theirs = tuple(names[at] for at in found)
    note = f"{listing(theirs)} were taken as the entries of {variable.name!r}."
    return Choice(variable, np.array(found), axes, (note,), headings=theirs)


def _from_pieces(variable: Variable, names: Sequence[str], pieces: Sequence[str]) -> Choice:
    """Join the scalars and vectors that the user named, in that order."""
    if not pieces:
        raise InputError(f"var_name lists nothing for {variable.name!r}. Name its pieces.")
    positions: list[int] = []
    for piece in pieces:
        rest = [", ".join(index) for index in variable.indices[len(positions) :]]
        found = labels.order([piece], names, _SPELLINGS)
        found = found or _in_order(entries_of(piece, names), rest)
        if not found:
            raise InputError(_missing(Variable(piece), names, is_named=True))
        positions += found
    axes = [Axis(None, own) for own in variable.coords.values()]
    if variable.simplex and variable.shape[-1] == 2 == variable.size / len(positions):
        return Choice(variable, np.reshape(positions, variable.shape[:-1]), axes[:-1])
    if len(positions) != variable.size:
        raise InputError(
            f"{listing(pieces)} have {len(positions):,} entries, but {variable.name!r} has "
            f"{variable.size:,}: {listing(variable.labels)}. Name one for each, in that order."
        )
    theirs = tuple(names[at] for at in positions)
    return Choice(variable, variable.from_columns(np.array(positions)), axes, headings=theirs)


def _in_order(entries: dict[int, tuple[str, ...]], ours: Sequence[str]) -> list[int]:
    """Sort numbered entries, and put labelled ones in the order of `ours`, if they are ours."""
    if all("".join(index).isdecimal() for index in entries.values()):
        return sorted(entries, key=lambda at: tuple(map(int, entries[at])))
    theirs = [", ".join(index) for index in entries.values()]
    if found := labels.order(ours[: len(theirs)], theirs, _SPELLINGS):
        return [list(entries)[at] for at in found]
    if labels.positions(theirs, ours, _SPELLINGS):
        raise InputError(
            f"The entries {listing(theirs)} would stand for {listing(ours[: len(theirs)])}. List "
            "the pieces in the problem's order, entry by entry if need be."
        )
    return list(entries)


def _missing(variable: Variable, names: Sequence[str], is_named: bool) -> str:
    stems = dict.fromkeys(parse_heading(each).variable for each in names)
    lacking = f"There is no variable {variable.name!r}"
    remedy = "name one with --var or var_name"
    if len(variable.shape) == 1 and not is_named:
        (own,) = variable.coords.values()
        lacking += f", nor a column for each of {listing(own)}"
        remedy += f", or one for each entry, as in --var {variable.name}=a,b"
    return f"{lacking}. The draws have {listing(stems, 12) or 'no column of values'}: {remedy}."


def _unnamed(
    variable: Variable, names: Sequence[str], rest: dict[int, str], refusal: str
) -> Choice:
    """Take all the columns of values for a problem's only vector."""
    (own,) = variable.coords.values()
    if rest and all(re.fullmatch(r"[VX]?\d+", each, re.I) for each in rest.values()):
        # R and pandas head a bare matrix so.
        return _indexed(variable, names, {at: (each.lstrip("VXvx"),) for at, each in rest.items()})
    positions = np.array(list(rest))
    if len(rest) == 1 and (found := labels.order(list(rest.values()), own, _SPELLINGS)):
        return Choice(variable, positions, [Axis(None, (own[found[0]],))])
    is_indexed = any(parse_heading(each).index_parts for each in rest.values())
    if len(rest) != len(own) or is_indexed or not variable.simplex:
        raise InputError(refusal)
    return Choice(variable, positions, [Axis(None, tuple(rest.values()))], doubt=refusal)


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
    shape = [len(own) for own in ticks]
    return Choice(variable, found.reshape(shape), [axis or Axis() for axis in axes])


def _axis(ticks: list[str], variable: Variable) -> Axis | None:
    """Read the indices along one axis as positions, which are then sorted, or as labels."""
    is_numeric = all(tick.isdecimal() for tick in ticks)
    # Positions come in order, so numbers in the very order of the problem's labels are those.
    if is_numeric and tuple(ticks) in variable.coords.values() and ticks != sorted(ticks, key=int):
        return Axis(None, tuple(ticks))
    if is_numeric and labels.is_numbering([str(int(tick)) for tick in ticks]):
        ticks.sort(key=int)
        return Axis(first=int(ticks[0]))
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
    name = name.replace("[T.", "[")  # patsy's mark of a treatment contrast
    parts = re.split(r"(?<=\d)[\W_]+(?=\d)", tidy(name).casefold())
    return ".".join(re.sub(r"[\W_]", "", part) for part in parts)


_SPELLINGS = (tidy, _any_form, _any_case, _any_marks)
