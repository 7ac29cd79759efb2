"""Reports as HTML. The template escapes every string."""

import base64
from functools import cache
from typing import TYPE_CHECKING

import jinja2

from conjucheck.core.questions import Pictures
from conjucheck.report.layout import Report

if TYPE_CHECKING:
    from conjucheck.report.plots.canvas import Picture


def page(report: Report, command: str) -> str:
    """Return a whole page, with its plots inside it."""
    return _template().render(report=report, parts=report.parts, whole=True, command=command)


def fragment(report: Report) -> str:
    """Return the text and tables alone, for a notebook."""
    parts = [part for part in report.parts if not isinstance(part, Pictures)]
    return _template().render(report=report, parts=parts, whole=False, command="")


def _data_uri(figure: "Picture") -> str:
    return "data:image/png;base64," + base64.b64encode(figure.png(dpi=170)).decode()


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("conjucheck.report", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_uri"] = _data_uri
    environment.filters["kind"] = lambda part: type(part).__name__
    return environment.get_template("page.html")
