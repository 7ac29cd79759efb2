"""Assert that draws, or a sampler, are right."""

from typing import Any

from numpy.typing import ArrayLike

from conjucheck.base.errors import InputError, whole
from conjucheck.base.limits import MAX_VALUES
from conjucheck.base.seeds import seed_for_test
from conjucheck.core.levels import validate_error_size
from conjucheck.core.variables import VarName
from conjucheck.jobs.checking import check, compare
from conjucheck.jobs.problems import Posed, as_judged
from conjucheck.jobs.result import Result
from conjucheck.results.judgement import Verdict
from conjucheck.sampling.registry import validate_size
from conjucheck.sampling.settings import Sampler
from conjucheck.testing.resolution import RunLengths
from conjucheck.testing.stages import MAX_RUNS, STAGE_LEVEL, Stage, settle, spread_is_settled


def assert_draws(
    draws: object,
    problem: Posed | None = None,
    *,
    var_name: VarName = None,
    log_weights: ArrayLike | None = None,
    weight_column: str | None = None,
    discard: float = 0,
    tolerance: float | None = None,
    false_alarm: float | None = None,
) -> Result:
    """Raise `AssertionError`, with the report as its message, unless the draws pass.

    Parameters
    ----------
    draws, problem, var_name, log_weights, weight_column, discard, tolerance, false_alarm
        As in `conjucheck.check`.

    Returns
    -------
    Result

    Examples
    --------
    >>> import conjucheck as cc
    >>> problem = cc.DirichletMultinomial([3, 2, 1])
    >>> _ = assert_draws(problem.posterior.draw((4, 1000), seed=1), problem)
    """
    __tracebackhide__ = True
    result = check(
        draws,
        problem,
        var_name=var_name,
        log_weights=log_weights,
        weight_column=weight_column,
        discard=discard,
        tolerance=tolerance,
        false_alarm=false_alarm,
    )
    if result.verdict != Verdict.PASS:
        raise AssertionError(str(result))
    return result


def assert_sampler(
    sampler: Sampler,
    problem: Posed,
    *,
    seed: int | None = None,
    draws: int = 1000,
    chains: int = 4,
    resolution: float | None = None,
    max_runs: int = MAX_RUNS,
    max_draws: int = 1_000_000,
    **options: Any,
) -> Result:
    """Raise `AssertionError` unless the sampler is shown to be right.

    A run that leaves doubt is followed by one twice as long, on a fresh seed. A correct sampler
    fails less than once in 100,000 calls, if its first run has an ESS of about 400 (800 for two
    categories).

    Parameters
    ----------
    sampler : str or callable
        A name, or ``sampler(problem, *, draws, chains, seed)``.
    problem : Problem, model or mapping
        As in `conjucheck.check`.
    seed : int, optional
        By default pytest's ``--conjucheck-seed``, or else a fresh one. A failure shows it.
    draws, chains : int, default 1000 and 4
        The size of the first run. Raise `draws` for a sampler that mixes slowly.
    resolution : float, optional
        Run until errors of this size are ruled out, in every mean (in exact standard deviations)
        and every standard deviation (as a fraction). The first run shows how many draws that takes,
        and the second makes them. A resolution that the budget cannot reach raises beforehand.
    max_runs, max_draws : int, default 6 and 1,000,000
        The budget: the number of runs, and the most draws per chain to which a run may grow. A
        spent budget raises.
    **options
        As in `conjucheck.compare`: `tune`, `model`, `var_name`, `tolerance` and the sampler's own.

    Returns
    -------
    Result
        Of the run that was accepted.

    Examples
    --------
    >>> import conjucheck as cc
    >>> def sampler(problem, *, draws, chains, seed):
    ...     return problem.posterior.draw((chains, draws), seed)
    >>> _ = assert_sampler(sampler, cc.DirichletMultinomial([3, 2, 1]))
    """
    __tracebackhide__ = True
    problem = as_judged(problem)
    settings = {"chains": chains, "false_alarm": STAGE_LEVEL, "progress": False, **options}
    columns = len(problem.posterior.labels)
    is_tolerant = options.get("tolerance") is not None
    validate_size(columns, draws, chains)
    validate_error_size("resolution", resolution)
    if resolution and is_tolerant:
        raise InputError(
            "A resolution asks for exact draws, and a tolerance allows errors. Give only one."
        )
    most = min(whole("max_draws", max_draws, 1, MAX_VALUES), MAX_VALUES // (chains * columns))
    most = draws if max_runs == 1 else max(most, draws)
    lengths = RunLengths(problem, resolution, draws, most, chains) if resolution else None
    earlier: list[Result] = []

    def run(growth: int, seed: int) -> Stage:
        __tracebackhide__ = True
        if lengths and earlier:
            lengths.plan(earlier.pop())
        length = lengths.next if lengths else min(draws * growth, most)
        result = compare(problem, sampler, draws=length, seed=seed, **settings)
        if lengths:
            precise = lengths.is_reached(result)
            earlier.append(result)
        else:
            is_settled = bool(result.battery and spread_is_settled(result.battery))
            precise = is_settled or is_tolerant or result.basis == "conditional"
        return Stage(result, "{} x {:,}".format(*result.draws.shape), precise)

    return settle(run, seed_for_test(seed), max_runs, "Raise draws, or improve the mixing")
