"""Pair the draws with their weights and statistics: by label where both sides have labels."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeGuard, cast

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats, Indices, as_numbers, length_of, slices
from conjucheck.base.errors import InputError
from conjucheck.inputs.draws import bookkeeping
from conjucheck.inputs.indexes import in_order_of, is_indexed

if TYPE_CHECKING:
    from pandas import Index, Series
    from xarray import DataArray

_NAMES = "The draws and log_weights"
_BY_POSITION = "or give an array (.to_numpy()) to pair them by position."


def is_xarray(array: object) -> TypeGuard["DataArray"]:
    """Tell an array with named dims, without importing xarray."""
    return hasattr(array, "dims")


def names_draws(array: object) -> TypeGuard["DataArray"]:
    """Tell an array that says which of its axes is the draw."""
    return is_xarray(array) and "draw" in array.dims


def has_indexes(array: object) -> TypeGuard["DataArray"]:
    """Tell an array that has labels along some dim."""
    return bool(getattr(array, "indexes", None))


def by_chain_and_draw[Array](array: Array) -> "Array | DataArray":
    """Put a labelled array's chain and draw first, if its names say which they are."""
    if not is_xarray(array):
        return array
    named = array
    if "sample" in named.dims and {"chain", "draw"} <= set(named.coords):  # from arviz.extract
        named = named.unstack("sample").sortby(["chain", "draw"])
        if named.size > array.size:
            raise InputError("The draws are a random subset. Give whole chains, in their order.")
    elif "draw" not in named.dims and "sample" in named.dims:
        named = named.rename(sample="draw")
    if "draw" not in named.dims:
        return named
    if "chain" not in named.dims:
        others = [dim for dim in named.dims if bookkeeping.bare(dim) in bookkeeping.CHAIN_NAMES]
        named = named.drop_vars("chain", errors="ignore")
        named = named.rename({others[0]: "chain"}) if others else named.expand_dims("chain")
    return named.transpose("chain", "draw", ...)


def paired_with[Array](like: object, array: Array, name: str = "") -> "Array | DataArray":
    """Return an array by chain and draw, cut to those of a posterior that was sliced without it.

    Other labels are refused if the array has a `name`, and are otherwise left to the caller.
    """
    like = by_chain_and_draw(like)
    paired = by_chain_and_draw(array)
    if not (has_indexes(like) and has_indexes(paired)):
        return paired
    for dim in ("chain", "draw"):
        have = paired.indexes.get(dim)
        wanted = like.indexes.get(dim)
        if have is None or wanted is None or have.equals(wanted):
            continue
        # Draws that were cut and then numbered afresh would get the labels of the warm-up.
        may_be_renumbered = dim == "draw" and wanted.equals(have[: len(wanted)])
        if have.is_unique and wanted.isin(have).all() and not may_be_renumbered:
            paired = paired.sel({dim: wanted})
        elif name:
            raise InputError(
                f"{name!r} has other {dim} labels than the rest of the draws. Give them the same "
                "labels, or give plain arrays to pair them by position."
            )
    return paired


def plain_or_labelled(weights: ArrayLike | None) -> ArrayLike | None:
    """Return weights that are indexed by chain and draw as a DataArray, and others as they are."""
    if is_indexed(weights) and "draw" in weights.index.names and weights.index.is_unique:
        weights = weights.to_xarray()
    return by_chain_and_draw(weights)


def for_array(weights: ArrayLike | None, array: object) -> ArrayLike | None:
    """Put weights in the order of one variable's chains and draws."""
    numbers = as_numbers(weights)
    if is_xarray(array) and array.dims and numbers.ndim == 1 and not is_xarray(weights):
        # A flat vector follows the array's own layout, which may have the draw first.
        layout = array.isel(
            {dim: 0 for dim in array.dims if dim not in ("chain", "draw", "sample")}
        )
        if layout.size == numbers.size:
            weights = layout.copy(data=numbers.reshape(layout.shape))
    return paired_with(array, weights, "log_weights")


def for_index(weights: "Series", index: "Index | None") -> "Series":
    """Put weights in the order of a data frame's rows. A file's `index` is None."""
    if index is None:
        raise InputError(
            "log_weights has an index, and a file's rows have none to match it with. Index it by "
            f"chain and draw, {_BY_POSITION}"
        )
    return in_order_of(index.to_frame(), weights, _NAMES)


def for_numbers(weights: "DataArray", chain: Floats | None, draw: Floats | None) -> ArrayLike:
    """Look up each row's weight by its chain and draw, as far as both sides have those."""
    if chain is None and len(weights) > 1:
        return weights
    rows = np.zeros(1, np.intp) if chain is None else _places(weights.indexes.get("chain"), chain)
    if draw is not None:
        return weights.to_numpy()[rows, _places(weights.indexes.get("draw"), draw)]
    return weights if chain is None else weights.to_numpy()[rows[np.unique(chain, True)[1]]]


def _places(labels: "Index | None", numbers: Floats) -> Indices:
    """Return where the numbers stand among the labels. Without labels, they stand in order."""
    if labels is None:
        return np.unique(numbers, return_inverse=True)[1]
    places = labels.get_indexer(numbers) if labels.is_unique else np.array([-1])
    if np.any(places < 0):
        raise InputError(
            f"log_weights has other {labels.name} labels than the table of draws. Give them the "
            f"same labels, {_BY_POSITION}"
        )
    return places


def for_items[Item](
    weights: ArrayLike | None, items: Sequence[Item], lengths_in: Callable[[Item], list[int]]
) -> Sequence[ArrayLike | None]:
    """Give each item its own weights. The lengths of its chains are found only if need be."""
    if weights is None:
        return [None] * len(items)
    if is_indexed(weights):
        import pandas as pd

        if not all(map(is_indexed, items)):
            raise InputError(
                f"log_weights has an index, and the draws have none. Drop it, {_BY_POSITION}"
            )
        paired = for_index(weights, pd.concat(items).index).to_numpy()
        return [paired[rows] for rows in slices([length_of(item) or 0 for item in items])]
    given = cast("Sequence[ArrayLike]", weights)
    if length_of(given) == len(items):
        return [given[at : at + 1] for at in range(len(items))] if is_xarray(given) else given
    lengths = list(map(lengths_in, items))
    is_flat = as_numbers(weights).ndim == 1
    sizes = [sum(own) if is_flat else len(own) for own in lengths]
    if length_of(given) != sum(sizes):
        raise InputError(
            f"'log_weights' does not fit the {sum(map(len, lengths)):,} chains of draws. Give a "
            "row of numbers for each chain, with one for each draw."
        )
    return [cast("ArrayLike", given[rows]) for rows in slices(sizes)]
