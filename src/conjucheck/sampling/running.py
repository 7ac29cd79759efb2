"""Run any sampler on a problem, and record what ran."""

import platform
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from conjucheck.core.documents import plain
from conjucheck.core.draws import Draws, vector_draws
from conjucheck.core.errors import InputError, SamplerError, listing
from conjucheck.core.records import Run
from conjucheck.core.seeds import settle_seed
from conjucheck.families.dirichlet.problem import DirichletMultinomial, require_problem
from conjucheck.sampling.console import sampler_console
from conjucheck.sampling.interrupts import unswallowed_interrupts
from conjucheck.sampling.options import validate_call, validate_named
from conjucheck.sampling.registry import (
    EXTRA_SAMPLERS,
    FAULT_NAMES,
    Sampler,
    name_of,
    resolve,
    validate_size,
)


def sample(
    problem: DirichletMultinomial,
    sampler: Sampler,
    *,
    draws: int,
    chains: int,
    seed: int | None,
    tune: int | None = None,
    options: Mapping[str, Any] | None = None,
    model: Any = None,
    var_name: str = "theta",
    fault: str | None = None,
    progress: bool = False,
) -> tuple[Draws, Run]:
    """Validate the settings, then sample. A crash of the sampler raises `SamplerError`."""
    options = dict(options or {})
    runner = validate_run(problem, sampler, draws, chains, tune, options)
    name, seed = name_of(sampler), settle_seed(seed)
    through_pymc = isinstance(runner, str) and runner != "exact"
    if not through_pymc and (model is not None or fault):
        raise InputError(f"The sampler {name!r} runs no PyMC model. Choose one that does.")
    if fault:
        _validate_fault(fault, problem, name, chains, model)
    settings: dict[str, Any] = {"draws": draws, "chains": chains, **options}
    if callable(runner) and tune is not None:
        settings["tune"] = tune
    started, seconds, log_evidence = time.perf_counter(), None, None
    with crash_as_error(name, seed), sampler_console(progress) as bars, unswallowed_interrupts():
        if callable(runner):
            data = runner(problem, seed=seed, **settings)
        elif runner == "exact":
            data = problem.posterior.draw((chains, draws), seed)
        else:
            fit = _fit(problem, runner, model, fault, draws, chains, seed, tune, bars, options)
            data, seconds, log_evidence = fit.data, fit.sampling_seconds, fit.log_evidence
            settings |= {"tune": fit.tune} | ({"fault": fault} if fault else {})
    total = time.perf_counter() - started
    seconds = total if seconds is None else seconds
    if options.get("step") is not None and through_pymc:
        name = f"pymc:{type(options['step']).__name__}"
    versions = library_versions(runner)
    run = Run(name, seed, plain(settings), versions, max(total - seconds, 0), seconds, log_evidence)
    found = vector_draws(data, var_name, len(problem.labels)).as_requested(chains, draws)
    return found.aligned(problem.labels), run


def _fit(
    problem: DirichletMultinomial, sampler: str, model: Any, fault: str | None, *settings: Any
) -> Any:
    from conjucheck.models import faults, refit, samplers

    request = samplers.Request(*settings)
    if model is not None:
        return samplers.SAMPLERS[sampler](model, request)
    data = problem.counts.astype(float), problem.prior.alpha, problem.labels
    if fault:
        return faults.fit_fault(fault, *data, sampler, request)
    return refit.fit_counts(*data, sampler, request)


@contextmanager
def crash_as_error(name: str, seed: int) -> Iterator[None]:
    """Raise whatever goes wrong in a sampler as `SamplerError`, Ctrl-C apart."""
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust panic and sys.exit are no Exceptions
        raise SamplerError(
            f"The sampler {name} crashed with seed {seed}: {type(error).__name__}: {error}"
        ) from error


def validate_run(
    problem: DirichletMultinomial,
    sampler: Sampler,
    draws: int,
    chains: int,
    tune: int | None,
    options: Mapping[str, Any],
) -> Sampler:
    """Return the resolved sampler, or raise `InputError` for a run that cannot be made."""
    require_problem(problem)
    validate_size(len(problem.labels), draws, chains, tune)
    runner = resolve(sampler)
    if isinstance(runner, str):
        validate_named(runner, tune, options)
    else:
        validate_call(name_of(sampler), runner, tune, options)
    return runner


def _validate_fault(
    fault: str, problem: DirichletMultinomial, sampler: str, chains: int, model: Any
) -> None:
    if fault not in FAULT_NAMES:
        raise InputError(f"There is no fault {fault!r}. Choose from {listing(FAULT_NAMES, 20)}.")
    shapes = problem.posterior.alpha
    needs = {
        "prior-ignored": (np.any(problem.prior.alpha != 1), "a prior that is not flat"),
        "data-ignored": (problem.counts.any(), "some data"),
        "data-counted-twice": (problem.counts.any(), "some data"),
        "categories-permuted": (shapes.min() < shapes.max(), "categories that differ"),
        "jacobian-dropped": (shapes.min() > 1, "count + prior above 1 in every category"),
        "repeated-chain": (chains > 1, "two or more chains"),
        "stray-chain": (chains > 1, "two or more chains"),
        "warm-up-left-in": (
            sampler not in ("smc", "advi", *EXTRA_SAMPLERS),
            "a sampler that returns its warm-up, such as 'pymc'",
        ),
    }
    possible, need = needs.get(fault, (True, ""))
    if model is not None:
        possible, need = False, "the built-in model"
    if not possible:
        raise InputError(f"The fault {fault!r} needs {need}.")


def library_versions(sampler: str | Callable[..., Any]) -> dict[str, str]:
    """Return the versions that a run of this sampler, and its check, depend on."""
    names = ["conjucheck", "numpy", "scipy", "arviz-stats"]
    if isinstance(sampler, str) and sampler != "exact":
        names += ["pymc", "pytensor", "numba"]
        names += ["nutpie"] * (sampler == "nutpie") + [sampler, "jax"] * (sampler in EXTRA_SAMPLERS)
    return {"python": platform.python_version()} | {name: _version(name) for name in names}


@cache
def _version(name: str) -> str:
    return next((found.version for found in metadata.distributions(name=name)), "not installed")
