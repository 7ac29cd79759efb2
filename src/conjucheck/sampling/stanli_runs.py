"""Run Stan's NUTS through stanli, which needs no compiler."""

import time

from conjucheck.core.abilities import HasStanModel, require
from conjucheck.core.problem import Problem
from conjucheck.frontends.stan.model import loaded
from conjucheck.frontends.stan.source import read, require_stanli
from conjucheck.inputs.draws.samplers import stanli_arrays
from conjucheck.sampling.runner import Options, Runner, options_of
from conjucheck.sampling.settings import Fit, RunSettings

_WARM_UP = 1000
_OURS = (
    *("chains", "seed", "warmup", "samples", "thin", "save_warmup", "refresh", "parallel_chains"),
    *("adapt_engaged", "threads_per_chain", "inits", "delta", "max_depth"),
)
# The names that CmdStan's users know.
_RENAMED = {"adapt_delta": "delta", "max_treedepth": "max_depth", "cores": "parallel_chains"}


def _options(given: Options) -> Options:
    own = options_of(require_stanli().Model.sample, without=_OURS)
    return own | {"adapt_delta": 0.8, "max_treedepth": 10, "cores": None}


def _fit(problem: Problem, settings: RunSettings) -> Fit:
    stan = read(require(problem, HasStanModel).stan_model())
    model = loaded(require_stanli().Model, stan)
    tune = _WARM_UP if settings.tune is None else settings.tune
    started = time.perf_counter()
    found = model.sample(
        chains=settings.chains,
        seed=settings.seed % 2**32,
        warmup=tune,
        samples=settings.draws,
        adapt_engaged=tune > 0,
        refresh=0,
        **{_RENAMED.get(name, name): value for name, value in settings.options.items()},
    )
    seconds = time.perf_counter() - started
    arrays = stanli_arrays(found)
    return Fit(
        arrays | {ours: arrays[theirs] for ours, theirs in stan.names.items()}, seconds, tune
    )


STANLI = Runner(_fit, _options)
