"""Counts from a text file or a spreadsheet."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from conjucheck.errors import InputError
from conjucheck.readers.answers import answers_in_rows, answers_in_text
from conjucheck.readers.count_table import tabled_counts
from conjucheck.readers.counts import Counts, number
from conjucheck.readers.delimited import (
    SPACES,
    Row,
    find_separator,
    head_lines,
    numbered_rows,
    split_file,
    text_lines,
    tidy,
)
from conjucheck.readers.files import ZIP_SIGNATURE, PathLike, blaming, signature

_WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")


def read_counts(path: PathLike, column: str | None = None) -> Counts:
    """Read labelled counts from a CSV, TSV or Excel file.

    Parameters
    ----------
    path : path
        Labels and counts down two columns or along one row, or else one row per answer.
    column : str, optional
        The heading of the answers, where each row is one answer.

    Raises
    ------
    InputError
        If the file is unreadable or ambiguous, or holds something other than counts.
    """
    file = Path(path)
    with blaming(file):
        if signature(file).startswith(_WORKBOOK_SIGNATURES):
            return _from_workbook(file, column)
        head = head_lines(file)
        separator = find_separator(head)
        if column is not None:
            return answers_in_text(file, separator or ",", column)
        separator = separator or SPACES
        rows = split_file(text_lines(file), separator)
        return tabled_counts(rows, comma_separated=separator == ",")


def _from_workbook(path: Path, column: str | None) -> Counts:
    sheets = _filled_sheets(path)
    if not sheets:
        raise InputError("Every sheet is empty.")
    tables = (name for name, rows in sheets.items() if _holds_table(rows, column))
    name = next(tables, next(iter(sheets)))
    with blaming(f"Sheet {name!r}"):
        if column is None:
            counts = tabled_counts(sheets[name], comma_separated=False)
        else:
            counts = answers_in_rows(sheets[name], column)
    if len(sheets) == 1:
        return counts
    return replace(counts, notes=(f"Only the sheet {name!r} was read.", *counts.notes))


def _filled_sheets(path: Path) -> dict[str, list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        ]
    except CalamineError as error:
        raise InputError(f"This is no spreadsheet, or a damaged one ({error}).") from error
    return {sheet.name: rows for sheet in sheets if (rows := _sheet_rows(sheet))}


def _sheet_rows(sheet: Any) -> list[Row]:
    top, _ = sheet.start or (0, 0)
    records = (map(_as_text, record) for record in sheet.to_python())
    return [Row(top + row.line, row.cells) for row in numbered_rows(records)]


def _holds_table(rows: list[Row], column: str | None) -> bool:
    """Tell the data from a cover sheet."""
    if column is not None:
        return any(tidy(column).casefold() in map(str.casefold, row.cells) for row in rows)
    return any(number(cell) is not None for row in rows if len(row.cells) > 1 for cell in row.cells)


def _as_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
