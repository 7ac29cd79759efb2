"""The sheets of a spreadsheet, as tab-separated text."""

import csv
import io
import re
import struct
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile, is_zipfile

from conjucheck.base.errors import InputError

# These take 320 MB.
_MAX_CELLS = 10_000_000
# A cell that is only formatted has no content, and adds nothing to the extent.
_XLSX_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>(?!</)')
# The record of a sheet's first and last row, and first and last column.
_XLSB_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def filled_sheets(path: Path, encoding: str | None) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the name, text and notes of each sheet that is not empty. Each loads in its turn."""
    from python_calamine import CalamineWorkbook

    if encoding is not None:
        raise InputError("This is a workbook, which has no encoding. Leave out --encoding.")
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
        raise InputError(
            "This is no spreadsheet, or one that is damaged or has a password. Open it in a "
            "spreadsheet program, and save it as .xlsx or CSV without a password."
        ) from error


def _as_text(rows: dict[int, dict[int, str]]) -> tuple[str, list[str]]:
    """Write out the filled columns, without a cell that is alone in both its row and column."""
    used = Counter(column for row in rows.values() for column in row)
    strays = [line for line, row in rows.items() if sum(map(used.__getitem__, row)) == 1]
    notes = [f"A lone cell on line {line} was left out." for line in strays]
    rows = {line: row for line, row in rows.items() if line not in strays}
    columns = sorted({column for row in rows.values() for column in row})
    lines = (rows.get(line, {}) for line in range(1, max(rows, default=0) + 1))
    records = ([row.get(at, "") for at in columns if row] for row in lines)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(records)
    return text.getvalue(), notes


def _text(cell: object) -> str:
    text = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
    return " ".join(str(text).split())


def _refuse_far_cells(path: Path) -> None:
    """Refuse a workbook in which a stray cell gives some sheet more cells than it has bytes.

    calamine takes 32 bytes for each cell of a sheet's extent, filled or not, and aborts the process
    if it cannot have them. An .xls sheet is too small for that.
    """
    if not is_zipfile(path):
        return
    with ZipFile(path) as archive:
        for member in archive.infolist():
            with archive.open(member) as stream:
                for rows, columns in _extents(member.filename, stream):
                    if rows * columns > max(_MAX_CELLS, member.file_size):
                        raise InputError(
                            f"A sheet is nearly empty, but has cells as far as row {rows:,} and "
                            f"column {columns:,}. Delete the stray cells there, or save the table "
                            "as CSV."
                        )


def _extents(name: str, stream: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Yield the rows and columns of the sheets in one member of the archive."""
    if name == "content.xml":
        yield from _ods_extents(stream)
    elif "worksheets/" in name and name.endswith(".xml"):
        yield _xlsx_extent(stream)
    elif "worksheets/sheet" in name and (found := _XLSB_EXTENT.search(stream.read(4096))):
        _, last_row, _, last_column = struct.unpack("<4I", found[1])
        yield last_row + 1, last_column + 1


def _xlsx_extent(stream: IO[bytes]) -> tuple[int, int]:
    """Go by the cells, since the extent that a sheet states may be absent or wrong."""
    rows = 0
    block = b""
    names = {b""}
    while more := stream.read(2**20):
        block = block[-200:] + more  # a tag may lie across two blocks
        cells = _XLSX_CELL.findall(block)
        names.update(letters for letters, _ in cells)
        rows = max([rows, *(int(row) for _, row in cells)])
    last = max(names, key=lambda letters: (len(letters), letters))
    return rows, sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))


def _ods_extents(stream: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Yield the extent so far at each cell that is filled."""
    rows = columns = 0
    for _, element in iterparse(stream):
        if element.tag == f"{_ODS}table":
            rows = columns = 0
        elif element.tag == f"{_ODS}table-row":
            rows += int(element.get(f"{_ODS}number-rows-repeated", 1))
            column = 0
            for cell in element:
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if any(key.endswith("value-type") for key in cell.attrib):
                    columns = max(columns, column)
                    yield rows, columns
            element.clear()
