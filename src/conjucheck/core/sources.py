"""Draws from what is in memory: arrays, data frames, mappings, xarray and ArviZ data.

These are told apart by their attributes, so that neither pandas nor xarray has to be imported.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from conjucheck.core import bookkeeping, labels
from conjucheck.core.arrays import Floats
from conjucheck.core.draws import Axis, Draws, aligned, refuse_oversize, side_by_side
from conjucheck.core.errors import InputError, listing
from conjucheck.core.limits import MAX_VALUES
from conjucheck.core.statistics import counted, weighted
from conjucheck.core.variables import Variable


def draws_in(source: Any, variables: Sequence[Variable]) -> Draws:
    """Take the variables' draws. One array serves for one variable, or for all the columns."""
    if isinstance(source, Draws):
        return source
    if hasattr(source, "columns") and (len(variables) > 1 or not variables[0].shape):
        source = {name: source[name].to_numpy() for name in source.columns}
    elif hasattr(source, "columns") and len(source.columns) > variables[0].size:
        spare = set(source.columns).difference(*variables[0].coords.values())
        own = {name: source[name] for name in sorted(filter(bookkeeping.is_statistic, spare))}
        if own:
            rest = draws_in(source.drop(columns=list(own)), variables)
            return counted(weighted(rest, own), own)
    if not (isinstance(source, Mapping) or hasattr(source, "posterior")):
        if len(variables) == 1:
            return _one_variable(source, variables[0])
        values, size = _floats(source), sum(each.size for each in variables)
        if values.ndim != 3 or values.shape[2] != size or not values.size:
            raise InputError(
                f"The draws have shape {values.shape}. Give a mapping with an array of shape "
                f"(chain, draw, ...) for each of {listing(each.name for each in variables)}."
            )
        return Draws(values, bare=True)
    group = getattr(source, "posterior", source)
    for name in (each.name for each in variables if each.name not in group):
        found = listing(getattr(group, "data_vars", group))
        raise InputError(
            f"The draws have no variable {name!r}. Name one of those they have: {found}."
        )
    draws = side_by_side([_one_variable(group[each.name], each) for each in variables])
    like = by_chain_and_draw(group[variables[0].name])
    own = _statistics_in(group, variables, like)
    # Among ArviZ's variables, a plain 'weight' is one of the model's.
    known = bookkeeping.WEIGHT_NAMES if isinstance(group, dict) else bookkeeping.LOG_WEIGHT_NAMES
    draws = weighted(draws, own, known)
    if not hasattr(source, "sample_stats"):
        return counted(draws, own)
    reported = _statistics_in(source.sample_stats, variables, like)
    return counted(weighted(draws, reported), reported)


def _statistics_in(holder: Any, variables: Sequence[Variable], like: Any) -> dict[str, Any]:
    """Return what the holder says of each draw, for the chains and draws that `like` has."""
    ours = {each.name for each in variables}
    return {
        name: _cut_like(by_chain_and_draw(holder[name]), like)
        for name in holder
        if bookkeeping.is_statistic(name) and name not in ours
    }


def _cut_like(array: Any, like: Any) -> Any:
    """Select the chains and draws of a posterior that was sliced without its statistics."""
    for dim in ("chain", "draw"):
        have, wanted = (getattr(each, "indexes", {}).get(dim) for each in (array, like))
        if have is None or wanted is None or not (have.is_unique and wanted.isin(have).all()):
            continue
        # Draws that were cut and then numbered afresh would get the labels of the warm-up.
        if dim == "chain" or not wanted.equals(have[: len(wanted)]):
            array = array.sel({dim: wanted})
    return array


