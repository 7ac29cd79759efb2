"""Run any sampler on a problem, and record what ran."""

import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib import metadata
from typing import Any

from conjucheck.base.documents import plain
from conjucheck.base.errors import InputError, SamplerError, UnsupportedError, listing
from conjucheck.core.abilities import HasModel, require
from conjucheck.core.draws import Draws
from conjucheck.core.problem import Problem
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import draws_in
from conjucheck.results.records import Run
from conjucheck.sampling import pymc_runs, stan_runs
from conjucheck.sampling.console import sampler_console
from conjucheck.sampling.interrupts import unswallowed_interrupts
from conjucheck.sampling.option_table import FOR_DISCRETE
from conjucheck.sampling.options import validate_call, validate_named, validate_starts
from conjucheck.sampling.registry import EXTRA_SAMPLERS, name_of, resolve, validate_size
from conjucheck.sampling.settings import RunSettings, Sampler


def sample(problem: Problem, sampler: Sampler, settings: RunSettings) -> tuple[Draws, Run]:
    """Validate the settings, then sample. A crash of the sampler raises `SamplerError`."""
    runner, name, seed = validate_run(problem, sampler, settings), name_of(sampler), settings.seed
    used: dict[str, Any] = {"draws": settings.draws, "chains": settings.chains, **settings.options}
    if callable(runner) and settings.tune is not None:
        used["tune"] = settings.tune
    started, seconds, log_evidence = time.perf_counter(), None, None
    notes: tuple[str, ...] = ()
    with (
        crash_as_error(name, seed),
        sampler_console(settings.progress) as bars,
        unswallowed_interrupts(),
    ):
        if callable(runner):
            data = runner(problem, seed=seed, **used)
        elif runner == "exact":
            data = problem.posterior.draw((settings.chains, settings.draws), seed)
        else:
            own = replace(settings, progress=bars)
            fit = (
                stan_runs.fit(problem, own)
                if runner == "stan"
                else pymc_runs.fit(problem, runner, own)
            )
            data, seconds, log_evidence = fit.data, fit.sampling_seconds, fit.log_evidence
            notes = fit.notes
            used |= {"tune": fit.tune} | ({"fault": settings.fault} if settings.fault else {})
            if (step := settings.options.get("step")) is not None:
                name = f"pymc:{type(step).__name__}"
    total = time.perf_counter() - started
    seconds = total if seconds is None else seconds
    versions = library_versions(runner)
    run = Run(name, seed, plain(used), versions, max(total - seconds, 0), seconds, log_evidence)
    variables = problem.posterior.variables
    shape = variables[0].shape if len(variables) == 1 else ()
    found = draws_in(data, Selection(variables, settings.var_name)).noting(*notes)
    return found.as_requested(settings.chains, settings.draws, shape), run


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


def validate_run(problem: Problem, sampler: Sampler, settings: RunSettings) -> Sampler:
    """Return the resolved sampler, or raise `InputError` for a run that cannot be made."""
    validate_size(len(problem.posterior.labels), settings.draws, settings.chains, settings.tune)
    wanted = Selection(problem.posterior.variables, settings.var_name)
    runner, name = resolve(sampler), name_of(sampler)
    if isinstance(runner, str):
        validate_named(runner, settings.tune, settings.options)
    else:
        validate_call(name, runner, settings.tune, settings.options)
    if callable(runner) or runner in ("exact", "stan"):
        if settings.model is not None or settings.fault:
            raise InputError(f"The sampler {name!r} runs no PyMC model. Choose one that does.")
    elif settings.model is None and not isinstance(problem, HasModel):
        require(problem, HasModel)
    elif settings.model is None and runner not in FOR_DISCRETE:
        for name in (each.name for each in wanted.variables if each.discrete):
            raise UnsupportedError(
                f"The sampler {runner!r} needs gradients or continuous parameters, and {name!r} is "
                f"discrete. Choose from {listing(FOR_DISCRETE)}."
            )
    if isinstance(runner, str) and settings.model is None and wanted.is_renamed:
        raise InputError("var_name names a variable of your own model or sampler. Leave it out.")
    if settings.fault:
        pymc_runs.validate_fault(problem, name, settings)
    if isinstance(runner, str):
        validate_starts(problem, runner, settings)
    return runner


def library_versions(sampler: Sampler) -> dict[str, str]:
    """Return the versions that a run of this sampler, and its check, depend on."""
    names = ["conjucheck", "numpy", "scipy", "arviz-stats"]
    found = {"python": platform.python_version()}
    if sampler == "stan":
        names, found["cmdstan"] = [*names, "cmdstanpy"], stan_runs.cmdstan_version()
    elif isinstance(sampler, str) and sampler != "exact":
        names += ["pymc", "pytensor", "numba"]
        names += ["nutpie"] * (sampler == "nutpie") + [sampler, "jax"] * (sampler in EXTRA_SAMPLERS)
    return found | {name: _version(name) for name in names}


@cache
def _version(name: str) -> str:
    return next((found.version for found in metadata.distributions(name=name)), "not installed")
