"""Measure some rows of a published table again, and keep the others as they stand."""

import argparse
import re
import sys
from functools import partial

from benchmarks import common

_USAGE = "Give --row NAME, repeatably, to measure only the rows whose names begin so."


def main(description, measure, names):
    """Call ``measure(chosen, repeat, quick)``. Without ``--row``, every name is chosen."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--row", action="append", default=[])
    given, sys.argv[1:] = parser.parse_known_args()
    for start in given.row:
        if not any(name.startswith(start) for name in names):
            parser.error(f"No row begins with {start!r}. Choose from: {'; '.join(names)}.")
    starts = tuple(given.row) or ""
    chosen = [name for name in names if name.startswith(starts)]
    common.main(f"{description} {_USAGE}", partial(measure, chosen))


def published(name):
    """Return the text between a table's markers in docs/."""
    block = re.compile(rf"<!-- {name} -->\n(.*?)<!-- /{name} -->", re.DOTALL)
    pages = "".join(page.read_text(encoding="utf-8") for page in common.DOCS.glob("*.md"))
    return block.search(pages)[1]


def merged(text, measured, names, key=0):
    """Return each named row as a mapping from headings to cells: as measured, or else from `text`.

    The column `key` holds the names. A row that is in neither place is left out.
    """
    lines = [line for line in text.splitlines() if line.startswith("|")]
    headings, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    rows = {row[key]: dict(zip(headings[key + 1 :], row[key + 1 :], strict=True)) for row in body}
    rows |= measured
    return {name: rows[name] for name in names if name in rows}


def versions_line(versions):
    listed = ", ".join(f"{name} {number}" for name, number in versions.items())
    return f"Versions: {listed}."


def require_versions(text, line):
    """Exit unless the rows that are kept were measured with the libraries that are here now."""
    if line not in text.splitlines():
        sys.exit(f"The table has other versions than these, so measure all its rows. {line}")
