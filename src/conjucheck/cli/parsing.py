"""Lists and pairs as they are typed on a command line."""

import ast
import csv
import re
from decimal import Decimal, InvalidOperation

from conjucheck.base.errors import InputError
from conjucheck.core.variables import VarName

type Prior = str | float | list[float] | dict[str, float]


def items(text: str) -> list[str]:
    """Split at commas; an item that holds one goes in double quotes."""
    try:
        return [item.strip() for item in next(csv.reader([text], skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(f"{text[:40]!r} is not a list on one line. Separate by commas.") from error


def number(text: str, option: str) -> float:
    """Read one number; a whole one stays an int, so that messages show it as typed."""
    try:
        exact = Decimal(text)
        value = float(exact)
    except (InvalidOperation, ValueError):
        found = f"{text!r}, which is not a number" if text else "an empty value"
        raise InputError(
            f"{option} has {found}. Give numbers separated by commas, such as 12,3,0, "
            "or pairs, such as yes=12,no=3."
        ) from None
    if re.fullmatch(r"0\d\d", text):
        raise InputError(f"{option} has {text!r}. Write large numbers without a separator.")
    return int(value) if value.is_integer() and abs(value) < 1e16 else value


def numbers(text: str, option: str) -> list[float] | dict[str, float]:
    """Read ``1,2,3`` or ``a=1,b=2``."""
    given = items(text) or [""]
    if not any("=" in item for item in given):
        return [number(item, option) for item in given]
    named = {}
    for item in given:
        label, equals, value = (part.strip() for part in item.rpartition("="))
        if not equals:
            raise InputError(f"{option} has {item!r} among name=value pairs. Name every value.")
        if label in named:
            raise InputError(f"{option} repeats the label {label!r}. Give each once.")
        named[label] = number(value, option)
    return named


def prior(text: str, option: str) -> Prior:
    """Read a number, a list, pairs, or a prior's name."""
    if text.strip().isalpha():
        return text
    values = numbers(text, option)
    return values[0] if isinstance(values, list) and len(values) == 1 else values


def pair(text: str, option: str) -> tuple[str, str]:
    """Read ``A,B``."""
    given = items(text) if len(items(text)) == 2 else names(text)
    if len(given) != 2:
        raise InputError(f"{option} is {text!r}. Give two names, such as iPhone,Android.")
    return given[0], given[1]


def names(text: str) -> list[str]:
    """Split at the commas that are not within quotes or brackets, as that of B[1,2] is."""
    if '"' in text:
        return items(text)
    return [piece.strip() for piece in re.split(r",(?![^\[(]*[\])])", text)]


def conditions(texts: list[str]) -> dict[str, list[str]]:
    """Read any number of ``--where COLUMN=VALUE``."""
    values: dict[str, list[str]] = {}
    for text in texts:
        column, _, value = (part.strip() for part in text.partition("="))
        if not (column and value):
            raise InputError(f"--where is {text!r}. Give a column and a value, such as Dept=A.")
        values.setdefault(column, []).append(value)
    return values


def setting(text: str) -> tuple[str, object]:
    """Read ``name=value``, where the value is a Python literal or else text."""
    name, equals, value = text.partition("=")
    if not equals or not name.isidentifier():
        raise InputError(f"--option is {text!r}. Give name=value, such as target_accept=0.95.")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError):
        return name, {"true": True, "false": False}.get(value.lower(), value)


def renaming(texts: list[str] | None) -> VarName:
    """Read one ``--var NAME``, or any number of ``--var OURS=THEIRS``."""
    if not texts:
        return None
    if len(texts) == 1 and "=" not in texts[0]:
        return _naming(texts[0])
    pairs = {ours.strip(): theirs.strip() for ours, _, theirs in (t.partition("=") for t in texts)}
    if len(pairs) < len(texts) or not all(pairs.values()):
        raise InputError(
            f"--var is given {len(texts)} times. Give it once, or as OURS=THEIRS for each."
        )
    return {ours: _naming(theirs) for ours, theirs in pairs.items()}


def _naming(text: str) -> str | list[str]:
    pieces = names(text)
    return pieces if len(pieces) > 1 else text
