"""The body of a delimited text, parsed by pandas in blocks."""

import io
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.base.arrays import Indices
from conjucheck.base.errors import InputError
from conjucheck.files.tables.rows import COMMENT, SPACES, all_rows, not_a_table, split_lines
from conjucheck.files.tables.text import Text

if TYPE_CHECKING:
    from pandas import DataFrame

# Each of these threads parses one block of text at a time. More gain little on a laptop's disk.
_THREADS = min(4, os.cpu_count() or 1)
_LEAST_BLOCK = 1_000_000


@dataclass(frozen=True)
class Body:
    """The rows of a table below its header."""

    text: Text
    separator: str
    first_line: int
    width: int
    decimal: str = "."
    has_comments: bool = False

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
        cells = {}
        for at in columns:
            pieces = [part[at] for part in parts]
            cells[at] = union_categoricals(pieces) if at in as_written else pd.concat(pieces).array
        lines = parts[0].index.append([part.index for part in parts[1:]])
        return pd.DataFrame(cells, lines, copy=False)

    def true_lines(self, index: Indices) -> Indices:
        """Return the lines on which rows of `load` start, although cells above them span lines."""
        quoted = (io.StringIO(block) for block in self._blocks() if '"' in block)
        if all(line.count('"') % 2 == 0 for line in chain.from_iterable(quoted)):
            return index
        lines = chain.from_iterable(map(io.StringIO, self._blocks()))
        starts = np.array([row.line for row in all_rows(lines, self.separator)])
        return self.first_line - 1 + starts[index - self.first_line]

    def _blocks(self) -> Iterator[str]:
        for block in self.text.blocks(self.first_line):
            yield COMMENT.sub("", block) if self.has_comments and "#" in block else block

    def _refuse_short_ending(self) -> None:
        last = self.text.ending.rpartition("\n")[2]
        # An odd number of quotes marks the end of a cell that spans lines, not a whole row.
        if last.count('"') % 2 or (self.has_comments and COMMENT.match(last)):
            return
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
        parse = partial(self._parse, room=room, columns=columns, words=words)
        line = self.first_line
        for parsing in _side_by_side(parse, filter(None, self._whole_rows())):
            part = self._numbered(parsing, line, room)
            line += len(part)
            if part[0].hasnans:
                part = part.dropna(how="all")
            yield part[columns]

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
            raise not_a_table(error) from error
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


def _side_by_side[T](parse: Callable[[str], T], blocks: Iterable[str]) -> Iterator[Future[T]]:
    """Yield the parsing of each block in turn, having started on the next few."""
    waiting = deque[Future[T]]()
    with ThreadPoolExecutor(_THREADS) as pool:
        for block in blocks:
            waiting.append(pool.submit(parse, block))
            if len(waiting) > _THREADS:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()
