"""Where a command's result goes."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple, NoReturn

from typer import Context, Option

from conjucheck.base.atomic import require_writable, write_text
from conjucheck.base.documents import as_json
from conjucheck.base.errors import InputError
from conjucheck.cli.process import STATUSES
from conjucheck.report.reportable import Reportable
from conjucheck.report.terminal import show


class Invocation(NamedTuple):
    """The command line, and the function that makes a call where its sampler should run."""

    arguments: list[str]
    call: Callable[[Callable[[], Any]], Any]


class _Kind(NamedTuple):
    """A kind of file that a command writes, and a pattern for its first bytes."""

    name: str
    suffixes: tuple[str, ...]
    start: bytes


_RESULT = _Kind("a result of conjucheck", (".json",), rb'\{\s*"schema"')
_PAGE = _Kind("an HTML page", (".html", ".htm"), rb"(?i)<!doctype html")
_RUN = _Kind("a netCDF file", (".nc",), rb"\x89HDF")


class FinishedError(Exception):
    """Carries a finished command's status past typer, which uses 1 for troubles of its own."""

    def __init__(self, status: int) -> None:
        self.status = status


@dataclass(frozen=True)
class Output:
    """The output options."""

    json: Annotated[bool, Option("--json", help="Print one JSON document instead.")] = False
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the JSON document to a file.")
    ] = None
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a page with plots.")] = (
        None
    )

    @contextmanager
    def working(self, reads: Iterable[Path | None], save: Path | None = None) -> Iterator[None]:
        """Refuse files that cannot or must not be written; then keep standard output clean."""
        taken = {_identity(path) for path in reads if path}
        for path, kind in ((self.output, _RESULT), (self.html, _PAGE), (save, _RUN)):
            if path is None:
                continue
            if _identity(path) in taken:
                raise InputError(f"{path}: This command uses that file already. Name another.")
            taken.add(_identity(path))
            require_writable(path)
            if not _may_replace(path, kind):
                raise InputError(
                    f"{path}: This file is not {kind.name}, and the command may need to read it. "
                    "Name another, or delete it."
                )
        with redirect_stdout(sys.stderr):
            yield

    def finish(
        self,
        context: Context,
        result: Reportable,
        status: str = "pass",
        seed: int | None = None,
        *,
        save: Callable[[], None] | None = None,
    ) -> NoReturn:
        """Print and write the result, and end the command. `seed` is the one that was used.

        A destination that fails costs none of the others.
        """
        document = as_json(result.to_dict()) if self.json or self.output else ""
        words = ["conjucheck", *context.obj.arguments]
        if seed is not None and context.params.get("seed") is None:
            words += ["--seed", str(seed)]
        writes: list[Callable[[], None]] = [partial(self._print, result, document)]
        if self.output:
            writes.append(partial(write_text, self.output, document + "\n"))
        if save:
            writes.append(save)
        if self.html:
            writes.append(partial(result.save_html, self.html, shlex.join(words)))
        failures = []
        for write in writes:
            try:
                write()
            except InputError as error:
                failures.append(str(error))
        if failures:
            raise InputError("\n".join(failures))
        raise FinishedError(STATUSES[status])

    def _print(self, result: Reportable, document: str) -> None:
        try:
            if self.json:
                print(document)
            else:
                show(result._report())
        except OSError as error:
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


def _identity(path: Path) -> tuple[int, int] | str:
    """Return what all the names of one file have in common."""
    try:
        found = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return found.st_dev, found.st_ino


def _may_replace(path: Path, kind: _Kind) -> bool:
    """Tell an earlier output from inputs that nobody named, such as a CODA chain or a module."""
    try:
        with path.open("rb") as file:
            start = file.read(100).lstrip()
    except OSError:  # then it is no input either
        return True
    if not start or re.match(kind.start, start):
        return True
    is_other_json = start.startswith((b"{", b"["))
    return path.resolve().suffix.lower() in kind.suffixes and not is_other_json
