"""A question that a problem can answer exactly, and what all that pose them share."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The error of an answer from exact draws is so many standard errors.
STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Place:
    """Where an answer is shown: the title of its table, its row and its column."""

    table: str = ""
    row: str = ""
    column: str = ""
    is_probability: bool = False


@dataclass(frozen=True)
class Question:
    """An exact answer. Draws estimate it by a statistic of `series`: its mean, sd or a quantile.

    `error` says how far `exact` may be off, and is 0 for a closed form.
    """

    text: str
    exact: float
    series: Callable[[Floats], ArrayLike] | None = None
    statistic: Literal["mean", "probability", "sd"] | float = "mean"
    note: str = ""
    place: Place = Place()
    pictures: "Pictures | None" = None
    error: float = 0.0


@dataclass(frozen=True)
class Pictures:
    """Figures, drawn only for a page, with a sentence on how to read them."""

    title: str
    reading: str
    draw: Callable[[], Sequence["Figure"]]


def option(keyword: str) -> str:
    """Name a keyword of `conjucheck.ask` as both interfaces have it."""
    return f"--{keyword.replace('_', '-')} ({keyword}= in Python)"


def pairs_in(given: object) -> Iterator[Sequence[str | float]]:
    """Yield one pair, or each of a list of them."""
    pairs = given if isinstance(given, list | tuple) else [given]
    if pairs and isinstance(pairs[0], str):
        pairs = [given]
    for pair in pairs:
        if isinstance(pair, str) or not isinstance(pair, Sequence) or len(pair) != 2:
            raise InputError(f"{pair!r} is not a pair. Give two names, such as ('yes', 'no').")
        yield pair


def bayes_factor(rival: str, log_factor: float, note: str) -> Iterator[Question]:
    """Ask for a Bayes factor, where a float can hold it, and for its natural logarithm."""
    text = f"Bayes factor against {rival}"
    if abs(log_factor) < 700:
        yield Question(text, math.exp(log_factor), note=note, place=Place(text, "", "Bayes factor"))
    yield Question(f"log {text}", log_factor, note=note, place=Place(text, "", "log Bayes factor"))


def once(function: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    """Remember the last result, where the series of many questions share one costly step."""
    seen: list[Floats] = []

    def remembered(values: Floats) -> Floats:
        if not seen or seen[0] is not values:
            seen[:] = values, function(values)
        return seen[1]

    return remembered
