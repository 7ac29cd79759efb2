"""Pair the rows of pandas objects by their index. pandas itself is never imported here."""

from typing import TYPE_CHECKING

from conjucheck.base.errors import InputError, listing

if TYPE_CHECKING:
    from pandas import DataFrame, Series

type Indexed = Series | DataFrame


def is_indexed(given: object) -> bool:
    """Tell a Series or a DataFrame from anything else."""
    return hasattr(given, "iloc")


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
    unpaired = [*wanted[~wanted.isin(given)], *given[~given.isin(wanted)]]
    if unpaired:
        raise InputError(
            f"{names} have different indexes: only one of them has {listing(unpaired)}. {remedy}"
        )
    return other.iloc[given.get_indexer(wanted)]
