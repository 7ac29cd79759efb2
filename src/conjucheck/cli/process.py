"""The command as a process: its exit statuses and its signals."""

import os
import signal
import socket
import threading
import time
from types import FrameType

BAD_INPUT = 2
CRASHED = 4
INTERRUPTED = 130
STATUSES = {"pass": 0, "fail": 1, "inconclusive": 3, "error": CRASHED, "interrupted": INTERRUPTED}
# About what a person takes for one moment. Nothing else depends on it.
_MOMENT_SECONDS = 1.0


def stop_on_signals(with_deadline: bool) -> None:
    """Make SIGTERM, with which CI and batch systems stop a job, act as Ctrl-C does.

    Python handles no signal while compiled code runs. A deadline then ends the process anyway.
    """
    last = -_MOMENT_SECONDS

    def interrupt_once(number: int, frame: FrameType | None) -> None:
        nonlocal last  # under a launcher, a signal can arrive twice: directly, and passed on
        if time.monotonic() - last >= _MOMENT_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    def end_soon(reader: socket.socket, writer: socket.socket) -> None:
        with reader, writer:
            while reader.recv(1)[0] not in (signal.SIGINT, signal.SIGTERM):
                pass
            time.sleep(2 * _MOMENT_SECONDS)
            os._exit(INTERRUPTED)

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt_once)
    if with_deadline:
        reader, writer = socket.socketpair()
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        threading.Thread(target=end_soon, args=(reader, writer), daemon=True).start()
    if hasattr(os, "register_at_fork"):  # PyMC stops the processes that it forks with SIGTERM
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
