"""Opening files, with every failure turned into an `InputError`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from conjucheck.base.errors import InputError, UnsupportedError

type PathLike = str | os.PathLike[str]


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Put a file's name in front of whatever goes wrong while it is read."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except OSError as error:
        raise InputError(f"{name}: Cannot read the file: {error.strerror or error}.") from error


def require_library(module: str, kind: str, extra: str) -> None:
    """Raise `UnsupportedError` unless the library that reads this kind of file is installed."""
    if find_spec(module) is None:
        raise UnsupportedError(f"{kind} needs {module}. Install conjucheck's '{extra}' extra.")


def signature(path: Path) -> bytes:
    """Return the first bytes of a file, which tell its format whatever its name."""
    # Files are read more than once, which a pipe does not allow.
    if path.exists() and not path.is_file():
        raise InputError("This is a folder or a pipe. Name a file.")
    with path.open("rb") as stream:
        start = stream.read(8)
    if not start:
        raise InputError("The file is empty.")
    return start
