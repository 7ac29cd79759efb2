"""The command as a process: its exit statuses and its signals."""

import signal
import time
from types import FrameType

BAD_INPUT = 2
CRASHED = 4
INTERRUPTED = 130
STATUSES = {"pass": 0, "fail": 1, "inconclusive": 3, "error": CRASHED, "interrupted": INTERRUPTED}
# About what a person takes for one moment. Nothing else depends on it.
_MOMENT_SECONDS = 1.0


def stop_on_signals() -> None:
    """Make SIGTERM, with which CI and batch systems stop a job, act as Ctrl-C does."""
    last = -_MOMENT_SECONDS

    def interrupt_once(number: int, frame: FrameType | None) -> None:
        nonlocal last  # under a launcher, a signal can arrive twice: directly, and passed on
        if time.monotonic() - last >= _MOMENT_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt_once)
