"""PyMC's samplers. Each has a function that fits, and one that says which options it uses.

PyMC takes many names that it then drops, so each list of options leaves some out of a signature.
"""

import time
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor

from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.core.problem import Problem
from conjucheck.frontends.pymc.starts import with_initvals, without_initvals
from conjucheck.sampling.pymc import refit
from conjucheck.sampling.pymc.timing import watching
from conjucheck.sampling.runner import Options, Runner, options_of
from conjucheck.sampling.settings import OWN_STEP, Fit, RunSettings
from conjucheck.sampling.starting_values import validate_for_pymc

# What conjucheck sets itself, and what would change the form of the result.
_OURS = (
    *("draws", "tune", "chains", "model", "vars", "random_seed", "rng", "initial_point"),
    *("nuts_sampler", "nuts_sampler_kwargs", "method", "discard_tuned_samples"),
    *("return_inferencedata", "idata_kwargs", "keep_warning_stat", "include_transformed"),
)
_SAMPLE = options_of(pm.sample, without=_OURS)
# These act only when pm.sample builds the step.
_BUILDING = ("init", "n_init", "jitter_max_retries", "backend", "compile_kwargs")
_BESIDE_STEP = options_of(pm.sample, without=(*_OURS, *_BUILDING, "step"))
_NESTED = {"nuts": None}
# PyMC's extra processes hang a script with no __main__ guard wherever they are spawned. One process
# gives the same draws.
_ONE_PROCESS = {"cores": 1}


def _sample(model: pm.Model, run: RunSettings, library: str, **options: Any) -> Fit:
    progress = options.get("progressbar", run.progress)
    defaults = {"progressbar": progress, "quiet": not progress, "compute_convergence_checks": False}
    if library == "pymc":
        defaults |= _ONE_PROCESS
    with watching(with_jax=library in ("numpyro", "blackjax")) as compiling:
        data = pm.sample(
            draws=run.draws,
            tune=run.tune,
            chains=run.chains,
            random_seed=run.seed,
            model=model,
            nuts_sampler=library,  # left alone, PyMC picks nutpie whenever it is installed
            **defaults | options,
        )
    facts = data.posterior.attrs
    seconds = compiling.left_out_of(float(facts["sampling_time"]))
    return Fit(data, seconds, int(facts["tuning_steps"]))


def _split(options: Options) -> tuple[dict[str, object], dict[str, object]]:
    """Separate the options of ``pm.sample`` from those of the transition kernel."""
    general: dict[str, object] = {}
    kernel: dict[str, object] = {}
    for name, value in options.items():
        if name in _SAMPLE or name == "discard_tuned_samples":
            general[name] = value
        elif name in ("scaling", "S", "inverse_mass_matrix") and isinstance(value, list | tuple):
            kernel[name] = np.array(value, dtype=float)  # a command line can only give a list
        else:
            kernel[name] = value
    return general, kernel


def _step(method: type, problem: Problem, run: RunSettings) -> Fit:
    general, kernel = _split(run.flat_options())
    with run.model_of(problem) as model:
        general["step"] = method(rng=run.seed, **kernel)
    return _sample(model, run, "pymc", **general)


def _kernel_options(method: type) -> dict[str, object]:
    unused = ("mode", "dtype", "logp_dlogp_func", "compile_kwargs", "allvars", "blocked")
    return options_of(method, without=(*_OURS, *unused))


def _step_runner(method: type) -> Runner:
    options = _BESIDE_STEP | _kernel_options(method)
    return Runner(partial(_step, method), lambda given: options, validate_for_pymc)


HMC = _step_runner(pm.HamiltonianMC)
METROPOLIS = _step_runner(pm.Metropolis)
DEMETROPOLISZ = _step_runner(pm.DEMetropolisZ)
SLICE = _step_runner(pm.Slice)


def _nuts(library: str, problem: Problem, run: RunSettings, **defaults: str) -> Fit:
    general, kernel = _split(defaults | run.flat_options())
    if kernel:
        general["nuts"] = kernel
    return _sample(run.model_of(problem), run, library, **general)


def _has_own_metric(given: Options) -> bool:
    return any(given.get(name) is not None for name in OWN_STEP if name != "step")


def _pymc_nuts(problem: Problem, run: RunSettings) -> Fit:
    if _has_own_metric(run.flat_options()):  # pm.sample would add a metric of its own, and crash
        return _step(pm.NUTS, problem, run)
    return _nuts("pymc", problem, run)


def _pymc_nuts_options(given: Options) -> Options:
    if given.get("step") is not None:
        return _BESIDE_STEP | {"step": None}
    general = _BESIDE_STEP if _has_own_metric(given) else _SAMPLE
    return general | _kernel_options(pm.NUTS) | _NESTED


NUTS = Runner(_pymc_nuts, _pymc_nuts_options, validate_for_pymc)


