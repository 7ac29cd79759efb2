"""The sheets of a spreadsheet, as tab-separated text."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from conjucheck.base.errors import InputError
from conjucheck.files import formats
from conjucheck.files.paths import signature
from conjucheck.files.sheet_extent import refuse_far_cells


def is_workbook(path: Path) -> bool:
    """Tell a spreadsheet from text, and from other zip archives."""
    start = signature(path)
    if not start.startswith(formats.ZIP):
        return start.startswith(formats.OLD_EXCEL)
    members = formats.zip_members(path)
    return any(name.startswith("xl/") or name == "content.xml" for name in members)


def filled_sheets(path: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the name, text and notes of each sheet that is not empty. Each loads in its turn."""
    from python_calamine import CalamineWorkbook

    try:
        refuse_far_cells(path)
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
