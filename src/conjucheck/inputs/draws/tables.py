"""Named columns whose cells are loaded on demand, from a file or from memory."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.base.labels import tidy
from conjucheck.inputs.draws import bookkeeping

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


def wide(table: Table, weight_column: str | None) -> Table:
    """Give each variable a column of its own, where one column names it, as ggmcmc does."""
    names = dict(enumerate(table.names))
    parameter = bookkeeping.find_column(names, ("parameter", "variable", "name"))
    value = bookkeeping.find_column(names, ("value",))
    if parameter is None or value is None or not table.is_plain:
        return table
    shared = [at for at in names if bookkeeping.bare(names[at]) in bookkeeping.PER_DRAW_NAMES]
    shared += [at for at in names if names[at] == weight_column and at not in shared]
    frame = table.cells([parameter, value, *shared], [parameter])
    written, spellings = _distinct(frame[parameter])
    variables = list(dict.fromkeys(map(tidy, spellings)))
    numbers = {name: number for number, name in enumerate(variables)}
    codes = np.array([numbers[tidy(name)] for name in spellings])[written]

    def key(at: int) -> Floats:
        is_chain = bookkeeping.bare(names[at]) in bookkeeping.CHAIN_NAMES
        return (table.chain_numbers if is_chain else table.numbers)(frame[at], names[at])

    def cells(positions: Sequence[int], _: Sequence[int]) -> "DataFrame":
        import pandas as pd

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
