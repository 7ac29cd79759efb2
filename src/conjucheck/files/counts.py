"""Labelled counts, and how the rows of any file are added up to them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from conjucheck.base.errors import InputError, listing
from conjucheck.base.limits import MAX_CATEGORIES, MAX_TOTAL
from conjucheck.files.factor import Factor, Ints

MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
COUNT_NAME = re.compile(r"counts?|freq|frequency|n", re.I)
TOTAL_NAME = re.compile(r"(grand )?(totals?|totale|totalt|sum|summe|summa|gesamt):?", re.I)

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,4})?", re.I)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,' \u2019_])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")
_LETTER_CODE = re.compile(r"\w|((\w)\2)+")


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


def added_up(keys: Sequence[Factor], values: Ints, notes: list[str], *, ordered: bool) -> Counts:
    """Add up the values by label, the first key, and by group if there is a second."""
    if (total := values.sum(dtype=float)) > MAX_TOTAL:
        raise InputError(f"The total {total:,.0f} is past the limit of {MAX_TOTAL:g}.")
    merged, notes, values = [], list(notes), values.copy()
    for key, noun in zip(keys, ("answer", "group"), strict=False):
        if len(key.levels) == 1:
            raise InputError(f"There are no {noun}s to count: every {noun} is blank.")
        merged.append(_merge_spellings(key, values, noun, notes, ordered=ordered))
        if blanks := int(values[key.codes == 0].sum()):
            notes.append(_blanks_note(blanks, noun, ordered=ordered))
            values[key.codes == 0] = 0
    labels, *by = merged
    groups = tuple(by[0].levels[1:]) if by else ()
    _refuse_oversize(len(labels.levels) - 1, len(groups))
    table = np.zeros((1 + len(groups), len(labels.levels)), dtype=np.int64)
    np.add.at(table.reshape(-1), labels.codes + (by[0].codes * table.shape[1] if by else 0), values)
    return Counts(
        labels=tuple(labels.levels[1:]),
        values=tuple(table[:, 1:].sum(axis=0).tolist()),
        ordered=ordered,
        notes=tuple(notes),
        groups=groups,
        rows=tuple(map(tuple, table[1:, 1:].tolist())),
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
    key: Factor, values: Ints, noun: str, notes: list[str], *, ordered: bool
) -> Factor:
    """Give each level its commonest spelling, and note that. Sort levels that have no order."""
    sums = dict(zip(key.levels, key.sums(values).tolist(), strict=True))
    spellings = defaultdict(list)
    for level in key.levels[1:]:
        spellings[label_key(level)].append(level)
    names = {"": ""}
    for alike in spellings.values():
        alike.sort(key=lambda level: (-sums[level], level))
        names |= dict.fromkeys(alike, alike[0])
        if len(alike) > 1:
            notes.append(f"The {noun}s {listing(alike)} were counted together as {alike[0]!r}.")
    levels = [alike[0] for alike in spellings.values()]
    if not ordered:
        levels.sort(key=lambda level: (number(level) or 0, level.casefold(), level))
    codes = {level: code for code, level in enumerate(["", *levels])}
    return Factor(list(codes), np.array([codes[names[level]] for level in key.levels])[key.codes])


def label_key(label: str) -> str:
    """Return what the spellings of one answer have in common."""
    key = unicodedata.normalize("NFKC", label).rstrip(".") or label
    # Letter case is all that tells the genotypes AA, Aa and aa apart.
    return key if _LETTER_CODE.fullmatch(key.casefold()) else key.casefold()


def heading_words(heading: str) -> list[str]:
    """Split a heading such as finalWeight_2020 into its words, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def number(cell: str) -> Decimal | None:
    """Read a number however it is punctuated, or return None for any other text."""
    text = cell.replace("\u2212", "-").removesuffix("%").rstrip()
    if grouped := _THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1], "")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
