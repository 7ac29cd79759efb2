"""Which column of a table holds the labels, and which the counts."""

import re
from collections.abc import Sequence
from math import prod

from conjucheck.base.errors import InputError, listing
from conjucheck.files.counts.cells import COUNT_NAME, is_count_like, is_missing, number
from conjucheck.files.counts.table import Table
from conjucheck.files.tables.rows import ROW_NAME, is_row_numbering

_COLUMN_HINT = "If each row is one answer, name the column of answers with --column."
# As --count-column, this says that each row is one answer.
NO_COUNTS = "none"

_SHARE_NAME = re.compile(r"%|(\b|_)(percent\w*|pct|prop|proportion|share)(\b|_)", re.I)
_REMARK_NAME = re.compile(r"remarks?|comments?|notes", re.I)


class Columns:
    """The filled columns of a table, sorted into kinds by their first cells."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.names = table.names
        filled = [at for at in range(len(self.names)) if any(table.cells(at))]
        filled = [at for at in filled if at not in table.ignored]
        numeric = [at for at in filled if _is_numeric(table.cells(at))]
        self.words = [at for at in filled if at not in numeric]
        self._shares = [at for at in numeric if _SHARE_NAME.search(self.names[at])]
        self._row_numbers = [at for at in numeric if self._numbers_rows(at, len(filled))]
        self.numbers = [at for at in numeric if at not in self._shares + self._row_numbers]

    def counts_beside(self, keys: Sequence[int]) -> int | None:
        """Find the counts for the named columns, or None where each row is one answer."""
        suspect = self._headed_counts(keys[0])
        if suspect is not None and not is_row_numbering(self._table.cells(suspect)):
            return suspect
        if suspect is None:
            suspect = self._tabulated(keys)
        if suspect is None:
            return None
        if suspect in self._shares:
            raise self._proportions(suspect)
        raise InputError(
            f"The column {self.names[suspect]!r} may hold counts. If it does, add --count-column "
            f"{self.names[suspect]!r}. If each row is one answer, add --count-column {NO_COUNTS}."
        )

    def counts(self) -> int:
        """Find the counts: the column with a heading such as count, or the only one of numbers."""
        if (headed := self._headed_counts(None)) is not None:
            return headed
        if self._shares and not self.numbers:
            raise self._proportions(self._shares[0])
        # pandas and R write a bare vector beside its labels, which have no heading.
        if len(self.numbers) == 1 and (self.words or (self._row_numbers and not self.names[0])):
            return self.numbers[0]
        # Labels such as 0, 1, 2 and 3+ are not all numbers, as the counts beside them are.
        plain = [at for at in self.numbers if all(map(is_count_like, self._table.cells(at)))]
        if len(self.names) == 2 and len(plain) == 1:
            has_words = not all(map(is_count_like, self._table.cells(1 - plain[0])))
            if has_words and not is_row_numbering(self._table.cells(plain[0])):
                return plain[0]
        if not self._table.has_header:
            raise InputError(
                "There is no column of labels that can be told from the counts. Start the table "
                "with a header such as 'label,count'."
            )
        raise InputError(
            f"Cannot tell which of {listing(self.names)} holds the counts. Name it with "
            f"--count-column. {_COLUMN_HINT}"
        )

    def labels_beside(self, count: int) -> int:
        """Find the labels. Words go before numbers, and those before row numbers."""
        for kind in (self.words, self.numbers, self._row_numbers if len(self.names) == 2 else []):
            found = [at for at in kind if at != count]
            found = [at for at in found if not _REMARK_NAME.fullmatch(self.names[at])] or found
            if len(found) > 1:
                names = listing(self.names[at] for at in found)
                raise InputError(f"Any of {names} could hold the labels. Name one with --column.")
            if found:
                return found[0]
        raise InputError(f"There is no column of labels beside the counts. {_COLUMN_HINT}")

    def _headed_counts(self, label: int | None) -> int | None:
        headed = [at for at, name in enumerate(self.names) if COUNT_NAME.fullmatch(name)]
        # Beside a named column, words under 'frequency' are answers to another question.
        headed = [at for at in headed if label is None or (at != label and at not in self.words)]
        headed = [at for at in headed if self.names[at].casefold() != "n"] or headed
        if len(headed) > 1:
            names = listing(self.names[at] for at in headed)
            raise InputError(f"Any of {names} could hold the counts. Name one with --count-column.")
        return headed[0] if headed else None

    def _tabulated(self, keys: Sequence[int]) -> int | None:
        """Find numbers whose rows cross the columns before them, each combination once."""
        rows = self._table.head
        if len(rows) < 2 or any(self.names[at] for at in self._row_numbers):
            return None  # the rows are respondents
        is_each_once = len({tuple(map(row.cell, keys)) for row in rows}) == len(rows)
        factors = {*keys, *self.words}
        for position in sorted({*self.numbers, *self._shares} - {*keys}):
            cells = {tuple(row.cell(at) for at in factors) for row in rows}
            possible = prod(len(set(self._table.cells(at))) for at in factors)
            # A table of counts may omit its zeros, but fills most of its cells.
            if is_each_once or len(cells) == len(rows) > possible / 2:
                return position
            factors.add(position)
        return None

    def _numbers_rows(self, position: int, filled: int) -> bool:
        if self._table.has_header and (self.names[position] or position == 0):
            return bool(ROW_NAME.fullmatch(self.names[position]))
        return filled > 2 and is_row_numbering(list(filter(None, self._table.cells(position))))

    def _proportions(self, position: int) -> InputError:
        return InputError(
            f"The column {self.names[position]!r} holds percentages or proportions. Give counts: "
            "the number of answers of each kind. If each row is one answer, use --column with "
            f"--count-column {NO_COUNTS}."
        )


def _is_numeric(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return bool(filled) and 2 * sum(number(cell) is not None for cell in filled) >= len(filled)
