"""What a sampler may print while it runs."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

_HEARTBEAT_SECONDS = 10


@contextmanager
def sampler_console(progress: bool) -> Iterator[bool]:
    """Keep standard output clean, and yield whether the sampler should draw its own bars.

    Bars need a terminal or a notebook. In a log, a line now and then shows that the run is alive.
    """
    notebook = "ipykernel" in sys.modules
    bars = progress and (notebook or sys.stderr.isatty())
    done, started = threading.Event(), time.perf_counter()

    def beat() -> None:
        while not done.wait(_HEARTBEAT_SECONDS):
            print(f"Still sampling after {time.perf_counter() - started:.0f} s", file=sys.stderr)

    if progress and not bars:
        threading.Thread(target=beat, daemon=True).start()
    silenced = logging.root.manager.disable
    logging.disable(max(silenced, logging.INFO))
    try:
        with redirect_stdout(sys.stdout if notebook else sys.stderr):
            yield bars
    finally:
        done.set()
        logging.disable(silenced)
