"""Draws from a table: pick its columns, and arrange its rows by chain and draw."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats, Indices, as_numbers, slices
from conjucheck.base.errors import InputError, listing
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.inputs.draws import bookkeeping, given_weights, headings
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.statistics import counted
from conjucheck.inputs.draws.table import Table, wide
from conjucheck.inputs.draws.weights import weighted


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
        table = wide(given, wanted.weight_column)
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
        chain, draw = (
            None if each is None else each[skipped:] for each in (self._chain, self._draw)
        )
        order, lengths = _order_of_rows(chain, draw, len(values))
        statistics = {name: column[skipped:][order] for name, column in self._statistics.items()}
        by_row = given_weights.for_rows(self._wanted.log_weights, chain, draw, self._index)
        log_weights = _in_order(by_row, order, lengths)
        shape = (len(lengths), -1) if len(set(lengths)) == 1 else (1, -1)
        draws = headings.arranged(values[order].reshape(*shape, values.shape[1]), self._choices)
        statistics = {name: column.reshape(shape) for name, column in statistics.items()}
        draws = weighted(draws, statistics, replace(self._wanted, log_weights=log_weights))
        if len(set(lengths)) == 1:
            return counted(draws, statistics, self._wanted.discard)
        return [
            part for rows in slices(lengths) for part in self._one_chain(draws, statistics, rows)
        ]

    def _one_chain(self, run: Draws, statistics: Mapping[str, Floats], rows: slice) -> list[Draws]:
        """Cut one chain out of a run that has them end to end."""
        own = {name: column[:, rows] for name, column in statistics.items()}
        return counted(run.part((slice(None), rows)), own, self._wanted.discard)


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


def _in_order(
    log_weights: ArrayLike | None, order: Indices | slice, lengths: Sequence[int]
) -> ArrayLike | None:
    """Line up weights that are given for each row, or chain by chain, with the sorted rows."""
    if log_weights is None:
        return None
    flat = as_numbers(log_weights)
    if flat.shape in ((sum(lengths),), (1, sum(lengths))):
        return flat.ravel()[order]
    if isinstance(log_weights, list | tuple) and list(map(np.size, log_weights)) == lengths:
        return np.concatenate(log_weights, axis=None)
    return log_weights
