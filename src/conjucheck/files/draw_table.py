"""Draws from any format that has named columns with a row for each draw."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from conjucheck.core import bookkeeping
from conjucheck.core.arrays import Floats
from conjucheck.core.draws import Draws
from conjucheck.core.errors import InputError, listing
from conjucheck.core.statistics import counted, weighted
from conjucheck.files.selection import Selection
from conjucheck.files.text import Text

if TYPE_CHECKING:
    from pandas import Series


# How far a share that is written with two decimals can be off.
_ROUNDING = 0.005
_WORDS = {"true": "1", "false": "0", "na": "nan"}


class Source(NamedTuple):
    """A file's columns: their headings, and the means to load the chosen ones by position.

    `load` is also told which is the chain's, whose cells may be names.
    """

    text: Text
    names: Sequence[str]
    load: Callable[[Sequence[int], int | None], dict[int, Floats]]


def numbers(cells: "Series", name: str, decimal: str = ".", *, is_chain: bool = False) -> Floats:
    """Convert a column of a `Body`, or say which line holds no number."""
    if (blank := cells.isna()).any():
        raise InputError(
            f"Line {blank.idxmax()} has no value for {name!r}. The file is cut off, or a cell is "
            "empty."
        )
    if cells.dtype.kind in "fiub":
        return cells.to_numpy(np.float64)
    codes, distinct = cells.astype(str).str.strip().factorize()
    if is_chain and list(distinct) != ["NA"]:
        return np.argsort(np.lexsort((distinct, distinct.str.len())))[codes] + 0.0  # 2 before 10
    values, is_counter = np.empty(len(distinct)), bookkeeping.is_bookkeeping(name)
    for code, cell in enumerate(distinct):
        digits = re.sub(r"(?<=\d)[,'\s](?=\d{3}\b)", "", cell) if is_counter else cell
        try:
            values[code] = float(_WORDS.get(cell.casefold()) or digits.replace(decimal, "."))
        except ValueError:
            line = cells.index[(codes == code).argmax()]
            raise InputError(f"Line {line}: {cell!r} in column {name!r} is not a number.") from None
    return values[codes]


class DrawTable:
    """The wanted columns of a source, beside its chain and draw numbers and sampler statistics."""

    def __init__(self, source: Source, wanted: Selection, *, is_plain: bool = False) -> None:
        self._wanted, self._choices = wanted, wanted.find(source.names)
        positions = [at for choice in self._choices for at in choice.positions.ravel().tolist()]
        # A category may itself be called Draw or Chain.
        taken = set(positions)
        others = {at: name for at, name in enumerate(source.names) if at not in taken}
        counters = [bookkeeping.find_column(others, known) for known in bookkeeping.COUNTERS[:2]]
        # In Stan's files and in CODA, a weight or a flag is a variable of the model.
        known = bookkeeping.STATISTICS if is_plain else sum(bookkeeping.COUNTERS[2:], ())
        statistics = {at: name for at, name in others.items() if bookkeeping.bare(name) in known}
        if len(set(statistics.values())) < len(statistics):
            raise InputError(f"One of {listing(statistics.values())} is repeated. Keep only one.")
        present = [at for at in counters if at is not None]
        columns = source.load([*positions, *present, *statistics], counters[0])
        self._statistics = {name: columns[at] for at, name in statistics.items()}
        self._counters = [None if at is None else columns[at] for at in counters]
        self._values = np.stack([columns[at] for at in positions], axis=1)
        self.rows = len(self._values)
        if (doubt := self._choices[0].doubt) and not np.median(
            _gaps(self._values)
        ) <= _ROUNDING * len(positions):
            raise InputError(doubt)
        is_unsure = len(source.names) - 1 in taken and not source.text.ending.endswith("\n")
        self._notes = _unfinished_line_notes(_gaps(self._values)) if is_unsure else ()

    def draws(self, skipped: int = 0, notes: tuple[str, ...] = ()) -> Draws:
        """Arrange the rows after the first `skipped` by chain and draw."""
        # R's posterior writes NA throughout where it has no chains or iterations to tell.
        chain, draw = (
            None if column is None or np.isnan(column).all() else column[skipped:]
            for column in self._counters
        )
        values = _by_chain(self._values[skipped:], chain, draw)
        draws = self._wanted.arrange(values, self._choices).noting(*notes, *self._notes)
        statistics = {
            name: _by_chain(column[skipped:, None], chain, draw)[..., 0]
            for name, column in self._statistics.items()
        }
        return counted(weighted(draws, statistics), statistics)


def _gaps(rows: Floats) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.abs(rows.sum(axis=1) - 1)


def _unfinished_line_notes(gaps: Floats) -> tuple[str, ...]:
    """Refuse a file that stops within its last number, or warn that it may."""
    rounding = gaps[:-1].max(initial=0)
    # Ten rows show how finely the shares were rounded; three times that is no longer rounding.
    if len(gaps) < 10 or not rounding < 2 * _ROUNDING:
        return ("The last line has no line break. Make sure that the file was not cut off.",)
    if gaps[-1] > 3 * rounding + 1e-14:
        raise InputError(
            "The file is cut off within its last number: the last draw alone does not sum to 1. "
            "Copy or write it again."
        )
    return ()


def _by_chain(values: Floats, chain: Floats | None, draw: Floats | None) -> Floats:
    if chain is None and draw is None:
        return values[None]
    chain = np.ones(len(values)) if chain is None else chain
    draw = np.arange(len(values), dtype=np.float64) if draw is None else draw
    if not (np.isfinite(chain).all() and np.isfinite(draw).all() and (draw == draw.round()).all()):
        raise InputError("A chain or draw number is missing or not whole. Number every row.")
    order = np.lexsort((draw, chain))
    chain, draw = chain[order], draw[order]
    same_chain = chain[1:] == chain[:-1]
    if (repeats := same_chain & (draw[1:] == draw[:-1])).any():
        raise InputError(
            f"Draw {draw[repeats.argmax()]:.0f} appears more than once in one chain. Give one row "
            "for each draw, and tell the chains apart in a column 'chain'."
        )
    lengths = np.diff([0, *np.flatnonzero(~same_chain) + 1, len(values)]).tolist()
    if len(set(lengths)) > 1:
        raise InputError(
            f"The chains differ in length: {listing(lengths)} draws. The file may be cut off; if "
            "not, cut the chains to one length."
        )
    return values.take(order, axis=0).reshape(len(lengths), lengths[0], -1)
