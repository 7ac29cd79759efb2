"""The sheets of a spreadsheet, as tab-separated text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zipfile import ZipFile, is_zipfile

from conjucheck.core.errors import InputError
from conjucheck.files.paths import ZIP_SIGNATURE

WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")

# calamine takes 32 bytes for each cell of a sheet's extent, filled or not, and aborts the process
# if it cannot have them. This many take 320 MB.
_MAX_EXTENT = 10_000_000
# A cell that is only formatted closes its own tag, and adds nothing to the extent.
_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>(?!</)')


def filled_sheets(path: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the name, text and notes of each sheet that is not empty. Each loads in its turn."""
    from python_calamine import CalamineWorkbook

    try:
        _refuse_far_cells(path)
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = {}
            for line, cells in enumerate(sheet.to_python(skip_empty_area=False), start=1):
                if row := {at: _text(cell) for at, cell in enumerate(cells) if cell != ""}:
                    rows[line] = row
            if rows:
                yield name, *_as_text(rows)
    except InputError:
        raise
    except Exception as error:  # damage shows as any error of the zip and XML parsers
        raise InputError(f"This is no spreadsheet, or a damaged one ({error}).") from error


def _refuse_far_cells(path: Path) -> None:
    """Refuse a workbook in which a stray cell gives some sheet more cells than it has bytes."""
    if not is_zipfile(path):
        return
    with ZipFile(path) as archive:
        for member in archive.infolist():
            if "worksheets/" not in member.filename:
                continue
            with archive.open(member) as stream:
                letters, rows = _last_corner(stream)
            columns = sum((ord(each) - 64) * 26**at for at, each in enumerate(reversed(letters)))
            if columns * rows > max(_MAX_EXTENT, member.file_size):
                raise InputError(
                    f"A sheet is nearly empty, but has cells as far as column {letters} and row "
                    f"{rows}. Delete the stray cells there, or save the table as CSV."
                )


def _last_corner(sheet: IO[bytes]) -> tuple[str, int]:
    """Return the last filled column and row. The extent that a sheet states may be wrong."""
    columns, last_row, block = {b""}, 0, b""
    while more := sheet.read(2**20):
        block = block[-200:] + more  # a tag may lie across two blocks
        cells = _FILLED_CELL.findall(block)
        columns.update(letters for letters, _ in cells)
        last_row = max([last_row, *(int(row) for _, row in cells)])
    return max(columns, key=lambda letters: (len(letters), letters)).decode(), last_row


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
