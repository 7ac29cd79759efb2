"""Run NumPyro's NUTS on a NumPyro model."""

import time
from typing import Any

import jax
import numpy as np
from numpyro import handlers
from numpyro.infer import MCMC, NUTS, DiscreteHMCGibbs

from conjucheck.core.problem import Problem
from conjucheck.frontends.jax_batches import double_precision
from conjucheck.sampling.pymc.timing import watching
from conjucheck.sampling.runner import Options, Runner, options_of
from conjucheck.sampling.settings import Fit, RunSettings

_WARM_UP = 1000
_UNUSED = ("model", "potential_fn", "target_accept_prob", "trajectory_length")


def _options(given: Options) -> Options:
    return options_of(NUTS.__init__, without=_UNUSED) | {"target_accept": 0.8}


def _fit(problem: Problem, settings: RunSettings) -> Fit:
    model = problem.numpyro_model()  # type: ignore[attr-defined]
    # Summed out, a discrete site would have no draws to judge.
    function = handlers.infer_config(model.function, lambda site: {"enumerate": None})
    options = dict(settings.options)
    kernel: Any = NUTS(function, target_accept_prob=options.pop("target_accept", 0.8), **options)
    fields = ("diverging", "num_steps")
    if any(each.discrete for each in problem.posterior.variables):
        kernel = DiscreteHMCGibbs(kernel)
        fields = ("hmc_state.diverging", "hmc_state.num_steps")
    tune = _WARM_UP if settings.tune is None else settings.tune
    sizes = {"num_warmup": tune, "num_samples": settings.draws, "num_chains": settings.chains}
    with double_precision(), watching(with_jax=True) as compiling:
        started = time.perf_counter()
        # One compiled chain after another needs no device for each.
        mcmc = MCMC(kernel, **sizes, chain_method=_in_turn, progress_bar=False)
        key = jax.random.key(settings.seed % 2**32)
        mcmc.run(key, *model.args, extra_fields=fields, **model.kwargs)
        draws = jax.tree.map(np.asarray, mcmc.get_samples(group_by_chain=True))
        statistics = mcmc.get_extra_fields(group_by_chain=True)
        seconds = time.perf_counter() - started
    draws |= {name.rpartition(".")[2]: np.asarray(statistics[name]) for name in fields}
    return Fit(draws, compiling.left_out_of(seconds), tune)


def _in_turn(run_chain: Any) -> Any:
    return lambda arguments: jax.lax.map(run_chain, arguments)


NUMPYRO = Runner(_fit, _options)
