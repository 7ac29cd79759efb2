"""Replace a file only once its successor is whole."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from conjucheck.base.errors import InputError


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces `path` if the block succeeds.

    Raises
    ------
    InputError
        If the file cannot be written. Whatever was at `path` is then left as it was.
    """
    with _beside(path) as (target, temporary):
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)


def require_writable(path: str | os.PathLike[str]) -> None:
    """Raise `InputError` now if `atomic_path` could not even begin. Nothing is changed."""
    with _beside(path):
        pass


@contextmanager
def _beside(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{secrets.token_hex(8)}{target.suffix}"
    try:
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(Path(path).stat().st_mode):
                raise InputError(f"{path}: This is a folder or a device. Name a file to write.")
        temporary.touch(exist_ok=False)  # tempfile would make it private to its owner
        try:
            yield target, temporary
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: Cannot write the file: {error.strerror or error}.") from error


def write_text(path: str | os.PathLike[str], text: str | Iterable[str]) -> None:
    """Write a whole text file as UTF-8, from its text or from the pieces of that."""
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines([text] if isinstance(text, str) else text)