def _one_variable(array: Any, variable: Variable) -> Draws:
    array = by_chain_and_draw(array)
    named = "draw" in getattr(array, "dims", ())
    if named:  # a file's values have not been loaded yet
        refuse_oversize(array.shape[0], array.shape[1], int(np.prod(array.shape[2:])))
    values = _floats(array)
    given = values.ndim
    values = values if named else _with_chain_axis(values, variable)
    axes = [_axis(array, position) for position in range(given)] if values.ndim <= given + 1 else []
    count = values.ndim - 2
    axes = axes[len(axes) - count :] if len(axes) >= count > 0 else [Axis()] * max(count, 0)
    if count < 0:
        raise InputError(f"The draws have shape {values.shape}. Give an array (chain, draw, ...).")
    if count == 1 != len(variable.shape) and values.shape[2] == variable.size and not named:
        values = variable.from_columns(values)  # all the columns, flat
        axes = [Axis()] * len(variable.shape)
    return replace(aligned(values, axes, variable), bare=not named)


def _with_chain_axis(values: Floats, variable: Variable) -> Floats:
    """Read an array that has only (draw, ...) as one chain."""
    shape, rest = variable.shape, values.shape[1:]
    one_will_do = shape == (1,) or (variable.simplex and shape[-1] == 2)
    if values.ndim and (rest == shape or (one_will_do and rest in (shape[:-1], (*shape[:-1], 1)))):
        return values[None]
    if values.ndim == 2 and len(shape) == 1:
        # Two rows that sum to 1 are a transposed (draw, category) matrix, not two chains.
        is_chains = values.shape[1] > len(values) and not np.allclose(values.sum(axis=0), 1)
        if not (one_will_do and is_chains):
            raise InputError(
                f"The draws have shape {values.shape}. Give an array of shape "
                f"(chain, draw, {shape[0]}), or (draw, {shape[0]}) for one chain."
            )
    return values


def by_chain_and_draw(array: Any) -> Any:
    """Put a labelled array's chain and draw first, if its names say which they are."""
    dims = getattr(array, "dims", ())
    if "sample" in dims and {"chain", "draw"} <= set(array.coords):  # from arviz.extract
        stacked, array = array, array.unstack("sample").sortby(["chain", "draw"])
        if array.size > stacked.size:
            raise InputError("The draws are a random subset. Give whole chains, in their order.")
    elif "draw" not in dims and "sample" in dims:
        array = array.rename(sample="draw")
    if "draw" not in getattr(array, "dims", ()):
        return array
    if "chain" not in array.dims:
        others = [dim for dim in array.dims if bookkeeping.bare(dim) in bookkeeping.COUNTERS[0]]
        array = array.drop_vars("chain", errors="ignore")
        array = array.rename({others[0]: "chain"}) if others else array.expand_dims("chain")
    return array.transpose("chain", "draw", ...)


def _floats(source: Any) -> Floats:
    try:
        values = np.asarray(source)
    except ValueError as error:
        raise InputError("The chains differ in length. Cut them to one length.") from error
    if values.dtype.kind not in "fiub":
        raise InputError(
            f"The draws are {source!r:.40}, not real numbers. Give an "
            "array of shape (chain, draw, category), ArviZ data or a path."
        )
    if values.dtype == np.float16:
        raise InputError("The draws are float16, too coarse to judge. Give float32 or float64.")
    if np.ma.isMaskedArray(source) and np.ma.is_masked(source):
        raise InputError("Some draws are masked. Cut the chains to a length that all of them have.")
    if values.size > MAX_VALUES:
        raise InputError(f"{values.size:,} values is past the limit of {MAX_VALUES:,}. Thin them.")
    return values.astype(np.float64, copy=False)


def _axis(array: Any, position: int) -> Axis:
    """Return an axis's name and labels. The default index of pandas or ArviZ names nothing."""
    name = array.dims[position] if hasattr(array, "dims") else None
    if name in ("chain", "draw"):
        return Axis()
    if hasattr(array, "columns") and position == 1:
        index, is_default = array.columns, type(array.columns).__name__ == "RangeIndex"
    elif name is not None and name in array.coords:
        index, is_default = array.coords[name].values, bool(re.search(r"(^|_)dim_\d+$", str(name)))
    else:
        return Axis(name)
    own = tuple(label.decode() if isinstance(label, bytes) else str(label) for label in index)
    return Axis(name, None if is_default and own == ("0", *labels.numbered(len(own) - 1)) else own)
