"""Run a calibration."""

from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from typing import Any

from conjucheck.calibration.simulation import MOST_RANKED, simulate_and_fit
from conjucheck.calibration.tally import SINGLE_SHARE, Tally
from conjucheck.documents import plain
from conjucheck.errors import whole
from conjucheck.levels import FALSE_ALARM, validate_levels
from conjucheck.limits import MAX_SIMULATIONS, MAX_VALUES, TIMEOUT
from conjucheck.problems.dirichlet_multinomial import DirichletMultinomial
from conjucheck.report.calibration_result import Calibration
from conjucheck.samplers import registry
from conjucheck.samplers.sampling import validate_run
from conjucheck.seeds import derive_seed, settle_seed
from conjucheck.workers.dispatch import dispatch, validate_dispatch
from conjucheck.workers.progress import counting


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
    validate_dispatch(jobs, timeout)
    runner = validate_run(problem, sampler, draws, chains, tune, options)
    count = len(problem.labels)
    simulations = whole("simulations", simulations, 1, min(MAX_SIMULATIONS, MAX_VALUES // count))
    seed = settle_seed(seed)
    size = {"draws": draws, "chains": chains, "tune": tune}
    settings = size | {"options": registry.on_one_core(runner) | options}
    fit = partial(simulate_and_fit, problem.prior, int(problem.counts.sum()), sampler)
    each = false_alarm * SINGLE_SHARE / simulations
    calls = (partial(fit, derive_seed(seed, n), each, settings) for n in range(simulations))
    tally, early = Tally(simulations, count), {}
    outcomes = dispatch(calls, jobs, executor, timeout)
    with closing(outcomes), counting("Simulations", simulations, progress) as advance:
        for index, outcome in outcomes:
            # Sums taken in a fixed order do not depend on which worker finished first.
            early[index] = outcome
            while tally.fits.total() in early:
                tally.add(early.pop(tally.fits.total()))
            advance()
    return Calibration(
        judgement=tally.judgement(false_alarm),
        fits=dict(tally.fits),
        effects=tuple(effect for _, effect in tally.pool.effects()),
        ranks=tally.ranks,
        max_rank=min(MOST_RANKED, draws * chains),
        problem=problem,
        sampler=registry.name_of(sampler),
        seed=seed,
        settings=plain(size | options),
        versions=tally.versions,
    )
