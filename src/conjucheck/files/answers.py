"""Counts from a table that has one row for each answer."""

import re
from collections import Counter

from conjucheck.core.errors import InputError
from conjucheck.core.limits import MAX_CATEGORIES
from conjucheck.files.counts import MISSING, TOTAL_NAME, Counts, merge_spellings, number
from conjucheck.files.delimited import tidy
from conjucheck.files.table import Table

_WEIGHT_NAME = re.compile(r"(.*[ _.])?(weights?|wt|wgt)", re.I)


def counted_answers(table: Table, position: int) -> Counts:
    """Count the answers in one column."""
    text, frame = table.body.text, table.body.load([position, 0], [position])
    spellings = frame[position].value_counts(sort=False)
    if len(spellings) > 2 * MAX_CATEGORIES:  # too many to be worth merging
        raise InputError(f"The different answers are past the limit of {MAX_CATEGORIES:,}.")
    tally = Counter({"": len(frame) - int(spellings.sum())})
    for answer, times in spellings.items():
        tally[tidy(answer)] += times
    if len(table.names) == 1:  # with no other column, an empty row is a blank answer
        lines = range(table.body.first_line, frame.index[-1] + 1)
        tally[""] += len(lines) - len(frame) - sum(line in lines for line in text.skipped or ())
    if text.skipped is None:
        _refuse_second_header(table, position, tally)

    notes = []
    first_cell, last = (
        tidy(cell) if isinstance(cell := frame[at].iloc[-1], str) else "" for at in (0, position)
    )
    if TOTAL_NAME.fullmatch(first_cell) and (tally[last] == 1 or not last):
        tally[last] -= 1
        notes.append(f"The last row, {first_cell!r}, was left out as a total.")
    elif position == len(table.names) - 1 and not text.ending.endswith("\n"):
        _refuse_cut_answer(last, tally)
    if blanks := tally.pop(""):
        notes.append(
            f"{blanks:,} blank {'answer was' if blanks == 1 else 'answers were'} left out."
        )
    if "NA" in tally:
        notes.append("'NA' was counted as an answer. Leave the cell blank for a missing one.")
    if table.names[position] in tally:
        notes.append(f"The heading {table.names[position]!r} recurs, and was counted as an answer.")
    for name in filter(_WEIGHT_NAME.fullmatch, table.names):
        notes.append(f"Each row counted once: the column {name!r} was not used as weights.")

    tally = +tally
    # pandas writes the code 1 as 1.0 in a column that has blanks.
    suffix = ".0" if all(re.fullmatch(r"-?\d+(\.0)?", answer) for answer in tally) else ""
    counts, merged = merge_spellings((each.removesuffix(suffix), n) for each, n in tally.items())
    labels = sorted(counts, key=lambda label: (number(label) or 0, label.casefold(), label))
    values = tuple(counts[label] for label in labels)
    return Counts(tuple(labels), values, ordered=False, notes=(*notes, *sorted(merged)))


def _refuse_second_header(table: Table, position: int, tally: Counter[str]) -> None:
    """Refuse a first answer that nobody else gave, in a row that is unlike those below it."""
    first, *rest = table.head
    answer = first.cell(position)
    if not (answer and tally[answer] == 1 and len(rest) > 1):
        return
    lacks_first_cell = not first.cell(0) and all(row.cell(0) for row in rest)
    words_above_numbers = any(
        number(cell) is None
        and cell.casefold() not in MISSING
        and all(number(row.cell(at)) is not None for row in rest)
        for at, cell in enumerate(first.cells)
    )
    if lacks_first_cell or words_above_numbers:
        raise InputError(
            f"Line {first.line}, with {answer!r}, is unlike the rows below it. If it holds more "
            f"headings, add --skip-rows {first.line}-{first.last_line}. If not, add --skip-rows 0."
        )


def _refuse_cut_answer(last: str, tally: Counter[str]) -> None:
    if last and tally[last] == 1 and any(a != last and a.startswith(last) for a in tally):
        raise InputError(
            f"The last answer, {last!r}, looks cut off. If it is whole, end the file with a "
            "line break."
        )
