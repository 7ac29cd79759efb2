"""Delimited text: its first rows, from which the layout is told, and the cells of its body."""

import io
import os
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from conjucheck.base.errors import InputError
from conjucheck.base.labels import tidy
from conjucheck.files.factor import Factor, Ints
from conjucheck.files.text import Text

if TYPE_CHECKING:
    from pandas import DataFrame, Series

# Stands for any run of spaces and tabs.
SPACES = " "
# A spreadsheet's error, such as #DIV/0!, is no comment.
COMMENT = re.compile(r'^"?#(?!N/A|[A-Z/0]+[!?]).*', re.MULTILINE)
ROW_NAME = re.compile(r"|#|id|index|row|unnamed: 0|.*[ _.]id", re.I)

# Each of these threads parses one block of text at a time. More gain little on a laptop's disk.
_THREADS = min(4, os.cpu_count() or 1)
_LEAST_BLOCK = 1_000_000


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
    return (row for row in _rows(lines, separator) if row.cells)


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Split lines into rows of any width.

    pandas would fill up the short rows, and is slow on wide ones. So it reads all cells as one
    column, in which each line break is a cell of its own.
    """
    if separator == SPACES:
        lines = (" ".join(re.findall(r"[^ \t\n]+", line)) for line in lines)
    row_end = f"{separator}\n{separator}"
    text = "".join(line.removesuffix("\n") + row_end for line in lines)
    first, last = 1, 1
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
        last += 1
        first, cells = last, []


def _split_cells(text: str, separator: str) -> list[str]:
    import pandas as pd

    # pandas needs a delimiter, so it gets one that the text does not have.
    unused = "\x1f"
    try:
        frame = pd.read_csv(
            io.StringIO(f"cell{separator}{text}".replace(unused, "\x1e")),
            sep=unused,
            lineterminator=separator,
            dtype=object,
            na_filter=False,
            skipinitialspace=separator != SPACES,
            skip_blank_lines=False,
        )
    except pd.errors.ParserError as error:
        if "inside string" not in str(error):
            raise _not_a_table(error) from error
        # The first lines of a file may stop within a quoted cell.
        row_end = f"{separator}\n{separator}"
        return _split_cells(f'{text.removesuffix(row_end)}"{row_end}', separator)
    return list(frame["cell"].to_numpy())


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


class Cells(NamedTuple):
    """Some columns as written, with each row's line and the first cell of the last row."""

    lines: Ints
    columns: list[Factor]
    last_name: str


