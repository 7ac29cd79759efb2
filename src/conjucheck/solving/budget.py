"""The time that solving may take, and its progress bar."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import TYPE_CHECKING, Self

from conjucheck.base.errors import UnsupportedError

if TYPE_CHECKING:
    from rich.progress import Progress

# Most models are solved before a bar would be worth showing. A log gets a line now and then.
_QUIET_SECONDS = 2
_LOG_SECONDS = 10
_BATCH_SECONDS, _LARGEST_BATCH = 0.3, 4096


class OutOfTimeError(UnsupportedError):
    """No other method should be tried."""


class Budget:
    """Counts the seconds while it is entered. Afterward, it never runs out."""

    def __init__(self, seconds: float, progress: bool) -> None:
        self.task = "Finding the model's structure"
        self.batch = 4
        self._seconds = seconds
        self._progress = progress
        self._started: float | None = None
        self._logged = 0.0
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        self._started = time.monotonic()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if self._bar is not None:
            self._bar.stop()
        self._started = self._bar = None

    @contextmanager
    def spending(self, evaluations: int) -> Iterator[None]:
        """Time some evaluations, and size the next `batch` so that the time is looked at often."""
        self.check()
        started = time.monotonic()
        yield
        affordable = evaluations * _BATCH_SECONDS / max(time.monotonic() - started, 1e-6)
        if evaluations == self.batch or affordable < evaluations:
            self.batch = int(max(min(affordable, 4 * self.batch, _LARGEST_BATCH), 1))

    def check(self) -> None:
        """Show the progress, and raise `UnsupportedError` if the time is up."""
        if self._started is None:
            return
        spent = time.monotonic() - self._started
        if spent > self._seconds:
            raise OutOfTimeError(
                f"{self.task} did not finish within {self._seconds:g} seconds. Allow more with "
                "the timeout of solve, or with --solve-timeout."
            )
        if self._progress and spent > _QUIET_SECONDS:
            self._show(spent)

    def _show(self, spent: float) -> None:
        text = f"{self.task}: {spent:.0f} s of at most {self._seconds:g}"
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            bar = self._bar = self._bar or self._new_bar()
            bar.update(bar.task_ids[0], completed=spent, description=text)
        elif spent > self._logged + _LOG_SECONDS:
            self._logged = spent
            print(text, file=sys.stderr, flush=True)

    def _new_bar(self) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn()
        bar = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        bar.add_task("", total=self._seconds)
        bar.start()
        return bar
