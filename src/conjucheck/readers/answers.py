"""Counts from a table that has one row for each answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from conjucheck.errors import InputError, listing
from conjucheck.limits import MAX_CATEGORIES
from conjucheck.readers.count_layout import COUNT_NAME
from conjucheck.readers.counts import TOTAL_NAME, Counts, label_key, number
from conjucheck.readers.delimited import (
    HEAD_LINES,
    Row,
    headings,
    is_row_numbering,
    read_frame,
    refuse_cut_row,
    refuse_extra_cells,
    split_file,
    split_lines,
    text_lines,
    tidy,
    usual_width,
)
from conjucheck.readers.files import ending, ends_mid_line


@dataclass(frozen=True)
class _Column:
    """Where the answers stand: below `header_line`, at `position` of `width` columns."""

    header_line: int
    position: int
    width: int
    first_answers: frozenset[str]


def answers_in_rows(rows: Sequence[Row], name: str) -> Counts:
    """Count the answers in one column of a sheet."""
    column = _find_column(rows[:HEAD_LINES], name)
    return _counts(_tally(rows, column), rows[-1], column)


def answers_in_text(path: Path, separator: str, name: str) -> Counts:
    """Count the answers in one column of a text file."""

    def rows() -> Iterator[Row]:
        return split_file(text_lines(path), separator)

    column = _find_column(list(islice(rows(), HEAD_LINES)), name)
    tally = (
        _quick_tally(path, separator, column, "category")
        or _quick_tally(path, separator, column, "str")
        or _tally(rows(), column)
    )
    last = _last_row(path, separator)
    # An odd number of quotes marks the end of a cell that spans lines, not a whole row.
    if ends_mid_line(path) and ending(path).splitlines()[-1].count(b'"') % 2 == 0:
        refuse_cut_row(path, last, column.width, separator)
        _refuse_cut_answer(last.cell(column.position), tally)
    return _counts(tally, last, column)


def _last_row(path: Path, separator: str) -> Row:
    for line in reversed(ending(path).decode(errors="replace").splitlines()):
        for row in split_lines([line], separator):
            return row
    return Row(0, [])


def _find_column(head: Sequence[Row], name: str) -> _Column:
    width = usual_width(head)
    headers = [row for row in head if tidy(name).casefold() in map(str.casefold, row.cells)]
    if not headers:
        found = next((row.cells for row in head if len(row.cells) >= width), [])
        raise InputError(f"There is no column {name!r}. Name one of these: {listing(found)}.")
    header = next((row for row in headers if len(row.cells) >= width), headers[0])
    body = [row for row in head if row.line > header.line]
    names = headings(header, body)
    spell = str if tidy(name) in names else str.casefold
    positions = [at for at, cell in enumerate(names) if spell(cell) == spell(tidy(name))]
    if len(positions) > 1:
        raise InputError(f"Line {header.line} names {len(positions)} columns {name!r}. Rename one.")
    _refuse_table_of_counts(names, body, positions[0])
    first_answers = frozenset(row.cell(positions[0]) for row in body) - {""}
    return _Column(header.line, positions[0], len(names), first_answers)


def _refuse_table_of_counts(names: Sequence[str], body: Sequence[Row], position: int) -> None:
    """Refuse a table in which counting rows would give every category a count of 1."""
    columns = {at: [row.cell(at) for row in body] for at in range(len(names))}
    numeric = [at for at, cells in columns.items() if None not in map(number, cells)]
    data = [at for at, cells in columns.items() if not is_row_numbering(cells)]
    each_once = len(set(columns[position])) == len(body)
    if len(body) > 1 and (
        any(COUNT_NAME.fullmatch(names[at]) for at in numeric if at != position or each_once)
        or (each_once and len(data) == 2 and set(data) & set(numeric))
    ):
        raise InputError(
            f"The columns {listing(names)} look like labels and their counts, not one row per "
            "answer. Leave out --column."
        )


def _quick_tally(path: Path, separator: str, column: _Column, dtype: str) -> Counter[str] | None:
    """Do what `_tally` does, at the speed of pandas, for a table whose rows are regular."""
    # Where there is no other column, an empty row is a blank answer.
    alone = column.width == 1
    options = {"dtype": {column.position: dtype}, "na_values": [""], "skip_blank_lines": not alone}
    frame = read_frame(path, separator, column.header_line, **options)
    if frame is None or frame.shape[1] < column.width:
        return None
    if frame.iloc[:, column.width :].notna().any(axis=None):
        return None
    answers = frame[column.position]
    spellings = answers.value_counts(sort=False)
    if len(spellings) > 2 * MAX_CATEGORIES:
        raise InputError(f"The different answers are past the limit of {MAX_CATEGORIES:,}.")
    tally: Counter[str] = Counter()
    for answer, times in spellings.items():
        tally[tidy(str(answer))] += times
    if not column.first_answers <= tally.keys():
        return None  # as categories, which are the quickest, 01 turns into 1 and TRUE into True
    if alone:
        tally[""] += int(answers.loc[: answers.last_valid_index()].isna().sum())
    else:
        tally[""] += int(frame[answers.isna()].notna().any(axis=1).sum())
    return +tally


def _tally(rows: Iterable[Row], column: _Column) -> Counter[str]:
    tally: Counter[str] = Counter()
    line = column.header_line
    for row in rows:
        if row.line > column.header_line:
            refuse_extra_cells(row, column.width)
            tally[row.cell(column.position)] += 1
            line = row.line
    if column.width == 1:
        tally[""] += line - column.header_line - tally.total()
    return +tally


def _refuse_cut_answer(last: str, tally: Counter[str]) -> None:
    if last and tally[last] == 1 and any(a != last and a.startswith(last) for a in tally):
        raise InputError(
            f"The last answer, {last!r}, looks cut off. If it is whole, end the file with a "
            "line break."
        )


def _counts(tally: Counter[str], last: Row, column: _Column) -> Counts:
    notes = []
    last_answer = last.cell(column.position)
    if TOTAL_NAME.fullmatch(last.cell(0)) and (
        tally[last_answer] == 1 or (not last_answer and tally[""])
    ):
        tally -= Counter([last_answer])
        notes.append(f"The last row, {last.cells[0]!r}, was left out as a total.")
    if blanks := tally.pop("", 0):
        were = "answer was" if blanks == 1 else "answers were"
        notes.append(f"{blanks:,} blank {were} left out.")
    if "NA" in tally:
        notes.append("'NA' was counted as an answer. Leave the cell blank for a missing one.")
    counts = {}
    for label, spellings in _spellings(tally).items():
        counts[label] = sum(tally[spelling] for spelling in spellings)
        if len(spellings) > 1:
            notes.append(f"The answers {listing(spellings)} were counted together as {label!r}.")
    labels = sorted(counts, key=lambda label: (number(label) or 0, label.casefold(), label))
    values = tuple(counts[label] for label in labels)
    return Counts(tuple(labels), values, ordered=False, notes=tuple(notes))


def _spellings(tally: Counter[str]) -> dict[str, list[str]]:
    """Group the spellings of each answer under the commonest."""
    # pandas writes the code 1 as 1.0 in a column that has blanks.
    are_codes = all(re.fullmatch(r"-?\d+(\.0)?", answer) for answer in tally)
    suffix = ".0" if are_codes else ""
    groups = defaultdict(list)
    for answer in sorted(tally, key=lambda answer: (-tally[answer], answer)):
        groups[label_key(answer.removesuffix(suffix))].append(answer)
    return {group[0].removesuffix(suffix): group for group in groups.values()}
