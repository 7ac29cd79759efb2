"""Opening and replacing files, with every failure turned into an `InputError`."""

import csv
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conjucheck.errors import InputError

type PathLike = str | os.PathLike[str]

ZIP_SIGNATURE = b"PK\x03\x04"


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Put a file's name in front of whatever goes wrong while it is read."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: This is not UTF-8 text. Save it as CSV in UTF-8.") from error
    except csv.Error as error:
        raise InputError(f"{name}: This is not a table ({error}). Save it as CSV.") from error
    except OSError as error:
        raise InputError(f"{name}: Cannot read the file: {error.strerror or error}.") from error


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


def ending(path: Path) -> bytes:
    """Return the last few lines of a file."""
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 65_536))
        return stream.read()


def ends_mid_line(path: Path) -> bool:
    """Tell whether the last line lacks its line break, as in a file that was cut off."""
    return not ending(path).endswith((b"\n", b"\r"))


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces `path` if the block succeeds.

    Raises
    ------
    InputError
        If the file cannot be written. Whatever was at `path` is then left as it was.
    """
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{secrets.token_hex(8)}{target.suffix}"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: This is a folder or a device. Name a file to write.")
        temporary.touch(exist_ok=False)  # tempfile would make it private to its owner
        try:
            yield temporary
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: Cannot write the file: {error.strerror or error}.") from error
