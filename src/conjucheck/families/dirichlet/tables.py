"""Validate a table of counts, with a row for each group, and its prior."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import cast

import numpy as np

from conjucheck.analytic import Dirichlet, make_prior
from conjucheck.base import labels
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels
from conjucheck.base.limits import MAX_CATEGORIES, MAX_GROUPS, MAX_TOTAL
from conjucheck.inputs.categories import read_counts
from conjucheck.inputs.indexes import BY_POSITION, DefaultIndex, as_pandas, comparable, is_indexed
from conjucheck.inputs.labelled import aligned, checked_labels, index_labels

# What pandas, R and spreadsheets call a row or a column of totals.
_MARGINS = ("all", "sum", "total")


def is_table(given: object) -> bool:
    """Tell rows of numbers from numbers."""
    if hasattr(given, "ndim"):
        return bool(given.ndim == 2)
    if not isinstance(given, Mapping | list | tuple):
        return False
    first = next(iter(given.values() if isinstance(given, Mapping) else given), None)
    return isinstance(first, Mapping | list | tuple | Dirichlet) or getattr(first, "ndim", 0) == 1


def labelled(
    counts: Iterable[object], names: Sequence[str], groups: Sequence[str]
) -> dict[str, object]:
    """Return a list of counts, or rows of them, as mappings."""
    if groups:
        counts = [labelled(cast(Iterable[object], row), names, ()) for row in counts]
    return dict(zip(checked_labels(groups or names), counts, strict=True))


def parse_table(counts: object, prior: object) -> tuple[Labels, Labels, Floats, list[Dirichlet]]:
    """Return the groups, the categories, the counts, and each group's prior."""
    own, rows = rows_of(counts)
    groups = own or labels.numbered(len(rows))
    if not 0 < len(rows) <= MAX_GROUPS:
        raise InputError(f"The table has {len(rows):,} rows. Give from 1 to {MAX_GROUPS:,} groups.")
    parsed = [_in_group(group, read_counts, row) for group, row in zip(groups, rows, strict=True)]
    names = _categories([given for given, _ in parsed if given])
    names = names or labels.numbered(len(parsed[0][1]))
    if len(groups) * len(names) > MAX_CATEGORIES:
        raise InputError(
            f"{len(groups):,} groups by {len(names):,} categories is past the limit of "
            f"{MAX_CATEGORIES:,} counts. Merge some."
        )
    table = np.zeros((len(groups), len(names)))
    for row, group, (given, values) in zip(table, groups, parsed, strict=True):
        if len(values) != len(names):
            lacking = f", and none for {listing(set(names) - set(given))}" if given else ""
            raise InputError(
                f"Group {group!r} has {len(values)} counts for {len(names)} categories{lacking}. "
                "Give every group a count for each, with 0 for no answers."
            )
        row[:] = _in_group(group, partial(aligned, given, labels=names, noun="count"), values)
    for own_labels, lines in ((groups, table), (names, table.T)):
        is_named_total = own_labels[-1].casefold() in _MARGINS
        if is_named_total and np.array_equal(lines[-1], lines[:-1].sum(axis=0)):
            raise InputError(
                f"{own_labels[-1]!r} holds the totals of the table. Leave it out, as with "
                "pandas.crosstab(..., margins=False)."
            )
    if table.sum() > MAX_TOTAL:
        raise InputError(f"The counts total more than the limit of {MAX_TOTAL:g}. Use fewer data.")
    return groups, names, table, _priors(prior, groups, names)


def _categories(rows: list[Labels]) -> Labels:
    """Return all labels of the rows that have any, and a default index if there is no other."""
    named = [row for row in rows if not isinstance(row, DefaultIndex)] or rows
    every = tuple(dict.fromkeys(name for row in named for name in row))
    # The row itself knows whether its labels came from an index.
    return next((row for row in named if row == every), every)


def _priors(prior: object, groups: Labels, names: Labels) -> list[Dirichlet]:
    if not is_table(prior):
        return [make_prior(prior, names)] * len(groups)
    own, rows = rows_of(prior)
    own, wanted = comparable(own, groups)
    order = range(len(rows)) if own is None else labels.order(wanted, own, [str])
    if not len(order) == len(rows) == len(groups):
        raise InputError(
            f"The prior has the rows {listing(own or labels.numbered(len(rows)))}, and the groups "
            f"are {listing(wanted)}. Give a row for each group, or one prior for all. {BY_POSITION}"
        )
    pairs = zip(groups, order, strict=True)
    return [_in_group(group, lambda row: make_prior(row, names), rows[at]) for group, at in pairs]


def rows_of(table: object) -> tuple[Labels | None, list[object]]:
    """Return the labels of a table's rows, if it has any, and the rows."""
    table = as_pandas(table)
    if isinstance(table, Mapping):
        return checked_labels(table), list(table.values())
    if is_indexed(table) and hasattr(table, "iterrows"):
        return index_labels(table.index), [row for _, row in table.iterrows()]
    return None, list(cast(Iterable[object], table))


def _in_group[R, T](group: str, parse: Callable[[R], T], row: R) -> T:
    try:
        return parse(row)
    except InputError as error:
        raise InputError(f"Group {group!r}: {error}") from None
