"""PyMC's samplers behind one signature."""

import inspect
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor

from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.frontends.pymc.starts import with_initvals, without_initvals
from conjucheck.sampling.pymc.timing import watching
from conjucheck.sampling.settings import Fit, RunSettings

_SAMPLE_OPTIONS = {*inspect.signature(pm.sample).parameters}
# PyMC's extra processes hang a script with no __main__ guard wherever they are spawned. One process
# gives the same draws.
_ONE_PROCESS = {"cores": 1}


def _sample(model: pm.Model, run: RunSettings, **options: Any) -> Fit:
    progress = options.get("progressbar", run.progress)
    defaults: dict[str, Any] = {
        "progressbar": progress,
        "quiet": not progress,
        "compute_convergence_checks": False,
    }
    if options["nuts_sampler"] == "pymc":
        defaults |= _ONE_PROCESS
    with watching(with_jax=options["nuts_sampler"] in ("numpyro", "blackjax")) as compiling:
        data = pm.sample(
            draws=run.draws,
            tune=run.tune,
            chains=run.chains,
            random_seed=run.seed,
            model=model,
            **defaults | options,
        )
    facts = data.posterior.attrs
    return Fit(
        data, compiling.left_out_of(float(facts["sampling_time"])), int(facts["tuning_steps"])
    )


def _split(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Separate the options of ``pm.sample`` from those of the transition kernel."""
    general = {name: value for name, value in options.items() if name in _SAMPLE_OPTIONS}
    return general, {name: value for name, value in options.items() if name not in general}


def _nuts(library: str, model: pm.Model, run: RunSettings, **defaults: str) -> Fit:
    options = dict(run.options)
    nested = options.pop("nuts", {})
    general, kernel = _split({**defaults, **options, **nested})
    if kernel:
        general["nuts"] = kernel
    # Always named: left alone, PyMC picks nutpie whenever it is installed.
    return _sample(model, run, nuts_sampler=library, **general)


def _jax_nuts(library: str, model: pm.Model, run: RunSettings) -> Fit:
    import jax
    import pymc.sampling.jax  # noqa: F401  (asks for devices, which works until JAX is first used)

    # Earlier JAX calls in this process may have settled the precision and the number of devices.
    # Parallel chains need a device each; vectorized ones are slower to compile.
    method = "parallel" if jax.local_device_count() >= run.chains else "vectorized"
    with jax.enable_x64(pytensor.config.floatX == "float64"):
        return _nuts(library, model, run, chain_method=method)


def _step(method: Any, model: pm.Model, run: RunSettings) -> Fit:
    general, kernel = _split(run.options)
    with model:
        step = method(rng=run.seed, **kernel)
    return _sample(model, run, nuts_sampler="pymc", step=step, **general)


def _smc(model: pm.Model, run: RunSettings) -> Fit:
    if any(isinstance(each.owner.op, pm.Flat | pm.HalfFlat) for each in model.free_RVs):
        raise UnsupportedError("SMC starts from draws of the prior, and this prior is improper.")
    defaults = {"progressbar": run.progress, "compute_convergence_checks": False}
    options = {**defaults, **_ONE_PROCESS, **run.options}
    kernel: Any = options.pop("kernel", pm.smc.IMH)

    def timed_kernel(**settings: Any) -> Any:
        started, built = time.time(), kernel(**settings)
        compiling.spans.append((started, time.time()))
        return built

    with watching() as compiling:
        data = pm.sample_smc(
            run.draws,
            timed_kernel,
            chains=run.chains,
            random_seed=run.seed,
            model=without_initvals(model),  # or every particle would start at one point
            **options,
        )
    seconds = compiling.left_out_of(float(data.sample_stats.attrs["_t_sampling"]))
    stages = data.sample_stats["log_marginal_likelihood"].values
    finals = [np.hstack(np.atleast_1d(chain))[-1] for chain in stages.reshape(run.chains, -1)]
    # Each chain estimates the evidence without bias, but not its logarithm.
    evidence = np.logaddexp.reduce(np.array(finals, dtype=float)) - np.log(run.chains)
    notes = []
    if unused := with_initvals(model):
        notes.append(f"SMC starts from many points, so it used no initval of {listing(unused)}.")
    return Fit(data, seconds, log_evidence=float(evidence), notes=tuple(notes))


def _advi(model: pm.Model, run: RunSettings) -> Fit:
    options = {"progressbar": run.progress, **run.options}
    first_step: list[float] = []

    def note_first_step(*_: object) -> None:
        if not first_step:
            first_step.append(time.perf_counter())

    callbacks = [note_first_step, *options.pop("callbacks", ())]
    with model:
        fitted = pm.fit(method="advi", random_seed=run.seed, callbacks=callbacks, **options)
        seconds = time.perf_counter() - first_step[0]
        pooled = fitted.sample(run.draws * run.chains, random_seed=run.seed).posterior
    grid = np.arange(run.draws * run.chains).reshape(run.chains, -1)
    flat = pooled.to_dataset().isel(chain=0, drop=True).drop_vars("draw").rename(draw="pooled")
    return Fit(flat.isel(pooled=(("chain", "draw"), grid)), seconds)


SAMPLERS: dict[str, Callable[[pm.Model, RunSettings], Fit]] = {
    "pymc": partial(_nuts, "pymc"),
    "nutpie": partial(_nuts, "nutpie"),
    "numpyro": partial(_jax_nuts, "numpyro"),
    "blackjax": partial(_jax_nuts, "blackjax"),
    "hmc": partial(_step, pm.HamiltonianMC),
    "metropolis": partial(_step, pm.Metropolis),
    "demetropolisz": partial(_step, pm.DEMetropolisZ),
    "slice": partial(_step, pm.Slice),
    "smc": _smc,
    "advi": _advi,
}
