"""Run a command in a child process, so that a sampler cannot choose the exit status.

No Python code runs after a segfault or ``os._exit``. Only another process can report them.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType

from conjucheck.cli.statuses import BAD_INPUT, CRASHED, INTERRUPTED, STATUSES
from conjucheck.cli.streams import own_streams

_KEEP_FINISHED_RUNS = frozenset({"suite", "calibrate"})
COMMANDS = _KEEP_FINISHED_RUNS | {"compare"}
# A child that reaches its end says so with a code that neither shells nor sysexits.h use.
_CODES = dict(zip((*STATUSES.values(), BAD_INPUT), range(211, 217), strict=True))
# About what a person takes for one moment. Nothing else depends on it.
_MOMENT_SECONDS = 1.0
_CHILD = """\
import sys
sys.path[:] = {path!r}
from conjucheck.cli import run_as_process, watcher
sys.exit(watcher.watched(run_as_process, {parent}))"""


def watch(arguments: list[str]) -> int:
    """Return the command's status, or that of a crash if its process ended in any other way."""
    code = _CHILD.format(path=sys.path, parent=os.getpid())
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    # Open descriptors stay open for arguments such as <(command).
    child = subprocess.Popen([sys.executable, *flags, "-c", code, *arguments], close_fds=False)
    received: list[int] = []

    def pass_on(number: int, _: FrameType | None) -> None:
        received.append(number)
        if sys.platform != "win32":  # where Ctrl-C always reaches both
            child.send_signal(number)
        if _KEEP_FINISHED_RUNS.isdisjoint(arguments[:2]):  # compiled code may never listen
            deadline = threading.Timer(2 * _MOMENT_SECONDS, child.kill)
            deadline.daemon = True
            deadline.start()

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, pass_on)
    ended = child.wait()
    for status, code_of_status in _CODES.items():
        if ended == code_of_status:
            return status
    if received:
        return 128 + received[0]
    how = f"signal {-ended} ({signal.strsignal(-ended)})" if ended < 0 else f"status {ended}"
    with own_streams():
        print(f"Error: The sampler crashed: its process ended with {how}.", file=sys.stderr)
    return CRASHED


def watched(command: Callable[[list[str]], int], parent: int) -> int:
    """Run the command as the child of `watch`, and return the code to exit with."""
    last = -_MOMENT_SECONDS

    def interrupt_once(number: int, frame: FrameType | None) -> None:
        nonlocal last  # a signal to the group, like Ctrl-C, arrives twice: directly, and passed on
        if time.monotonic() - last >= _MOMENT_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(_MOMENT_SECONDS)
        os._exit(CRASHED)

    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt_once)
    if not _KEEP_FINISHED_RUNS.isdisjoint(sys.argv[1:3]):
        signal.signal(signal.SIGTERM, interrupt_once)  # how CI and batch systems stop a job
    if sys.platform != "win32":  # where a launcher stands between the two
        threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        return _CODES[command(sys.argv[1:])]
    except KeyboardInterrupt:
        return _CODES[INTERRUPTED]
