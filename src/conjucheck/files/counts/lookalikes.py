"""Tables that would read as counts, but hold estimates, or answers with survey weights."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import accumulate

from conjucheck.base.errors import InputError, listing
from conjucheck.files.counts.cells import heading_words, number
from conjucheck.files.counts.columns import Columns
from conjucheck.files.counts.table import Table

_ESTIMATE = re.compile(r"means?|average|avg|median|effects?|estimates?|coef(ficient)?|smd|yi")
_ERROR = re.compile(r"se|sei|sem|sd|std|stderr|stdev|stddev|sigma|variance|vi|ci|deviation")
_FROM_COUNTS = re.compile(r"cum\w*|rel|relative|freq|frequency|fraction|frac|perc|expected")

# As in pweight, WEIGHT_W123, pspwght, PWGTP, _LLCPWT, WTMEC2YR and wtssall.
_WEIGHT = re.compile(r".*(weight|wght|wgt|gewicht).*|wt.*|.*wts?|poids|peso|ponderation")
_LOOKALIKE = re.compile(r"(over|under|un|light|heavy)weight.*|wt[ap]|newts?")
_UNITS = frozenset({"kg", "kgs", "g", "grams", "lb", "lbs", "pounds", "oz"})
# A longer heading is a question.
_MAX_WORDS = 5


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


def unused_weights(table: Table, named: Collection[int | None], *, ignore: bool) -> list[int]:
    """Return the columns of weights that no option names. Refuse them unless told to `ignore`."""
    found = [at for at, name in enumerate(table.names) if _is_weight(name) and at not in named]
    if found:
        words = Columns(table).words
        found = [at for at in found if at not in words]
    names = listing(table.names[at] for at in found)
    if ignore and not found:
        raise InputError(
            f"--ignore-weights finds no unused column of weights among {listing(table.names)}. "
            "Leave it out."
        )
    if not found:
        return []
    if ignore:
        table.notes.append(f"The weights in {names} were ignored, so the shares are unweighted.")
        return found
    # A weight for the only row changes no share, and here nothing else could make it a category.
    if not any(at is not None for at in named) and _are_categories(table, found):
        table.notes.append(f"The count under {names} was read as a category's, not as a weight.")
        return []
    raise InputError(
        f"The numbers under {names} look like survey weights. An exact posterior needs unweighted "
        "counts, whose shares may differ from the survey's. To count without the weights, add "
        "--ignore-weights. If they are whole counts, name their column with --count-column."
    )


def _is_weight(heading: str) -> bool:
    words = heading_words(heading)
    if len(words) > _MAX_WORDS or not _UNITS.isdisjoint(words):
        return False
    return any(_WEIGHT.fullmatch(word) and not _LOOKALIKE.fullmatch(word) for word in words)


def _are_categories(table: Table, positions: list[int]) -> bool:
    """Tell whether the columns hold whole numbers, in a table that is one row of counts."""
    values = [number(table.head[0].cell(at)) for at in positions]
    return table.is_wide and all(value is not None and value == int(value) for value in values)