def _nutpie(problem: Problem, run: RunSettings) -> Fit:
    if run.model is None and set(run.options) <= refit.OPTIONS:
        token = getattr(problem, "token", None)
        return refit.refit(run.model_of(problem), problem.posterior.variables, run, token)
    return _nuts("nutpie", problem, run)


def _nutpie_options(given: Options) -> Options:
    handed_on = (
        *("cores", "initvals", "var_names", "backend", "compile_kwargs"),
        *("quiet", "progressbar", "progressbar_theme"),
    )
    own = refit.nutpie_settings(given)
    alias = {"max_treedepth": own["maxdepth"]}
    return {name: _SAMPLE[name] for name in handed_on} | own | alias | _NESTED


NUTPIE = Runner(_nutpie, _nutpie_options, validate_for_pymc)


def _jax_nuts(library: str, problem: Problem, run: RunSettings) -> Fit:
    import jax
    import pymc.sampling.jax  # noqa: F401  (asks for devices, which works until JAX is first used)

    # Earlier JAX calls in this process may have settled the precision and the number of devices.
    # Parallel chains need a device each; vectorized ones are slower to compile.
    method = "parallel" if jax.local_device_count() >= run.chains else "vectorized"
    with jax.enable_x64(pytensor.config.floatX == "float64"):
        return _nuts(library, problem, run, chain_method=method)


def _jax_options() -> dict[str, object]:
    from pymc.sampling.jax import sample_jax_nuts

    found = options_of(sample_jax_nuts, without=(*_OURS, "nuts_kwargs", "keep_untransformed"))
    return {name: found[name] for name in found if not name.startswith("postprocessing")} | _NESTED


def _numpyro_options(given: Options) -> Options:
    general = _jax_options()  # first, since it sets JAX's flags
    from numpyro.infer import NUTS

    unused = ("model", "potential_fn", "target_accept_prob", "trajectory_length", "init_strategy")
    return general | options_of(NUTS.__init__, without=unused)


def _blackjax_options(given: Options) -> Options:
    general = _jax_options()
    import blackjax  # type: ignore[import-untyped]

    # PyMC hands the integrator to the warm-up alone.
    unused = ("target_acceptance_rate", "progress_bar", "adaptation_info_fn", "integrator")
    kernels = blackjax.window_adaptation, blackjax.nuts.differentiable
    return general | options_of(*kernels, without=unused)


NUMPYRO = Runner(partial(_jax_nuts, "numpyro"), _numpyro_options, validate_for_pymc)
BLACKJAX = Runner(partial(_jax_nuts, "blackjax"), _blackjax_options, validate_for_pymc)


def _smc(problem: Problem, run: RunSettings) -> Fit:
    model = run.model_of(problem)
    if any(isinstance(each.owner.op, pm.Flat | pm.HalfFlat) for each in model.free_RVs):
        raise UnsupportedError("SMC starts from draws of the prior, and this prior is improper.")
    defaults = {"progressbar": run.progress, "compute_convergence_checks": False}
    options = {**defaults, **_ONE_PROCESS, **run.options}
    kernel: Any = options.pop("kernel", pm.smc.IMH)

    def timed_kernel(**settings: Any) -> Any:
        started = time.time()
        built = kernel(**settings)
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


def _smc_options(given: Options) -> Options:
    kernel = given.get("kernel")
    return options_of(
        pm.sample_smc, kernel if isinstance(kernel, type) else pm.smc.IMH, without=_OURS
    )


SMC = Runner(_smc, _smc_options, partial(validate_for_pymc, raw=True))


def _advi(problem: Problem, run: RunSettings) -> Fit:
    options = {"progressbar": run.progress, **run.options}
    first_step: list[float] = []

    def note_first_step(*_: object) -> None:
        if not first_step:
            first_step.append(time.perf_counter())

    callbacks = [note_first_step, *options.pop("callbacks", ())]
    with run.model_of(problem):
        fitted = pm.fit(method="advi", random_seed=run.seed, callbacks=callbacks, **options)
        seconds = time.perf_counter() - first_step[0]
        pooled = fitted.sample(run.draws * run.chains, random_seed=run.seed).posterior
    grid = np.arange(run.draws * run.chains).reshape(run.chains, -1)
    flat = pooled.to_dataset().isel(chain=0, drop=True).drop_vars("draw").rename(draw="pooled")
    return Fit(flat.isel(pooled=(("chain", "draw"), grid)), seconds)


def _advi_options(given: Options) -> Options:
    variational = pm.variational
    stages = pm.fit, variational.Inference.fit, variational.opvi.ObjectiveFunction.step_function
    # ADVI has no test function, and always has a score.
    unused = ("tf_n_mc", "test_optimizer", "more_tf_params", "score", "fn_kwargs")
    return options_of(*stages, without=(*_OURS, *unused))


ADVI = Runner(_advi, _advi_options, validate_for_pymc)
