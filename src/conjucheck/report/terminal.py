"""Reports in the terminal."""

import io
from collections.abc import Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from conjucheck.report.layout import WIDTH, Entries, Grid, Marked, Report
from conjucheck.report.wording import printable

_STYLES = {
    "pass": "bold green",
    "fail": "bold red",
    "inconclusive": "bold yellow",
    "error": "bold magenta",
    "poor": "yellow",
    "skipped": "dim",
    "name": "bold",
    "aside": "dim",
}


def show(report: Report) -> None:
    """Print a report, in colour where the terminal has it."""
    console = Console()
    if not console.is_terminal:
        print(as_text(report, console.encoding))
        return
    console.width = min(console.width, WIDTH)
    for piece in _pieces(report):
        console.print(piece)


def as_text(report: Report, encoding: str = "utf-8") -> str:
    """Render a report without colour, 80 columns wide."""
    sink = io.TextIOWrapper(io.BytesIO(), encoding)  # tells rich which rules it may draw
    console = Console(file=sink, width=WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        for piece in _pieces(report):
            console.print(piece)
    return "\n".join(row.rstrip() for row in capture.get().splitlines())


def _pieces(report: Report) -> Iterator[RenderableType]:
    badge = Marked(f"{report.badge.upper()}  " if report.badge else "", report.badge)
    yield _text(badge) + _text(Marked(report.title, "name"))
    for index, part in enumerate(report.parts):
        if isinstance(part, Entries) and part.items:
            if index:
                yield ""
            yield _entries(part)
        elif isinstance(part, Grid):
            yield ""
            if part.title:
                yield _text(Marked(part.title, "name"))
            yield _table(part)


def _text(cell: str | Marked) -> Text:
    text, mark = (cell, "") if isinstance(cell, str) else cell
    return Text.assemble((printable(text), _STYLES.get(mark, "")))


def _entries(entries: Entries) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for heading, text in entries.items:
        grid.add_row(_text(heading), _text(text))
    return grid


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    cells = [[_text(cell) for cell in row] for row in grid.rows]
    widths = [
        max((cell.cell_len for cell in column), default=0) for column in zip(*cells, strict=True)
    ]
    # Headings wrap where the table would not fit otherwise; figures never do.
    fits = sum(max(w, len(h)) + 2 for w, h in zip(widths, grid.headings, strict=True)) <= WIDTH
    for index, (heading, widest) in enumerate(zip(grid.headings, widths, strict=True)):
        if index < grid.names:
            table.add_column(_text(heading), overflow="fold")
        else:
            width = max([widest, *map(len, [heading] if fits else heading.split())])
            table.add_column(_text(heading), justify="right", width=width)
    for row in cells:
        table.add_row(*row)
    return table
