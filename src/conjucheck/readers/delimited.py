"""Delimited text as numbered rows of cells."""

import csv
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from conjucheck.errors import InputError
from conjucheck.readers.files import ending, ends_mid_line

# Enough to get past any title and well into the table.
HEAD_LINES = 200
SPACES = " "

_HEAD_CHARACTERS = 100_000
_END_MARK = "\uffff"


class Row(NamedTuple):
    """A row that is not empty, without its trailing empty cells."""

    line: int
    cells: list[str]

    def cell(self, position: int) -> str:
        """Return one cell, which is blank past the end of the row."""
        return self.cells[position] if position < len(self.cells) else ""


def tidy(cell: str) -> str:
    """Spell a cell one way, whatever its stray spaces and however its accents are stored."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def numbered_rows(records: Iterable[Iterable[str]]) -> Iterator[Row]:
    """Tidy and number records, and leave out the empty ones."""
    for line, record in enumerate(records, start=1):
        cells = [tidy(cell) for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(line, cells)


def split_lines(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Split lines into rows. `SPACES` stands for any run of spaces and tabs."""
    if separator == SPACES:
        lines = (line.replace("\t", " ") for line in lines)
    return numbered_rows(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def split_file(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Split all of a file's lines, and refuse a quotation that swallows the rest of them."""
    for row in split_lines(chain(lines, ["\n", _END_MARK]), separator):
        if not row.cells[-1].endswith(_END_MARK):
            yield row
        elif row.cells != [_END_MARK]:
            raise InputError(
                f"Line {row.line} opens a quote that never closes. The file may be cut off."
            )


def text_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a text file."""
    with path.open(encoding="utf-8-sig") as stream:
        yield from stream


def head_lines(path: Path) -> list[str]:
    """Return the first lines of a text file, fewer if they are long. Comments come free."""
    lines, rows, characters = [], 0, 0
    for line in text_lines(path):
        if "\0" in line:
            raise InputError("This is not plain text: it holds NUL bytes. Save it as CSV in UTF-8.")
        lines.append(line)
        if line.strip() and not line.startswith("#"):
            rows, characters = rows + 1, characters + len(line)
        if rows >= HEAD_LINES or (rows >= 10 and characters > _HEAD_CHARACTERS):
            break
    return lines


def usual_width(rows: Iterable[Row]) -> int:
    """Return the commonest number of cells in a row: that of the table, not of its title."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_separator(lines: Sequence[str], candidates: str = "\t;,|") -> str | None:
    """Return the candidate that splits most lines alike, or None if they hold one column.

    The earlier candidate wins a tie, so that decimal commas are not taken for separators.
    """

    def rows_alike(separator: str) -> int:
        records = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            widths = Counter(len(record) for record in records if any(map(str.strip, record)))
        except csv.Error:  # the wrong separator makes one huge field of a long line
            return 0
        alike = max((rows for width, rows in widths.items() if width > 1), default=0)
        return alike if 3 * alike > widths[1] else 0

    best = max(candidates, key=rows_alike)
    return best if rows_alike(best) else None


def is_row_numbering(cells: Sequence[str]) -> bool:
    """Tell whether cells count up from 0 or 1, as row numbers do."""
    return any(list(cells) == [str(first + step) for step in range(len(cells))] for first in (0, 1))


def headings(header: Row, body: Sequence[Row]) -> list[str]:
    """Return a header's cells, with a blank for the row numbers that R leaves unheaded."""
    width = len(header.cells)
    if usual_width(body) == width + 1:
        if is_row_numbering([row.cells[0] for row in body]):
            return ["", *header.cells]
        if is_row_numbering([row.cell(width) for row in body]):
            return [*header.cells, ""]
    return header.cells


def refuse_cut_row(path: Path, last: Row, width: int, separator: str) -> None:
    """Raise `InputError` if the file stops before the last cell of its last row."""
    ends_on_blank = ending(path).endswith((separator.encode(), b'""'))
    if len(last.cells) < width and ends_mid_line(path) and not ends_on_blank:
        raise InputError(
            f"The file is cut off: its last row has {len(last.cells)} of {width} cells."
        )


def refuse_extra_cells(row: Row, width: int) -> None:
    """Raise `InputError` if a row spills past the table."""
    if len(row.cells) > width:
        raise InputError(
            f"Line {row.line} has {len(row.cells)} cells, but the table has {width} columns. "
            "Put quotes around any value that holds the separator."
        )


def read_frame(path: Path, separator: str, skipped_rows: int, **options: Any) -> Any:
    """Read the body of a table quickly, or return None where pandas cannot make it out."""
    import pandas as pd

    if re.search(rb"\r(?!\n)", ending(path)):
        return None  # pandas miscounts the rows to skip where lines end in a bare CR
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
        options["float_precision"] = "round_trip"  # the default was not correctly rounded
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                path.absolute(),
                sep=r"\s+" if separator == SPACES else separator,
                header=None,
                skiprows=skipped_rows,
                skipinitialspace=True,
                keep_default_na=False,
                compression=None,
                **options,
            )
    except (ValueError, OverflowError):
        return None
