"""Counts from each shape of table: a row for each answer, a column of counts, or a row of them."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.base.errors import InputError
from conjucheck.base.labels import tidy
from conjucheck.base.limits import MAX_TOTAL
from conjucheck.files.counts.cells import (
    COUNT_NAME,
    TOTAL_NAME,
    is_count_like,
    is_missing,
    label_key,
    number,
)
from conjucheck.files.counts.subset import Subset
from conjucheck.files.counts.sums import COUNT, Counts, added_up
from conjucheck.files.counts.table import Table
from conjucheck.files.tables.rows import ROW_NAME

if TYPE_CHECKING:
    from pandas import DataFrame, Series

# These may also be answers, so they are totals only where the sum agrees.
_MAYBE_TOTAL = re.compile(r"|\(?all\)?|overall|(total|sum)\b.*|.*\btotal", re.I)


def counted_answers(table: Table, keys: Sequence[int], subset: Subset) -> Counts:
    """Give each row a count of 1. The `keys` are the column of answers and any of groups."""
    text = table.body.text
    read = list(dict.fromkeys([*keys, *subset.where]))
    cells = table.body.load([0, *read], read)
    rows = _respelled(cells[read], tidy)
    if text.skipped is None and any(_is_unique(rows[at], 0) for at in keys):
        _refuse_second_header(table)
    last = rows.iloc[-1]
    last_name = tidy(str(cells[0].iloc[-1]))
    if TOTAL_NAME.fullmatch(last_name) and all(
        _is_unique(rows[at], -1) or not last[at] for at in read
    ):
        rows = _pruned(rows.iloc[:-1])
        table.notes.append(f"The last row, {last_name!r}, was left out as a total.")
    elif max(read) == len(table.names) - 1 and not text.ending.endswith("\n"):
        _refuse_cut_answer(rows[max(read)])

    for at in read:
        if _has_float_codes(rows[at]):
            rows[[at]] = _respelled(rows[[at]], lambda level: level.removesuffix(".0"))
    # A single column has its blank even if no row does, and is counted several times as fast.
    counts = rows[read[0]].value_counts(sort=False) if len(read) == 1 else rows.groupby(read).size()
    if len(table.names) == 1:  # with no other column, an empty row is a blank answer
        span = range(table.body.first_line, cells.index[-1] + 1)
        counts.loc[""] += len(span) - len(cells) - sum(line in span for line in text.skipped or ())
    rows = counts[counts > 0].rename(COUNT).reset_index()
    rows = subset.select(rows, keys)
    for at, noun in zip(keys, ("an answer", "a group"), strict=False):
        levels = rows[at].cat.categories
        heading = table.names[at]
        if "NA" in levels:
            table.notes.append(
                f"'NA' was counted as {noun}. Leave the cell blank for a missing one."
            )
        if heading and heading in levels:
            table.notes.append(f"The heading {heading!r} recurs, and was counted as {noun}.")
    return added_up(rows, keys, table.notes, ordered=False)


def wide_counts(table: Table, subset: Subset) -> Counts:
    """Read each column as a category, except a first one that names the row."""
    import pandas as pd

    if subset.where:
        raise InputError(
            "--where chooses rows, and this table has a single row of counts. To leave out a "
            "category, use --drop."
        )
    table.body.load([0], [0])  # refuses a row that spills or is cut off
    row = table.head[0]
    start = 1 if ROW_NAME.fullmatch(table.names[0]) or COUNT_NAME.fullmatch(row.cell(0)) else 0
    positions = [at for at in range(start, len(table.names)) if at not in table.ignored]
    pairs = [(table.names[at], row.cell(at)) for at in positions]
    rows = _respelled(pd.DataFrame(pairs, [row.line] * len(pairs), [0, COUNT]), tidy)
    _refuse_repeats(rows[0], "")
    return _stated_counts(table, rows, [0], subset)


def tabled_counts(
    table: Table, keys: Sequence[int], count: int, others: Sequence[int] | None, subset: Subset
) -> Counts:
    """Add up the counts by the `keys` over the `others`. With None, each label has one row."""
    if count in subset.where:
        raise InputError(
            f"--where names {table.names[count]!r}, which holds the counts. Name another column."
        )
    read = [*keys, *subset.where, *(others or ()), count]
    rows = _respelled(table.body.load(read, read), tidy).rename(columns={count: COUNT})
    rows.index = table.body.true_lines(rows.index.to_numpy())
    if others is None:
        hint = " To add up each label's rows, name its column with --column."
        _refuse_repeats(rows[keys[0]], hint)
    return _stated_counts(table, rows, keys, subset)


def _stated_counts(table: Table, rows: "DataFrame", keys: Sequence[int], subset: Subset) -> Counts:
    """Add up rows that are indexed by line, and have their counts as written."""
    rows[COUNT] = _whole_counts(rows[COUNT], rows[keys[0]], table.body.separator)
    # A total is the sum over the whole table, so it must be found before rows are chosen.
    for at in rows.columns.drop(COUNT):
        if (level := _total_level(rows, at, keys[0])) is not None:
            totals = rows[COUNT][rows[at] == level]
            place = "on line" if len(totals) == 1 else f"in {len(totals):,} rows from line"
            table.notes.append(
                f"The total of {totals.sum():,} {place} {totals.index[0]} was left out."
            )
            rows = _pruned(rows[rows[at] != level])
    return added_up(subset.select(rows, keys), keys, table.notes, ordered=True)


def _respelled(cells: "DataFrame", spell: Callable[[str], str]) -> "DataFrame":
    """Make categories of each column's cells, spelt anew: the blank, and then as they appear."""
    import pandas as pd

    columns = {}
    for at, column in cells.items():
        written = pd.Categorical(column)
        texts = [*written.categories.tolist(), ""]  # a blank cell has the code -1
        levels = {"": 0}
        codes = [0] * len(texts)
        for code in pd.unique(written.codes).tolist():
            codes[code] = levels.setdefault(spell(texts[code]), len(levels))
        by_code = pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))
        columns[at] = by_code.take(written.codes)
    return pd.DataFrame(columns, cells.index, copy=False)


