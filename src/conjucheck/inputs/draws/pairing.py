"""Pair the argument `log_weights` with the draws: by label where both have labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conjucheck.base.arrays import Floats, Indices, as_numbers, length_of
from conjucheck.base.errors import InputError
from conjucheck.inputs.draws.arrays import by_chain_and_draw, paired_with
from conjucheck.inputs.indexes import in_order_of, is_indexed

_NAMES = "The draws and log_weights"
_BY_POSITION = "or give an array (.to_numpy()) to pair them by position."


def plain_or_labelled(weights: Any) -> Any:
    """Return weights that are indexed by chain and draw as a DataArray, and others as they are."""
    if is_indexed(weights) and "draw" in weights.index.names and weights.index.is_unique:
        weights = weights.to_xarray()
    return by_chain_and_draw(weights)


def for_array(array: Any, weights: Any) -> Any:
    """Put weights in the order of one variable's chains and draws."""
    dims = getattr(array, "dims", ())
    if dims and np.ndim(as_numbers(weights)) == 1 and not hasattr(weights, "dims"):
        # A flat vector follows the array's own layout, which may have the draw first.
        layout = array.isel({dim: 0 for dim in dims if dim not in ("chain", "draw", "sample")})
        if layout.size == len(weights):
            weights = layout.copy(data=np.reshape(as_numbers(weights), layout.shape))
    return paired_with(array, plain_or_labelled(weights), "log_weights")


def for_rows(weights: Any, chain: Floats | None, draw: Floats | None, index: Any) -> Any:
    """Put labelled weights in the order of a table's rows. A file's `index` is None."""
    if getattr(weights, "indexes", None):
        return _by_numbers(weights, chain, draw)
    if not is_indexed(weights):
        return weights
    if index is not None:
        return in_order_of(index.to_frame(), weights, _NAMES)
    raise InputError(
        "log_weights has an index, and a file's rows have none to match it with. Index it by "
        f"chain and draw, {_BY_POSITION}"
    )


def _by_numbers(weights: Any, chain: Floats | None, draw: Floats | None) -> Any:
    """Look up each row's weight by its chain and draw, as far as both sides have those."""
    if chain is None and len(weights) > 1:
        return weights
    chain_labels, draw_labels = (weights.indexes.get(dim) for dim in ("chain", "draw"))
    rows = np.zeros(1, np.intp) if chain is None else _places(chain_labels, chain)
    if draw is not None:
        return weights.to_numpy()[rows, _places(draw_labels, draw)]
    return weights if chain is None else weights.to_numpy()[rows[np.unique(chain, True)[1]]]


def _places(labels: Any, numbers: Floats) -> Indices:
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


def for_items(weights: Any, items: Sequence[Any]) -> list[Any] | None:
    """Give each chain or file its own weights, or return None if that takes knowing their sizes."""
    if weights is None:
        return [None] * len(items)
    if is_indexed(weights) and all(map(is_indexed, items)):
        import pandas as pd

        paired = in_order_of(pd.concat(items), weights, _NAMES)
        return np.split(paired.to_numpy(), np.cumsum([len(each) for each in items])[:-1])
    if is_indexed(weights):
        raise InputError(
            f"log_weights has an index, and the draws have none. Drop it, {_BY_POSITION}"
        )
    if length_of(weights) != len(items):
        return None
    return [
        weights[at : at + 1] if hasattr(weights, "dims") else weights[at]
        for at in range(len(items))
    ]


def by_sizes(weights: Any, lengths: Sequence[Sequence[int]]) -> list[Any]:
    """Split weights among items that have chains of these lengths."""
    is_flat = as_numbers(weights).ndim == 1
    sizes = list(map(sum if is_flat else len, lengths))
    if length_of(weights) != sum(sizes):
        raise InputError(
            f"'log_weights' does not fit the {sum(map(len, lengths)):,} chains of draws. Give a "
            "row of numbers for each chain, with one for each draw."
        )
    ends = np.cumsum(sizes).tolist()
    return [weights[end - size : end] for size, end in zip(sizes, ends, strict=True)]
