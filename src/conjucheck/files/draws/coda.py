"""CODA, as JAGS and BUGS write it: an index of line ranges, and a file for each chain."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.base.errors import InputError
from conjucheck.files.paths import COPY_AGAIN
from conjucheck.files.tables.body import Body
from conjucheck.files.tables.rows import SPACES
from conjucheck.files.tables.text import Text
from conjucheck.inputs.draws.tables import Table

if TYPE_CHECKING:
    from pandas import DataFrame

_INDEX_LINE = re.compile(r"\s*([^\W\d]\S*)\s+(\d{1,15})\s+(\d{1,15})\s*")
_CHAIN_LINE = re.compile(r"\s*\d+\s+[^\s,;]+\s*")
_CHAIN_NAME = re.compile(r"(.*)chain\d+(\.\w+)", re.I)
# JAGS writes what belongs to no single chain, such as pD, to an index and a chain numbered 0.
_POOLED_NAME = re.compile(r".*(index|chain)0\.\w+", re.I)


def is_pooled(path: Path) -> bool:
    """Tell the two files in which JAGS keeps pD from those of the chains."""
    index = path.with_name(re.sub(r"(?i)chain(?=0\.\w+$)", "index", path.name))
    return bool(_POOLED_NAME.fullmatch(path.name)) and index.is_file()


def is_index(head: Sequence[str]) -> bool:
    """Tell an index by its first line: a name, then a range that starts at line 1."""
    first = _INDEX_LINE.fullmatch(next((line for line in head if line.strip()), ""))
    return first is not None and first[2] == "1"


def index_beside(path: Path, head: Sequence[str]) -> Path | None:
    """Return the index of a chain file, or None if this is no chain file."""
    if not all(_CHAIN_LINE.fullmatch(line) for line in head if line.strip()):
        return None
    named = _CHAIN_NAME.fullmatch(path.name)
    index = path.with_name(f"{named[1]}index{named[2]}") if named else path.with_suffix(".ind")
    if index.is_file():
        return index
    if "coda" in path.name.casefold():
        raise InputError("This CODA chain needs its index file. Give that too.")
    return None


def chains_beside(index: Path) -> list[Path]:
    """Return the chain files that go by the name of an index."""
    stem = re.escape(re.sub(r"(?i)index$", "", index.stem))
    pattern = re.compile(rf"{stem}(chain\d+{re.escape(index.suffix)}|\d*\.out)", re.I)
    chains = [path for path in index.parent.iterdir() if pattern.fullmatch(path.name)]
    chains = [path for path in chains if not is_pooled(path)]
    if not chains:
        raise InputError("This CODA index has no chain files beside it. Give those too.")
    return chains


def read_index(index: Text) -> dict[str, slice]:
    """Return the lines that each variable takes up in a chain file."""
    spans = {}
    rows = 0
    for line, text in enumerate(index.lines(), start=1):
        if not text.strip():
            continue
        entry = _INDEX_LINE.fullmatch(text)
        if not entry or not int(entry[2]) == rows + 1 <= int(entry[3]) or entry[1] in spans:
            raise InputError(
                f"Line {line}, {text.strip()!r}, is not a new name and a range from line "
                f"{rows + 1}. The CODA index is cut off or damaged. {COPY_AGAIN}"
            )
        spans[entry[1]] = slice(rows, int(entry[3]))
        rows = int(entry[3])
    return spans


def chain_table(chain: Text, index: dict[str, slice]) -> Table:
    """Open a chain file, with a column for each variable of its index."""
    spans = list(index.values())

    def cells(positions: Sequence[int], _: Sequence[int]) -> "DataFrame":
        import pandas as pd

        pairs = Table(["iteration", "value"], Body(chain, SPACES, 1, 2).load, ".")
        lines = pairs.cells([0, 1], [])
        iterations = pairs.numbers(lines[0], "iteration")
        values = pairs.numbers(lines[1], "value")
        if len(values) != spans[-1].stop:
            raise InputError(
                f"The chain has {len(values):,} lines, but its CODA index describes "
                f"{spans[-1].stop:,}. One is cut off, or they are from different runs."
            )
        first, *others = (iterations[spans[at]] for at in positions)
        if (np.diff(first) <= 0).any() or not all(np.array_equal(first, each) for each in others):
            raise InputError(
                "The iteration numbers do not fit the CODA index. Give the index of the same run, "
                "with its variables monitored alike."
            )
        return pd.DataFrame({at: values[spans[at]] for at in positions})

    return Table(list(index), cells, is_plain=False)
