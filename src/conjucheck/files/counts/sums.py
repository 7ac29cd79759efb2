"""Labelled counts, and how the rows of any file are added up to them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from conjucheck.base.errors import InputError, listing
from conjucheck.base.limits import MAX_CATEGORIES, MAX_TOTAL
from conjucheck.files.counts.cells import label_key, number

if TYPE_CHECKING:
    from pandas import DataFrame, Series

# Rows are a data frame with this column, and with the file's columns as categories, by position.
COUNT = "count"


@dataclass(frozen=True)
class Counts:
    """Counts as a file gives them.

    Attributes
    ----------
    labels : tuple of str
    values : tuple of int
        The count of each label, over all groups.
    ordered : bool
        False where the file gives the categories no order: one row per answer.
    notes : tuple of str
        Whole sentences on what was assumed or left out while reading.
    groups : tuple of str
        Empty unless a column of groups was named.
    rows : tuple of tuple of int
        The counts of each group, in the order of `labels`.
    groups_ordered : bool
        False where there are groups and the file gives them no order.
    """

    labels: tuple[str, ...]
    values: tuple[int, ...]
    ordered: bool = True
    notes: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    rows: tuple[tuple[int, ...], ...] = ()
    groups_ordered: bool = True


def added_up(rows: "DataFrame", keys: Sequence[int], notes: list[str], *, ordered: bool) -> Counts:
    """Add up the rows by label, the first key, and by group if there is a second."""
    counts = rows[COUNT]
    if (total := counts.to_numpy().sum(dtype=float)) > MAX_TOTAL:
        raise InputError(f"The total {total:,.0f} is past the limit of {MAX_TOTAL:g}.")
    merged = []
    for at, noun in zip(keys, ("answer", "group"), strict=False):
        sums = counts.groupby(rows[at], observed=False).sum().to_dict()
        blanks = sums.pop("", 0)
        if not sums:
            raise InputError(f"There are no {noun}s to count: every {noun} is blank.")
        merged.append(_merge_spellings(rows[at], sums, noun, notes, ordered=ordered))
        if blanks:
            notes.append(_blanks_note(blanks, noun, ordered=ordered))
            counts = counts.mask(rows[at] == "", 0)
    labels = tuple(merged[0].cat.categories.tolist())
    groups = tuple(merged[1].cat.categories.tolist()) if len(keys) > 1 else ()
    _refuse_oversize(len(labels), len(groups))
    table = counts.groupby(merged, observed=False).sum().to_numpy().reshape(len(labels), -1)
    return Counts(
        labels=labels,
        values=tuple(table.sum(axis=1).tolist()),
        ordered=ordered,
        notes=tuple(notes),
        groups=groups,
        rows=tuple(map(tuple, table.T.tolist())) if groups else (),
        groups_ordered=ordered or not groups,
    )


def _refuse_oversize(categories: int, groups: int) -> None:
    if categories * max(groups, 1) > MAX_CATEGORIES:
        cells = f" in each of {groups:,} groups" if groups else ""
        raise InputError(
            f"{categories:,} categories{cells} is past the limit of {MAX_CATEGORIES:,} in all. "
            "Merge the rare ones."
        )


def _blanks_note(blanks: int, noun: str, *, ordered: bool) -> str:
    if ordered:
        blank = "label" if noun == "answer" else noun
        return f"A count of {blanks:,} with a blank {blank} was left out."
    answers, were = ("answer", "was") if blanks == 1 else ("answers", "were")
    which = f"blank {answers}" if noun == "answer" else f"{answers} with a blank group"
    return f"{blanks:,} {which} {were} left out."


def _merge_spellings(
    column: "Series", sums: dict[str, int], noun: str, notes: list[str], *, ordered: bool
) -> "Series":
    """Give each level its commonest spelling, and note that. Sort levels that have no order."""
    import pandas as pd

    spellings = defaultdict(list)
    for level in sums:
        spellings[label_key(level)].append(level)
    for alike in spellings.values():
        if len(alike) > 1:
            alike.sort(key=lambda level: (-sums[level], level))
            notes.append(f"The {noun}s {listing(alike)} were counted together as {alike[0]!r}.")
    merged = list(spellings.values())
    if not ordered:
        merged.sort(key=lambda alike: (number(alike[0]) or 0, alike[0].casefold(), alike[0]))
    places = {level: place for place, alike in enumerate(merged) for level in alike}
    codes = [places.get(level, -1) for level in column.cat.categories.tolist()]
    by_code = pd.Categorical.from_codes(codes, pd.Index([each[0] for each in merged], dtype=object))
    return pd.Series(by_code.take(column.array.codes), column.index)
