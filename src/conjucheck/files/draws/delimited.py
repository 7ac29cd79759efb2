"""A text table of draws, whose layout is told from its first lines."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.base.errors import InputError
from conjucheck.base.limits import MAX_VALUES
from conjucheck.core.draws import Draws
from conjucheck.files.tables.body import Body
from conjucheck.files.tables.rows import (
    COMMENT,
    SPACES,
    Row,
    find_separator,
    headings,
    split_lines,
    usual_width,
)
from conjucheck.files.tables.text import Text
from conjucheck.inputs.draws import bookkeeping
from conjucheck.inputs.draws.headings import ROUNDED_SHARE, gaps_to_one
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.tables import DrawTable, Table

if TYPE_CHECKING:
    from pandas import DataFrame

_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity|nan|na)", re.I)
_FRACTION = re.compile(r"[-+]?(\d*[.,]\d+(e[-+]?\d+)?|\d+e[-+]?\d+)", re.I)
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.I)


def read_text_table(text: Text, cells: Table, wanted: Selection) -> list[Draws]:
    """Read the table that a text holds, minding that the text may stop within its last number."""
    table = DrawTable(cells, wanted)
    if text.ending.endswith("\n") or not table.has_last_column:
        return table.chains()
    notes = _unfinished_line_notes(gaps_to_one(table.values))
    return [each.noting(*notes) for each in table.chains()]


def csv_table(text: Text, is_plain: bool = True) -> Table:
    """Find the headings, and leave the cells to be loaded."""
    names, body = _layout(text)

    def cells(positions: Sequence[int], words: Sequence[int]) -> "DataFrame":
        # The size alone can show that there are too many values, which saves parsing them.
        longest = max(len(line.encode(text.encoding or "utf-8")) for line in text.head)
        columns = sum(not bookkeeping.is_bookkeeping(names[at]) for at in {*positions} - {*words})
        if (values := text.size() // longest * columns) > MAX_VALUES:
            raise InputError(
                f"About {values:,} values is past the limit of {MAX_VALUES:,}. Thin the draws."
            )
        return body.load(positions, words)

    return Table(names, cells, body.decimal, is_plain)


def _unfinished_line_notes(gaps: np.ndarray) -> tuple[str, ...]:
    """Refuse a file that stops within its last number, or warn that it may."""
    rounding = gaps[:-1].max(initial=0)
    # Ten rows show how finely the shares were rounded; three times that is no longer rounding.
    if len(gaps) < 10 or not rounding < 2 * ROUNDED_SHARE:
        return ("The last line has no line break. Make sure that the file was not cut off.",)
    if gaps[-1] > 3 * rounding + 1e-14:
        raise InputError(
            "The file is cut off within its last number: the last draw alone does not sum to 1. "
            "Copy or write it again."
        )
    return ()


def _layout(text: Text) -> tuple[list[str], Body]:
    """Find the headings and the body. A table without a header gets the names V1, V2 and so on."""
    lines = [COMMENT.sub("", line) for line in text.head]
    separator = _separator([line for line in lines if line.strip()])
    rows = list(split_lines(lines, separator))
    width = usual_width(rows)
    start = _first_draw(rows, width)
    body = rows[start:]
    # numpy.savetxt writes its header as a comment.
    comment = [line.lstrip("# ") for line in text.head[: body[0].line - 1][-1:]]
    above = rows[:start] or [r for r in split_lines(comment, separator) if len(r.cells) == width]
    names = _names(above, body, width)
    decimal = _decimal_mark(body)
    return names, Body(text, separator, body[0].line, len(names), decimal, has_comments=True)


def _separator(lines: Sequence[str]) -> str:
    cells = [cell for line in lines[1:] for cell in line.split()]
    # Alone or between spaces, 0,35 is one draw and not two whole numbers.
    decimal_commas = 2 * sum(bool(_DECIMAL_COMMA.fullmatch(cell)) for cell in cells) > len(cells)
    return find_separator(lines, "\t;|" if decimal_commas else "\t;,|") or SPACES


def _first_draw(rows: Sequence[Row], width: int) -> int:
    """Find the first row of values. Whole numbers alone may be a header: pandas writes 0,1,2."""
    for index, row in enumerate(rows):
        below_header = index > 0 and _could_be_header(rows[index - 1], width)
        are_numbers = [bool(_NUMBER.fullmatch(cell)) for cell in row.cells if cell]
        has_fraction = any(map(_FRACTION.fullmatch, row.cells))
        if below_header and 2 * sum(are_numbers) > len(are_numbers):
            return index
        if has_fraction and (all(are_numbers) or len(row.cells) >= width):
            return index
    raise InputError("There are no draws: no row of numbers was found.")


def _could_be_header(row: Row, width: int) -> bool:
    return sum(map(bool, row.cells)) >= max(width - 1, min(width, 2))


def _names(above: Sequence[Row], body: Sequence[Row], width: int) -> list[str]:
    if above and (len(above[-1].cells) > 1 or len(headings(above[-1], body)) == width):
        return headings(above[-1], body)
    first_column = [row.cells[0] for row in body]
    has_index = (
        width > 1
        and len(body) > 1
        and all(cell.isdecimal() for cell in first_column)
        and all(int(a) < int(b) for a, b in pairwise(first_column))
    )
    numbered = [f"V{number}" for number in range(1, width + 1)]
    return ["iteration", *numbered[:-1]] if has_index else numbered


def _decimal_mark(body: Sequence[Row]) -> str:
    fractions = [cell for row in body for cell in row.cells if _FRACTION.fullmatch(cell)]
    return "," if 2 * sum("," in cell for cell in fractions) > len(fractions) else "."
