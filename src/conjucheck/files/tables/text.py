"""Text, decoded and without the lines that the user wants skipped."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from conjucheck.base.errors import InputError

# Enough to get past any title and well into the table; a tenth as many where lines are long.
_HEAD_ROWS = 200
_HEAD_CHARACTERS = 100_000
# Blocks of the first size are parsed the quickest. Those of the second serve to read line by line.
_BLOCK_CHARACTERS = 4_000_000
_FEW_CHARACTERS = 65_536
_ENDING_CHARACTERS = 4096


def skipped_lines(given: int | str | None) -> set[int] | None:
    """Read ``--skip-rows``: the number of lines at the top, or ranges such as 2-3."""
    if given is None:
        return None
    ranges = re.findall(r"(?:(\d+)-)?(\d+)", str(given))
    is_valid = re.fullmatch(r"(\d{1,7}-)?\d{1,7}(, ?\d{1,7}-\d{1,7})*", str(given))
    if not is_valid or any(first and not 0 < int(first) <= int(last) for first, last in ranges):
        raise InputError(
            f"--skip-rows is {given!r}. Give the number of lines to leave out at the top, such as "
            "2, or a range of lines, such as 2-3."
        )
    return {line for first, last in ranges for line in range(int(first or 1), int(last) + 1)}


@dataclass
class Text:
    """A file or a string. A skipped line turns blank, so that the others keep their numbers."""

    source: Path | str
    encoding: str | None = None
    skipped: set[int] | None = None
    ending: str = ""  # the last lines that `blocks` gave

    @cached_property
    def head(self) -> list[str]:
        """The first lines. Blank lines and comments come free."""
        lines = []
        rows = characters = 0
        for line in self.lines():
            lines.append(line)
            if line.strip() and not line.startswith("#"):
                rows += 1
                characters += len(line)
            if rows >= (_HEAD_ROWS if characters < _HEAD_CHARACTERS else _HEAD_ROWS // 10):
                break
        return lines

    def size(self) -> int:
        """Return the bytes of a file, or the characters of a string."""
        return len(self.source) if isinstance(self.source, str) else self.source.stat().st_size

    def lines(self) -> Iterator[str]:
        """Yield each line."""
        return (line for block in self.blocks(size=_FEW_CHARACTERS) for line in io.StringIO(block))

    def blocks(self, first_line: int = 1, size: int = _BLOCK_CHARACTERS) -> Iterator[str]:
        """Yield the text from a line on, in blocks of whole lines."""
        encoding = "UTF-8" if self.encoding is None else self.encoding
        self.ending = ""
        try:
            for block in self._decoded(encoding, first_line, size):
                if "\0" in block:
                    raise UnicodeError
                self.ending = _last_lines(self.ending + _last_lines(block))
                yield block
        except LookupError as error:
            raise InputError(f"--encoding is {encoding!r}. Give one such as utf-16.") from error
        except UnicodeError as error:
            raise InputError(
                f"This is not plain {encoding} text. Save it as CSV in UTF-8, or name its "
                "encoding: Excel's are often --encoding windows-1252 and --encoding utf-16."
            ) from error

    def _open(self, encoding: str) -> IO[str]:
        if isinstance(self.source, str):
            return io.StringIO(self.source)
        return self.source.open(encoding=encoding)

    def _decoded(self, encoding: str, first_line: int, size: int) -> Iterator[str]:
        skipped = self.skipped or set()
        with self._open(encoding) as stream:
            for number in range(1, max({first_line, *skipped}) + 1):
                line = stream.readline().removeprefix("\ufeff")
                if number in skipped and not line:
                    raise InputError(f"--skip-rows goes past the last line, {number - 1:,}.")
                if number >= first_line:
                    yield "\n" if number in skipped else line
            while block := stream.read(size):
                yield block + stream.readline()


def _last_lines(text: str) -> str:
    """Return whole lines from the end: enough for the comments with which Stan ends a file."""
    return text[text.rfind("\n", 0, -_ENDING_CHARACTERS) + 1 :]
