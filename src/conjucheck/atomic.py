"""Replace a file only once its successor is whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conjucheck.errors import InputError


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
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
