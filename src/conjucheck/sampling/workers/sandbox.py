"""Child processes that make calls. They keep compiled models, and can be killed at any time."""

import atexit
import io
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
from rich.console import Console

from conjucheck.base.errors import InputError, SamplerError
from conjucheck.sampling.interrupts import unswallowed_interrupts
from conjucheck.sampling.workers import child

# One core for each run: the runs themselves are what goes in parallel.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# For a sampler's exit handlers. A thread that it left running must not hold up the command.
_EXIT_SECONDS = 5


@dataclass(frozen=True)
class Failure:
    """What stands in for the result of a call that crashed or timed out."""

    reason: str


class Sandbox:
    """One child process."""

    def __init__(self, environment: Mapping[str, str], preload: Sequence[str] = ()) -> None:
        self.has_jax = False
        self.is_alive = True
        self._lock = threading.Lock()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", child.__name__, *preload],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**environment, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )

    def call(self, job: bytes, meanwhile: Callable[[], object] = tuple) -> Any:
        """Return the result of a pickled call without arguments, or a `Failure`."""
        assert self._process.stdout
        try:
            self._send(job)
            meanwhile()
            worked, value, self.has_jax = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            return Failure(f"The sampler's process died with status {self._process.returncode}.")
        return pickle.loads(value) if worked else Failure(value)

    def finish(self) -> None:
        """Let the process empty its buffers and run its exit handlers."""
        with suppress(OSError, subprocess.TimeoutExpired):
            self._send(b"")
            self._process.wait(_EXIT_SECONDS)

    def kill(self) -> None:
        """End the process and its children, from any thread."""
        with self._lock, suppress(ProcessLookupError, PermissionError):
            if self.is_alive:
                self.is_alive = False
                child.kill_group(self._process.pid)

    def close(self) -> None:
        """Kill the process, close its pipes and wait for it."""
        self.kill()
        with suppress(OSError), self._process:
            pass

    def _send(self, job: bytes) -> None:
        assert self._process.stdin
        pickle.dump(job, self._process.stdin)
        self._process.stdin.flush()


class Sandboxes:
    """A sandbox for each concurrent caller."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Sandbox] = []
        self._owners: dict[Sandbox, str] = {}
        self._closed = False

    def call(self, job: bytes, timeout: float, owner: str) -> Any:
        """Return the result of a pickled call without arguments, or a `Failure`.

        JAX's precision and devices hold for a whole process. So a sandbox that has loaded JAX
        serves only further calls of the same `owner`.
        """
        with self._lock:
            if self._closed:
                return Failure("Cancelled.")
            while self._idle and self._idle[-1].has_jax and self._owners[self._idle[-1]] != owner:
                self._retire(self._idle.pop())
            sandbox = self._idle.pop() if self._idle else Sandbox(_ONE_THREAD)
            self._owners[sandbox] = owner
        late = threading.Event()

        def stop() -> None:
            late.set()
            sandbox.kill()

        timer = threading.Timer(timeout, stop)
        timer.start()
        try:
            outcome = sandbox.call(job)
        finally:
            timer.cancel()
            timer.join()
        with self._lock:
            if sandbox.is_alive:
                self._idle.append(sandbox)
            else:
                self._retire(sandbox)
        return Failure(f"Timed out after {timeout:g} s.") if late.is_set() else outcome

    def close(self) -> None:
        """Kill every child. Calls under way return a `Failure`."""
        with self._lock:
            self._closed = True
            for sandbox in self._owners:
                sandbox.kill()
            while self._idle:
                self._retire(self._idle.pop())

    def _retire(self, sandbox: Sandbox) -> None:
        sandbox.close()
        del self._owners[sandbox]


_SHARED = Sandboxes()
atexit.register(_SHARED.close)


def call_here(job: bytes, timeout: float, owner: str) -> Any:
    """Make a call in a sandbox of whichever process an executor chose."""
    return _SHARED.call(job, timeout, owner)


@contextmanager
def apart(preload: str, meanwhile: str) -> Iterator[Callable[[Callable[[], Any]], Any]]:
    """Start a sandbox that imports a module, and yield a function that makes a call there.

    The function raises what the call raises on purpose, and `SamplerError` for any crash. While it
    waits, it imports the module `meanwhile` here.
    """
    sandbox = Sandbox({}, [preload])
    is_idle = False

    def load() -> None:
        with unswallowed_interrupts():  # an import's finalisers would drop Ctrl-C
            import_module(meanwhile)

    def call(job: Callable[[], Any]) -> Any:
        nonlocal is_idle
        outcome = sandbox.call(pickled(partial(_result_or_error, job)), load)
        is_idle = sandbox.is_alive
        if isinstance(outcome, Failure):
            raise SamplerError(outcome.reason)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    try:
        yield call
    finally:
        try:
            if is_idle:
                sandbox.finish()
        finally:
            sandbox.close()
            if not is_idle:  # a progress bar that is killed leaves the cursor hidden
                Console(stderr=True).show_cursor()


def _result_or_error(call: Callable[[], object]) -> object:
    """Return even the errors that conjucheck raises on purpose, so that they keep their kind."""
    try:
        return call()
    except (InputError, SamplerError) as error:
        return error


def pickled(call: object) -> bytes:
    """Pickle an object, with any function from a notebook, script or test that it refers to."""
    stream = io.BytesIO()
    _Pickler(stream).dump(call)
    return stream.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle sends only the name of whatever is in a loaded module, importable or not."""

    def reducer_override(self, item: object) -> Any:
        home = sys.modules.get(item.__module__) if isinstance(item, FunctionType | type) else item
        if isinstance(home, ModuleType) and home.__name__ in sys.modules and _is_stray(home):
            cloudpickle.register_pickle_by_value(home)
        return super().reducer_override(item)


@cache
def _is_stray(module: ModuleType) -> bool:
    """Tell whether importing the module's name afresh would miss the file that it came from."""
    if module.__name__ == "__mp_main__":  # the script, as a spawned process calls it
        return True
    if not (loaded := module.__spec__) or not loaded.has_location:
        return False
    parts = loaded.name.split(".")
    path = None
    for depth in range(1, len(parts) + 1):
        specs = (finder.find_spec(".".join(parts[:depth]), path) for finder in sys.meta_path)
        if not (found := next(filter(None, specs), None)):
            return True
        path = found.submodule_search_locations or []
    return found is None or found.origin != loaded.origin