def _pruned(rows: "DataFrame") -> "DataFrame":
    """Forget the levels that no row has any more, but for the blank."""
    for at, column in rows.select_dtypes("category").items():
        levels = column.cat.categories
        rows[at] = column.cat.set_categories(levels[levels.isin(["", *column.unique()])])
    return rows


def _has_float_codes(column: "Series") -> bool:
    """Tell a column with blanks, in which pandas has written the code 1 as 1.0."""
    levels = column.cat.categories
    return levels.str.endswith(".0").any() and levels.str.fullmatch(r"(-?\d+(\.0)?)?").all()


def _is_unique(column: "Series", row: int) -> bool:
    """Tell whether a row's cell is filled, and unlike all the others."""
    cell = column.iloc[row]
    return bool(cell and np.count_nonzero(column == cell) == 1)


def _refuse_second_header(table: Table) -> None:
    """Refuse a first row that is unlike those below it."""
    first, *rest = table.head
    lacks_first_cell = not first.cell(0) and all(row.cell(0) for row in rest)
    words_above_numbers = any(
        not is_count_like(cell) and all(number(row.cell(at)) is not None for row in rest)
        for at, cell in enumerate(first.cells)
    )
    if len(rest) > 1 and (lacks_first_cell or words_above_numbers):
        raise InputError(
            f"Line {first.line}, with {first.cells[-1]!r}, is unlike the rows below it. If it "
            f"holds more headings, add --skip-rows {first.line}-{first.last_line}. If not, add "
            "--skip-rows 0."
        )


def _refuse_cut_answer(column: "Series") -> None:
    last = column.iloc[-1]
    if _is_unique(column, -1) and column.cat.categories.str.startswith(last).sum() > 1:
        raise InputError(
            f"The last cell, {last!r}, looks cut off. If it is whole, end the file with a line "
            "break."
        )


def _refuse_repeats(labels: "Series", hint: str) -> None:
    seen: dict[str, int] = {}
    for row, label in enumerate(labels.tolist()):
        if (earlier := seen.setdefault(label_key(label), row)) != row:
            raise InputError(
                f"Line {labels.index[row]}: the label {label!r} repeats {labels.iloc[earlier]!r} "
                f"on line {labels.index[earlier]}. Give each category once.{hint}"
            )


def _whole_counts(counts: "Series", labels: "Series", separator: str) -> np.ndarray:
    """Read each row's count, and refuse any that is not plainly a whole number of answers."""
    codes, written = counts.factorize()
    for text in written:
        if fault := _fault(text, separator):
            own = labels[counts == text]
            raise InputError(f"Line {own.index[0]}: the count {text!r} for {own.iloc[0]!r} {fault}")
    return np.array([int(number(text) or 0) for text in written], np.int64)[codes]


def _fault(text: str, separator: str) -> str:
    """Say what is wrong with a count, or return a blank."""
    value = number(text)
    if value is None:
        fault = "is missing" if is_missing(text) else "is not a number"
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


def _total_level(rows: "DataFrame", at: int, label: int) -> str | None:
    """Find the level of a column that is the sum of its other levels."""
    sums = rows[COUNT].groupby(rows[at]).sum().to_dict()
    total = sum(sums.values())
    for level, value in sums.items():
        is_half = 2 * value == total
        if TOTAL_NAME.fullmatch(level):
            if is_half:
                return level
            raise InputError(
                f"Line {(rows[at] == level).idxmax()}: the count of {value:,} for {level!r} is not "
                f"the sum of the others, {total - value:,}. Correct it, or rename it if it is a "
                "category."
            )
        if is_half and value and len(sums) > 2 and _MAYBE_TOTAL.fullmatch(level):
            # A level may hold half of all by chance, but a margin holds half of each label.
            signed = rows[COUNT].where(rows[at] == level, -rows[COUNT])
            if at == label or not signed.groupby(rows[label]).sum().any():
                return level
    return None