@dataclass(frozen=True)
class Body:
    """The rows of a table below its header."""

    text: Text
    separator: str
    first_line: int
    width: int
    decimal: str = "."
    has_comments: bool = False

    def cells(self, positions: Sequence[int]) -> Cells:
        """Return some columns as tidied text, without the empty rows."""
        frame = self.load([0, *positions], positions)
        columns = [_factor(frame[at]) for at in positions]
        name = frame[0].iloc[-1]
        return Cells(frame.index.to_numpy(), columns, tidy(name) if type(name) is str else "")

    def load(self, positions: Sequence[int], as_written: Sequence[int] = ()) -> "DataFrame":
        """Return some columns, indexed by line, with NaN for a blank cell and no empty row.

        Columns of numbers are converted, correctly rounded, unless they are in `as_written`.
        The index counts a row that spans lines as one, which `true_lines` makes up for.
        """
        import pandas as pd
        from pandas.api.types import union_categoricals

        columns = list(dict.fromkeys(positions))
        parts = list(self._parsed_blocks(columns, as_written))
        self._refuse_short_ending()
        join = {at: union_categoricals if at in as_written else _end_to_end for at in columns}
        cells = {at: join[at]([part[at] for part in parts]) for at in columns}
        lines = parts[0].index.append([part.index for part in parts[1:]])
        return pd.DataFrame(cells, lines, copy=False)

    def true_lines(self, index: Ints) -> Ints:
        """Return the lines on which rows of `load` start, although cells above them span lines."""
        if all(line.count('"') % 2 == 0 for line in self._lines()):
            return index
        starts = np.array([row.line for row in _rows(self._lines(), self.separator)])
        return self.first_line - 1 + starts[index - self.first_line]

    def _blocks(self) -> Iterator[str]:
        for block in self.text.blocks(self.first_line):
            yield COMMENT.sub("", block) if self.has_comments and "#" in block else block

    def _lines(self) -> Iterator[str]:
        return chain.from_iterable(map(io.StringIO, self._blocks()))

    def _refuse_short_ending(self) -> None:
        last = self.text.ending.rpartition("\n")[2]
        # An odd number of quotes marks the end of a cell that spans lines, not a whole row.
        if last.count('"') % 2 == 0 and not (self.has_comments and COMMENT.match(last)):
            for row in split_lines([last], self.separator):
                if row.width < self.width:
                    raise InputError(
                        f"The file is cut off: its last row has {row.width} of {self.width} cells."
                    )

    def _whole_rows(self) -> Iterator[str]:
        """Yield blocks that are worth a call of pandas, and do not end within a quoted cell."""
        held: list[str] = []
        is_open = False
        for block in self._blocks():
            held.append(block)
            unescaped = block.replace('""', "") if '"' in block else ""
            if (last := unescaped.rfind('"')) >= 0:
                # Anywhere but at the start of a cell, a quote closes one or is an inch mark.
                is_open = unescaped[last - 1] in f"{self.separator} \t\n"
            if not is_open and len(block) > _LEAST_BLOCK:
                yield "".join(held)
                held = []
        yield "".join(held)

    def _parsed_blocks(self, columns: list[int], words: Sequence[int]) -> Iterator["DataFrame"]:
        """Parse a few blocks side by side, so that unwanted columns take little memory."""
        # One column more than the first rows have, to catch a row that spills.
        head = (COMMENT.sub("", line) for line in self.text.head[self.first_line - 1 :])
        room = 1 + max([self.width, *(row.width for row in split_lines(head, self.separator))])
        line, waiting = self.first_line, deque[Future["DataFrame"]]()
        with ThreadPoolExecutor(_THREADS) as pool:
            for block in chain(filter(None, self._whole_rows()), [""] * (_THREADS + 1)):
                if block:
                    waiting.append(pool.submit(self._parse, block, room, columns, words))
                if len(waiting) > (_THREADS if block else 0):
                    part = self._numbered(waiting.popleft(), line, room)
                    line += len(part)
                    yield _without_empty_rows(part, columns)

    def _parse(
        self, block: str, room: int, columns: list[int], words: Sequence[int]
    ) -> "DataFrame":
        """Read words as categories, which is quickest. Among numbers, that would make 1 of 01."""
        import pandas as pd

        # Choosing columns saves time where few are wanted, as beside Stan's log_lik.
        is_wide = self.has_comments and room > 10 * len(columns)
        # pandas fills up short rows to the width of this header.
        header = self.separator.join(map(str, range(room))) + "\n"
        content = (header + block).encode()
        read = partial(
            pd.read_csv,
            sep=r"\s+" if self.separator == SPACES else self.separator,
            decimal=self.decimal,
            header=0,
            names=range(room),
            usecols=sorted({0, *columns, *range(self.width - 1, room)}) if is_wide else None,
            index_col=False,
            skipinitialspace=b" " in content,  # allowing for spaces slows pandas by a third
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
        spare = dict.fromkeys(range(self.width, room), "category")  # quickest if blank
        part = read(io.BytesIO(content), dtype=spare | dict.fromkeys(words, "category"))
        if any(part[at].cat.categories.inferred_type != "string" for at in words):
            part = read(io.BytesIO(content), dtype=spare | dict.fromkeys(words, "str"))
            part = part.astype(dict.fromkeys(words, "category"))
        return part

    def _numbered(self, parsing: Future["DataFrame"], line: int, room: int) -> "DataFrame":
        """Index a block by line, from this one on, or say on which line it could not be parsed."""
        import pandas as pd

        try:
            part = parsing.result()
        except pd.errors.ParserError as error:
            if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
                raise self._spill(line + int(found[1]) - 2, int(found[2])) from error
            if found := re.search(r"inside string starting at row (\d+)", str(error)):
                raise self._open_quote(line + int(found[1]) - 1) from error
            raise _not_a_table(error) from error
        part.index += line
        for position in reversed(range(self.width, room)):
            if (spilt := part[position].first_valid_index()) is not None:
                raise self._spill(spilt, position + 1)
        return part

    def _spill(self, index: int, cells: int) -> InputError:
        [line] = self.true_lines(np.array([index]))
        return InputError(
            f"Line {line} has {cells} cells, but the table has {self.width} columns. "
            "Put quotes around any value that holds the separator."
        )

    def _open_quote(self, index: int) -> InputError:
        [line] = self.true_lines(np.array([index]))
        return InputError(f"Line {line} opens a quote that never closes. The file may be cut off.")


def _without_empty_rows(part: "DataFrame", columns: list[int]) -> "DataFrame":
    if part[0].hasnans:
        part = part.dropna(how="all")
    return part[columns]


def _end_to_end(columns: list["Series"]) -> Any:
    import pandas as pd

    return pd.concat(columns, ignore_index=True).array


def _factor(cells: "Series") -> Factor:
    codes, levels = cells.factorize()
    written = Factor(["", *levels.tolist()], codes + 1)
    return written.renamed(map(tidy, written.levels))


def _not_a_table(error: Exception) -> InputError:
    return InputError(f"This is not a table ({str(error).strip()}). Save it as CSV.")
