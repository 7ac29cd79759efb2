"""Counts from a table that states them: down a column, or along one row."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.errors import InputError
from conjucheck.base.limits import MAX_TOTAL
from conjucheck.files.count_subset import Subset
from conjucheck.files.counts import (
    COUNT_NAME,
    MISSING,
    TOTAL_NAME,
    Counts,
    added_up,
    label_key,
    number,
)
from conjucheck.files.delimited import ROW_NAME
from conjucheck.files.factor import Factor, Ints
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


def wide_counts(table: Table, subset: Subset) -> Counts:
    """Read each column as a category, except a first one that names the row."""
    if subset.where:
        raise InputError(
            "--where chooses rows, and this table has a single row of counts. To leave out a "
            "category, use --drop."
        )
    table.body.cells([0])  # refuses a row that spills or is cut off
    row = table.head[0]
    start = 1 if ROW_NAME.fullmatch(table.names[0]) or COUNT_NAME.fullmatch(row.cell(0)) else 0
    positions = [at for at in range(start, len(table.names)) if at not in table.ignored]
    labels = Factor.of(table.names[at] for at in positions)
    counts = Factor.of(map(row.cell, positions))
    lines = np.full(len(labels.codes), row.line)
    _refuse_repeats(lines, labels, "")
    values = _whole_counts(table, lines, labels, counts)
    columns, values, notes = _without_totals(lines, [labels], values)
    return added_up(*subset.select([0], columns, values, notes), notes, ordered=True)


def tabled_counts(
    table: Table, keys: Sequence[int], count: int, others: Sequence[int] | None, subset: Subset
) -> Counts:
    """Add up the counts by the `keys` over the `others`. With None, each label has one row."""
    if count in subset.where:
        raise InputError(
            f"--where names {table.names[count]!r}, which holds the counts. Name another column."
        )
    read = list(dict.fromkeys([*keys, *subset.where, *(others or ())]))
    index, columns, _ = table.body.cells([count, *read])
    lines = table.body.true_lines(index)
    counts, labels = columns[:2]
    if others is None:
        hint = " To add up each label's rows, name its column with --column."
        _refuse_repeats(lines, labels, hint)
    values = _whole_counts(table, lines, labels, counts)
    # A total is the sum over the whole table, so it must be found before rows are chosen.
    columns, values, notes = _without_totals(lines, columns[1:], values)
    columns = [columns[read.index(at)] for at in (*keys, *subset.where)]
    return added_up(*subset.select(keys, columns, values, notes), notes, ordered=True)


def _refuse_repeats(lines: Ints, labels: Factor, hint: str) -> None:
    seen: dict[str, int] = {}
    for row in range(len(lines)):
        if (earlier := seen.setdefault(label_key(labels.cell(row)), row)) != row:
            raise InputError(
                f"Line {lines[row]}: the label {labels.cell(row)!r} repeats "
                f"{labels.cell(earlier)!r} on line {lines[earlier]}. Give each category once.{hint}"
            )


def _whole_counts(table: Table, lines: Ints, labels: Factor, counts: Factor) -> Ints:
    """Read each row's count, and refuse any that is not plainly a whole number of answers."""
    faults = counts.renamed(_fault(text, table.body.separator) for text in counts.levels)
    if faults.codes.any():
        row = int((faults.codes > 0).argmax())
        raise InputError(
            f"Line {lines[row]}: the count {counts.cell(row)!r} for {labels.cell(row)!r} "
            f"{faults.cell(row)}"
        )
    return np.array([int(number(text) or 0) for text in counts.levels], np.int64)[counts.codes]


def _fault(text: str, separator: str) -> str:
    """Say what is wrong with a count, or return a blank."""
    value = number(text)
    if value is None:
        fault = "is missing" if text.casefold() in MISSING else "is not a number"
        return f"{fault}. Give a whole number, or 0 for no answers."
    if not 0 <= value <= MAX_TOTAL:
        fault = "is negative" if value < 0 else "is past the limit"
        return f"{fault}. Give a whole number from 0 to {MAX_TOTAL:g}."
    # Where commas separate the cells, a comma within a number is no decimal mark.
    marks = "." if separator == "," else ".,"
    if re.fullmatch(rf"[1-9]\d{{0,2}}[{marks}]\d{{3}}", text):
        return f"could be a decimal or {value}. Write whole numbers in digits only."
    if text.endswith("%") or 0 < value < 1:
        return "is a proportion. Give counts: the number of answers of each kind."
    return "is not a whole number. Give counts, not weights or percentages." if value % 1 else ""


def _without_totals(
    lines: Ints, columns: list[Factor], values: Ints
) -> tuple[list[Factor], Ints, list[str]]:
    """Leave out the totals over each column, and note them. The labels are the first column."""
    notes = []
    for at in range(len(columns)):
        if (is_total := _total_rows(lines, columns[at], columns[0], values)) is None:
            continue
        rows, total, line = is_total.sum(), values[is_total].sum(), lines[is_total][0]
        place = "on line" if rows == 1 else f"in {rows:,} rows from line"
        notes.append(f"The total of {total:,} {place} {line} was left out.")
        columns = [column.only(~is_total) for column in columns]
        lines, values = lines[~is_total], values[~is_total]
    return columns, values, notes


def _total_rows(
    lines: Ints, column: Factor, labels: Factor, values: Ints
) -> NDArray[np.bool_] | None:
    """Find the rows of the level that is the sum of the column's other levels."""
    sums = column.sums(values).tolist()
    total, has_several = sum(sums), len(column.levels[1:]) + (0 in column.codes) > 2
    for code, (level, value) in enumerate(zip(column.levels, sums, strict=True)):
        is_half = 2 * value == total
        if TOTAL_NAME.fullmatch(level):
            rows: NDArray[np.bool_] = column.codes == code
            if is_half:
                return rows
            raise InputError(
                f"Line {lines[rows][0]}: the count of {value:,} for {level!r} is not the sum of "
                f"the others, {total - value:,}. Correct it, or rename it if it is a category."
            )
        if is_half and value and has_several and _MAYBE_TOTAL.fullmatch(level):
            rows = column.codes == code
            # A level may hold half of all by chance, but a margin holds half of each label.
            if column is labels or (2 * labels.sums(values * rows) == labels.sums(values)).all():
                return rows
    return None
