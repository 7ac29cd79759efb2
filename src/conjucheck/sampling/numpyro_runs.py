"""Run NumPyro's NUTS on a NumPyro model."""

import time
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
from numpyro import handlers
from numpyro.infer import MCMC, NUTS, DiscreteHMCGibbs

from conjucheck.core.problem import Problem
from conjucheck.frontends.jax_batches import compiled, double_precision
from conjucheck.frontends.wrappers import NumPyroModel
from conjucheck.sampling.pymc.timing import watching
from conjucheck.sampling.runner import Options, Runner, options_of
from conjucheck.sampling.settings import Fit, RunSettings

_WARM_UP = 1000
_UNUSED = ("model", "potential_fn", "target_accept_prob", "trajectory_length")
_COMPILED: dict[Hashable, Callable[..., Any]] = {}


def _options(given: Options) -> Options:
    return options_of(NUTS.__init__, without=_UNUSED) | {"target_accept": 0.8}


def _fit(problem: Problem, settings: RunSettings) -> Fit:
    model = problem.numpyro_model()  # type: ignore[attr-defined]
    tune = _WARM_UP if settings.tune is None else settings.tune
    is_discrete = any(each.discrete for each in problem.posterior.variables)
    run = partial(_run, model, replace(settings, tune=tune), is_discrete)
    seed = np.uint32(settings.seed % 2**32)
    with watching(with_jax=True) as compiling:
        started = time.perf_counter()
        if token := getattr(problem, "token", None):  # the data of one fit after another
            key = token, settings.draws, settings.chains, tune, repr(settings.options)
            if key not in _COMPILED:
                _COMPILED.clear()
                _COMPILED[key] = compiled(run, seed, *model.args)
            draws = _COMPILED[key](seed, *model.args)
        else:
            with double_precision():
                draws = jax.tree.map(np.asarray, run(seed, *model.args))
        seconds = time.perf_counter() - started
    return Fit(draws, compiling.left_out_of(seconds), tune)


def _run(
    model: NumPyroModel, settings: RunSettings, is_discrete: bool, seed: Any, *args: Any
) -> Any:
    # Summed out, a discrete site would have no draws to judge.
    function = handlers.infer_config(model.function, lambda site: {"enumerate": None})
    options = dict(settings.options)
    kernel: Any = NUTS(function, target_accept_prob=options.pop("target_accept", 0.8), **options)
    fields = ("diverging", "num_steps")
    if is_discrete:
        kernel = DiscreteHMCGibbs(kernel)
        fields = ("hmc_state.diverging", "hmc_state.num_steps")
    sizes = {"num_samples": settings.draws, "num_chains": settings.chains}
    # One compiled chain after another needs no device for each.
    mcmc = MCMC(
        kernel, num_warmup=settings.tune, **sizes, chain_method=_in_turn, progress_bar=False
    )
    mcmc.run(jax.random.key(seed), *args, extra_fields=fields, **model.kwargs)
    statistics = mcmc.get_extra_fields(group_by_chain=True)
    draws = mcmc.get_samples(group_by_chain=True)
    return draws | {name.rpartition(".")[2]: statistics[name] for name in fields}


def _in_turn(run_chain: Any) -> Any:
    return lambda arguments: jax.lax.map(run_chain, arguments)


NUMPYRO = Runner(_fit, _options)
