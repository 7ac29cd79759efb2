"""Keep a command from writing over a file that it reads, under whatever name."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from conjucheck.base.atomic import require_writable
from conjucheck.base.errors import InputError

type Identity = tuple[int, int] | str


@contextmanager
def guarding(destinations: Iterable[Path], reads: Iterable[Path]) -> Iterator[None]:
    """Refuse a destination that is unwritable, repeated, among `reads`, or opened in the block.

    The last covers files that nobody named, such as a CODA chain or a sampler's modules.
    """
    taken = set(map(_identity, reads))
    existing: dict[Identity, Path] = {}
    for path in destinations:
        if (identity := _identity(path)) in taken:
            raise _in_use(path)
        require_writable(path)
        taken.add(identity)
        if path.exists():
            existing[identity] = path
    opened: list[Path] = []

    def refuse_use(event: str, details: tuple[Any, ...]) -> None:
        if existing and event in ("open", "exec"):
            # A module with cached bytecode runs without its source being opened.
            file = details[0] if event == "open" else getattr(details[0], "co_filename", None)
            if isinstance(file, str | bytes | os.PathLike) and (
                clash := existing.get(_identity(file))
            ):
                opened.append(clash)
                raise _in_use(clash)

    if existing:
        sys.addaudithook(refuse_use)
    try:
        yield
    finally:
        existing.clear()  # a hook cannot be removed
        if opened:  # whoever opened it may have caught or reworded the error
            raise _in_use(opened[0])


def _identity(path: str | bytes | os.PathLike[str]) -> Identity:
    try:
        found = os.stat(path)  # noqa: PTH116
    except OSError:
        return os.path.normcase(os.path.realpath(os.fsdecode(path)))
    return found.st_dev, found.st_ino


def _in_use(path: Path) -> InputError:
    return InputError(f"{path}: This command uses that file already. Name another.")
