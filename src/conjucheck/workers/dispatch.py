"""Send calls through a ``concurrent.futures`` executor."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from itertools import islice
from numbers import Real
from typing import Any

from conjucheck.errors import InputError, MissingExtraError, whole
from conjucheck.workers.sandbox import Failure, Sandboxes, call_here, pickled

_IN_FLIGHT, _MOST_DEFAULT_JOBS = 256, 8


def validate_dispatch(jobs: int | None, timeout: float) -> None:
    """Raise `InputError` unless the settings of `dispatch` are usable."""
    if jobs is not None:
        whole("jobs", jobs, 1, _IN_FLIGHT)
    if not isinstance(timeout, Real) or not 0 < timeout <= 1e6:
        raise InputError(f"The time-out is {timeout!r}. Give seconds, above 0 and up to 1e6.")


def dispatch(
    calls: Iterable[Callable[[], Any]], jobs: int | None, executor: Executor | None, timeout: float
) -> Generator[tuple[int, Any]]:
    """Yield each call's index and its result, or a `Failure`, as they finish.

    Closing the generator cancels the rest and, without an `executor`, kills every process.
    """
    with ExitStack() as stack:
        run = call_here
        if executor is None:
            count = jobs or min(_usable_cores(), _MOST_DEFAULT_JOBS)
            executor = stack.enter_context(ThreadPoolExecutor(count))
            sandboxes = Sandboxes()
            stack.callback(sandboxes.close)
            run = sandboxes.call
        waiting = enumerate(calls)
        pending: dict[Future[Any], int] = {}
        stack.callback(lambda: [future.cancel() for future in pending])
        while True:
            for index, call in islice(waiting, _IN_FLIGHT - len(pending)):
                pending[_submit(executor, run, call, timeout)] = index
            if not pending:
                return
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                index = pending.pop(future)
                try:
                    outcome = future.result()
                except Exception as error:
                    outcome = Failure(f"{type(error).__name__}: {error}")
                yield index, outcome


def _submit(executor: Executor, run: Any, call: Callable[[], Any], timeout: float) -> Future[Any]:
    try:
        return executor.submit(run, pickled(call), timeout)
    except Exception as error:
        failed: Future[Any] = Future()
        failed.set_exception(error)
        return failed


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def dask_executor(address: str | None) -> Iterator[Executor | None]:
    """Yield an executor on the Dask cluster at `address`, or None without one."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingExtraError("Dask is not installed. Install the 'dask' extra.") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}: {error}. Start one with `dask scheduler`."
        ) from error
    with client:
        yield client.get_executor(pure=False)
