"""Draws from whatever is in memory.

The kinds are told apart by their attributes, so that neither pandas nor xarray has to be imported.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from conjucheck.core.arrays import length_of
from conjucheck.core.draws import Draws
from conjucheck.core.errors import InputError, listing
from conjucheck.core.indexes import is_indexed
from conjucheck.inputs.arrays import flat_draws, labelled_like, one_variable
from conjucheck.inputs.bookkeeping import is_statistic
from conjucheck.inputs.chains import gathered, joined
from conjucheck.inputs.frames import as_frame, frame_chains, with_rows_paired
from conjucheck.inputs.groups import group_chains
from conjucheck.inputs.samplers import sampler_chains
from conjucheck.inputs.selection import Selection
from conjucheck.inputs.statistics import counted
from conjucheck.inputs.weights import weighted


def draws_in(source: Any, wanted: Selection) -> Draws:
    """Take the variables' draws, in the problem's order and with chains of one length."""
    return source if isinstance(source, Draws) else joined(chains_in(source, wanted))


def chains_in(source: Any, wanted: Selection) -> list[Draws]:
    """Return the draws in parts, each of which has chains of one length."""
    if (found := sampler_chains(source, wanted)) is not None:
        return found
    if _is_list_of_rows(source):
        import pandas as pd

        source = pd.DataFrame(source)
    if chains := _separate_chains(source):
        return [gathered(chains, wanted, chains_in)]
    source, wanted = with_rows_paired(source, wanted)
    if hasattr(source, "columns"):
        return frame_chains(_as_pandas(source), wanted)
    if is_indexed(source) and len(wanted.variables) == 1:
        source = {wanted.variables[0].name: source}
    if isinstance(source, dict) and (frame := as_frame(source, wanted)) is not None:
        return frame_chains(frame, wanted)
    if isinstance(source, Mapping) or hasattr(source, "posterior"):
        return group_chains(source, wanted)
    return _array_chains(source, wanted)


def _array_chains(array: Any, wanted: Selection) -> list[Draws]:
    """Read one array, which serves for one variable or for all the columns."""
    if wanted.pieces:
        raise InputError("An array has no names for var_name to refer to. Give a mapping of names.")
    if len(wanted.variables) == 1:
        draws = one_variable(array, wanted.variables[0])
    else:
        draws = flat_draws(array, wanted.variables)
    if wanted.is_renamed:
        names = listing(each.name for each in wanted.variables)
        draws = draws.noting(f"The draws name no variables, so they were taken as {names}.")
    return counted(weighted(draws, {}, labelled_like(array, wanted)), {}, wanted.discard)


def _as_pandas(frame: Any) -> Any:
    """Convert a data frame of Polars or Arrow."""
    return frame if is_indexed(frame) else frame.to_pandas()


def _is_list_of_rows(source: Any) -> bool:
    if not (isinstance(source, list | tuple) and source and isinstance(source[0], dict)):
        return False
    return all(np.isscalar(value) or value is None for value in source[0].values())


def _separate_chains(source: Any) -> list[Any]:
    """Return an item for each chain, where the source cannot be taken as whole arrays."""
    if isinstance(source, dict):
        drawn = (each for name, each in source.items() if not is_statistic(name))
        ragged = next(filter(_is_ragged, drawn), ())
        by_chain = {name: each for name, each in source.items() if length_of(each) == len(ragged)}
        return [{name: by_chain[name][at] for name in by_chain} for at in range(len(ragged))]
    if not isinstance(source, list | tuple):
        return []
    if all(isinstance(each, Mapping) or hasattr(each, "columns") for each in source):
        return list(source)
    return [[each] for each in source] if _is_ragged(source) else []


def _is_ragged(values: Any) -> bool:
    return isinstance(values, list | tuple) and len(set(map(length_of, values))) > 1
