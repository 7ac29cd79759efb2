"""The text chains of GetDist, CosmoMC and Cobaya: a weight, minus the log density, and a draw.

GetDist's own loader is not used, since it unpickles a cache of what it has read before.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.files.draws.delimited import read_text_table
from conjucheck.files.tables.body import Body
from conjucheck.files.tables.rows import SPACES, split_lines, usual_width
from conjucheck.files.tables.text import Text
from conjucheck.inputs.draws.bookkeeping import COBAYA_NAMES
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.tables import Table
from conjucheck.inputs.draws.weights import untempered

if TYPE_CHECKING:
    from pandas import DataFrame

NAMES_SUFFIX = ".paramnames"

_FIRST = ["weight", "minuslogpost"]
_TEMPERATURE = re.compile(r"\s*temperature\s*=\s*(?!1(\.0*)?\s*$)(\S+)")
_NUMBER_OF_CHAIN = re.compile(r"[._]\d+$")
# Metropolis that stays put for longer than this, on average, is not worth writing out.
_MOST_REPEATS = 1000


def chains_beside(names: Path) -> list[Path]:
    """Return the chain files that go by the root of a .paramnames file."""
    pattern = re.compile(rf"{re.escape(names.stem)}([._]\d+)?\.txt")
    chains = [path for path in names.parent.iterdir() if pattern.fullmatch(path.name)]
    if not chains:
        raise InputError("These parameter names have no chain files beside them. Give those too.")
    return chains


def headings(path: Path, text: Text, names: Path | None) -> list[str]:
    """Return a chain's headings, from Cobaya's comment or a .paramnames file; else none."""
    first = next((line for line in text.head if line.strip()), "")
    if first.startswith("#") and (found := first[1:].split())[:2] == _FIRST:
        return found
    roots = path.stem, _NUMBER_OF_CHAIN.sub("", path.stem)
    beside = [path.with_name(root + NAMES_SUFFIX) for root in roots if path.suffix == ".txt"]
    names = names or next((each for each in beside if each.is_file()), None)
    if names is None:
        return []
    _refuse_tempered(names.with_suffix(".properties.ini"))
    # A star marks a derived parameter, and a label follows the name.
    lines = Text(names, text.encoding).lines()
    return [*_FIRST, *(line.split()[0].rstrip("*") for line in lines if line.strip())]


def _refuse_tempered(properties: Path) -> None:
    lines = Text(properties).lines() if properties.is_file() else ()
    if found := next(filter(None, map(_TEMPERATURE.match, lines)), None):
        raise InputError(
            f"{properties.name} gives the chains the temperature {found[2]}, so they are not of "
            "the posterior itself. Cool them with GetDist, and remove that line."
        )


def read_chain(text: Text, names: Sequence[str], wanted: Selection) -> list[Draws]:
    """Read one chain. A whole-number weight is the number of steps for which it stayed put."""
    if wanted.weight_column not in (None, _FIRST[0]) or wanted.log_weights is not None:
        raise InputError("This chain has its weights in its first column. Give no others.")
    width = usual_width(split_lines((line for line in text.head if line[0] != "#"), SPACES))
    if width != len(names):
        raise InputError(
            f"The chain has {width} columns, but its names describe {len(names)}: a weight, a log "
            "density and the parameters. Give the names of the same run."
        )
    body = Body(text, SPACES, 1, width, has_comments=True)
    table = Table(names, body.load, ".", is_plain=False)
    weights = _weights(table)
    if np.any(weights % 1 != 0) or weights.min() < 0 or not 0 < weights.mean() <= _MOST_REPEATS:
        return _weighted(text, table, weights, wanted)
    refuse_oversize(1, int(weights.sum()), sum(each.size for each in wanted.variables))

    def repeated(positions: Sequence[int], words: Sequence[int]) -> "DataFrame":
        return body.load(positions, words).take(np.repeat(range(len(weights)), weights.astype(int)))

    chains = read_text_table(
        text, replace(table, cells=repeated), replace(wanted, weight_column=None)
    )
    return [each.noting("Each row was repeated as often as its weight says.") for each in chains]


def _weights(table: Table) -> Floats:
    """Return the weights for the posterior itself, even where Cobaya sampled a tempered one."""
    known = [name for name in (_FIRST[0], *COBAYA_NAMES) if name in table.names]
    cells = table.cells([table.names.index(name) for name in known], [])
    columns = {name: table.numbers(cells[table.names.index(name)], name) for name in known}
    return untempered(columns[_FIRST[0]], columns)


def _weighted(text: Text, table: Table, weights: Floats, wanted: Selection) -> list[Draws]:
    if not weights.min() >= 0:
        raise InputError("A weight in the first column is negative or missing.")
    with np.errstate(divide="ignore"):
        wanted = replace(wanted, weight_column=None, log_weights=np.log(weights))
    note = "The draws were weighted by the first column, with any temperature undone."
    return [each.noting(note) for each in read_text_table(text, table, wanted)]
