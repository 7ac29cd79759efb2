"""What a cell of a table of counts may be: a number, a label, or a known heading."""

import re
import unicodedata
from decimal import Decimal

_MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
COUNT_NAME = re.compile(r"counts?|freq|frequency|n", re.I)
TOTAL_NAME = re.compile(r"(grand )?(totals?|totale|totalt|sum|summe|summa|gesamt):?", re.I)

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,4})?", re.I)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,' \u2019_])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")
_LETTER_CODE = re.compile(r"\w|((\w)\2)+")


def label_key(label: str) -> str:
    """Return what the spellings of one answer have in common."""
    key = unicodedata.normalize("NFKC", label).rstrip(".") or label
    # Letter case is all that tells the genotypes AA, Aa and aa apart.
    return key if _LETTER_CODE.fullmatch(key.casefold()) else key.casefold()


def heading_words(heading: str) -> list[str]:
    """Split a heading such as finalWeight_2020 into its words, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def number(cell: str) -> Decimal | None:
    """Read a number however it is punctuated, or return None for any other text."""
    text = cell.replace("\u2212", "-").removesuffix("%").rstrip()
    if grouped := _THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1], "")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def is_missing(cell: str) -> bool:
    """Tell whether a cell is blank, or a word such as NA."""
    return cell.casefold() in _MISSING


def is_count_like(cell: str) -> bool:
    """Tell whether a cell could stand in a column of numbers."""
    return number(cell) is not None or is_missing(cell)
