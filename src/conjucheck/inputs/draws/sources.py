"""Draws from whatever is in memory.

The kinds are told apart by their attributes, so that neither pandas nor xarray has to be imported.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard, cast

import numpy as np

from conjucheck.base.arrays import as_numbers, length_of
from conjucheck.base.errors import InputError, listing
from conjucheck.core.draws import Draws
from conjucheck.inputs.draws.arrays import flat_draws
from conjucheck.inputs.draws.bookkeeping import is_statistic
from conjucheck.inputs.draws.chains import counted, gathered, joined
from conjucheck.inputs.draws.frames import as_frame, frame_chains, with_rows_paired
from conjucheck.inputs.draws.groups import group_chains
from conjucheck.inputs.draws.pairing import for_array, is_xarray
from conjucheck.inputs.draws.samplers import sampler_chains
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.weights import weighted
from conjucheck.inputs.indexes import is_indexed

if TYPE_CHECKING:
    from pandas import DataFrame


def draws_in(source: object, wanted: Selection) -> Draws:
    """Take the variables' draws, in the problem's order and with chains of one length."""
    if isinstance(source, Draws):
        return source
    return joined(chains_in(source, wanted)).naming(wanted.names)


def chains_in(source: object, wanted: Selection) -> list[Draws]:
    """Return the draws in parts, each of which has chains of one length."""
    if (found := sampler_chains(source, wanted)) is not None:
        return found
    source = _from_rows(source, wanted)
    if chains := _separate_chains(source):
        return [gathered(chains, wanted, chains_in)]
    if hasattr(source, "columns"):
        # Polars and Arrow have data frames of their own.
        frame = source if is_indexed(source) else cast("DataFrame", source).to_pandas()
        return frame_chains(frame, wanted)
    if is_indexed(source) and len(wanted.variables) == 1:
        source = {wanted.variables[0].name: source}
    if isinstance(source, dict):
        source, wanted = with_rows_paired(source, wanted)
        if (frame := as_frame(source, wanted)) is not None:
            return frame_chains(frame, wanted)
    if isinstance(source, Mapping) or hasattr(source, "posterior"):
        return group_chains(source, wanted)
    return _array_chains(source, wanted)


def _array_chains(array: object, wanted: Selection) -> list[Draws]:
    """Read one array, which serves for one variable or for all the columns."""
    if wanted.pieces:
        raise InputError("An array has no names for var_name to refer to. Give a mapping of names.")
    draws = flat_draws(array, wanted.variables)
    if wanted.is_renamed:
        names = listing(each.name for each in wanted.variables)
        draws = draws.noting(f"The draws name no variables, so they were taken as {names}.")
    wanted = replace(wanted, log_weights=for_array(wanted.log_weights, array))
    return counted(weighted(draws, {}, wanted), {}, wanted.discard)


def _from_rows(source: object, wanted: Selection) -> object:
    """Make a table of a list that has a labelled row for each draw, and leave all else as it is."""
    if not (isinstance(source, list | tuple) and source):
        return source
    first = source[0]
    if not (isinstance(first, dict) or (is_indexed(first) and first.ndim == 1)):
        return source
    import pandas as pd

    if is_indexed(first):
        return pd.DataFrame(source) if isinstance(first.index[0], str) else source
    if all(length_of(value) is None for value in first.values()):
        return pd.DataFrame(source)
    shapes = [(as_numbers(first.get(each.name)).shape, each.shape) for each in wanted.variables]
    if all(given == own for given, own in shapes) and any(own for _, own in shapes):
        return pd.DataFrame(source).to_dict("list")
    return source


def _separate_chains(source: object) -> list[object]:
    """Return an item for each chain, where the source cannot be taken as whole arrays."""
    if isinstance(source, dict):
        drawn = (each for name, each in source.items() if not is_statistic(name))
        lengths = [length_of(chain) or 0 for chain in next(filter(_is_by_chain, drawn), ())]
        if not lengths:
            return []
        split = {name: _by_chain(each, lengths) for name, each in source.items()}
        return [{name: split[name][at] for name in split} for at in range(len(lengths))]
    if not _is_by_chain(source):
        return []
    return [each if _is_labelled(each) else [each] for each in source]


def _by_chain(values: object, lengths: list[int]) -> Sequence[object]:
    """Split one entry of a mapping: it is given by chain, for all draws in turn, or as a total."""
    if length_of(values) == len(lengths):
        return list(cast("Sequence[object]", values))
    if length_of(values) == sum(lengths):
        return np.split(np.asarray(values), np.cumsum(lengths)[:-1])
    if length_of(values) is None:
        return [values, *[0] * (len(lengths) - 1)]
    return [values] * len(lengths)


def _is_by_chain(values: object) -> TypeGuard[Sequence[object]]:
    """Tell a list that would lose something as one array: its items' labels, or their lengths."""
    if not isinstance(values, list | tuple):
        return False
    return any(map(_is_labelled, values[:1])) or len(set(map(length_of, values))) > 1


def _is_labelled(item: object) -> bool:
    return isinstance(item, Mapping) or is_xarray(item) or is_indexed(item)
