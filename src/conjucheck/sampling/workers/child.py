"""The child's side of a sandbox: answer calls until the parent goes away."""

import os
import pickle
import queue
import signal
import sys
import threading

import cloudpickle


def serve() -> None:
    """Read pickled calls from standard input, and write their outcomes to standard output."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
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
    while True:
        call = calls.get()
        try:
            worked, value = True, cloudpickle.dumps(pickle.loads(call)())
        except BaseException as error:  # sys.exit is no Exception
            worked, value = False, f"{type(error).__name__}: {error}"
        sys.stdout.flush()
        # ArviZ puts a lazy stand-in under "jax" itself.
        pickle.dump((worked, value, "jax.numpy" in sys.modules), replies)
        replies.flush()


def kill_group(pid: int) -> None:
    """Kill a child together with every process that it started."""
    if sys.platform == "win32":
        os.kill(pid, signal.SIGTERM)
    else:
        os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    serve()
