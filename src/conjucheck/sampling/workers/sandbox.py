"""Long-lived child processes. They keep compiled models, and can be killed at any time."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from conjucheck.sampling.workers.child import kill_group

# One core for each run: the runs themselves are what goes in parallel.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Failure:
    """What stands in for the result of a call that crashed or timed out."""

    reason: str


class Sandboxes:
    """A child process for each concurrent caller."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._all: set[subprocess.Popen[bytes]] = set()
        self._jax_owners: dict[subprocess.Popen[bytes], str] = {}
        self._closed = False

    def call(self, job: bytes, timeout: float, owner: str) -> Any:
        """Return the result of a pickled call without arguments, or a `Failure`.

        JAX's precision and devices hold for a whole process. So a child that has loaded JAX
        serves only further calls of the same `owner`.
        """
        with self._lock:
            if self._closed:
                return Failure("Cancelled.")
            child = self._idle.pop() if self._idle else self._start()
        if self._jax_owners.get(child, owner) != owner:
            self._retire(child)
            return self.call(job, timeout, owner)
        assert child.stdin
        assert child.stdout
        late = threading.Event()

        def stop() -> None:
            late.set()
            self._kill(child)

        timer = threading.Timer(timeout, stop)
        timer.start()
        try:
            pickle.dump(job, child.stdin)
            child.stdin.flush()
            worked, value, has_jax = pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._retire(child)
            if late.is_set():
                return Failure(f"Timed out after {timeout:g} s.")
            return Failure(f"The sampler's process died with status {child.returncode}.")
        finally:
            timer.cancel()
            timer.join()
        if has_jax:
            self._jax_owners[child] = owner
        if late.is_set():
            self._retire(child)
        else:
            self._idle.append(child)
        return pickle.loads(value) if worked else Failure(value)

    def close(self) -> None:
        """Kill every child. Calls under way return a `Failure`."""
        with self._lock:
            self._closed = True
            children = list(self._all)
        for child in children:
            self._kill(child)
        while self._idle:
            self._retire(self._idle.pop())

    def _start(self) -> subprocess.Popen[bytes]:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "conjucheck.sampling.workers.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_ONE_THREAD | os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        self._all.add(child)
        return child

    def _kill(self, child: subprocess.Popen[bytes]) -> None:
        with self._lock, suppress(ProcessLookupError, PermissionError):
            if child in self._all:
                kill_group(child.pid)

    def _retire(self, child: subprocess.Popen[bytes]) -> None:
        self._kill(child)
        with self._lock:
            self._all.discard(child)
            self._jax_owners.pop(child, None)
        with suppress(OSError), child:  # closes the pipes and waits
            pass


_SHARED = Sandboxes()
atexit.register(_SHARED.close)


def call_here(job: bytes, timeout: float, owner: str) -> Any:
    """Make a call in a sandbox of whichever process an executor chose."""
    return _SHARED.call(job, timeout, owner)
