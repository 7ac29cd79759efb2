"""Files that would read as counts, but hold something else."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate

from conjucheck.base.errors import InputError, listing
from conjucheck.files.counts import heading_words, number
from conjucheck.files.table import Table

_JSON_OBJECT = re.compile(r'[\s\[]*\{\s*("[^"]*"\s*:|\})')
_ESTIMATE = re.compile(r"means?|average|avg|median|effects?|estimates?|coef(ficient)?|smd|yi")
_ERROR = re.compile(r"se|sei|sem|sd|std|stderr|stdev|stddev|sigma|variance|vi|ci|deviation")
_FROM_COUNTS = re.compile(r"cum\w*|rel|relative|freq|frequency|fraction|frac|perc|expected")


def refuse_json(head: Sequence[str]) -> None:
    """Refuse JSON, whose lines can pass for labels and counts."""
    start = "".join(head).strip()
    if _JSON_OBJECT.match(start) or _is_json_list(start):
        raise InputError(
            "This is JSON, not a table of counts. If it is a problem file, give it with --problem. "
            "If it holds counts, save them as CSV."
        )


def _is_json_list(start: str) -> bool:
    """Tell the start of a list from a label such as [0,10)."""
    if not start.startswith("["):
        return False
    try:
        json.loads(start)
    except json.JSONDecodeError as error:
        return error.pos >= len(start) - 1  # only the rest of the file is lacking
    except RecursionError:
        return False
    return True


def refuse_row_of_estimates(table: Table) -> None:
    """Refuse a single row such as mean, sd and n. Alone, SE or Average may be a category."""
    words = [word for name in table.names for word in heading_words(name)]
    if any(map(_ESTIMATE.fullmatch, words)) and any(map(_ERROR.fullmatch, words)):
        raise InputError(
            f"The row under {listing(table.names)} holds an estimate and its error, not counts. "
            "If these are categories, list them down a column, beside one headed 'count'."
        )


def refuse_measurements(table: Table, count: int, others: Sequence[int]) -> None:
    """Ask before the sizes of samples are read as counts. The `others` are unused numbers."""
    found = [at for at in (count, *others) if _names_statistic(table.names[at])]
    # Unlike 'count', n is also the usual heading of a sample's size.
    if table.names[count].casefold() == "n":
        found += [at for at in others if at not in found and _is_measured(table, at, count)]
    if found:
        raise InputError(
            f"This looks like a table of estimates or measurements, with "
            f"{listing(table.names[at] for at in found)}, and not one of counts. If "
            f"{table.names[count]!r} does hold the count of each category, add --count-column "
            f"{table.names[count]!r}."
        )


def _names_statistic(heading: str) -> bool:
    return any(
        _ESTIMATE.fullmatch(word) or _ERROR.fullmatch(word) for word in heading_words(heading)
    )


def _is_measured(table: Table, position: int, count: int) -> bool:
    """Tell whether a column holds numbers that are neither whole nor worked out from the counts."""
    if any(map(_FROM_COUNTS.fullmatch, heading_words(table.names[position]))):
        return False
    values, counts = [], []
    for row in table.head:
        value, size = number(row.cell(position)), number(row.cell(count))
        if value is not None and size is not None and not row.cell(position).endswith("%"):
            values.append(value)
            counts.append(size)
    if all(value >= 0 and value == value.to_integral_value() for value in values):
        return False
    is_factor = 2 * len(set(values)) <= len(values)  # such as a dose
    is_share = _in_proportion(values, counts) or _in_proportion(values, list(accumulate(counts)))
    return not (is_factor or is_share)


def _in_proportion(values: Sequence[Decimal], counts: Sequence[Decimal]) -> bool:
    """Tell whether values are one multiple of the counts, but for their rounding."""
    if not (total := sum(counts)):
        return False
    last_place = min(int(value.as_tuple().exponent) for value in values)
    slack = max(Decimal(10) ** last_place, max(values) / 1000)
    ratio = sum(values, Decimal()) / total
    gaps = (abs(value - ratio * count) for value, count in zip(values, counts, strict=True))
    return ratio > 0 and max(gaps) <= slack
