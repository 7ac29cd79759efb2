"""The first lines of delimited text as rows of any width, from which its layout is told."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from conjucheck.base.errors import InputError
from conjucheck.base.labels import tidy

# Stands for any run of spaces and tabs.
SPACES = " "
# A spreadsheet's error, such as #DIV/0!, is no comment.
COMMENT = re.compile(r'^"?#(?!N/A|[A-Z/0]+[!?]).*', re.MULTILINE)
ROW_NAME = re.compile(r"|#|id|index|row|unnamed: 0|.*[ _.]id", re.I)


class Row(NamedTuple):
    """A row that is not empty. `width` also counts its trailing empty cells."""

    line: int
    last_line: int
    cells: list[str]
    width: int

    def cell(self, position: int) -> str:
        """Return one cell, which is blank past the end of the row."""
        return self.cells[position] if position < len(self.cells) else ""


def split_lines(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Split lines into rows, and leave out the empty ones."""
    return (row for row in all_rows(lines, separator) if row.cells)


def all_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Split lines into rows of any width.

    pandas would fill up the short rows, and is slow on wide ones. So it reads all cells as one
    column, in which each line break is a cell of its own.
    """
    if separator == SPACES:
        lines = (" ".join(re.findall(r"[^ \t\n]+", line)) for line in lines)
    row_end = f"{separator}\n{separator}"
    text = "".join(line.removesuffix("\n") + row_end for line in lines)
    first = last = 1
    cells: list[str] = []
    for cell in _split_cells(text, separator):
        if cell != "\n":
            last += cell.count("\n")
            cells.append(tidy(cell.replace(row_end, " ")))
            continue
        width = len(cells)
        while cells and not cells[-1]:
            cells.pop()
        yield Row(first, last, cells, width)
        first = last = last + 1
        cells = []


def _split_cells(text: str, separator: str) -> list[str]:
    import pandas as pd

    try:
        frame = pd.read_csv(
            io.StringIO(f"cell{separator}{text}"),
            sep="\0",  # no text has it
            lineterminator=separator,
            dtype=object,
            na_filter=False,
            skipinitialspace=separator != SPACES,
            skip_blank_lines=False,
        )
    except pd.errors.ParserError as error:
        if "inside string" not in str(error):
            raise not_a_table(error) from error
        # The first lines of a file may stop within a quoted cell.
        row_end = f"{separator}\n{separator}"
        return _split_cells(f'{text.removesuffix(row_end)}"{row_end}', separator)
    return frame["cell"].tolist()


def usual_width(rows: Iterable[Row]) -> int:
    """Return the commonest number of cells in a row: that of the table, not of its title."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_separator(lines: Sequence[str], candidates: str = "\t;,|") -> str | None:
    """Return the candidate that splits most lines alike, or None if they hold one column.

    The earlier candidate wins a tie, so that decimal commas are not taken for separators.
    """

    def rows_alike(separator: str) -> int:
        widths = Counter(row.width for row in split_lines(lines, separator))
        alike = max((rows for width, rows in widths.items() if width > 1), default=0)
        return alike if 3 * alike > widths[1] else 0  # a title may be longer than a short table

    text = "".join(lines)
    scores = {each: rows_alike(each) for each in candidates if each in text}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None


def is_row_numbering(cells: Sequence[str]) -> bool:
    """Tell whether cells count up from 0 or 1, as row numbers do."""
    return any(list(cells) == [str(first + step) for step in range(len(cells))] for first in (0, 1))


def headings(header: Row, body: Sequence[Row]) -> list[str]:
    """Return a heading for each column. It is blank where R leaves row numbers unheaded."""
    named = len(header.cells)
    if usual_width(body) == named + 1 and is_row_numbering([row.cells[0] for row in body]):
        if header.width < body[0].width:
            return ["", *header.cells]
        if not ROW_NAME.fullmatch(header.cells[0]):
            raise InputError(
                f"Line {header.line} lacks a heading: that of the row numbers, or that of the last "
                "column. Head every column."
            )
    filled = max((len(row.cells) for row in body), default=0)
    return [header.cell(position) for position in range(max(named, min(header.width, filled)))]


def not_a_table(error: Exception) -> InputError:
    """Return the refusal of text that pandas cannot parse."""
    return InputError(f"This is not a table ({str(error).strip()}). Save it as CSV.")
