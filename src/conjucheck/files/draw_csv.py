"""A text table of draws, whose layout is told from its first lines."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from conjucheck.core import bookkeeping
from conjucheck.core.arrays import Floats
from conjucheck.core.errors import InputError
from conjucheck.core.limits import MAX_VALUES
from conjucheck.files import delimited
from conjucheck.files.delimited import SPACES, Body, Row, headings, split_lines
from conjucheck.files.draw_table import Source, numbers
from conjucheck.files.text import Text

_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity|nan|na)", re.I)
_FRACTION = re.compile(r"[-+]?(\d*[.,]\d+(e[-+]?\d+)?|\d+e[-+]?\d+)", re.I)
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.I)


def csv_source(text: Text) -> Source:
    """Open a table that has a row for each draw, or for each draw of each variable."""
    names, body = _layout(text)
    parameter, value = (
        bookkeeping.find_column(dict(enumerate(names)), known)
        for known in (("parameter", "variable", "name"), ("value",))
    )
    if parameter is not None and value is not None:
        return _long_source(names, body, parameter, value)

    def load(positions: Sequence[int], chain: int | None) -> dict[int, Floats]:
        # The size alone can show that there are too many values, which saves parsing them.
        longest = max(len(line.encode(text.encoding or "utf-8")) for line in text.head)
        columns = sum(not bookkeeping.is_bookkeeping(names[at]) for at in positions)
        if (values := text.size() // longest * columns) > MAX_VALUES:
            raise InputError(
                f"About {values:,} values is past the limit of {MAX_VALUES:,}. Thin the draws."
            )
        cells = body.load(positions)
        return {
            at: numbers(cells[at], names[at], body.decimal, is_chain=at == chain) for at in cells
        }

    return Source(text, names, load)


def _long_source(names: Sequence[str], body: Body, parameter: int, value: int) -> Source:
    """Give each variable a column of its own, where one column names it, as ggmcmc does."""
    shared = [
        at for at, name in enumerate(names) if bookkeeping.bare(name) in bookkeeping.PER_DRAW_NAMES
    ]
    frame = body.load([parameter, value, *shared], [parameter])
    tidied = frame[parameter].astype(object).fillna("").map(delimited.tidy)
    codes, variables = tidied.factorize()

    def load(positions: Sequence[int], chain: int | None) -> dict[int, Floats]:
        keys = {
            n: numbers(frame[at], names[at], body.decimal, is_chain=n == chain)
            for n, at in enumerate(shared)
            if n in positions
        }
        order = np.lexsort(list(keys.values())) if keys else np.arange(len(frame))
        rows = {at: order[codes[order] == at - len(shared)] for at in positions if at not in keys}
        first, *others = list(rows.values()) or [order]
        for own in others:
            if len(own) != len(first) or not all(
                np.array_equal(key[own], key[first], equal_nan=True) for key in keys.values()
            ):
                raise InputError(
                    "The variables of this long form differ in their draws. It may be cut off."
                )
        back = first.argsort()  # to the order of the file, which counts if draws have no numbers
        values = {
            at: numbers(frame[value].iloc[own[back]], names[value], body.decimal)
            for at, own in rows.items()
        }
        return values | {at: key[first[back]] for at, key in keys.items()}

    return Source(body.text, [*(names[at] for at in shared), *variables], load)


def _layout(text: Text) -> tuple[list[str], Body]:
    """Find the headings and the body. A table without a header gets the names V1, V2 and so on."""
    lines = [delimited.COMMENT.sub("", line) for line in text.head]
    separator = _separator([line for line in lines if line.strip()])
    rows = list(split_lines(lines, separator))
    width = delimited.usual_width(rows)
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
    return delimited.find_separator(lines, "\t;|" if decimal_commas else "\t;,|") or SPACES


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
