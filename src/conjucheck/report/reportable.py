"""What every result can do: print, display in a notebook, and save as a page."""

import os
from abc import ABC, abstractmethod

from conjucheck.base.atomic import write_text
from conjucheck.base.documents import Document
from conjucheck.report.layout import Report


class Reportable(ABC):
    """Prints as a report, and displays as one in a notebook."""

    @abstractmethod
    def _report(self, for_page: bool = False) -> Report:
        """Return the content; a page gets longer tables than a terminal."""

    @abstractmethod
    def to_dict(self) -> Document:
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
            The file to write.
        command : str, optional
            Shown as the way to reproduce the report.
        """
        from conjucheck.report.page import page

        write_text(path, page(self._report(for_page=True), command))
