"""The sheets of a spreadsheet, as tab-separated text."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from conjucheck.core.errors import InputError
from conjucheck.files.paths import ZIP_SIGNATURE

WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")

# calamine takes 32 bytes for each cell of a sheet's extent, filled or not: here 32 MB.
_SMALL_EXTENT = 1_000_000
_EXTENT = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')

type _Sheets = Iterator[tuple[str, Iterable[Iterable[object]]]]


def filled_sheets(path: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the name, text and notes of each sheet that is not empty. Each loads in its turn."""
    try:
        for name, records in _sparse_sheets(path) if _is_sparse(path) else _dense_sheets(path):
            rows = (
                {at: _text(cell) for at, cell in enumerate(record) if cell not in (None, "")}
                for record in records
            )
            if filled := {line: row for line, row in enumerate(rows, start=1) if row}:
                yield name, *_as_text(filled)
    except Exception as error:  # damage shows as any error of the zip and XML parsers
        raise InputError(f"This is no spreadsheet, or a damaged one ({error}).") from error


def _is_sparse(path: Path) -> bool:
    """Tell whether a far-off stray cell gives some sheet more cells than it has bytes."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        for member in archive.infolist():
            with archive.open(member) as stream:
                extent = _EXTENT.search(stream.read(4096))  # it comes before the cells
            letters, rows = extent.groups() if extent else (b"", b"0")
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
            if columns * int(rows) > max(_SMALL_EXTENT, member.file_size):
                return True
    return False


def _dense_sheets(path: Path) -> _Sheets:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as stream:
        workbook = CalamineWorkbook.from_filelike(stream)
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        yield name, sheet.to_python(skip_empty_area=False)


def _sparse_sheets(path: Path) -> _Sheets:
    """Read with openpyxl, which is far slower than calamine but holds only the filled cells."""
    from openpyxl import load_workbook  # type: ignore[import-untyped, unused-ignore]

    with path.open("rb") as stream:
        with warnings.catch_warnings(action="ignore"):  # about styles
            workbook = load_workbook(stream, read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()
            yield sheet.title, sheet.values


def _as_text(rows: dict[int, dict[int, str]]) -> tuple[str, list[str]]:
    """Write out the filled columns, without a cell that is alone in both its row and column."""
    used = Counter(column for row in rows.values() for column in row)
    strays = [line for line, row in rows.items() if sum(map(used.__getitem__, row)) == 1]
    notes = [f"A lone cell on line {line} was left out." for line in strays]
    rows = {line: row for line, row in rows.items() if line not in strays}
    columns = sorted({column for row in rows.values() for column in row})
    lines = (rows.get(line, {}) for line in range(1, max(rows, default=0) + 1))
    records = ([row.get(at, "") for at in columns if row] for row in lines)
    csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(records)
    return text.getvalue(), notes


def _text(cell: object) -> str:
    text = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
    return " ".join(str(text).split())
