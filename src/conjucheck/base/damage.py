"""What is wrong with a stored document, in plain words in place of its parser's."""

import json
import re

# msgspec tells what it found, and where, only in the text of its error.
_LACKING = re.compile(r"missing required field `(.*?)`")
_UNKNOWN = re.compile(r"unexpected keyword argument ('\w+')")
_PLACE = re.compile(r" - at `\$\.?(.+)`$")
_UNFINISHED = "Unterminated string"
# A text that ends within a word such as "false" is faulted at the start of that word.
_LONGEST_WORD = len("-Infinity")


def flaw_of_json(error: Exception) -> str:
    """Return a sentence on why a text could not be parsed.

    Examples
    --------
    >>> flaw_of_json(json.JSONDecodeError("Expecting value", '{"a": ', 6))
    'This is not whole JSON: it ends too early, so it may be cut off.'
    """
    if isinstance(error, json.JSONDecodeError):
        rest = error.doc[error.pos :].strip()
        is_last_word = len(rest) < _LONGEST_WORD and not rest.endswith(("]", "}"))
        if is_last_word or error.msg.startswith(_UNFINISHED):
            flaw = "it ends too early, so it may be cut off"
        else:
            flaw = f"it cannot be read from line {error.lineno:,}, column {error.colno:,} on"
    elif isinstance(error, UnicodeError):
        flaw = "some of its bytes are not text"
    elif isinstance(error, RecursionError):
        flaw = "its lists are nested too deeply"
    else:
        flaw = "it holds a number that is too long"
    return f"This is not whole JSON: {flaw}."


def flaw_of_entry(error: Exception) -> str:
    """Return a clause on the entry that could not be converted, by name where the error has it.

    Examples
    --------
    >>> flaw_of_entry(ValueError("Expected `int`, got `str` - at `$.runs[0].draws`"))
    "the entry 'runs[0].draws' has a value that it cannot have"
    """
    place = _PLACE.search(str(error))
    if lacking := _LACKING.search(str(error)):
        holder = f"the entry {place[1]!r}" if place else "it"
        return f"{holder} lacks the key {lacking[1]!r}"
    if unknown := _UNKNOWN.search(str(error)):
        return f"it has the unknown key {unknown[1]}"
    if place:
        return f"the entry {place[1]!r} has a value that it cannot have"
    return "one of its entries has the wrong kind of value, or the wrong length"
