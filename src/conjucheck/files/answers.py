"""Counts from a table that has one row for each answer."""

import re
from collections.abc import Sequence

import numpy as np

from conjucheck.base.errors import InputError
from conjucheck.files.count_subset import Subset
from conjucheck.files.counts import MISSING, TOTAL_NAME, Counts, added_up, number
from conjucheck.files.factor import Factor, Ints
from conjucheck.files.table import Table


def counted_answers(table: Table, keys: Sequence[int], subset: Subset) -> Counts:
    """Give each row a count of 1. The `keys` are the column of answers and any of groups."""
    text, notes = table.body.text, []
    read = [*keys, *subset.where]
    lines, columns, last_name = table.body.cells(read)
    if text.skipped is None and any(column.is_unique(0) for column in columns[: len(keys)]):
        _refuse_second_header(table)
    if TOTAL_NAME.fullmatch(last_name) and all(c.is_unique(-1) or not c.cell(-1) for c in columns):
        columns = [column.only(slice(-1)) for column in columns]
        notes.append(f"The last row, {last_name!r}, was left out as a total.")
    elif max(read) == len(table.names) - 1 and not text.ending.endswith("\n"):
        _refuse_cut_answer(columns[read.index(max(read))])
    if len(table.names) == 1:  # with no other column, an empty row is a blank answer
        span = range(table.body.first_line, lines[-1] + 1)
        blanks = len(span) - len(lines) - sum(line in span for line in text.skipped or ())
        columns = [Factor(each.levels, np.pad(each.codes, (0, blanks))) for each in columns]

    columns, values = _tallied(columns)
    columns, values = subset.select(keys, list(map(_whole_codes, columns)), values, notes)
    for at, column, noun in zip(keys, columns, ("an answer", "a group"), strict=False):
        if "NA" in column.levels:
            notes.append(f"'NA' was counted as {noun}. Leave the cell blank for a missing one.")
        if table.names[at] in column.levels[1:]:
            notes.append(f"The heading {table.names[at]!r} recurs, and was counted as {noun}.")
    return added_up(columns, values, notes, ordered=False)


def _tallied(columns: list[Factor]) -> tuple[list[Factor], Ints]:
    """Return rows and their counts. A single column needs only one row for each answer."""
    if len(columns) > 1:
        return columns, np.ones_like(columns[0].codes)
    sums = columns[0].sums()
    used = np.flatnonzero(sums)
    return [Factor(columns[0].levels, used)], sums[used]


def _whole_codes(column: Factor) -> Factor:
    """Undo pandas' writing of the code 1 as 1.0 in a column that has blanks."""
    if all(re.fullmatch(r"-?\d+(\.0)?", level) for level in column.levels[1:]):
        return column.renamed(level.removesuffix(".0") for level in column.levels)
    return column


def _refuse_second_header(table: Table) -> None:
    """Refuse a first row that is unlike those below it."""
    first, *rest = table.head
    lacks_first_cell = not first.cell(0) and all(row.cell(0) for row in rest)
    words_above_numbers = any(
        number(cell) is None
        and cell.casefold() not in MISSING
        and all(number(row.cell(at)) is not None for row in rest)
        for at, cell in enumerate(first.cells)
    )
    if len(rest) > 1 and (lacks_first_cell or words_above_numbers):
        raise InputError(
            f"Line {first.line}, with {first.cells[-1]!r}, is unlike the rows below it. If it "
            f"holds more headings, add --skip-rows {first.line}-{first.last_line}. If not, add "
            "--skip-rows 0."
        )


def _refuse_cut_answer(column: Factor) -> None:
    last = column.cell(-1)
    if column.is_unique(-1) and sum(level.startswith(last) for level in column.levels) > 1:
        raise InputError(
            f"The last cell, {last!r}, looks cut off. If it is whole, end the file with a line "
            "break."
        )
