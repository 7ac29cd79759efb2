"""Data frames, and mappings that are tables in all but name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.labels import tidy
from conjucheck.core.draws import Draws
from conjucheck.inputs.draws import bookkeeping
from conjucheck.inputs.draws.bookkeeping import Columns
from conjucheck.inputs.draws.pairing import for_index
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.tables import DrawTable, Table
from conjucheck.inputs.indexes import in_order_of, is_indexed

if TYPE_CHECKING:
    from pandas import DataFrame, Index


def frame_chains(frame: "DataFrame", wanted: Selection, is_plain: bool = True) -> list[Draws]:
    """Read a data frame just as the same table in a file."""
    import pandas as pd

    if isinstance(frame.columns, pd.RangeIndex):
        names = [f"V{number + 1}" for number in range(frame.shape[1])]
    else:
        names = list(map(_heading, frame.columns))
    columns = [frame.iloc[:, at] for at in range(frame.shape[1])]
    for name, level in _levels(frame, names).items():
        names.append(name)
        columns.append(level)

    def cells(positions: Sequence[int], _: Sequence[int]) -> "DataFrame":
        return pd.DataFrame({at: columns[at].array for at in positions}, frame.index, copy=False)

    return DrawTable(Table(names, cells, None, is_plain, frame.index), wanted).chains()


def _levels(frame: "DataFrame", names: Sequence[str]) -> dict[str, "Index"]:
    """Return the named levels of the index. ArviZ indexes by chain and draw without naming them."""
    import pandas as pd

    index = frame.index
    is_pairs = len(index) > 0 and isinstance(index[0], tuple) and len(index[0]) == 2
    if is_pairs and not any(index.names) and not any(map(bookkeeping.is_counter, names)):
        index = pd.MultiIndex.from_tuples(list(index))
        # There are fewer chains than draws.
        has_chain_first = index.levshape[0] <= index.levshape[1]
        index = index.set_names(["chain", "draw"] if has_chain_first else ["draw", "chain"])
    named = (name for name in index.names if name is not None and _heading(name) not in names)
    return {_heading(name): index.get_level_values(name) for name in named}


def _heading(key: object) -> str:
    """Write a key as a file would have it. Columns on two levels are a variable and an entry."""
    if not isinstance(key, tuple):
        return tidy(str(key))
    name, *entry = (tidy(str(part)) for part in key)
    return f"{name}[{','.join(entry)}]" if any(entry) else name


def with_rows_paired(mapping: Columns, wanted: Selection) -> tuple[Columns, Selection]:
    """Put the pandas objects of a mapping, and the weights, in the order of the first of them."""
    paired = dict(mapping)
    indexed = [(name, each) for name, each in mapping.items() if is_indexed(each)]
    if not indexed:
        return paired, wanted
    (first_name, first), *others = indexed
    for name, each in others:
        if len(each) == len(first):
            paired[name] = in_order_of(first, each, f"{first_name!r} and {name!r}")
    if is_indexed(wanted.log_weights):
        wanted = replace(wanted, log_weights=for_index(wanted.log_weights, first.index))
    return paired, wanted


def as_frame(mapping: Columns, wanted: Selection) -> "DataFrame | None":
    """Return a mapping as a table, if it has a row for each draw and numbers them."""
    ranks = {each.name: len(each.shape) for each in wanted.variables}
    shapes = {name: _shape(each) for name, each in mapping.items()}
    index = next((each.index for each in mapping.values() if is_indexed(each)), None)
    counters = [name for name in mapping if name not in ranks and len(shapes[name]) == 1]
    counters += [] if index is None else index.names
    if not any(bookkeeping.is_counter(name) for name in counters):
        return None
    if len({shape[:1] for shape in shapes.values()}) > 1:
        return None
    if any(len(shapes[name]) > 1 + rank for name, rank in ranks.items() if name in shapes):
        return None
    import pandas as pd

    columns = {}
    for name, each in mapping.items():
        values = np.asarray(each)
        entries = list(np.ndindex(values.shape[1:]))
        keys = [(label,) for label in each.columns] if hasattr(each, "columns") else entries
        for key, entry in zip(keys, entries, strict=True):
            columns[_heading((name, *key))] = values[:, *entry]
    return pd.DataFrame(columns, index)


def _shape(values: ArrayLike) -> tuple[int, ...]:
    try:
        return np.shape(values)
    except ValueError:  # chains of unequal length
        return ()
