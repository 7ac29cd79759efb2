"""A column of text as R holds it, so that a long one needs work only for its different cells."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[np.int64]


class Factor(NamedTuple):
    """The different cells, blank first and then as they appear, and which of them each row has."""

    levels: list[str]
    codes: Ints

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Factor":
        """Give each different cell a code."""
        numbers = {"": 0}
        codes = [numbers.setdefault(cell, len(numbers)) for cell in cells]
        return cls(list(numbers), np.array(codes, dtype=np.int64))

    def cell(self, row: int) -> str:
        """Return the cell in one row."""
        return self.levels[int(self.codes[row])]

    def is_unique(self, row: int) -> bool:
        """Tell whether a row's cell is filled, and unlike all the others."""
        return bool(self.codes[row] and np.count_nonzero(self.codes == self.codes[row]) == 1)

    def sums(self, values: Ints | None = None) -> Ints:
        """Add up the values of each level's rows, or else count them."""
        return np.bincount(self.codes, values, len(self.levels)).astype(np.int64)

    def renamed(self, names: Iterable[str]) -> "Factor":
        """Give each level a new name. Those that get the same name become one."""
        merged = Factor.of(names)
        is_same = np.array_equal(merged.codes, np.arange(len(self.levels)))
        return Factor(merged.levels, self.codes if is_same else merged.codes[self.codes])

    def only(self, rows: NDArray[np.bool_] | slice) -> "Factor":
        """Keep some rows, and the levels that they have."""
        kept = Factor(self.levels, self.codes[rows])
        is_used = kept.sums() > 0
        is_used[0] = True
        return Factor(list(compress(self.levels, is_used)), (is_used.cumsum() - 1)[kept.codes])
