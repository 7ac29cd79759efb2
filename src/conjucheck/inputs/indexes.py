"""Read the indexes of pandas and xarray objects, and pair their rows. Neither is imported."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels, numbered

if TYPE_CHECKING:
    from pandas import DataFrame, Index, Series

type Indexed = Series | DataFrame
type PandasIndex = Index

BY_POSITION = "Give both the same labels, or give an array (.to_numpy()) to pair them by position."


class IntegerIndex(tuple[str, ...]):
    """The labels of an index of integers, which may be what is left of a default index."""

    __slots__ = ()


class DefaultIndex(IntegerIndex):
    """The labels "1", "2", ... of an object whose own index is the default, from 0."""

    __slots__ = ()


def is_indexed(given: object) -> TypeGuard[Indexed]:
    """Tell a Series or a DataFrame from anything else."""
    return hasattr(given, "iloc")


def as_pandas[T](given: T) -> T | Indexed:
    """Return a DataArray as a Series or a DataFrame if it has labels, and otherwise as an array."""
    if not (hasattr(given, "to_pandas") and hasattr(given, "dims") and hasattr(given, "ndim")):
        return given
    array: Indexed = given
    return array.to_pandas() if array.indexes and array.ndim <= 2 else array.to_numpy()


def is_default(index: PandasIndex) -> bool:
    """Tell pandas' default index from any other."""
    return type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)


def comparable(own: Labels | None, wanted: Labels) -> tuple[Labels | None, Labels]:
    """Return two sets of labels as they are to be matched. None stands for a match by position.

    A default index counts as labels, since the other object may have been sorted or filtered. It
    goes by position only with entries that were given no labels.
    """
    if not isinstance(own, IntegerIndex):
        return own, wanted
    unlabelled = not isinstance(wanted, IntegerIndex) and wanted == numbered(len(wanted))
    if isinstance(own, DefaultIndex) and unlabelled:
        return None, wanted
    return as_in_pandas(own), as_in_pandas(wanted)


def as_in_pandas(labels: Labels) -> Labels:
    """Return labels as their index has them: those of a default index start at 0."""
    return tuple(map(str, range(len(labels)))) if isinstance(labels, DefaultIndex) else labels


def in_order_of(reference: Indexed, other: Indexed, names: str) -> Indexed:
    """Return `other` with its rows in the order of the index of `reference`.

    Even the default index counts, since sorting one of the two is what would go unnoticed. `names`
    says what they are in a message, as in "X and y".
    """
    wanted, given = reference.index, other.index
    if wanted.equals(given):
        return other
    remedy = "Give them the same index, or give arrays to pair the rows by position."
    if not (wanted.is_unique and given.is_unique):
        raise InputError(f"{names} have different indexes, in which labels are repeated. {remedy}")
    wanted, given = wanted.to_flat_index(), given.to_flat_index()  # they may differ in depth
    unpaired = [*wanted[~wanted.isin(given)], *given[~given.isin(wanted)]]
    if unpaired:
        raise InputError(
            f"{names} have different indexes: only one of them has {listing(unpaired)}. {remedy}"
        )
    return other.iloc[given.get_indexer(wanted)]


def in_one_order(parts: Sequence[object], names: str) -> list[object]:
    """Put the rows of all parts in the order of the first that has an index."""
    parts = [as_pandas(part) for part in parts]
    indexed = [part for part in parts if is_indexed(part)]
    if all(part.index.equals(indexed[0].index) for part in indexed):
        return parts
    ordered = [in_order_of(indexed[0], part, names) if is_indexed(part) else part for part in parts]
    if not all(is_indexed(part) or _is_constant(part) for part in parts):
        raise InputError(
            f"{names} have indexes in different orders, so it is not known which order the values "
            "without an index are in. Sort them all alike, or give them all an index."
        )
    return ordered


def _is_constant(part: object) -> bool:
    values = np.asarray(part, dtype=object)
    return bool(np.all(values == values[:1])) if values.ndim else True
