"""Send calls through a ``concurrent.futures`` executor."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from inspect import signature
from itertools import chain, islice
from numbers import Real
from typing import Any, Self
from uuid import uuid4

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from conjucheck.base.errors import InputError, UnsupportedError, whole
from conjucheck.sampling.workers.sandbox import Failure, Sandboxes, call_here, pickled

# A call, and a name that it shares with the calls that may inherit its JAX settings, if any may.
type Job = tuple[Callable[[], object], str | None]

# Enough to keep a cluster busy.
_IN_FLIGHT = 256
# Each local worker holds about 0.5 GB of PyMC.
_MOST_DEFAULT_JOBS = 8
_LOG_SECONDS = 5
# Seconds allowed for an answer from a Dask scheduler, and for any executor's own overhead.
_CONTACT_SECONDS = 10


class Workers:
    """Makes calls in other processes, for the length of a ``with`` block.

    Ctrl-C ends the block quietly and sets `interrupted`, so that finished work can be kept.
    Leaving it cancels the other calls and, without an `executor`, kills every process.
    """

    def __init__(
        self, jobs: int | None, executor: Executor | None, timeout: float, progress: bool
    ) -> None:
        if hasattr(executor, "get_executor"):
            raise InputError("executor is a Dask client. Give client.get_executor(pure=False).")
        if jobs is not None:
            whole("jobs", jobs, 1, _IN_FLIGHT)
            if executor is not None:
                raise InputError("jobs counts local processes. Leave it out beside a cluster.")
        if not isinstance(timeout, float | Real) or not 0 < timeout <= 1e6:
            raise InputError(f"The time-out is {timeout!r}. Give seconds, above 0 and up to 1e6.")
        self.interrupted = self._stalled = False
        self._timeout = float(timeout)
        self._progress = progress
        self._stack = ExitStack()
        self._name = uuid4().hex
        self._call = call_here
        if executor is None:
            count = jobs or min(_usable_cores(), _MOST_DEFAULT_JOBS)
            executor = self._stack.enter_context(ThreadPoolExecutor(count))
            self._call = self._stack.enter_context(closing(Sandboxes())).call
        self._executor = executor

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        self._stack.close()
        self.interrupted = isinstance(error, KeyboardInterrupt)
        return self.interrupted

    def run(self, jobs: Iterable[Job], total: int, what: str) -> Iterator[tuple[int, Any]]:
        """Yield the `outcomes`, and show how many of `what` are done."""
        with ExitStack() as bar:
            self._stack.push(bar)  # Ctrl-C can come while this generator is suspended
            advance = bar.enter_context(_counting(what, total, self._progress and total > 0))
            for outcome in self.outcomes(jobs):
                yield outcome
                advance()

    def outcomes(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Any]]:
        """Yield each job's index and its result, or a `Failure`, as they finish."""
        # A call ends within the time-out, and starts once more if its worker is lost.
        patience = 2 * self._timeout + _CONTACT_SECONDS
        waiting = enumerate(jobs)
        pending: dict[Future[Any], int] = {}
        self._stack.callback(lambda: [future.cancel() for future in pending])
        while not self._stalled:
            for index, job in islice(waiting, _IN_FLIGHT - len(pending)):
                pending[self._submit(*job)] = index
            if not pending:
                return
            done = wait(pending, patience, FIRST_COMPLETED).done
            self._stalled = not done
            for future in done:
                index = pending.pop(future)
                try:
                    outcome = future.result()
                except Exception as error:
                    outcome = Failure(f"{type(error).__name__}: {error}")
                yield index, outcome
        stall = Failure(f"No worker answered in {patience:g} s. Start one, or raise the time-out.")
        for index in chain(pending.values(), (index for index, _ in waiting)):
            yield index, stall

    def _submit(self, call: Callable[[], object], kin: str | None) -> Future[Any]:
        owner = uuid4().hex if kin is None else self._name + kin
        try:
            return self._executor.submit(self._call, pickled(call), self._timeout, owner)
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
        raise UnsupportedError("Dask is not installed. Install the 'dask' extra.") from error
    try:
        client = Client(address, timeout=_CONTACT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}: {error}. Start one with `dask scheduler`."
        ) from error
    with client:
        if not client.nthreads():
            print(
                f"The Dask cluster at {address} has no workers. Waiting for one.", file=sys.stderr
            )
        yield client.get_executor(pure=False)


def refuse_parameters(options: Mapping[str, object], single_run: Callable[..., object]) -> None:
    """Raise `InputError` for an option that belongs to a single run, and not to its sampler."""
    if names := sorted(options.keys() & signature(single_run).parameters.keys()):
        raise InputError(
            f"{names[0]!r} is a setting of `{single_run.__name__}`, and cannot be used for many "
            "runs. Leave it out. For a suite of your own model, give a sampler function that "
            "builds it."
        )


def vet(sampler: object, validate: Callable[[], object], workers: Workers) -> Failure | None:
    """Call `validate`, and return the crash, if any, of loading the sampler.

    A sampler that has to be imported is validated in a worker. The user's module can end its
    process, and a library takes seconds and memory that only the workers need to spend.
    """
    if not isinstance(sampler, str) or sampler == "exact":
        validate()
        return None
    ((_, outcome),) = workers.outcomes([(partial(_objection, validate), None)])
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _objection(validate: Callable[[], object]) -> InputError | None:
    try:
        validate()
    except InputError as error:
        return error
    return None


@contextmanager
def _counting(what: str, total: int, shown: bool) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each run. A terminal gets a bar, and a log a few lines."""
    console = Console(stderr=True, force_jupyter=False)
    columns = TextColumn(what), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    live = shown and console.is_terminal
    done = 0
    logged = -float("inf")
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(what, total=total)

    def advance() -> None:
        nonlocal done, logged
        done += 1
        bar.advance(task)
        if shown and not live and (done == total or time.monotonic() - logged > _LOG_SECONDS):
            print(f"{what}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            logged = time.monotonic()

    if live:
        bar.start()
    try:
        yield advance
    finally:
        if live:
            bar.stop()
