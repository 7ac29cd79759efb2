"""Delimited text as numbered rows of cells."""

import csv
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from conjucheck.errors import InputError

# Enough to get past CmdStan's settings and well into the table.
HEAD_LINES = 200
SPACES = " "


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


def text_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a text file."""
    with path.open(encoding="utf-8-sig") as stream:
        yield from stream


def head_lines(path: Path) -> list[str]:
    """Return the first lines of a text file."""
    lines = list(islice(text_lines(path), HEAD_LINES))
    if any("\0" in line for line in lines):
        raise InputError("This is not plain text: it holds NUL bytes. Save it as CSV in UTF-8.")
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
        widths = Counter(len(record) for record in records if any(map(str.strip, record)))
        alike = max((rows for width, rows in widths.items() if width > 1), default=0)
        return alike if 3 * alike > widths[1] else 0

    # The csv module refuses the huge field that the wrong separator makes of a long line.
    lines = [line[:10_000] for line in lines]
    best = max(candidates, key=rows_alike)
    return best if rows_alike(best) else None


def is_row_numbering(cells: Sequence[str]) -> bool:
    """Tell whether cells count up from 0 or 1, as row numbers do."""
    return any(list(cells) == [str(first + step) for step in range(len(cells))] for first in (0, 1))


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
