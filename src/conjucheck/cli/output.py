"""Where a command's result goes."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Context, Option

from conjucheck.atomic import atomic_path
from conjucheck.documents import as_json
from conjucheck.errors import InputError
from conjucheck.report.layout import Reportable
from conjucheck.report.terminal import show

STATUSES = {"pass": 0, "fail": 1, "inconclusive": 3, "error": 4, "interrupted": 130}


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
    def working(
        self, reads: Sequence[Path | None] = (), save: Path | None = None
    ) -> Iterator[None]:
        """Refuse files that cannot or must not be written; then keep standard output clean."""
        taken = {path.resolve() for path in reads if path}
        for path in filter(None, (self.output, self.html, save)):
            if path.resolve() in taken:
                raise InputError(f"{path}: This command uses that file already. Name another.")
            if path.is_dir() or not os.access(path.resolve().parent, os.W_OK):
                raise InputError(f"{path}: Cannot write there. Name a file in an existing folder.")
            taken.add(path.resolve())
        # Compiled code and child processes write to the descriptor, not to sys.stdout.
        kept = os.dup(1)
        os.dup2(2, 1)
        try:
            with redirect_stdout(sys.stderr):
                yield
        finally:
            sys.stdout.flush()
            os.dup2(kept, 1)
            os.close(kept)

    def finish(
        self, context: Context, result: Reportable, status: str = "pass", seed: int | None = None
    ) -> NoReturn:
        """Print and write the result, and end the command. `seed` is the one that was used."""
        document = as_json(result.to_dict()) if self.json or self.output else ""
        if self.output:
            with atomic_path(self.output) as temporary:
                temporary.write_text(document + "\n", encoding="utf-8")
        if self.json:
            print(document)
        else:
            show(result._report())
        if self.html:
            drawn = seed is not None and context.params.get("seed") is None
            command = ["conjucheck", *context.obj, *(["--seed", str(seed)] if drawn else [])]
            result.save_html(self.html, shlex.join(command))
        raise FinishedError(STATUSES[status])
