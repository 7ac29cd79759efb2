"""A report's content, apart from whether it goes to a terminal or a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from conjucheck.core.questions import Pictures

# The columns of a terminal.
WIDTH = 80


class Marked(NamedTuple):
    """Text with a meaning that colour may add to: a verdict, "poor", "name" or "aside"."""

    text: str
    mark: str


type Entry = tuple[str, str | Marked]


@dataclass(frozen=True)
class Entries:
    """Sentences that hang from short headings."""

    items: Sequence[Entry]


@dataclass(frozen=True)
class Grid:
    """A table whose first `names` columns are text and whose others are figures."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str | Marked]]
    names: int = 1
    title: str = ""


type Part = Entries | Grid | Pictures


@dataclass(frozen=True)
class Report:
    """A headline, and what follows it. Every string is literal text, never markup."""

    badge: str
    title: str
    parts: Sequence[Part]
