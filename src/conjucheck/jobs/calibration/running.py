"""Run a calibration."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from conjucheck.base.documents import plain
from conjucheck.base.errors import InputError, SamplerError, whole
from conjucheck.base.limits import MAX_SIMULATIONS, MAX_VALUES, TIMEOUT
from conjucheck.base.seeds import derive_seed, settle_seed
from conjucheck.checks.pooling import SINGLE_SHARE
from conjucheck.conditional.problem import UnsolvedModel
from conjucheck.core.abilities import Simulates, require
from conjucheck.core.levels import FALSE_ALARM, Levels, validate_levels
from conjucheck.core.problem import Problem
from conjucheck.core.variables import VarName
from conjucheck.frontends.registry import is_model
from conjucheck.inputs.draws.selection import Selection
from conjucheck.jobs.calibration.fits import MOST_RANKED, ModelBuilder, Tally, simulate_and_fit
from conjucheck.jobs.calibration.ranked import RankTally, Template, simulate_and_rank
from conjucheck.jobs.calibration.result import Calibration
from conjucheck.jobs.checking import compare
from conjucheck.jobs.own_model import require_variables
from conjucheck.jobs.problems import Posed, as_problem, unsolved
from conjucheck.sampling import registry
from conjucheck.sampling.running import validate_run
from conjucheck.sampling.settings import RunSettings, Sampler
from conjucheck.sampling.workers.dispatch import Workers, refuse_parameters, vet


def calibrate(
    problem: Posed,
    sampler: Sampler | None = None,
    *,
    simulations: int = 200,
    draws: int = 1000,
    chains: int = 4,
    tune: int | None = None,
    seed: int | None = None,
    model: ModelBuilder | None = None,
    var_name: VarName = None,
    false_alarm: float = FALSE_ALARM,
    jobs: int | None = None,
    executor: Executor | None = None,
    timeout: float = TIMEOUT,
    progress: bool = True,
    **options: Any,
) -> Calibration:
    """Fit data sets simulated from the prior, and judge the fits together.

    A family's fits are judged against their exact posteriors. Those of your own model are judged by
    the ranks of the true values and of their log likelihood.

    Ctrl-C returns the fits that finished, and never a pass.

    Parameters
    ----------
    problem : Problem, pm.Model or NumPyroModel
        Gives the prior, and the size of each data set. A model must be able to make its data.
    sampler : str or callable, optional
        As in `compare`. The default is "nutpie", or "numpyro" for a NumPyro model. Both compile
        once.
    simulations : int, default 200
        The number of data sets.
    model : callable, optional
        For a family, ``model(problem)`` returns your own ``pm.Model`` of each simulated
        problem's data. Each is compiled anew, which takes some seconds.
    draws, chains, tune, seed, var_name, false_alarm, **options
        As in `compare`. The false-alarm rate is over all simulations.
    jobs, executor, timeout, progress
        As in `suite`.

    Returns
    -------
    Calibration

    Examples
    --------
    >>> import conjucheck as cc
    >>> problem = cc.DirichletMultinomial([3, 2, 1])
    >>> result = calibrate(problem, "exact", simulations=20, seed=1, jobs=1, progress=False)
    >>> print(result.verdict, result.ranks.shape)
    pass (20, 3)
    """
    validate_levels(false_alarm)
    problem = _generative(problem)
    sampler = registry.default_for(problem, registry.REFIT_SAMPLER) if sampler is None else sampler
    refuse_parameters(options, compare)
    if model is not None and (hasattr(model, "free_RVs") or not callable(model)):
        raise InputError(
            f"The model is a {type(model).__name__}, which cannot follow the simulated data. Give "
            "a function that builds it: model(problem) returns a pm.Model of that problem's data."
        )
    sampler = registry.name_of(sampler) if isinstance(sampler, str) else sampler
    count = len(problem.posterior.labels)
    simulations = whole("simulations", simulations, 1, min(MAX_SIMULATIONS, MAX_VALUES // count))
    seed = settle_seed(seed)
    on_one_core = registry.on_one_core(sampler) | options
    settings = RunSettings(draws, chains, tune, seed, on_one_core, var_name=var_name)
    checked = replace(settings, options=options)
    # What cannot work is refused here.
    tally: Any
    fit: Callable[[RunSettings], object]
    if isinstance(problem, UnsolvedModel):
        if model is not None or sampler == "exact":
            given = "model=" if model else "The sampler 'exact'"
            raise InputError(f"{given} is for a family, and not for a model of your own.")
        fit = partial(simulate_and_rank, Template.of(problem), sampler)
        tally = RankTally(simulations, problem.posterior.labels)
    else:
        example, _ = require(problem, Simulates).simulate(np.random.default_rng(seed))
        checked = replace(checked, model=model and model(example))
        if checked.model is not None:
            require_variables(checked.model, example, var_name)
        each = Levels.at_rate(false_alarm * SINGLE_SHARE / simulations)
        fit = partial(simulate_and_fit, problem, sampler, model, each)
        tally = Tally(simulations, count)
    calls = (partial(fit, replace(settings, seed=derive_seed(seed, n))) for n in range(simulations))
    early = {}
    with Workers(jobs, executor, timeout, progress) as workers:
        validate = partial(validate_run, problem, sampler, checked)
        if crash := vet(sampler, validate, workers):
            raise SamplerError(f"The sampler {sampler} could not be loaded. {crash.reason}")
        fits = workers.run(((call, "fit") for call in calls), simulations, "Simulations")
        for index, outcome in fits:
            # Sums taken in a fixed order do not depend on which worker finished first.
            early[index] = outcome
            while (turn := tally.fits.total()) in early:
                tally.add(turn, early.pop(turn))
    for index in sorted(early):  # Ctrl-C came before their turn
        tally.add(index, early[index])
    return Calibration(
        judgement=tally.judgement(false_alarm),
        fits=dict(tally.fits),
        effects=tuple(effect for _, effect in tally.effects()),
        ranks=tally.ranks,
        likelihood_ranks=tally.likelihood_ranks,
        max_rank=min(MOST_RANKED, draws * chains) if problem.posterior.is_known else MOST_RANKED,
        problem=problem,
        sampler=registry.name_of(sampler),
        seed=seed,
        settings=plain({"draws": draws, "chains": chains, "tune": tune} | options),
        versions=tally.versions,
        sizes=tuple(sorted(tally.sizes)),
        interrupted=tally.fits.total() < simulations,
        names=Selection(problem.posterior.variables, var_name).names,
    )


def _generative(given: object) -> Problem:
    """Return a family as it is, and a user's model unsolved, since its own data play no part."""
    if is_model(given):
        return unsolved(given)
    problem = as_problem(given)
    return UnsolvedModel(problem.view.source) if hasattr(problem, "view") else problem
