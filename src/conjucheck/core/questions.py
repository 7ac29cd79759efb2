"""A question that a problem can answer exactly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Place:
    """Where an answer is shown: the title of its table, its row and its column."""

    table: str = ""
    row: str = ""
    column: str = ""
    is_probability: bool = False


@dataclass(frozen=True)
class Question:
    """An exact answer. Draws estimate it by a statistic of `series`: its mean, sd or a quantile."""

    text: str
    exact: float
    series: Callable[[Floats], ArrayLike] | None = None
    statistic: Literal["mean", "probability", "sd"] | float = "mean"
    note: str = ""
    place: Place = Place()
    pictures: "Pictures | None" = None


@dataclass(frozen=True)
class Pictures:
    """Figures, drawn only for a page, with a sentence on how to read them."""

    title: str
    reading: str
    draw: Callable[[], Sequence["Figure"]]
