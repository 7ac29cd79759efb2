"""A survey's columns of weights, which are never used and so must not go unnoticed."""

import re
from collections.abc import Collection

from conjucheck.base.errors import InputError, listing
from conjucheck.files.count_columns import Columns
from conjucheck.files.count_table import is_wide
from conjucheck.files.counts import heading_words, number
from conjucheck.files.table import Table

# As in pweight, WEIGHT_W123, pspwght, PWGTP, _LLCPWT, WTMEC2YR and wtssall.
_WEIGHT = re.compile(r".*(weight|wght|wgt|gewicht).*|wt.*|.*wts?|poids|peso|ponderation")
_LOOKALIKE = re.compile(r"(over|under|un|light|heavy)weight.*|wt[ap]|newts?")
_UNITS = frozenset({"kg", "kgs", "g", "grams", "lb", "lbs", "pounds", "oz"})
# A longer heading is a question.
_MAX_WORDS = 5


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
    return is_wide(table) and all(value is not None and value == int(value) for value in values)
