"""Counts from a table that states them: down a column, or along one row."""

import re
from collections import Counter
from collections.abc import Sequence

from conjucheck.core.errors import InputError
from conjucheck.core.limits import MAX_CATEGORIES
from conjucheck.files.count_columns import COLUMN_HINT
from conjucheck.files.counts import (
    COUNT_NAME,
    MISSING,
    TOTAL_NAME,
    Counts,
    Entry,
    label_key,
    merge_spellings,
    number,
    whole_counts,
)
from conjucheck.files.delimited import ROW_NAME, tidy
from conjucheck.files.table import Table

# These may also be answers, so they are totals only where the sum agrees.
_MAYBE_TOTAL = re.compile(r"|\(?all\)?|overall|(total|sum)\b.*|.*\btotal", re.I)


def is_wide(table: Table) -> bool:
    """Tell whether a row of labels stands above a single row of counts."""
    # N alone may be a label, as in Y,N.
    headed = any(COUNT_NAME.fullmatch(name) and len(name) > 1 for name in table.names)
    if len(table.head) != 1 or len(table.names) < 2 or headed or not table.has_header:
        return False
    cells = [table.head[0].cell(at) for at in range(len(table.names))]
    numbers = sum(number(cell) is not None or cell.casefold() in MISSING for cell in cells)
    return 2 * numbers > len(cells)


def wide_counts(table: Table) -> Counts:
    """Read each column as a category, except a first one that names the row."""
    table.body.load([0])  # refuses a row that spills or is cut off
    row = table.head[0]
    entries = [Entry(row.line, name, row.cell(at)) for at, name in enumerate(table.names)]
    if ROW_NAME.fullmatch(entries[0].label) or COUNT_NAME.fullmatch(entries[0].text):
        del entries[0]
    _refuse_repeats(entries, "")
    return _counts(table, entries, [])


def tabled_counts(table: Table, label: int, count: int, others: Sequence[int] | None) -> Counts:
    """Add up each label's counts over the `others`. With None, each label must have one row."""
    positions = [label, count, *(others or ())]
    frame = table.body.load(positions, positions)
    if others is None and len(frame) > 2 * MAX_CATEGORIES:  # too many to be worth checking
        raise InputError(f"The rows are past the limit of {MAX_CATEGORIES:,}. {COLUMN_HINT}")
    labels, counts, *levels = (
        [tidy(cell) if isinstance(cell, str) else "" for cell in frame[at].tolist()]
        for at in positions
    )
    entries = list(map(Entry, frame.index.tolist(), labels, counts))
    if others is None:
        _refuse_repeats(entries, " To add up each label's rows, name its column with --column.")
    return _counts(table, entries, levels)


def _refuse_repeats(entries: Sequence[Entry], hint: str) -> None:
    seen: dict[str, Entry] = {}
    for entry in entries:
        earlier = seen.setdefault(label_key(entry.label), entry)
        if earlier is not entry:
            raise InputError(
                f"Line {entry.line}: the label {entry.label!r} repeats {earlier.label!r} on line "
                f"{earlier.line}. Give each category once.{hint}"
            )


def _counts(table: Table, entries: Sequence[Entry], others: Sequence[Sequence[str]]) -> Counts:
    """Leave out the totals over each column and the blank labels, and add up the rest."""
    values = dict(enumerate(whole_counts(entries, comma_separated=table.body.separator == ",")))
    notes = []
    for levels in ([entry.label for entry in entries], *others):
        if rows := _total_rows(levels, values, entries):
            place = "on line" if len(rows) == 1 else f"in {len(rows):,} rows from line"
            total = sum(values.pop(row) for row in rows)
            notes.append(f"The total of {total:,} {place} {entries[rows[0]].line} was left out.")
    counts, merged = merge_spellings((entries[row].label, value) for row, value in values.items())
    if "" in counts:
        notes.append(f"A count of {counts.pop(''):,} with a blank label was left out.")
    return Counts(tuple(counts), tuple(counts.values()), notes=(*notes, *merged))


def _total_rows(
    levels: Sequence[str], values: dict[int, int], entries: Sequence[Entry]
) -> list[int]:
    """Find the rows of the level that is the sum of the column's other levels."""
    sums: Counter[str] = Counter()
    for row, value in values.items():
        sums[levels[row]] += value
    total = sums.total()
    for level, value in sums.items():
        is_named = TOTAL_NAME.fullmatch(level)
        if is_named or (2 * value == total and len(sums) > 2 and _MAYBE_TOTAL.fullmatch(level)):
            rows = [row for row in values if levels[row] == level]
            if 2 * value != total:
                raise InputError(
                    f"Line {entries[rows[0]].line}: the count of {value:,} for {level!r} is not "
                    f"the sum of the others, {total - value:,}. Correct it, or rename it if it is "
                    "a category."
                )
            return rows
    return []
