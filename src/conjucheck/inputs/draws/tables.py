"""Draws from a table, in a file or in memory: pick its columns, and arrange its rows by chain."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats, Indices, as_numbers, slices
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import tidy
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.inputs.draws import bookkeeping, headings, pairing
from conjucheck.inputs.draws.chains import counted
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.weights import weighted
from conjucheck.inputs.indexes import is_indexed

if TYPE_CHECKING:
    from pandas import DataFrame, Index, Series

_WORDS = {"true": "1", "false": "0", "na": "nan"}


@dataclass(frozen=True)
class Table:
    """A table with a row for each draw, or for each draw of each variable.

    Attributes
    ----------
    names : sequence of str
        The headings.
    cells : callable
        ``cells(positions, words)`` returns those columns by position, of which `words` hold text.
    decimal : str or None
        The decimal mark of a text file. Its rows are indexed by line, and NaN is a blank cell.
    is_plain : bool
        False where every column is a variable of the model unless it ends in "__", as in Stan.
    index : pandas.Index or None
        The labels of a data frame's rows.
    """

    names: Sequence[str]
    cells: Callable[[Sequence[int], Sequence[int]], "DataFrame"]
    decimal: str | None = None
    is_plain: bool = True
    index: "Index | None" = None

    def numbers(self, cells: "Series", name: str) -> Floats:
        """Convert one column, or say where it holds no number."""
        self._refuse_blanks(cells, name)
        if cells.dtype == np.float16:
            raise InputError("The draws are float16, too coarse to judge. Give float32 or float64.")
        if cells.dtype.kind in "fiub":
            return cells.to_numpy(np.float64, na_value=np.nan)
        codes, distinct = _distinct(cells)
        values = np.empty(len(distinct))
        for code, cell in enumerate(distinct):
            try:
                values[code] = self._number(cell, bookkeeping.is_bookkeeping(name))
            except ValueError:
                place = self._place(cells.index[(codes == code).argmax()])
                raise InputError(f"{place}: {cell!r} in column {name!r} is not a number.") from None
        return values[codes]

    def chain_numbers(self, cells: "Series", name: str) -> Floats:
        """Convert a column of chains, whose cells may be names."""
        if cells.dtype.kind in "fiub":
            return self.numbers(cells, name)
        self._refuse_blanks(cells, name)
        codes, distinct = _distinct(cells)
        # By length first, so that chain 2 comes before chain 10.
        order = np.lexsort((distinct, [len(cell) for cell in distinct]))
        ranks = np.argsort(order).astype(float)
        ranks[np.isin(distinct, ("NA", "nan"))] = np.nan
        return ranks[codes]

    def _number(self, cell: str, is_counter: bool) -> float:
        if is_counter:
            cell = re.sub(r"(?<=\d)[,'\s](?=\d{3}\b)", "", cell)
        return float(_WORDS.get(cell.casefold()) or cell.replace(self.decimal or ".", "."))

    def _refuse_blanks(self, cells: "Series", name: str) -> None:
        if self.decimal and cells.hasnans:
            raise InputError(
                f"Line {cells.isna().idxmax()} has no value for {name!r}. The file is cut off, or "
                "a cell is empty."
            )

    def _place(self, label: object) -> str:
        return f"Line {label}" if self.decimal else f"Row {label}"


def _distinct(cells: "Series") -> tuple[np.ndarray, list[str]]:
    """Return the different cells as text, and which of them each row has."""
    codes, distinct = cells.astype(str).fillna("nan").str.strip().factorize()
    return codes, list(distinct)


class DrawTable:
    """The wanted columns of a table, beside its chain and draw numbers and sampler statistics.

    Attributes
    ----------
    values : ndarray, shape (row, column)
        The variables' columns, with the rows as they came.
    has_last_column : bool
        Whether the table's last column is among them.
    """

    def __init__(self, given: Table, wanted: Selection) -> None:
        table = _wide(given, wanted.weight_column)
        self._wanted = wanted
        self._choices = headings.choose(wanted, wanted.variables, table.names)
        positions = [at for choice in self._choices for at in choice.columns]
        self.has_last_column = len(table.names) - 1 in positions
        others = _other_columns(table, set(positions), wanted.weight_column)
        chains = bookkeeping.find_columns(others, bookkeeping.CHAIN_NAMES)
        draws = bookkeeping.find_columns(others, bookkeeping.DRAW_NAMES)
        statistics = {at: name for at, name in others.items() if at not in chains + draws}
        if len(set(statistics.values())) < len(statistics):
            raise InputError(f"One of {listing(statistics.values())} is repeated. Keep only one.")
        cells = table.cells([*positions, *others], [])
        refuse_oversize(1, len(cells), len(positions))

        def numbers(at: int) -> Floats:
            return table.numbers(cells[at], table.names[at])

        self.values = np.stack([numbers(at) for at in positions], axis=1)
        self._statistics = {name: numbers(at) for at, name in statistics.items()}
        self._chain = _counter(table.chain_numbers(cells[at], others[at]) for at in chains)
        self._draw = _counter(map(numbers, draws))
        self._index = table.index

    def chains(self, skipped: int = 0) -> list[Draws]:
        """Arrange the rows after the first `skipped`. Chains of one length stay together."""
        values = self.values[skipped:]
        if not len(values):
            raise InputError("There are no draws: the table has no rows.")
        chain = None if self._chain is None else self._chain[skipped:]
        draw = None if self._draw is None else self._draw[skipped:]
        order, lengths = _order_of_rows(chain, draw, len(values))
        weights = self._wanted.log_weights
        if pairing.has_indexes(weights):
            weights = pairing.for_numbers(weights, chain, draw)
        elif is_indexed(weights):
            weights = pairing.for_index(weights, self._index)
        wanted = replace(self._wanted, log_weights=_sorted_weights(weights, order, lengths))

        # Chains of unequal length lie end to end, until their weights have been found.
        is_even = len(set(lengths)) == 1
        shape = (len(lengths) if is_even else 1, -1)
        statistics = {
            name: column[skipped:][order].reshape(shape)
            for name, column in self._statistics.items()
        }
        draws = headings.arranged(values[order].reshape(*shape, values.shape[1]), self._choices)
        draws = weighted(draws, statistics, wanted)
        parts = []
        for rows in [slice(None)] if is_even else slices(lengths):
            own = {name: column[:, rows] for name, column in statistics.items()}
            parts += counted(draws.part((slice(None), rows)), own, wanted.discard)
        return parts


def _other_columns(table: Table, taken: set[int], weight_column: str | None) -> dict[int, str]:
    """Return the counters and statistics. A category may itself be called Draw or Chain."""

    def says_something(name: str) -> bool:
        if name.casefold() == (weight_column or "").casefold() != "":
            return True
        is_known = bookkeeping.bare(name) in bookkeeping.PER_DRAW_NAMES
        return is_known and (table.is_plain or name.endswith("__"))

    names = enumerate(table.names)
    return {at: name for at, name in names if at not in taken and says_something(name)}


def _counter(candidates: Iterable[Floats]) -> Floats | None:
    """Return the first column that counts. One with fractions is a variable or a step size."""
    for column in candidates:
        missing = np.isnan(column)
        # R's posterior writes NA throughout where it has no chains or iterations to tell.
        if missing.all() or np.any((column != column.round()) & ~missing):
            continue
        if not np.isfinite(column).all():
            raise InputError("A chain or draw number is missing. Number every row.")
        return column
    return None


def _order_of_rows(
    chain: Floats | None, draw: Floats | None, rows: int
) -> tuple[Indices | slice, list[int]]:
    """Return what sorts the rows by chain and draw, and the length of each chain."""
    chain = np.ones(rows) if chain is None else chain
    draw = np.arange(rows, dtype=np.float64) if draw is None else draw
    order: Indices | slice = slice(None)
    follows = (chain[1:] > chain[:-1]) | ((chain[1:] == chain[:-1]) & (draw[1:] > draw[:-1]))
    if not follows.all():
        order = np.lexsort((draw, chain))
    chain, draw = chain[order], draw[order]
    same_chain = chain[1:] == chain[:-1]
    repeats = same_chain & (draw[1:] == draw[:-1])
    if repeats.any():
        raise InputError(
            f"Draw {draw[repeats.argmax()]:.0f} appears more than once in one chain. Give one row "
            "for each draw, and tell the chains apart in a column 'chain'."
        )
    starts = np.flatnonzero(~same_chain) + 1
    refuse_oversize(len(starts) + 1, 1, 1)
    return order, np.diff([0, *starts, rows]).tolist()


def _sorted_weights(
    weights: ArrayLike | None, order: Indices | slice, lengths: Sequence[int]
) -> ArrayLike | None:
    """Line up weights that are given for each row, or chain by chain, with the sorted rows."""
    flat = as_numbers(weights)
    if flat.shape in ((sum(lengths),), (1, sum(lengths))):
        return flat.ravel()[order]
    if isinstance(weights, list | tuple) and list(map(np.size, weights)) == lengths:
        return np.concatenate(weights, axis=None)
    return weights


def _wide(table: Table, weight_column: str | None) -> Table:
    """Give each variable a column of its own, where one column names it, as ggmcmc does."""
    names = dict(enumerate(table.names))
    parameters = bookkeeping.find_columns(names, ("parameter", "variable", "name"))
    values = bookkeeping.find_columns(names, ("value",))
    if not (parameters and values and table.is_plain):
        return table
    import pandas as pd

    parameter, value = parameters[0], values[0]
    shared = [at for at in names if bookkeeping.bare(names[at]) in bookkeeping.PER_DRAW_NAMES]
    shared += [at for at in names if names[at] == weight_column and at not in shared]
    frame = table.cells([parameter, value, *shared], [parameter])
    written, spellings = _distinct(frame[parameter])
    merged, variables = pd.Index(map(tidy, spellings)).factorize()
    codes = merged[written]

    def key(at: int) -> Floats:
        is_chain = bookkeeping.bare(names[at]) in bookkeeping.CHAIN_NAMES
        return (table.chain_numbers if is_chain else table.numbers)(frame[at], names[at])

    def cells(positions: Sequence[int], _: Sequence[int]) -> "DataFrame":
        keys = {n: key(at) for n, at in enumerate(shared) if n in positions}
        order = np.lexsort(list(keys.values())) if keys else np.arange(len(frame))
        rows = {at: order[codes[order] == at - len(shared)] for at in positions if at not in keys}
        first, *others = list(rows.values()) or [order]
        if not all(_are_same_draws(own, first, list(keys.values())) for own in others):
            raise InputError(
                "The variables of this long form differ in their draws. It may be cut off."
            )
        back = first.argsort()  # to the order of the file, which counts if draws have no numbers
        columns = {at: own[first[back]] for at, own in keys.items()}
        for at, own in rows.items():
            columns[at] = table.numbers(frame[value].iloc[own[back]], names[value])
        return pd.DataFrame(columns)

    return Table([*(names[at] for at in shared), *variables], cells)


def _are_same_draws(rows: np.ndarray, others: np.ndarray, keys: Sequence[Floats]) -> bool:
    if len(rows) != len(others):
        return False
    return all(np.array_equal(key[rows], key[others], equal_nan=True) for key in keys)
