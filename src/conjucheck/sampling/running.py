"""Run any sampler on a problem, and record what ran."""

import logging
import platform
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import cache
from importlib import metadata

from conjucheck.base.documents import plain
from conjucheck.base.errors import InputError, SamplerError, UnsupportedError, listing
from conjucheck.core.abilities import HasModel, require
from conjucheck.core.draws import Draws
from conjucheck.core.problem import Problem
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import draws_in
from conjucheck.results.records import Run
from conjucheck.sampling.faults import fit_with_fault, validate_fault
from conjucheck.sampling.interrupts import unswallowed_interrupts
from conjucheck.sampling.options import validate_call, validate_named
from conjucheck.sampling.registry import (
    SAMPLERS,
    entry_for,
    name_of,
    require_language,
    resolve,
    speaks,
    validate_size,
)
from conjucheck.sampling.settings import Fit, RunSettings, Sampler
from conjucheck.sampling.stan_runs import cmdstan_version

_HEARTBEAT_SECONDS = 10
# Enough draws, and as many steps of warm-up, for a sampler to use each of its options.
_TRIAL_LENGTH = 50


def sample(
    problem: Problem, sampler: Sampler, settings: RunSettings, wanted: Selection | None = None
) -> tuple[Draws, Run]:
    """Validate the settings, then sample. A crash of the sampler raises `SamplerError`.

    `wanted` says what to take from the sampler's output, if not the problem's own variables.
    """
    resolved, unjudged = _validate(problem, sampler, settings)
    name = name_of(sampler)
    started = time.perf_counter()
    try:
        with crash_as_error(name, settings.seed):
            fit = _fit(problem, resolved, settings)
    except SamplerError:
        _try_options(problem, resolved, settings, unjudged)
        raise
    compiling = max(time.perf_counter() - started - fit.sampling_seconds, 0)

    used = settings.for_function()
    if isinstance(resolved, str) and resolved != "exact":
        used["tune"] = fit.tune
        if (step := settings.options.get("step")) is not None:
            name = f"pymc:{type(step).__name__}"
    if settings.fault:
        used["fault"] = settings.fault
    versions = library_versions(resolved)
    seconds = fit.sampling_seconds
    run = Run(name, settings.seed, plain(used), versions, compiling, seconds, fit.log_evidence)

    wanted = wanted or Selection(problem.posterior.variables, settings.var_name)
    shape = wanted.ours[0].shape if len(wanted.ours) == 1 else ()
    found = draws_in(fit.data, wanted).noting(*fit.notes)
    return found.as_requested(settings.chains, settings.draws, shape), run


def _fit(problem: Problem, sampler: Sampler, settings: RunSettings) -> Fit:
    with _console(settings.progress) as bars, unswallowed_interrupts():
        settings = replace(settings, progress=bars)
        if callable(sampler):
            started = time.perf_counter()
            data = sampler(problem, seed=settings.seed, **settings.for_function())
            return Fit(data, time.perf_counter() - started)
        runner = entry_for(sampler, problem).runner
        if settings.fault:
            return fit_with_fault(problem, runner, settings)
        return runner.fit(problem, settings)


def validate_run(problem: Problem, sampler: Sampler, settings: RunSettings) -> Sampler:
    """Return the resolved sampler, or raise `InputError` for runs that cannot be made."""
    resolved, unjudged = _validate(problem, sampler, settings)
    _try_options(problem, resolved, settings, unjudged)
    return resolved


