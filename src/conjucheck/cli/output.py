"""Where a command's result goes."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Context, Option

from conjucheck.base.atomic import write_text
from conjucheck.base.documents import as_json
from conjucheck.base.errors import InputError, SamplerError
from conjucheck.cli.destinations import guarding
from conjucheck.cli.statuses import STATUSES
from conjucheck.report.reportable import Reportable
from conjucheck.report.terminal import show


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
        with (
            guarding(filter(None, (self.output, self.html, save)), filter(None, reads)),
            redirect_stdout(sys.stderr),
        ):
            try:
                yield
            except SystemExit as stop:
                raise SamplerError(f"The sampler called sys.exit({stop.code!r}).") from stop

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
        drawn = seed is not None and context.params.get("seed") is None
        command = shlex.join(["conjucheck", *context.obj, *(["--seed", str(seed)] * drawn)])
        failures = []
        for write in (
            partial(self._print, result, document),
            self.output and partial(write_text, self.output, document + "\n"),
            save,
            self.html and partial(result.save_html, self.html, command),
        ):
            try:
                if write:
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
