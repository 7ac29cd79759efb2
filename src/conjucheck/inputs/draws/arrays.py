"""Draws from single arrays, with or without named dims."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conjucheck.base import labels
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.base.limits import MAX_VALUES
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.core.variables import Variable
from conjucheck.inputs.draws.matching import Axis, aligned
from conjucheck.inputs.draws.pairing import by_chain_and_draw, is_xarray, names_draws


def flat_draws(array: object, variables: Sequence[Variable]) -> Draws:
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
    return Draws(values, bare=not names_draws(array))


def one_variable(array: object, variable: Variable) -> Draws:
    """Read an array of shape (chain, draw, ...), or (draw, ...) for one chain."""
    array = by_chain_and_draw(array)
    named = names_draws(array)
    values = as_floats(array)
    axes = [_axis(array, position) for position in range(values.ndim)]
    values = values if named else _with_chain_axis(values, variable)
    count = values.ndim - 2
    if count < 0:
        raise InputError(f"The draws have shape {values.shape}. Give an array (chain, draw, ...).")
    axes = axes[len(axes) - count :]
    if count == 1 != len(variable.shape) and values.shape[2] == variable.size and not named:
        values = variable.from_columns(values)  # all the columns, flat
        axes = [Axis()] * len(variable.shape)
    return replace(aligned(values, axes, variable), bare=not named)


def _with_chain_axis(values: Floats, variable: Variable) -> Floats:
    """Read an array that has only (draw, ...) as one chain."""
    shape = variable.shape
    rest = values.shape[1:]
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


def as_floats(source: object) -> Floats:
    """Convert draws to float64, and refuse what would then be misjudged."""
    if names_draws(source):  # a file's values have not been loaded yet
        refuse_oversize(source.shape[0], source.shape[1], math.prod(source.shape[2:]))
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


def _axis(array: object, position: int) -> Axis:
    """Return an axis's name and labels. The default index of pandas or ArviZ names nothing."""
    name = array.dims[position] if is_xarray(array) else None
    if name in ("chain", "draw"):
        return Axis()
    if hasattr(array, "columns") and position == 1:
        index = array.columns
        is_default = type(index).__name__ == "RangeIndex"
    elif is_xarray(array) and name in array.coords:
        index = array.coords[name].values
        is_default = bool(re.search(r"(^|_)dim_\d+$", str(name)))
    else:
        return Axis(name)
    own = tuple(label.decode() if isinstance(label, bytes) else str(label) for label in index)
    is_counted = is_default and own == ("0", *labels.numbered(len(own) - 1))
    return Axis(name, first=0) if is_counted else Axis(name, own)
