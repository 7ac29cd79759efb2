"""The rows of a table that ``--where`` and ``--drop`` choose."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import tidy
from conjucheck.files.counts.cells import label_key
from conjucheck.files.counts.sums import COUNT
from conjucheck.files.counts.table import Table

if TYPE_CHECKING:
    from pandas import DataFrame, Series


class Subset:
    """The values that some columns must have, by position, and the answers to leave out."""

    def __init__(
        self, table: Table, where: Mapping[str, str | Sequence[str]], drop: str | Sequence[str]
    ) -> None:
        self._table = table
        self._drop = _texts(drop)
        self.where: dict[int, list[str]] = {}
        for name, values in where.items():
            self.where.setdefault(table.position(name), []).extend(_texts(values))

    def select(self, rows: "DataFrame", keys: Sequence[int]) -> "DataFrame":
        """Return the chosen rows, and note what was left out. The first key holds the answers."""
        if not (self.where or self._drop):
            return rows
        notes = self._table.notes
        label, *by = keys
        # The categories define the prior, so one that the chosen rows happen to lack must stay.
        categories = _levels(rows[label])
        for at, wanted in self.where.items():
            name = self._table.names[at]
            chosen = _matching(rows[at], wanted, f"The column {name!r} has no value")
            is_chosen = rows[at].isin(chosen)
            notes.append(
                f"Only the rows where {name!r} is {' or '.join(map(repr, chosen))} were counted, "
                f"which left out {_answers(rows[~is_chosen])}."
            )
            rows = rows[is_chosen]
            if at == label:
                categories = chosen
        if self._drop:
            dropped = _matching(rows[label], self._drop, "There is no answer")
            is_dropped = rows[label].isin(dropped)
            notes.append(f"Dropping {listing(dropped)} left out {_answers(rows[is_dropped])}.")
            rows = rows[~is_dropped]
            categories = [level for level in categories if level not in dropped]
        if rows.empty:
            raise InputError("No row is left after --where and --drop. Give fewer conditions.")
        rows[label] = rows[label].cat.set_categories(["", *categories])
        if absent := _absent(rows[label]):
            notes.append(
                f"No chosen row has the answer {listing(absent)}, so it was counted 0. If it is "
                "not a possible answer here, leave it out with --drop."
            )
        for at in by:
            if at not in self.where and (absent := _absent(rows[at])):
                notes.append(
                    f"No chosen row is in the group {listing(absent)}, so it was left out."
                )
            rows[at] = rows[at].cat.remove_unused_categories()
        return rows


def _levels(column: "Series") -> list[str]:
    """Return the different cells that a column had before any rows were chosen, but the blank."""
    return [level for level in column.cat.categories.tolist() if level]


def _matching(column: "Series", wanted: Sequence[str], lack: str) -> list[str]:
    """Return the levels that are spellings of a wanted value."""
    keys = {level: label_key(level) for level in _levels(column)}
    known = set(keys.values())
    found = set()
    for value in wanted:
        key = label_key(tidy(value))
        # Single letters keep their case, which matters only if the file has both.
        alike = {key} if key in known else {k for k in known if k.casefold() == key.casefold()}
        if len(alike) != 1:
            present = listing(keys, 20)
            remedy = f"Choose from {present}" if present else "Every cell of the column is blank"
            raise InputError(f"{lack} {value!r}. {remedy}.")
        found |= alike
    return [level for level, key in keys.items() if key in found]


def _absent(column: "Series") -> list[str]:
    left = set(map(label_key, column.unique().tolist()))
    return [level for level in _levels(column) if label_key(level) not in left]


def _answers(rows: "DataFrame") -> str:
    total = rows[COUNT].sum()
    return "1 answer" if total == 1 else f"{total:,} answers"


def _texts(given: str | Sequence[str]) -> list[str]:
    return [str(each) for each in given] if isinstance(given, list | tuple) else [str(given)]
