"""Counts from a text file or a spreadsheet."""

from dataclasses import replace
from pathlib import Path

from conjucheck.errors import InputError
from conjucheck.readers.answers import answers_in_rows, answers_in_text
from conjucheck.readers.count_table import tabled_counts
from conjucheck.readers.counts import Counts
from conjucheck.readers.delimited import (
    SPACES,
    find_separator,
    head_lines,
    numbered_rows,
    split_lines,
    text_lines,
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
        rows = split_lines(text_lines(file), separator)
        return tabled_counts(rows, comma_separated=separator == ",")


def _from_workbook(path: Path, column: str | None) -> Counts:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        sheets = map(workbook.get_sheet_by_name, workbook.sheet_names)
        sheet = next((sheet for sheet in sheets if sheet.height), None)
    except CalamineError as error:
        raise InputError(f"This is no spreadsheet, or a damaged one ({error}).") from error
    if sheet is None or sheet.start is None:
        raise InputError("Every sheet is empty.")
    above: list[list[str]] = [[]] * sheet.start[0]  # so that messages give the sheet's row numbers
    cells = [[_as_text(cell) for cell in record] for record in sheet.to_python()]
    rows = list(numbered_rows(above + cells))
    if column is None:
        counts = tabled_counts(rows, comma_separated=False)
    else:
        counts = answers_in_rows(rows, column)
    if len(workbook.sheet_names) == 1:
        return counts
    return replace(counts, notes=(f"Only the sheet {sheet.name!r} was read.", *counts.notes))


def _as_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
