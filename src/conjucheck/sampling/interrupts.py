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
    """End the block with `KeyboardInterrupt` once a signal has raised it, whoever catches it."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    usual = {number: handler for number, handler in handlers.items() if callable(handler)}
    if not usual or threading.current_thread() is not threading.main_thread():
        yield  # no signal raises anything here
        return
    done = threading.Event()
    received: signal.Signals | None = None

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal received
        try:
            if not received:
                usual[signal.Signals(number)](number, frame)
        except KeyboardInterrupt:
            received = signal.Signals(number)
        if received and not done.is_set() and _may_stop(frame):
            raise _Stop

    def repeat() -> None:  # Python drops what is raised in a finaliser or a compiler's callback
        while not done.wait(_REPEAT_SECONDS):
            if received:
                _thread.interrupt_main(received)

    repeater = threading.Thread(target=repeat, daemon=True)
    repeater.start()
    try:
        for number in usual:
            signal.signal(number, stop)
        yield
    finally:
        done.set()
        repeater.join()
        for number, handler in usual.items():
            signal.signal(number, handler)
        if received:
            raise KeyboardInterrupt from None


def _may_stop(frame: FrameType | None) -> bool:
    """Return False while stopping already, and where an exception would crash the process."""
    modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
    fragile = any(module.startswith(_FRAGILE) for module in modules)
    return not fragile and not isinstance(sys.exception(), _Stop)