def _validate(
    problem: Problem, sampler: Sampler, settings: RunSettings
) -> tuple[Sampler, list[str]]:
    """Return the resolved sampler, and the options whose values only it can judge."""
    validate_size(len(problem.posterior.labels), settings.draws, settings.chains, settings.tune)
    wanted = Selection(problem.posterior.variables, settings.var_name)
    resolved = resolve(sampler)
    name = name_of(sampler)
    if isinstance(resolved, str) and settings.model is None:
        require_language(resolved, problem)
    runs_pymc = isinstance(resolved, str) and "pymc" in entry_for(resolved, problem).libraries
    if not runs_pymc and (settings.model is not None or settings.fault):
        raise InputError(f"The sampler {name!r} runs no PyMC model. Choose one that does.")
    if callable(resolved):
        validate_call(name, resolved, settings)
        return resolved, []
    if settings.fault:
        validate_fault(problem, name, settings)
    unjudged = validate_named(problem, name, settings)
    if settings.model is not None:
        return resolved, unjudged
    if runs_pymc:
        require(problem, HasModel)
    discrete = [each.name for each in wanted.variables if each.discrete]
    if discrete and not entry_for(name, problem).takes_discrete:
        able = [
            other
            for other, entry in SAMPLERS.items()
            if entry.takes_discrete and speaks(other, problem)
        ]
        raise UnsupportedError(
            f"The sampler {name!r} needs gradients or continuous parameters, and "
            f"{discrete[0]!r} is discrete. Choose from {listing(able)}."
        )
    if wanted.is_renamed:
        raise InputError("var_name names a variable of your own model or sampler. Leave it out.")
    return resolved, unjudged


def _try_options(
    problem: Problem, sampler: Sampler, settings: RunSettings, names: Sequence[str]
) -> None:
    """Raise `InputError` if a short run crashes with these options, and works without them.

    The kind of an exception cannot tell this: samplers raise ``ValueError`` when they break, too.
    """
    if not names:
        return
    tune = 0 if settings.tune == 0 else _TRIAL_LENGTH
    short = replace(settings, draws=_TRIAL_LENGTH, tune=tune, fault=None, progress=False)
    given = settings.flat_options()
    others = {name: value for name, value in given.items() if name not in names}
    crash = _crash_of(problem, sampler, short)
    if crash and not _crash_of(problem, sampler, replace(short, options=others)):
        tried = ", ".join(f"{name}={given[name]!r:.60}" for name in names)
        raise InputError(
            f"The sampler {sampler!r} cannot run with {tried}. It said: "
            f"{type(crash).__name__}: {crash}"
        ) from crash


def _crash_of(problem: Problem, sampler: Sampler, settings: RunSettings) -> BaseException | None:
    try:
        with crash_as_error(name_of(sampler), settings.seed):
            _fit(problem, sampler, settings)
    except SamplerError as error:
        return error.__cause__
    return None


@contextmanager
def crash_as_error(name: str, seed: int) -> Iterator[None]:
    """Raise whatever goes wrong in a sampler as `SamplerError`, but not Ctrl-C or a skip."""
    try:
        yield
    except (KeyboardInterrupt, UnsupportedError):
        raise
    except BaseException as error:  # a Rust panic and sys.exit are no Exceptions
        raise SamplerError(
            f"The sampler {name} crashed with seed {seed}: {type(error).__name__}: {error}"
        ) from error


@contextmanager
def _console(progress: bool) -> Iterator[bool]:
    """Keep standard output clean, and yield whether the sampler should draw its own bars.

    Bars need a terminal or a notebook. In a log, a line now and then shows that the run is alive.
    """
    notebook = "ipykernel" in sys.modules
    bars = progress and (notebook or sys.stderr.isatty())
    done = threading.Event()
    started = time.perf_counter()

    def beat() -> None:
        while not done.wait(_HEARTBEAT_SECONDS):
            print(f"Still sampling after {time.perf_counter() - started:.0f} s", file=sys.stderr)

    if progress and not bars:
        threading.Thread(target=beat, daemon=True).start()
    silenced = logging.root.manager.disable
    logging.disable(max(silenced, logging.INFO))
    try:
        with redirect_stdout(sys.stdout if notebook else sys.stderr):
            yield bars
    finally:
        done.set()
        logging.disable(silenced)


def library_versions(sampler: Sampler) -> dict[str, str]:
    """Return the versions that a run of this sampler, and its check, depend on."""
    names = ["conjucheck", "numpy", "scipy", "arviz-stats"]
    if isinstance(sampler, str):
        names += SAMPLERS[sampler].libraries
    found = {"python": platform.python_version()}
    if sampler == "stan":
        found["cmdstan"] = cmdstan_version()
    return found | {name: _version(name) for name in names}


@cache
def _version(name: str) -> str:
    return next((found.version for found in metadata.distributions(name=name)), "not installed")
