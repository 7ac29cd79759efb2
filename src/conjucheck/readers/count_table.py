"""Counts from a table that has one entry for each category."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from conjucheck.errors import InputError
from conjucheck.limits import MAX_CATEGORIES
from conjucheck.readers.count_layout import COLUMN_HINT, find_entries
from conjucheck.readers.counts import TOTAL_NAME, Counts, Entry, label_key, whole_counts
from conjucheck.readers.delimited import HEAD_LINES, Row

# These may also be answers, so they are totals only where the sum agrees.
_MAYBE_TOTAL = re.compile(r"|all|overall|(total|sum)\b.*|.*\btotal", re.I)


def tabled_counts(rows: Iterable[Row], *, comma_separated: bool) -> Counts:
    """Read labels and counts, and leave out a total and the blank answers."""
    most_rows = MAX_CATEGORIES + HEAD_LINES
    table = list(islice(rows, most_rows))
    if not table:
        raise InputError("The file is empty.")
    if len(table) == most_rows:
        raise InputError(
            f"The table is past the limit of {MAX_CATEGORIES:,} categories. {COLUMN_HINT}"
        )
    entries, notes = find_entries(table)
    _refuse_repeats(entries)
    values = whole_counts(entries, comma_separated=comma_separated)
    if (position := _total_position(entries, values)) is not None:
        line = entries.pop(position).line
        notes.append(f"The total of {values.pop(position):,} on line {line} was left out.")
    counts = {entry.label: value for entry, value in zip(entries, values, strict=True)}
    if "" in counts:
        notes.append(f"A count of {counts.pop(''):,} with a blank label was left out.")
    return Counts(tuple(counts), tuple(counts.values()), notes=tuple(notes))


def _refuse_repeats(entries: Sequence[Entry]) -> None:
    seen: dict[str, Entry] = {}
    for entry in entries:
        earlier = seen.setdefault(label_key(entry.label), entry)
        if earlier is not entry:
            raise InputError(
                f"Line {entry.line}: the label {entry.label!r} repeats {earlier.label!r} on line "
                f"{earlier.line}. Give each category once. {COLUMN_HINT}"
            )


def _total_position(entries: Sequence[Entry], values: Sequence[int]) -> int | None:
    total = sum(values)
    for position, (entry, value) in enumerate(zip(entries, values, strict=True)):
        agrees = 2 * value == total
        if TOTAL_NAME.fullmatch(entry.label):
            if not agrees:
                raise entry.refusal(
                    f"is not the sum of the others, {total - value:,}. Correct it, or rename it "
                    "if it is a category."
                )
            return position
        if agrees and len(entries) > 2 and _MAYBE_TOTAL.fullmatch(entry.label):
            return position
    return None
