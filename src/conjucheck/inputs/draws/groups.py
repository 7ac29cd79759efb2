"""Draws from named arrays: a mapping, an xarray Dataset or ArviZ data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats, as_numbers
from conjucheck.base.errors import InputError, listing
from conjucheck.base.limits import MAX_SAMPLED_CATEGORIES
from conjucheck.core.draws import Draws
from conjucheck.core.variables import Variable
from conjucheck.inputs.draws import bookkeeping, headings
from conjucheck.inputs.draws.arrays import as_floats, one_variable
from conjucheck.inputs.draws.bookkeeping import Columns
from conjucheck.inputs.draws.chains import counted
from conjucheck.inputs.draws.matching import side_by_side
from conjucheck.inputs.draws.pairing import (
    by_chain_and_draw,
    for_array,
    is_xarray,
    names_draws,
    paired_with,
)
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.weights import is_normalised, weighted

# A column's array by name, and its index into that array.
type Entries = dict[str, tuple[str, tuple[slice | int, ...]]]


def group_chains(source: object, wanted: Selection) -> list[Draws]:
    """Read the variables, with the sampler's statistics beside them or in `sample_stats`."""
    group = cast("Columns", getattr(source, "posterior", source))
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

    def statistics_in(holder: Columns) -> dict[str, ArrayLike]:
        return {
            name: paired_with(like, holder[name])
            for name in holder
            if name not in used and (bookkeeping.is_statistic(name) or name == wanted.weight_column)
        }

    own = statistics_in(arrays | dict(getattr(group, "coords", {})))
    if hasattr(source, "posterior") and wanted.weight_column is None:
        own = {name: each for name, each in own.items() if not _is_the_models(name, each)}
    reported = statistics_in(getattr(source, "sample_stats", {}))
    wanted = replace(wanted, log_weights=for_array(wanted.log_weights, like))
    draws = weighted(draws, own | reported, wanted, stated=reported)
    return counted(draws, reported if hasattr(source, "sample_stats") else own, wanted.discard)


def _is_the_models(name: str, values: ArrayLike) -> bool:
    """Tell a plain 'weight' among ArviZ's variables from the draws' weights."""
    return name.casefold() in ("weight", "weights") and not is_normalised(as_numbers(values))


def _from_entries(
    arrays: Columns, variables: Sequence[Variable], wanted: Selection
) -> tuple[dict[str, Draws], list[str]]:
    """Put variables together from other arrays, as from a table's columns; name those arrays."""
    drawn = {name: array for name, array in arrays.items() if not bookkeeping.is_statistic(name)}
    # Where one chain's scalars are plain vectors, the first axis of every array is the draw.
    is_one_chain = _longest(drawn, 1) >= max(_longest(drawn, 2), 1)
    entries = _entries(arrays, 1 if is_one_chain else 2)
    names = list(entries)
    found = {}
    used = []
    for choice in headings.choose(wanted, variables, names):
        places = [entries[names[at]] for at in choice.columns]
        used += [name for name, _ in places]
        loaded = {
            name: _loaded(paired_with(arrays[used[0]], arrays[name], name), is_one_chain)
            for name in dict(places)
        }
        columns = [loaded[name][entry] for name, entry in places]
        if len(shapes := dict.fromkeys(column.shape for column in columns)) > 1:
            raise InputError(
                f"The draws of {listing(loaded)} have the shapes {listing(shapes)}. Give variables "
                "that share one (chain, draw) shape."
            )
        draws = headings.arranged(np.stack(columns, axis=2), [choice])
        found[choice.variable.name] = replace(draws, bare=not is_xarray(arrays[used[0]]))
    return found, used


def _longest(arrays: Columns, ndim: int) -> int:
    """Return the longest axis among the unlabelled arrays with so many axes."""
    shapes = (np.shape(array) for array in arrays.values() if not is_xarray(array))
    return max((max(shape) for shape in shapes if len(shape) == ndim), default=0)


def _entries(arrays: Columns, leading: int) -> Entries:
    """Give each entry of each array a heading, such as b[dose]."""
    entries: Entries = {}
    for name, given in arrays.items():
        array = by_chain_and_draw(given)
        if names_draws(array):
            ticks = [array[dim].values for dim in array.dims[2:]]
        elif np.ndim(array) >= leading:
            ticks = [range(size) for size in np.shape(array)[leading:]]
        else:
            continue
        shape = tuple(map(len, ticks))
        if np.prod(shape) <= MAX_SAMPLED_CATEGORIES:
            for entry, labels in zip(np.ndindex(shape), product(*ticks), strict=True):
                heading = f"{name}[{','.join(map(str, labels))}]" if labels else str(name)
                entries[heading] = name, (slice(None), slice(None), *entry)
    return entries


def _loaded(array: ArrayLike, is_one_chain: bool) -> Floats:
    values = as_floats(array)
    return values[None] if is_one_chain and not names_draws(array) else values
