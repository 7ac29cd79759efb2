"""Run a calibration."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

from conjucheck.core.documents import plain
from conjucheck.core.errors import SamplerError, whole
from conjucheck.core.levels import FALSE_ALARM, validate_levels
from conjucheck.core.limits import MAX_SIMULATIONS, MAX_VALUES, TIMEOUT
from conjucheck.core.records import Judgement, Verdict
from conjucheck.core.seeds import derive_seed, settle_seed
from conjucheck.families.dirichlet.problem import DirichletMultinomial, require_problem
from conjucheck.jobs.calibration.simulation import MOST_RANKED, simulate_and_fit
from conjucheck.jobs.calibration.tally import SINGLE_SHARE, Tally
from conjucheck.jobs.comparing import compare
from conjucheck.report.calibration_result import Calibration
from conjucheck.sampling import registry
from conjucheck.sampling.running import validate_run
from conjucheck.sampling.workers.dispatch import Workers
from conjucheck.sampling.workers.vetting import refuse_parameters, vet


def calibrate(
    problem: DirichletMultinomial,
    sampler: registry.Sampler = registry.REFIT_SAMPLER,
    *,
    simulations: int = 200,
    draws: int = 1000,
    chains: int = 4,
    tune: int | None = None,
    seed: int | None = None,
    false_alarm: float = FALSE_ALARM,
    jobs: int | None = None,
    executor: Executor | None = None,
    timeout: float = TIMEOUT,
    progress: bool = True,
    **options: Any,
) -> Calibration:
    """Fit data sets simulated from the prior, and judge the fits one by one and pooled.

    Ctrl-C returns the fits that finished, and never a pass.

    Parameters
    ----------
    problem : DirichletMultinomial
        Gives the prior, and the number of answers in each data set.
    sampler : str or callable, default "nutpie"
    simulations : int, default 200
    draws, chains, tune, seed, false_alarm, **options
        As in `compare`. The false-alarm rate is over all simulations.
    jobs, executor, timeout, progress
        As in `suite`.

    Returns
    -------
    Calibration

    Examples
    --------
    >>> problem = DirichletMultinomial([3, 2, 1])
    >>> result = calibrate(problem, "exact", simulations=20, seed=1, jobs=1, progress=False)
    >>> print(result.verdict, result.ranks.shape)
    pass (20, 3)
    """
    validate_levels(false_alarm)
    require_problem(problem)
    refuse_parameters(options, compare)
    sampler = registry.name_of(sampler) if isinstance(sampler, str) else sampler
    count = len(problem.labels)
    simulations = whole("simulations", simulations, 1, min(MAX_SIMULATIONS, MAX_VALUES // count))
    seed = settle_seed(seed)
    size = {"draws": draws, "chains": chains, "tune": tune}
    settings = size | {"options": registry.on_one_core(sampler) | options}
    fit = partial(simulate_and_fit, problem.prior, int(problem.counts.sum()), sampler)
    each = false_alarm * SINGLE_SHARE / simulations
    calls = (partial(fit, derive_seed(seed, n), each, settings) for n in range(simulations))
    tally, early = Tally(simulations, count), {}
    with Workers(jobs, executor, timeout, progress) as workers:
        validate = partial(validate_run, problem, sampler, draws, chains, tune, options)
        if crash := vet(sampler, validate, workers):
            raise SamplerError(f"The sampler {sampler} could not be loaded. {crash.reason}")
        fits = workers.run(((call, "fit") for call in calls), simulations, "Simulations")
        for index, outcome in fits:
            # Sums taken in a fixed order do not depend on which worker finished first.
            early[index] = outcome
            while tally.fits.total() in early:
                tally.add(early.pop(tally.fits.total()))
    for index in sorted(early):  # Ctrl-C came before their turn
        tally.add(early[index])
    judgement = tally.judgement(false_alarm)
    if workers.interrupted:
        judgement = _cut_short(judgement, tally.fits.total(), simulations)
    return Calibration(
        judgement=judgement,
        fits=dict(tally.fits),
        effects=tuple(effect for _, effect in tally.pool.effects()),
        ranks=tally.ranks,
        max_rank=min(MOST_RANKED, draws * chains),
        problem=problem,
        sampler=registry.name_of(sampler),
        seed=seed,
        settings=plain(size | options),
        versions=tally.versions,
        interrupted=workers.interrupted,
    )


def _cut_short(judgement: Judgement, finished: int, simulations: int) -> Judgement:
    """Let a fail stand, but no pass: the fits that are left out may be just the hard ones."""
    doubt = f"Interrupted after {finished:,} of {simulations:,} fits, which are kept."
    verdict = Verdict.FAIL if judgement.verdict == Verdict.FAIL else Verdict.INCONCLUSIVE
    return replace(judgement, verdict=verdict, rules_out=None, doubts=(doubt,))
