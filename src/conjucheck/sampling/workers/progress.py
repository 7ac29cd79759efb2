"""Show how many of the runs are done."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_LOG_SECONDS = 5


@contextmanager
def counting(what: str, total: int, shown: bool) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each run. A terminal gets a bar, and a log a few lines."""
    console = Console(stderr=True, force_jupyter=False)
    columns = TextColumn(what), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    live = shown and console.is_terminal
    done, logged = 0, -float("inf")
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(what, total=total)

    def advance() -> None:
        nonlocal done, logged
        done += 1
        bar.advance(task)
        if shown and not live and (done == total or time.monotonic() - logged > _LOG_SECONDS):
            print(f"{what}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            logged = time.monotonic()

    if live:
        bar.start()
    try:
        yield advance
    finally:
        if live:
            bar.stop()
