"""Stored JSON: its envelope, and problem files."""

import json
from pathlib import Path

from conjucheck.base.damage import flaw_of_json
from conjucheck.base.documents import SCHEMA, Document, from_json, require_schema
from conjucheck.base.errors import InputError
from conjucheck.base.limits import MAX_DATA
from conjucheck.core.problem import Problem
from conjucheck.families.registry import stored_problem
from conjucheck.files.paths import PathLike, blaming

# Room for a problem with the most data, in base64.
_MOST_BYTES = 12 * MAX_DATA


def read_document(path: PathLike, key: str, what: str, remedy: str) -> Document:
    """Return a stored document, without its schema number. It must have this `key`."""
    if Path(path).stat().st_size > _MOST_BYTES:
        raise InputError(f"This is past the limit of {_MOST_BYTES:,} bytes. {remedy}")
    try:
        stored = from_json(_text(Path(path)))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{flaw_of_json(error)} {remedy}") from error
    if isinstance(stored, dict):  # first, since a later schema may have other keys
        require_schema(stored.get("schema", SCHEMA))
    if not isinstance(stored, dict) or not {"schema", key} <= stored.keys():
        raise InputError(f"This is not {what}. {remedy}")
    del stored["schema"]
    return stored


def _text(path: Path) -> str:
    """Decode a file, so that its bytes are freed before it is parsed."""
    raw = path.read_bytes()
    return raw.decode(json.detect_encoding(raw))


def load_problem(path: PathLike) -> Problem:
    """Read a problem that `Problem.save` wrote.

    Parameters
    ----------
    path : path
        If the problem is of your own family, import its class first. A file never imports any.

    Examples
    --------
    >>> import conjucheck as cc
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     cc.named_problem("births").save(f"{folder}/births.json")
    ...     load_problem(f"{folder}/births.json") == cc.named_problem("births")
    True
    """
    with blaming(path):
        remedy = "Write one in Python, with problem.save(path)."
        return stored_problem(read_document(path, "family", "a problem file", remedy))
