"""Standard streams that hold the result alone, and that a reader may close early."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO


class _Stream(io.TextIOWrapper):
    """Drops text once its reader, such as ``head``, has gone, so that the command can finish."""

    ignored: type[OSError] = BrokenPipeError

    def write(self, text: str) -> int:
        with suppress(self.ignored):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(self.ignored):
            super().flush()


@contextmanager
def own_streams() -> Iterator[None]:
    """Let only `sys.stdout` reach standard output, and only within the block.

    Compiled code and child processes write to descriptor 1, and C empties its buffer as late as
    the exit. So that descriptor leads to standard error from here on.
    """
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:  # fills any that the caller closed
        os.set_inheritable(spare, True)
    os.close(spare)
    result = _reopened(sys.stdout, os.dup(1))
    messages = _reopened(sys.stderr, 2)
    messages.ignored = OSError  # there is nowhere left to report it
    os.dup2(2, 1)
    sys.stdout = result
    sys.stderr = messages
    try:
        yield
    finally:
        sys.stdout = sys.stderr
        with suppress(OSError):  # printing the result has reported it
            result.close()


def _reopened(stream: TextIO | None, descriptor: int) -> _Stream:
    raw = open(descriptor, "wb", closefd=False)  # noqa: SIM115
    encoding = stream.encoding if stream else None
    return _Stream(raw, encoding, "backslashreplace", line_buffering=True)
