"""The child's side of a sandbox: answer calls until the parent goes away."""

import gc
import importlib
import os
import pickle
import queue
import signal
import sys
import threading

import cloudpickle

from conjucheck.base.streams import own_streams


def serve(preload: list[str]) -> None:
    """Read pickled calls from standard input, and write their outcomes to standard output.

    An empty call asks the process to end in the usual way.
    """
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    # Whatever a sampler reads or prints must stay out of the conversation.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(requests))
        finally:
            kill_group(os.getpid())

    threading.Thread(target=listen, daemon=True).start()
    for module in preload:
        collect_seldom()
        importlib.import_module(module)
    with own_streams():
        while call := calls.get():
            pickle.dump(_answer(call), replies)
            replies.flush()
    gc.freeze()


def _answer(call: bytes) -> tuple[bool, bytes | str, bool]:
    """Return whether the call worked, its result or its error, and whether JAX is loaded."""
    try:
        worked, value = True, cloudpickle.dumps(pickle.loads(call)())
    except BaseException as error:  # sys.exit is no Exception
        worked, value = False, f"{type(error).__name__}: {error}"
    sys.stdout.flush()
    return worked, value, "jax.numpy" in sys.modules  # ArviZ puts a lazy stand-in under "jax"


def collect_seldom() -> None:
    """Spare a short-lived process the search for garbage among the millions of PyMC's objects."""
    gc.set_threshold(200_000, 20, 20)


def kill_group(pid: int) -> None:
    """Kill a child together with every process that it started."""
    if sys.platform == "win32":
        os.kill(pid, signal.SIGTERM)
    else:
        os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    serve(sys.argv[1:])
