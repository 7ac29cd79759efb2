"""Draws from named arrays: a mapping, an xarray Dataset or ArviZ data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from conjucheck.base.arrays import as_numbers
from conjucheck.base.errors import InputError, listing
from conjucheck.base.limits import MAX_SAMPLED_CATEGORIES
from conjucheck.core.draws import Draws, refuse_oversize, side_by_side
from conjucheck.core.variables import Variable
from conjucheck.inputs.draws import bookkeeping, headings
from conjucheck.inputs.draws.arrays import (
    as_floats,
    by_chain_and_draw,
    cut_like,
    one_variable,
    paired_with,
)
from conjucheck.inputs.draws.given_weights import for_array
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.statistics import counted
from conjucheck.inputs.draws.weights import is_normalised, weighted

# A column's array by name, and its place within one draw of that array.
type Entries = dict[str, tuple[str, tuple[int, ...]]]


def group_chains(source: Any, wanted: Selection) -> list[Draws]:
    """Read the variables, with the sampler's statistics beside them or in `sample_stats`."""
    group = getattr(source, "posterior", source)
    arrays = dict(getattr(group, "data_vars", group))
    whole = [each for each in wanted.variables if each.name in arrays.keys() - wanted.pieces.keys()]
    used = [each.name for each in whole]
    found = {}
    for each in whole:
        array = paired_with(arrays[used[0]], arrays[each.name], each.name)
        found[each.name] = one_variable(array, each)
    if scattered := [each for each in wanted.variables if each not in whole]:
        rest = {name: array for name, array in arrays.items() if name not in used}
        from_entries, names = _from_entries(rest, scattered, wanted)
        found |= from_entries
        used += names
    draws = side_by_side([found[each.name] for each in wanted.variables])
    like = arrays[used[0]]
    own = _statistics_in(arrays | dict(getattr(group, "coords", {})), used, like, wanted)
    if hasattr(source, "posterior") and wanted.weight_column is None:
        own = {name: each for name, each in own.items() if not _is_the_models(name, each)}
    reported = _statistics_in(getattr(source, "sample_stats", {}), used, like, wanted)
    wanted = replace(wanted, log_weights=for_array(like, wanted.log_weights))
    draws = weighted(draws, own | reported, wanted, stated=reported)
    return counted(draws, reported if hasattr(source, "sample_stats") else own, wanted.discard)


def _is_the_models(name: str, values: Any) -> bool:
    """Tell a plain 'weight' among ArviZ's variables from the draws' weights."""
    return name.casefold() in ("weight", "weights") and not is_normalised(as_numbers(values))


def _statistics_in(
    holder: Any, used: Sequence[str], like: Any, wanted: Selection
) -> dict[str, Any]:
    """Return what the holder says of each draw, for the chains and draws that `like` has."""
    return {
        name: cut_like(by_chain_and_draw(like), by_chain_and_draw(holder[name]))
        for name in holder
        if name not in used and (bookkeeping.is_statistic(name) or name == wanted.weight_column)
    }


def _from_entries(
    arrays: Mapping[Any, Any], variables: Sequence[Variable], wanted: Selection
) -> tuple[dict[str, Draws], list[str]]:
    """Put variables together from other arrays, as from a table's columns; name those arrays."""
    drawn = {name: array for name, array in arrays.items() if not bookkeeping.is_statistic(name)}
    # Where one chain's scalars are plain vectors, the first axis of every array is the draw.
    is_one_chain = _longest(drawn, 1) >= max(_longest(drawn, 2), 1)
    entries = _entries(arrays, 1 if is_one_chain else 2)
    names = list(entries)
    found, used = {}, []
    for choice in headings.choose(wanted, variables, names):
        places = [entries[names[at]] for at in choice.columns]
        used += [name for name, _ in places]
        loaded = {
            name: _loaded(paired_with(arrays[used[0]], arrays[name], name), is_one_chain)
            for name in dict(places)
        }
        columns = [loaded[name][:, :, *entry] for name, entry in places]
        if len(shapes := dict.fromkeys(column.shape for column in columns)) > 1:
            raise InputError(
                f"The draws of {listing(loaded)} have the shapes {listing(shapes)}. Give variables "
                "that share one (chain, draw) shape."
            )
        draws = headings.arranged(np.stack(columns, axis=2), [choice])
        found[choice.variable.name] = replace(draws, bare=not hasattr(arrays[used[0]], "dims"))
    return found, used


def _longest(arrays: Mapping[Any, Any], ndim: int) -> int:
    """Return the longest axis among the unlabelled arrays with so many axes."""
    shapes = (np.shape(array) for array in arrays.values() if not hasattr(array, "dims"))
    return max((max(shape) for shape in shapes if len(shape) == ndim), default=0)


def _entries(arrays: Mapping[Any, Any], leading: int) -> Entries:
    """Give each entry of each array a heading, such as b[dose]."""
    entries: Entries = {}
    for name, given in arrays.items():
        array = by_chain_and_draw(given)
        if "draw" in getattr(array, "dims", ()):
            ticks = [array[dim].values for dim in array.dims[2:]]
        elif np.ndim(array) >= leading:
            ticks = [range(size) for size in np.shape(array)[leading:]]
        else:
            continue
        shape = tuple(map(len, ticks))
        if np.prod(shape) <= MAX_SAMPLED_CATEGORIES:
            for entry, labels in zip(np.ndindex(shape), product(*ticks), strict=True):
                heading = f"{name}[{','.join(map(str, labels))}]" if labels else str(name)
                entries[heading] = name, entry
    return entries


def _loaded(array: Any, is_one_chain: bool) -> Any:
    if "draw" not in getattr(array, "dims", ()):
        return as_floats(array)[None] if is_one_chain else as_floats(array)
    refuse_oversize(array.shape[0], array.shape[1], int(np.prod(array.shape[2:])))
    return as_floats(array)
