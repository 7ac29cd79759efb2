"""Make sure that counts which are labelled by time stand in the order of time."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels
from conjucheck.inputs.indexed import as_pandas
from conjucheck.inputs.indexes import is_indexed

_DIGITS = re.compile(r"\d+")
_YEAR_DIGITS = 4


def require_order_of_time(counts: Any, labels: Labels) -> None:
    """Refuse times that do not rise. They are not sorted, since ages and hours may well fall."""
    counts = as_pandas(counts)
    if not (is_indexed(counts) or isinstance(counts, Mapping)):
        return
    for at, (earlier, later) in enumerate(pairwise(_times(list(counts.keys()), labels))):
        if later < earlier:
            raise InputError(
                f"The times are out of order: {labels[at]!r} stands before {labels[at + 1]!r}. "
                "Sort the counts by time, as with .sort_index(), or give them as a list if this "
                "is the order that you mean."
            )


def first_gap(labels: Labels) -> tuple[str, str] | None:
    """Return the first two whole-numbered times that are further apart than some others."""
    if not all(label.isdecimal() for label in labels):
        return None
    steps = {pair: abs(int(pair[1]) - int(pair[0])) for pair in pairwise(labels)}
    least = min(steps.values())
    return next((pair for pair, step in steps.items() if step > least), None)


def _times(keys: list[Any], labels: Labels) -> Sequence[Any]:
    """Return something to compare for each label, or nothing if the labels tell no order."""
    if not any(isinstance(key, str | tuple) for key in keys):
        with suppress(TypeError):
            sorted(keys)
            return keys
    with suppress(ValueError):
        return [float(label) for label in labels]
    if len({_DIGITS.sub("0", label) for label in labels}) > 1:
        return []
    numbers = [_DIGITS.findall(label) for label in labels]
    # "week 9" and "2001-03" can be read in only one way, unlike "01/03/2001".
    if all(len(each) == 1 or (each and len(each[0]) == _YEAR_DIGITS) for each in numbers):
        return [list(map(int, each)) for each in numbers]
    return []
