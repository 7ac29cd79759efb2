"""Opening files, with every failure turned into an `InputError`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from conjucheck.base.errors import InputError, UnsupportedError

type PathLike = str | os.PathLike[str]

COPY_AGAIN = "Copy it again, or save it again from the program that made it."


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


def damaged(what: str) -> InputError:
    """Return the error for a file that its library cannot read, whose own words help nobody."""
    return InputError(f"The {what} is cut off or damaged. {COPY_AGAIN}")


@contextmanager
def as_damage(what: str) -> Iterator[None]:
    """Take whatever error a library raises on a file for a sign that it is damaged."""
    try:
        yield
    except InputError:
        raise
    except BlockingIOError as error:  # HDF5 locks a file while it writes
        raise InputError(
            f"The {what} is locked by a program that is writing it. Wait for that, or read a copy."
        ) from error
    except PermissionError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
        raise damaged(what) from error
