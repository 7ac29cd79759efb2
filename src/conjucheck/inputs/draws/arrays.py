"""Draws from single arrays, with or without named dims."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from conjucheck.base import labels
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.base.limits import MAX_VALUES
from conjucheck.core.draws import Axis, Draws, aligned, refuse_oversize
from conjucheck.core.variables import Variable
from conjucheck.inputs.draws import bookkeeping


def flat_draws(array: Any, variables: Sequence[Variable]) -> Draws:
    """Read an array that has all the variables' columns on its last axis."""
    if len(variables) == 1:
        return one_variable(array, variables[0])
    values = as_floats(by_chain_and_draw(array))
    size = sum(each.size for each in variables)
    if values.ndim != 3 or values.shape[2] != size or not values.size:
        raise InputError(
            f"The draws have shape {values.shape}, and the problem has {size:,} columns. Give a "
            "mapping with an array of shape (chain, draw, ...) for each of "
            f"{listing(each.name for each in variables)}."
        )
    return Draws(values, bare="draw" not in getattr(array, "dims", ()))


def paired_with(like: Any, array: Any, name: str) -> Any:
    """Return an array by chain and draw, with the same labels on those as `like` has."""
    like = by_chain_and_draw(like)
    array = cut_like(like, by_chain_and_draw(array))
    for dim in ("chain", "draw"):
        have, wanted = _index(array, dim), _index(like, dim)
        if have is not None and wanted is not None and not have.equals(wanted):
            raise InputError(
                f"{name!r} has other {dim} labels than the rest of the draws. Give them the same "
                "labels, or give plain arrays to pair them by position."
            )
    return array


def cut_like(like: Any, array: Any) -> Any:
    """Select the chains and draws of a posterior that was sliced without its statistics."""
    for dim in ("chain", "draw"):
        have, wanted = _index(array, dim), _index(like, dim)
        if have is None or wanted is None or have.equals(wanted):
            continue
        # Draws that were cut and then numbered afresh would get the labels of the warm-up.
        may_be_renumbered = dim == "draw" and wanted.equals(have[: len(wanted)])
        if have.is_unique and wanted.isin(have).all() and not may_be_renumbered:
            array = array.sel({dim: wanted})
    return array


def _index(array: Any, dim: str) -> Any:
    return getattr(array, "indexes", {}).get(dim)


def one_variable(array: Any, variable: Variable) -> Draws:
    """Read an array of shape (chain, draw, ...), or (draw, ...) for one chain."""
    array = by_chain_and_draw(array)
    named = "draw" in getattr(array, "dims", ())
    if named:  # a file's values have not been loaded yet
        refuse_oversize(array.shape[0], array.shape[1], int(np.prod(array.shape[2:])))
    values = as_floats(array)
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
        others = [dim for dim in array.dims if bookkeeping.bare(dim) in bookkeeping.CHAIN_NAMES]
        array = array.drop_vars("chain", errors="ignore")
        array = array.rename({others[0]: "chain"}) if others else array.expand_dims("chain")
    return array.transpose("chain", "draw", ...)


def as_floats(source: Any) -> Floats:
    """Convert draws to float64, and refuse what would then be misjudged."""
    try:
        values = np.asarray(source)
    except ValueError as error:
        raise InputError("The draws differ in shape. Give each draw all of its entries.") from error
    if values.dtype.kind not in "fiub":
        raise InputError(
            f"The draws are {source!r:.40}, not real numbers. Give an "
            "array of shape (chain, draw, category), a table, ArviZ data or a path."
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
