"""Data frames, and mappings that are tables in all but name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from conjucheck.core.draws import Draws
from conjucheck.core.indexes import in_order_of, is_indexed
from conjucheck.core.labels import tidy
from conjucheck.inputs import bookkeeping
from conjucheck.inputs.draw_table import DrawTable
from conjucheck.inputs.selection import Selection
from conjucheck.inputs.table import Table

if TYPE_CHECKING:
    from pandas import DataFrame


def frame_chains(frame: "DataFrame", wanted: Selection, is_plain: bool = True) -> list[Draws]:
    """Read a data frame just as the same table in a file."""
    import pandas as pd

    if isinstance(frame.columns, pd.RangeIndex):
        names = [f"V{number + 1}" for number in range(frame.shape[1])]
    else:
        names = list(map(_heading, frame.columns))
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [frame.iloc[:, at] for at in range(frame.shape[1])]
    columns += [frame.index.get_level_values(name).to_series(frame.index) for name in levels]

    def cells(positions: Sequence[int], _: Sequence[int]) -> "DataFrame":
        return pd.DataFrame({at: columns[at].array for at in positions}, frame.index, copy=False)

    return DrawTable(
        Table([*names, *map(_heading, levels)], cells, None, is_plain), wanted
    ).chains()


def _heading(key: object) -> str:
    """Write a key as a file would have it. Columns on two levels are a variable and an entry."""
    if not isinstance(key, tuple):
        return tidy(str(key))
    name, *entry = (tidy(str(part)) for part in key)
    return f"{name}[{','.join(entry)}]" if any(entry) else name


def with_rows_paired(source: Any, wanted: Selection) -> tuple[Any, Selection]:
    """Put the pandas objects of a mapping, and the weights, in the order of the first of them."""
    first = source
    if isinstance(source, dict):
        names = [name for name in source if is_indexed(source[name])]
        first = source[names[0]] if names else None
        source = dict(source)
        for name in names[1:]:
            if len(source[name]) == len(source[names[0]]):
                source[name] = in_order_of(first, source[name], f"{names[0]!r} and {name!r}")
    if is_indexed(first) and is_indexed(wanted.log_weights):
        paired = in_order_of(first, wanted.log_weights, "The draws and log_weights")
        wanted = replace(wanted, log_weights=paired)
    return source, wanted


def as_frame(mapping: Mapping[Any, Any], wanted: Selection) -> "DataFrame | None":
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


def _shape(values: Any) -> tuple[int, ...]:
    try:
        return np.shape(values)
    except ValueError:  # chains of unequal length
        return ()
