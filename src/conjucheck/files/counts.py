"""Labelled counts, and the checks on each cell that claims to be one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from conjucheck.core.errors import InputError, listing
from conjucheck.core.limits import MAX_CATEGORIES, MAX_TOTAL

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
    ordered : bool
        False where the file gives the categories no order: one row per answer.
    notes : tuple of str
        Whole sentences on what was assumed or left out while reading.
    """

    labels: tuple[str, ...]
    values: tuple[int, ...]
    ordered: bool = True
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.labels:
            raise InputError("There are no answers to count.")
        if len(self.labels) > MAX_CATEGORIES:
            raise InputError(
                f"{len(self.labels):,} categories is past the limit of {MAX_CATEGORIES:,}. "
                "Group the rare ones."
            )
        if sum(self.values) > MAX_TOTAL:
            raise InputError(f"The total {sum(self.values):,} is past the limit of {MAX_TOTAL:g}.")


class Entry(NamedTuple):
    """A label and its count, both as written."""

    line: int
    label: str
    text: str

    def refusal(self, fault: str) -> InputError:
        """Say where the count is, and what is wrong with it."""
        return InputError(f"Line {self.line}: the count {self.text!r} for {self.label!r} {fault}")


def label_key(label: str) -> str:
    """Return what the spellings of one answer have in common."""
    key = unicodedata.normalize("NFKC", label).rstrip(".") or label
    # Letter case is all that tells the genotypes AA, Aa and aa apart.
    return key if _LETTER_CODE.fullmatch(key.casefold()) else key.casefold()


def merge_spellings(tally: Iterable[tuple[str, int]]) -> tuple[dict[str, int], list[str]]:
    """Add up each answer's spellings under the commonest, and say which were merged."""
    groups: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for answer, times in tally:
        groups[label_key(answer)][answer] += times
    counts, notes = {}, []
    for group in groups.values():
        label, *others = sorted(group, key=lambda answer: (-group[answer], answer))
        counts[label] = sum(group.values())
        if others:
            notes.append(
                f"The answers {listing([label, *others])} were counted together as {label!r}."
            )
    return counts, notes


def number(cell: str) -> Decimal | None:
    """Read a number however it is punctuated, or return None for any other text."""
    text = cell.replace("\u2212", "-").removesuffix("%").rstrip()
    if grouped := _THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1], "")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def whole_counts(entries: Sequence[Entry], *, comma_separated: bool) -> list[int]:
    """Read each entry's count, and refuse any that is not plainly a whole number of answers."""
    values = [_checked_number(entry, comma_separated) for entry in entries]
    total = sum(values)
    # Twice the whole is a column of proportions with its total row.
    proportions = any(abs(float(total) - whole) <= whole / 50 for whole in (1, 2, 100, 200))
    for entry, value in zip(entries, values, strict=True):
        if entry.text.endswith("%") or (value % 1 and proportions):
            raise entry.refusal("is a proportion. Give counts: the number of answers of each kind.")
        if value % 1:
            raise entry.refusal("is not a whole number. Give unweighted counts.")
    return [int(value) for value in values]


def _checked_number(entry: Entry, comma_separated: bool) -> Decimal:
    value = number(entry.text)
    if value is None:
        fault = "is missing" if entry.text.casefold() in MISSING else "is not a number"
        raise entry.refusal(f"{fault}. Give a whole number, or 0 for no answers.")
    if value < 0:
        raise entry.refusal("is negative. Give a whole number from 0 up.")
    if value > MAX_TOTAL:
        raise entry.refusal(f"is past the limit of {MAX_TOTAL:g}.")
    # Where commas separate the cells, a comma within a number is no decimal mark.
    marks = "." if comma_separated else ".,"
    if re.fullmatch(rf"[1-9]\d{{0,2}}[{marks}]\d{{3}}", entry.text):
        raise entry.refusal(f"could be a decimal or {value}. Write whole numbers in digits only.")
    return value
