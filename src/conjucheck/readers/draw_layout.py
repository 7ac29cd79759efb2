"""Working out from its first lines how a text table of draws is laid out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from conjucheck.errors import InputError
from conjucheck.readers.delimited import (
    SPACES,
    Row,
    find_separator,
    headings,
    split_lines,
    usual_width,
)

NAN_SPELLINGS = ("nan", "NaN", "NAN", "-nan", "+nan", "NA")

_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity|nan|na)", re.I)
_FRACTION = re.compile(r"[-+]?(\d*[.,]\d+(e[-+]?\d+)?|\d+e[-+]?\d+)", re.I)
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.I)


@dataclass(frozen=True)
class Layout:
    """The names of the columns, the line of the first draw and the punctuation."""

    names: list[str]
    first_line: int
    separator: str
    decimal: str = "."
    has_comments: bool = False  # known to stand among the rows


def find_layout(head: Sequence[str]) -> Layout:
    """Find the layout. A table without a header gets the names V1, V2 and so on."""
    comments = {line for line, text in enumerate(head, start=1) if is_comment(text)}
    lines = ["\n" if line in comments else text for line, text in enumerate(head, start=1)]
    separator = _separator([line for line in lines if line.strip()])
    rows = list(split_lines(lines, separator))
    width = usual_width(rows)
    start = _first_draw(rows, width)
    body = rows[start:]
    above = rows[:start] or [
        # numpy.savetxt writes its header as a comment.
        row
        for line in comments & {body[0].line - 1}
        for row in split_lines([head[line - 1].lstrip("# ")], separator)
        if len(row.cells) == width
    ]
    names = _names(above, body, width)
    return Layout(names, body[0].line, separator, _decimal_mark(body))


def is_comment(text: str) -> bool:
    """Tell a comment from a row that starts with a spreadsheet's error, such as #DIV/0!."""
    return text.startswith(("#", '"#')) and not re.match(r'"?#(N/A|[A-Z/0]+[!?])', text)


def _separator(lines: Sequence[str]) -> str:
    cells = [cell for line in lines[1:] for cell in line.split()]
    # Alone or between spaces, 0,35 is one draw and not two whole numbers.
    decimal_commas = 2 * sum(bool(_DECIMAL_COMMA.fullmatch(cell)) for cell in cells) > len(cells)
    return find_separator(lines, "\t;|" if decimal_commas else "\t;,|") or SPACES


def _first_draw(rows: Sequence[Row], width: int) -> int:
    """Find the first row of values. Whole numbers alone may be a header: pandas writes 0,1,2."""
    for index, row in enumerate(rows):
        below_header = index > 0 and _could_be_header(rows[index - 1], width)
        all_numbers = all(_NUMBER.fullmatch(cell) for cell in row.cells if cell)
        has_fraction = any(map(_FRACTION.fullmatch, row.cells))
        if all_numbers and below_header:
            return index
        if has_fraction and (all_numbers or len(row.cells) >= width):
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
