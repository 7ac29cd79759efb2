"""The numbers in a text table of draws, correctly rounded."""

import re
from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from conjucheck.errors import InputError
from conjucheck.limits import MAX_VALUES
from conjucheck.readers.delimited import (
    Row,
    read_frame,
    refuse_cut_row,
    refuse_extra_cells,
    split_file,
    text_lines,
)
from conjucheck.readers.draw_layout import NAN_SPELLINGS, Layout, is_comment
from conjucheck.readers.files import ends_mid_line

type Cells = dict[int, NDArray[np.float64]]

_WORDS = {"true": 1.0, "false": 0.0, "na": np.nan}


def read_cells(
    path: Path, layout: Layout, values: Sequence[int], counters: Sequence[int] = ()
) -> Cells:
    """Read some columns, by position: those of `values`, and `counters` such as the chain."""
    quick = _read_regular(path, layout, [*values, *counters])
    return quick or _read_row_by_row(path, layout, values, counters)


def refuse_oversize_text(path: Path, head: Sequence[str], values_per_line: int) -> None:
    """Refuse, from its size alone, a file that must hold too many values."""
    lines = path.stat().st_size // max(map(len, head))
    if lines * values_per_line > MAX_VALUES:
        raise InputError(
            f"About {lines * values_per_line:,} values is past the limit of {MAX_VALUES:,}. "
            "Thin the draws."
        )


def unfinished_line_notes(path: Path, rows: NDArray[np.float64]) -> tuple[str, ...]:
    """Refuse a file that stops within the last number of `rows`, or warn that it may."""
    if not ends_mid_line(path):
        return ()
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.abs(rows.sum(axis=1) - 1)
    rounding = gaps[:-1].max(initial=0)
    if len(rows) < 10 or not rounding < 0.01:
        return ("The last line has no line break. Make sure that the file was not cut off.",)
    if gaps[-1] > 3 * rounding + 1e-14:
        raise InputError(
            "The file is cut off within its last number: the last draw alone does not sum to 1. "
            "Copy or write it again."
        )
    return ()


def _read_regular(path: Path, layout: Layout, positions: Sequence[int]) -> Cells | None:
    """Do what `_read_row_by_row` does, at the speed of pandas, unless a row is irregular."""
    last = len(layout.names) - 1
    # Choosing columns slows pandas down, so it pays only where most are not wanted.
    chosen = {*positions, last} if last > 4 * len(positions) + 10 else None
    frame = read_frame(
        path,
        layout.separator,
        layout.first_line - 1,
        decimal=layout.decimal,
        comment="#" if layout.has_comments else None,
        na_values=NAN_SPELLINGS,
        usecols=chosen,
    )
    if frame is None or frame.columns[-1] != last:
        return None
    if any(frame[position].dtype.kind not in "fiub" for position in positions):
        return None
    # pandas fills a short row with blanks.
    if frame[last].dtype.kind not in "fiub" and frame[last].eq("").any():
        return None
    return {position: frame[position].to_numpy(np.float64) for position in positions}


def _read_row_by_row(
    path: Path, layout: Layout, values: Sequence[int], counters: Sequence[int]
) -> Cells:
    columns = {position: array("d") for position in [*values, *counters]}
    counting = set(counters)
    width = len(layout.names)
    lines = ("\n" if is_comment(text) else text for text in text_lines(path))
    row = Row(0, [])
    for row in split_file(lines, layout.separator):
        if row.line < layout.first_line:
            continue
        refuse_extra_cells(row, width)
        for position, column in columns.items():
            cell = row.cell(position)
            try:
                column.append(_counter(cell) if position in counting else _value(cell, layout))
            except ValueError:
                raise _not_a_number(row.line, cell, layout.names[position]) from None
    refuse_cut_row(path, row, width, layout.separator)
    return {position: np.array(column) for position, column in columns.items()}


def _value(cell: str, layout: Layout) -> float:
    return np.nan if cell == "NA" else float(cell.replace(layout.decimal, "."))


def _counter(cell: str) -> float:
    """Read a whole number, with or without thousands separators or a word: 1,000 or chain:2."""
    if (word := cell.casefold()) in _WORDS:
        return _WORDS[word]
    digits = re.sub(r"^[a-z]+[ :_.]?|(?<=\d)[,.' ](?=\d{3}\b)", "", word)
    return float(digits.replace(",", "."))


def _not_a_number(line: int, cell: str, name: str) -> InputError:
    if cell:
        return InputError(f"Line {line}: {cell!r} in column {name!r} is not a number.")
    return InputError(
        f"Line {line} has no value for {name!r}. The file is cut off, or a cell is empty."
    )
