"""Make Ctrl-C stop a sampler. PyMC and nutpie catch it, and return a part of the run."""

import _thread
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# Short enough to feel prompt to a person; nothing else depends on it.
_REPEAT_SECONDS = 0.1
# Numba's binding to LLVM, and what its compiled code calls without checking for an error.
_FRAGILE = ("llvmlite", "ctypes", "numba.core.serialize")


class _Stop(BaseException):
    """Passes through ``except KeyboardInterrupt``."""


@contextmanager
def unswallowed_interrupts() -> Iterator[None]:
    """End the block with `KeyboardInterrupt` after Ctrl-C, whatever the code in it catches."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield  # Ctrl-C raises nothing here
        return
    done, interrupted = threading.Event(), False

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal interrupted
        try:
            if not interrupted:
                usual(number, frame)
        except KeyboardInterrupt:
            interrupted = True
        if interrupted and not done.is_set() and _may_stop(frame):
            raise _Stop

    def repeat() -> None:  # Python drops what is raised in a finaliser or a compiler's callback
        while not done.wait(_REPEAT_SECONDS):
            if interrupted:
                _thread.interrupt_main()

    repeater = threading.Thread(target=repeat, daemon=True)
    repeater.start()
    try:
        signal.signal(signal.SIGINT, stop)
        yield
    finally:
        done.set()
        repeater.join()
        signal.signal(signal.SIGINT, usual)
        if interrupted:
            raise KeyboardInterrupt from None


def _may_stop(frame: FrameType | None) -> bool:
    """Return False while stopping already, and where an exception would crash the process."""
    modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
    fragile = any(module.startswith(_FRAGILE) for module in modules)
    return not fragile and not isinstance(sys.exception(), _Stop)
