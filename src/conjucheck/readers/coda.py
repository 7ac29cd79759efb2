"""CODA, as JAGS and BUGS write it: an index of line ranges, and a file for each chain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conjucheck.draws import Draws, refuse_oversize
from conjucheck.errors import InputError
from conjucheck.readers.delimited import SPACES, text_lines
from conjucheck.readers.draw_cells import read_cells, unfinished_line_notes
from conjucheck.readers.draw_layout import Layout
from conjucheck.readers.selection import Selection

_INDEX_LINE = re.compile(r"\s*([^\W\d]\S*)\s+(\d{1,15})\s+(\d{1,15})\s*")
_CHAIN_LINE = re.compile(r"\s*\d+\s+[^\s,;]+\s*")
_CHAIN_NAME = re.compile(r"(.*)chain\d+(\.\w+)", re.I)
_CHAIN_LAYOUT = Layout(["iteration", "value"], first_line=1, separator=SPACES)


@dataclass(frozen=True)
class Index:
    """The rows of each wanted variable in a chain file, and how many rows there are in all."""

    spans: list[slice]
    labels: tuple[str, ...] | None
    rows: int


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
    if not chains:
        raise InputError("This CODA index has no chain files beside it. Give those too.")
    return chains


def read_index(path: Path, wanted: Selection) -> Index:
    """Find the wanted variables in an index."""
    names, spans, rows = [], [], 0
    for line, text in enumerate(text_lines(path), start=1):
        if not text.strip():
            continue
        entry = _INDEX_LINE.fullmatch(text)
        if not entry or not int(entry[2]) == rows + 1 <= int(entry[3]):
            raise InputError(
                f"Line {line}, {text.strip()!r}, is not a name and a range from line {rows + 1}. "
                "The CODA index is cut off or damaged."
            )
        names.append(entry[1])
        spans.append(slice(rows, rows := int(entry[3])))
    positions, labels = wanted.find(names)
    lengths = {spans[at].stop - spans[at].start for at in positions}
    if len(lengths) > 1:
        raise InputError("The variables differ in their numbers of draws. Monitor them alike.")
    refuse_oversize(1, lengths.pop(), len(positions))
    return Index([spans[at] for at in positions], labels, rows)


def read_chain(path: Path, index: Index) -> Draws:
    """Read the wanted variables from one chain file."""
    cells = read_cells(path, _CHAIN_LAYOUT, values=[1], counters=[0])
    if len(cells[1]) != index.rows:
        raise InputError(
            f"The chain has {len(cells[1]):,} lines, but its CODA index describes {index.rows:,}. "
            "One is cut off, or they are from different runs."
        )
    iterations, values = (np.stack([cells[at][span] for span in index.spans], 1) for at in (0, 1))
    if (iterations != iterations[:, :1]).any() or (iterations[1:] <= iterations[:-1]).any():
        raise InputError(
            "The iteration numbers do not fit the CODA index. Give the index of the same run, "
            "with its variables monitored alike."
        )
    ends_on_value = any(span.stop == index.rows for span in index.spans)
    notes = unfinished_line_notes(path, values) if ends_on_value else ()
    return Draws(values[None], index.labels, notes=notes)
