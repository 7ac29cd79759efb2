"""Finding the labels and the counts in a table: down two columns, or along one row."""

import re
from collections.abc import Sequence

from conjucheck.errors import InputError, listing
from conjucheck.readers.counts import MISSING, Entry, number
from conjucheck.readers.delimited import (
    Row,
    headings,
    is_row_numbering,
    refuse_extra_cells,
    usual_width,
)

COUNT_NAME = re.compile(r"counts?|freq|frequency", re.I)
COLUMN_HINT = "If each row is one answer, name the column of answers with --column."

_LIKELY_COUNT_NAME = re.compile(rf"{COUNT_NAME.pattern}|n|size|votes|total|antal|anzahl", re.I)
_SHARE_NAME = re.compile(r"%|\b(percent\w*|pct|prop|proportion|share)\b", re.I)
_ROW_NAME = re.compile(r"|#|id|index|row|unnamed: 0", re.I)


def find_entries(rows: Sequence[Row]) -> tuple[list[Entry], list[str]]:
    """Return the table's entries, and notes on what was assumed."""
    start = _table_start(rows)
    notes = [f"Line {row.line}, above the table, was left out." for row in rows[:start]]
    first, *rest = rows[start:]
    if len(rest) == 1 and _is_wide(first, rest[0]):
        return _along_row(first, rest[0]), notes
    if _is_header(first, rest):
        header, body = headings(first, rest), rest
        if number(first.cells[-1]) is not None:
            notes.append(f"Line {first.line} was read as a header, as pandas writes it.")
    else:
        header, body = [], [first, *rest]
        notes.append(f"There is no header row, so line {first.line} was read as a category.")
    if not body:
        raise InputError(f"There are no counts below {listing(header)}.")
    width = len(header) or usual_width(body)
    for row in body:
        refuse_extra_cells(row, width)
    names = header or [f"column {position + 1}" for position in range(width)]
    label, count = _label_and_count(names, [_column(body, position) for position in range(width)])
    if width - names.count("") > 2:
        notes.append(f"Labels were read from {names[label]!r} and counts from {names[count]!r}.")
    return [Entry(row.line, row.cell(label), row.cell(count)) for row in body], notes


def _table_start(rows: Sequence[Row]) -> int:
    """Get past titles and export details."""
    for index, row in enumerate(rows):
        if _names_counts(row):
            return index
    width = usual_width(rows)
    return next(index for index, row in enumerate(rows) if len(row.cells) >= width)


def _names_counts(row: Row) -> bool:
    return (
        len(row.cells) > 1
        and any(COUNT_NAME.fullmatch(cell) for cell in row.cells)
        and all(number(cell) is None for cell in row.cells)
    )


def _is_wide(labels: Row, counts: Row) -> bool:
    if _names_counts(labels):
        return False
    cells = [counts.cell(position) for position in range(len(labels.cells))]
    numbers = sum(number(cell) is not None or cell.casefold() in MISSING for cell in cells)
    # Two rows of two cells are as likely two categories, each with its count.
    two_categories = len(cells) == 2 and any(number(cell) is not None for cell in labels.cells)
    return len(cells) > 1 and 2 * numbers > len(cells) and not two_categories


def _along_row(labels: Row, counts: Row) -> list[Entry]:
    names = headings(labels, [counts])
    refuse_extra_cells(counts, len(names))
    entries = [Entry(counts.line, name, counts.cell(at)) for at, name in enumerate(names)]
    names_row = _ROW_NAME.fullmatch(entries[0].label) or COUNT_NAME.fullmatch(entries[0].text)
    return entries[1:] if names_row else entries


def _is_header(first: Row, rest: Sequence[Row]) -> bool:
    numbers = [cell for cell in first.cells if number(cell) is not None]
    if not numbers:
        return not any(cell and cell.casefold() in MISSING for cell in first.cells[1:])
    if len(numbers) > 1 or number(first.cells[-1]) != 0 or len(first.cells) < 2 or not rest:
        return False
    # pandas heads an unnamed column of counts with 0, and sorts the labels below it.
    label = first.cells[-2]
    labels = _column(rest, len(first.cells) - 2)
    if not label or (labels == sorted(labels) and label > labels[0]):
        return True
    raise InputError(
        f"Line {first.line} could be a header or a count of 0 for {label!r}. Start the table with "
        "a header such as 'label,count'."
    )


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [row.cell(position) for row in rows]


def _is_index(cells: Sequence[str]) -> bool:
    return is_row_numbering([cell for cell in cells if cell])


def _is_numeric(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.casefold() not in MISSING]
    return bool(filled) and 2 * sum(number(cell) is not None for cell in filled) >= len(filled)


def _label_and_count(names: Sequence[str], columns: Sequence[list[str]]) -> tuple[int, int]:
    filled = [at for at, cells in enumerate(columns) if any(cells)]
    numeric = {at for at in filled if _is_numeric(columns[at])}
    row_numbers = {
        at
        for at in numeric
        if (at == 0 and not names[at])
        or (
            _is_index(columns[at])
            and (at == 0 or len(numeric) > 1 or _ROW_NAME.fullmatch(names[at]))
        )
    }
    counts = (
        [at for at, name in enumerate(names) if COUNT_NAME.fullmatch(name)]
        or [at for at in numeric if _LIKELY_COUNT_NAME.fullmatch(names[at])]
        or list(numeric - row_numbers)
    )
    if len(counts) > 1:
        counts = [at for at in counts if not _SHARE_NAME.search(names[at])]
    if len(counts) != 1:
        raise InputError(
            f"Cannot tell which of {listing(names)} holds the counts. Head it 'count', beside a "
            f"column of labels. {COLUMN_HINT}"
        )
    labels = [at for at in filled if at not in counts and not _SHARE_NAME.search(names[at])]
    if not labels:
        raise InputError(f"There is no column of labels beside the counts. {COLUMN_HINT}")
    # Words make better labels than numbers do, and a constant column makes none.
    label = min(
        labels,
        key=lambda at: (at in numeric, len(set(columns[at])) == 1, at in row_numbers),
    )
    return label, counts[0]
