"""A report's content, apart from whether it goes to a terminal or a page."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Marked(NamedTuple):
    """Text with a meaning that colour may add to: a verdict, "name" or "aside"."""

    text: str
    mark: str


@dataclass(frozen=True)
class Entries:
    """Sentences that hang from short headings."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Grid:
    """A table whose first `names` columns are text and whose others are figures."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str | Marked]]
    names: int = 1
    title: str = ""


@dataclass(frozen=True)
class Pictures:
    """Figures, drawn only for a page, with a sentence on how to read them."""

    title: str
    reading: str
    draw: Callable[[], Sequence[Any]]


type Part = Entries | Grid | Pictures


@dataclass(frozen=True)
class Report:
    """A headline, and what follows it. Every string is literal text, never markup."""

    badge: str
    title: str
    parts: Sequence[Part]


class Reportable(ABC):
    """Prints as a report, and displays as one in a notebook."""

    @abstractmethod
    def _report(self, roomy: bool = False) -> Report:
        """Return the content; a `roomy` medium gets longer tables."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return the document that ``--json`` prints."""

    def __repr__(self) -> str:
        from conjucheck.report.terminal import as_text

        return as_text(self._report())

    def _repr_html_(self) -> str:
        from conjucheck.report.page import fragment

        return fragment(self._report())

    def save_html(self, path: str | os.PathLike[str], command: str = "") -> None:
        """Write the report, with its plots, as one page that needs no network.

        Parameters
        ----------
        path : path
        command : str, optional
            Shown as the way to reproduce the report.
        """
        from conjucheck.core.atomic import atomic_path
        from conjucheck.report.page import page

        text = page(self._report(roomy=True), command)
        with atomic_path(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
