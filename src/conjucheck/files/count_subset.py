"""The rows of a table that ``--where`` and ``--drop`` choose."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import tidy
from conjucheck.files.counts import label_key
from conjucheck.files.factor import Factor, Ints
from conjucheck.files.table import Table


class Subset:
    """The values that some columns must have, by position, and the answers to leave out."""

    def __init__(
        self, table: Table, where: Mapping[str, str | Sequence[str]], drop: str | Sequence[str]
    ) -> None:
        self._names, self._drop = table.names, _texts(drop)
        self.where: dict[int, list[str]] = {}
        for name, values in where.items():
            self.where.setdefault(table.position(name), []).extend(_texts(values))

    def select(
        self, keys: Sequence[int], columns: Sequence[Factor], values: Ints, notes: list[str]
    ) -> tuple[list[Factor], Ints]:
        """Return the chosen rows of the key columns and of the values, and add to the notes.

        The `columns` are those of the `keys`, the answers first, and then those of `where`.
        """
        labels, *by = columns[: len(keys)]
        if not (self.where or self._drop):
            return [labels, *by], values
        kept, is_category = np.ones((2, len(values)), dtype=bool)
        for (at, wanted), column in zip(self.where.items(), columns[len(keys) :], strict=True):
            name = self._names[at]
            chosen = _matching(column, wanted, f"The column {name!r} has no value")
            rows = chosen[column.codes]
            notes.append(
                f"Only the rows where {name!r} is {_either(column, chosen)} were counted, which "
                f"left out {_answers(values[kept & ~rows])}."
            )
            kept &= rows
            is_category &= rows | (at != keys[0])
        if self._drop:
            dropped = _matching(labels, self._drop, "There is no answer")
            rows = dropped[labels.codes]
            notes.append(
                f"Dropping {listing(compress(labels.levels, dropped))} left out "
                f"{_answers(values[kept & rows])}."
            )
            kept, is_category = kept & ~rows, is_category & ~rows
        if not kept.any():
            raise InputError("No row is left after --where and --drop. Give fewer conditions.")

        # The categories define the prior, so one that the chosen rows happen to lack must stay.
        labels = labels.only(is_category)
        labels = Factor(labels.levels, labels.codes[kept[is_category]])
        if absent := _lost(labels, labels.only(slice(None))):
            notes.append(
                f"No chosen row has the answer {listing(absent)}, so it was counted 0. If it is "
                "not a possible answer here, leave it out with --drop."
            )
        groups = [column.only(kept) for column in by]
        if by and keys[1] not in self.where and (absent := _lost(by[0], groups[0])):
            notes.append(f"No chosen row is in the group {listing(absent)}, so it was left out.")
        return [labels, *groups], values[kept]


def _matching(column: Factor, wanted: Sequence[str], lack: str) -> NDArray[np.bool_]:
    """Tell which levels are spellings of a wanted value."""
    keys = [label_key(level) for level in column.levels]
    found = set()
    for value in wanted:
        key = label_key(tidy(value))
        # Single letters keep their case, which matters only if the file has both.
        alike = {key} if key in keys else {k for k in keys if k.casefold() == key.casefold()}
        if len(alike) != 1 or not key:
            present = listing(column.levels[1:], 20)
            remedy = f"Choose from {present}" if present else "Every cell of the column is blank"
            raise InputError(f"{lack} {value!r}. {remedy}.")
        found |= alike
    return np.array([key in found for key in keys])


def _lost(before: Factor, after: Factor) -> list[str]:
    left = set(map(label_key, after.levels))
    return [level for level in before.levels if label_key(level) not in left]


def _either(column: Factor, chosen: NDArray[np.bool_]) -> str:
    return " or ".join(map(repr, compress(column.levels, chosen)))


def _answers(values: Ints) -> str:
    return "1 answer" if values.sum() == 1 else f"{values.sum():,} answers"


def _texts(given: str | Sequence[str]) -> list[str]:
    return [str(each) for each in given] if isinstance(given, list | tuple) else [str(given)]
