"""A file of counts or answers as one plain table: a heading for each column, and rows of text."""

from collections.abc import Sequence

from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import tidy
from conjucheck.files.counts.cells import COUNT_NAME, is_count_like, is_missing, number
from conjucheck.files.tables.body import Body
from conjucheck.files.tables.rows import (
    SPACES,
    Row,
    find_separator,
    headings,
    split_lines,
    usual_width,
)
from conjucheck.files.tables.text import Text


class Table:
    """A table's headings, its first rows, and its `body`, which loads the columns.

    `heading` is one that the user says it has. Without a header, the columns get numbers.
    """

    def __init__(self, text: Text, heading: str | None, separator: str | None = None) -> None:
        separator = separator or find_separator(text.head) or _spaces(text.head, heading)
        rows = list(split_lines(text.head, separator))
        if not rows:
            raise InputError("The file is empty.")
        start = _start(rows, heading)
        self.notes = [f"Line {row.line}, above the table, was left out." for row in rows[:start]]
        first, *rest = rows[start:]
        self.has_header = heading is not None or _is_header(first, rest, text.skipped)
        if self.has_header:
            further = rest[: _subheadings(first, rest)]
            self.notes += [f"Line {row.line}, with more headings, was left out." for row in further]
            self.names = headings(first, rest)
            self.head = rest[len(further) :]
            line = [first, *further][-1].last_line + 1
        else:
            self.notes.append(
                f"There is no header row, so line {first.line} was read as a category."
            )
            self.head = [first, *rest]
            line = first.line
            self.names = [f"column {at + 1}" for at in range(usual_width(self.head))]
        self.ignored: list[int] = []  # the columns that the user wants passed over
        self.body = Body(text, separator, line, len(self.names))

    @property
    def is_wide(self) -> bool:
        """Whether a row of labels stands above a single row of counts."""
        # N alone may be a label, as in Y,N.
        headed = any(COUNT_NAME.fullmatch(name) and len(name) > 1 for name in self.names)
        width = len(self.names)
        if len(self.head) != 1 or width < 2 or headed or not self.has_header:
            return False
        return 2 * sum(is_count_like(self.head[0].cell(at)) for at in range(width)) > width

    def cells(self, position: int) -> list[str]:
        """Return the first cells of a column."""
        return [row.cell(position) for row in self.head]

    def position(self, name: str) -> int:
        """Find the column that the user named: as written, or else in any letter case."""
        spell = str if tidy(name) in self.names else str.casefold
        found = [at for at, cell in enumerate(self.names) if spell(cell) == spell(tidy(name))]
        if len(found) > 1:
            raise InputError(f"The header names {len(found)} columns {name!r}. Rename one.")
        if not found:
            raise InputError(
                f"There is no column {name!r}. Name one of these: {listing(self.names)}. If they "
                "are a title, leave it out with --skip-rows."
            )
        return found[0]


def has_heading(row: Row, heading: str) -> bool:
    """Tell whether a row holds a heading, in any letter case."""
    return tidy(heading).casefold() in map(str.casefold, row.cells)


def has_number(row: Row) -> bool:
    """Tell whether a row holds a number."""
    return any(number(cell) is not None for cell in row.cells)


def _spaces(lines: Sequence[str], heading: str | None) -> str:
    """Return `SPACES`, or a comma for one column, whose answers may have several words."""
    if heading is None:
        rows = list(split_lines(lines, SPACES))
        is_table = 2 * sum(map(has_number, rows)) >= len(rows)
    else:
        is_table = not any(has_heading(row, heading) for row in split_lines(lines, ","))
    return SPACES if is_table or any('" "' in line for line in lines) else ","


def _start(rows: Sequence[Row], heading: str | None) -> int:
    """Get past a title: to the row with a known heading, or else to the first full row."""

    def is_header(at: int, row: Row) -> bool:
        if heading is not None and not has_heading(row, heading):
            return False
        names_counts = len(row.cells) > 1 and any(map(COUNT_NAME.fullmatch, row.cells))
        if heading is None and (has_number(row) or not names_counts):
            return False
        if all(len(above.cells) < len(row.cells) for above in rows[:at]):
            return True
        # Below a row as wide, it may be data that holds the same word.
        follows_gap = rows[at - 1].last_line + 1 < row.line
        return not has_number(row) and any(
            has_number(below) or (follows_gap and below.line == row.last_line + 1)
            for below in rows[at + 1 : at + 2]
        )

    headers = [at for at, row in enumerate(rows) if is_header(at, row)]
    width = usual_width(rows)
    full = [at for at, row in enumerate(rows) if len(row.cells) >= width]
    return next((at for at in headers if at in full), (headers or full)[0])


def _is_header(first: Row, rest: Sequence[Row], skipped: set[int] | None) -> bool:
    """Tell a header from a first category, which has a count."""
    if not has_number(first):
        return not any(cell and is_missing(cell) for cell in first.cells[1:])
    if len(rest) == 1 and len(first.cells) > 2:
        return True  # numbers as labels, above a row of counts
    # Counts are often headed by their year, and pandas heads them 0.
    doubtful = [cell for cell in first.cells if number(cell) in range(1900, 2100)]
    doubtful += [cell for cell in first.cells[-1:] if number(cell) == 0]
    if skipped == set() or not (doubtful and rest and first.cells[1:]):
        return False
    if not first.cells[-2]:
        return True  # no category is blank
    raise InputError(
        f"Line {first.line} could be a header, or a category with a count of {doubtful[-1]}. If it "
        f"is a header, add --count-column {doubtful[-1]}. If not, use --skip-rows 0, or put a "
        "header above it."
    )


def _subheadings(header: Row, body: Sequence[Row]) -> int:
    """Count the further rows of headings that survey tools write."""
    for at, row in enumerate(body[:2]):
        if any(cell.startswith('{"ImportId"') for cell in row.cells):  # Qualtrics
            return at + 1
    # SurveyMonkey leaves the respondent's number blank, and writes Response under a question or
    # spreads a question's choices under blank headings.
    if len(body) < 2:
        return 0
    first, *rest = body
    gaps = [at for at in range(first.width) if not first.cell(at) and all(r.cell(at) for r in rest)]
    has_choices = any(cell and not header.cell(at) for at, cell in enumerate(first.cells))
    has_response = not {"Response", "Open-Ended Response"}.isdisjoint(first.cells)
    return int(bool(gaps) and (has_response or (has_choices and gaps[0] == 0)))
