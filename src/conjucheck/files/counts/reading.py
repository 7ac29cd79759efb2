"""Counts from a text file or a spreadsheet."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from conjucheck.base.errors import InputError, listing
from conjucheck.files.counts.cells import COUNT_NAME
from conjucheck.files.counts.columns import NO_COUNTS, Columns
from conjucheck.files.counts.lookalikes import (
    refuse_measurements,
    refuse_row_of_estimates,
    unused_weights,
)
from conjucheck.files.counts.shapes import counted_answers, tabled_counts, wide_counts
from conjucheck.files.counts.subset import Subset
from conjucheck.files.counts.sums import Counts
from conjucheck.files.counts.table import Table, has_heading, has_number
from conjucheck.files.formats import describe, is_json, is_workbook, signature
from conjucheck.files.paths import PathLike, blaming
from conjucheck.files.tables.rows import split_lines
from conjucheck.files.tables.text import Text, skipped_lines
from conjucheck.files.tables.workbook import filled_sheets


def read_counts(
    path: PathLike,
    column: str | None = None,
    *,
    by: str | None = None,
    count_column: str | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    drop: str | Sequence[str] = (),
    ignore_weights: bool = False,
    skip_rows: int | str | None = None,
    encoding: str | None = None,
) -> Counts:
    """Read labelled counts from a CSV, TSV or Excel file.

    Parameters
    ----------
    path : path
        Labels and counts down two columns or along one row, or else one row per answer.
    column : str, optional
        The heading of the labels or answers. Counts beside it are added up for each label.
    by : str, optional
        The heading of the groups, each of which gets a row of counts. It needs `column`.
    count_column : str, optional
        The heading of the counts, or "none" where each row is one answer.
    where : mapping, optional
        For each heading, the value that a row must have to be counted, or a list of such values.
    drop : str or sequence of str, optional
        The answers to leave out.
    ignore_weights : bool, optional
        Count without the survey's weights. A file with a column of them is otherwise refused.
    skip_rows : int or str, optional
        The number of lines to leave out at the top, or ranges of lines such as "2-3".
    encoding : str, optional
        The encoding of a text file that is not UTF-8.

    Raises
    ------
    InputError
        If the file is unreadable or ambiguous, or holds something other than counts.
    """
    file = Path(path)
    skipped = skipped_lines(skip_rows)
    if count_column == NO_COUNTS and column is None:
        raise InputError(f"With --count-column {NO_COUNTS}, name the answers with --column.")
    if by is not None and column is None:
        raise InputError(f"With --by {by!r}, name the column of answers with --column.")
    heading = count_column if column is None else column
    with blaming(file), ExitStack() as sheet:
        if is_workbook(file):
            name, text, notes = _first_table(file, heading, encoding)
            sheet.enter_context(blaming(f"Sheet {name!r}"))
            table = Table(Text(text, skipped=skipped), heading, "\t")
            table.notes = notes + table.notes
        elif kind := describe(signature(file)):
            raise InputError(f"The file is {kind}. Save the counts as CSV or as an Excel workbook.")
        elif is_json(Text(file, encoding).head):
            raise InputError(
                "This is JSON, not a table of counts. If it is a problem file, give it with "
                "--problem. If it holds counts, save them as CSV."
            )
        else:
            table = Table(Text(file, encoding, skipped), heading)
        keys = [table.position(name) for name in (column, by) if name is not None]
        count = None if count_column in (None, NO_COUNTS) else table.position(count_column or "")
        if not table.head:
            raise InputError(f"There are no counts and no answers below {listing(table.names)}.")
        subset = Subset(table, where or {}, drop)
        table.ignored = unused_weights(table, [*keys, count], ignore=ignore_weights)
        if not keys:
            return _unnamed_counts(table, count, subset)
        if count_column is None:
            count = _counts_beside(table, [*keys, *subset.where])
        return _named_counts(table, keys, count, subset)


def _counts_beside(table: Table, named: list[int]) -> int | None:
    """Find the counts that no option names, or None where each row is one answer."""
    columns = Columns(table)
    count = columns.counts_beside(named)
    if count is not None:
        others = [at for at in columns.numbers if at not in (*named, count)]
        refuse_measurements(table, count, others)
    return count


def _named_counts(table: Table, keys: list[int], count: int | None, subset: Subset) -> Counts:
    """Count by the `keys`: the column of labels or answers, and any of groups."""
    names = [table.names[at] for at in keys]
    if len(set(keys)) < len(keys):
        raise InputError(f"--column and --by both name {names[0]!r}. Name two columns.")
    if count is None:
        return counted_answers(table, keys, subset)
    if count == keys[0]:
        raise InputError(f"--column and --count-column both name {names[0]!r}. Name two columns.")
    if count in keys:
        raise InputError(
            f"--by names {names[1]!r}, which holds the counts. Name another column. If each row "
            f"is one answer, use --count-column {NO_COUNTS}."
        )
    by = " and ".join(map(repr, names))
    table.notes.append(f"The counts in {table.names[count]!r} were added up by {by}.")
    columns = Columns(table)
    others = [at for at in columns.words + columns.numbers if at not in (*keys, count)]
    return tabled_counts(table, keys, count, others, subset)


def _unnamed_counts(table: Table, count: int | None, subset: Subset) -> Counts:
    """Find the labels, where no option names them."""
    columns = Columns(table)
    names = table.names
    if count is None and table.is_wide:
        refuse_row_of_estimates(table)
        return wide_counts(table, subset)
    if count is None and len(table.names) == 1 and columns.words:
        return _lone_column(table, subset)
    is_named = count is not None
    count = columns.counts() if count is None else count
    label = columns.labels_beside(count)
    if not is_named:
        others = [at for at in columns.numbers if at not in (label, count, *subset.where)]
        refuse_measurements(table, count, others)
    if len(names) - names.count("") > 2 or (
        table.has_header and not COUNT_NAME.fullmatch(names[count])
    ):
        table.notes.append(
            f"Labels were read from {names[label]!r} and counts from {names[count]!r}."
        )
    return tabled_counts(table, [label], count, None, subset)


def _lone_column(table: Table, subset: Subset) -> Counts:
    heading = table.names[0]
    if heading in table.cells(0):
        raise InputError(
            f"The first line, {heading!r}, recurs below it. If it is an answer, put a heading "
            f"above it. If it is the heading, add --column {heading!r}."
        )
    table.notes.append(f"{heading!r} was read as the heading, and each row below as one answer.")
    return counted_answers(table, [0], subset)


def _first_table(
    path: Path, heading: str | None, encoding: str | None
) -> tuple[str, str, list[str]]:
    """Return the first sheet that is no cover sheet, or else the first of all."""
    sheets = filled_sheets(path, encoding)
    passed = []
    for name, text, notes in sheets:
        rows = split_lines(Text(text).head, "\t")
        if any(has_heading(r, heading) if heading else r.cells[1:] and has_number(r) for r in rows):
            break
        passed.append((name, text, notes))
    else:
        if not passed:
            raise InputError("Every sheet is empty.")
        name, text, notes = passed.pop(0)
    has_others = bool(passed) or any(sheets)
    return name, text, [f"Only the sheet {name!r} was read.", *notes] if has_others else notes
