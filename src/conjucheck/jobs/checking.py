"""Check draws against an exact answer: sample or read them, judge them, and build the result."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

from numpy.typing import ArrayLike

from conjucheck.base import labels
from conjucheck.base.errors import InputError, listing
from conjucheck.base.seeds import settle_seed
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.core.levels import CI_PROB, FALSE_ALARM, Levels
from conjucheck.core.problem import Problem
from conjucheck.core.variables import VarName
from conjucheck.files import read_draws, stored_run
from conjucheck.files.paths import PathLike, blaming
from conjucheck.frontends.registry import is_pymc
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import draws_in
from conjucheck.jobs.judging import judge_draws, require_judgeable
from conjucheck.jobs.own_model import check_model, model_findings, require_variables
from conjucheck.jobs.problems import AnyModel, Posed, as_judged, unsolved
from conjucheck.jobs.result import Result
from conjucheck.results.records import ModelCheck, Run
from conjucheck.sampling.registry import DEFAULT_SAMPLER, default_for
from conjucheck.sampling.settings import RunSettings, Sampler


def compare(
    problem: Posed,
    sampler: Sampler | None = None,
    *,
    draws: int = 1000,
    chains: int = 4,
    tune: int | None = None,
    seed: int | None = None,
    model: AnyModel | None = None,
    var_name: VarName = None,
    fault: str | None = None,
    tolerance: float | None = None,
    false_alarm: float = FALSE_ALARM,
    ci_prob: float = CI_PROB,
    progress: bool = True,
    **options: Any,
) -> Result:
    """Sample the problem and judge the draws against its exact posterior.

    Parameters
    ----------
    problem : Problem, model or mapping
        As in `check`. A model is sampled as it is. A mapping has no PyMC model,
        so it needs `model` or your own sampler.
    sampler : str or callable, optional
        "pymc" (its own NUTS), "nutpie", "hmc", "metropolis", "demetropolisz", "slice", "smc",
        "advi", "numpyro", "blackjax", "stan", "stanli", "exact", or your own function
        ``sampler(problem, *, draws, chains, seed)``, which returns anything that `check` takes.
        The default is "pymc", or "stanli" or "numpyro" for a model in their language.
    draws, chains : int, default 1000 and 4
        The number of draws in each chain, and the number of chains.
    tune : int, optional
        Warm-up draws; by default the sampler's own choice.
    seed : int, optional
        By default a fresh one, which the result records.
    model : pm.Model, StanModel, NumPyroModel or DensityModel, optional
        Your own model of the same problem. It is compared with the problem, as by `check_model`,
        and is then the one that is sampled.
    var_name : str or mapping, optional
        As in `check`.
    fault : str, optional
        Run a deliberately wrong set-up, such as "jacobian-dropped".
    tolerance, false_alarm, ci_prob : float
        As in `check`.
    progress : bool, default True
        Show progress on standard error.
    **options
        Passed to PyMC, or to your callable: for example ``target_accept=0.95``.

    Returns
    -------
    Result

    Raises
    ------
    InputError, SamplerError

    Examples
    --------
    >>> import conjucheck as cc
    >>> result = compare(cc.DirichletMultinomial([3, 2, 1]), "exact", seed=1)
    >>> print(result.verdict, result.run.sampler)
    pass exact
    """
    levels = Levels(tolerance, false_alarm, ci_prob)
    seed = settle_seed(seed)
    settings = RunSettings(draws, chains, tune, seed, options, model, var_name, fault, progress)
    return sample_and_judge(as_judged(problem, progress), sampler, settings, levels)


def sample_and_judge(
    problem: Problem,
    sampler: Sampler | None,
    settings: RunSettings,
    levels: Levels,
    caller: Callable[[Callable[[], Any]], Any] = call,
) -> Result:
    """Do the work of `compare`. The `caller` may have the sampling done in another process."""
    require_judgeable(problem, levels)
    found, run, model_check = caller(partial(sampled, problem, sampler, settings))
    found = draws_for(found, Selection(problem.posterior.variables))
    if settings.fault:  # it may have moved the draws away from their flags
        found = replace(found, divergent=None)
    # A model that is approximate on purpose is judged by its errors, like any other approximation.
    known = [] if levels.tolerance else model_findings(model_check)
    return judge_draws(found, problem, levels, known=known, run=run, model_check=model_check)


def sampled(
    problem: Problem, sampler: Sampler | None, settings: RunSettings
) -> tuple[Draws, Run, ModelCheck | None]:
    """Check the user's own model, if there is one, and then sample."""
    from conjucheck.sampling.running import sample  # `check` should not wait for the samplers

    model = settings.model
    model_check = wanted = None
    if model is not None:
        require_variables(model, problem, settings.var_name)
        model_check = check_model(model, problem, settings.var_name)
    if model is not None and not is_pymc(model):
        wanted = Selection(problem.posterior.variables, settings.var_name)
        problem = unsolved(model)
        settings = replace(settings, model=None, var_name=None)
    if sampler is None:
        sampler = DEFAULT_SAMPLER if is_pymc(model) else default_for(problem)
    return *sample(problem, sampler, settings, wanted), model_check


def check(
    draws: object,
    problem: Posed | None = None,
    *,
    var_name: VarName = None,
    log_weights: ArrayLike | None = None,
    weight_column: str | None = None,
    discard: float = 0,
    tolerance: float | None = None,
    false_alarm: float | None = None,
    ci_prob: float | None = None,
) -> Result:
    """Judge draws from any sampler against the exact posterior.

    Parameters
    ----------
    draws : ArviZ data, mapping, array, DataFrame, a sampler's result, path or list of these
        A mapping has an array of shape (chain, draw, *shape) for each variable, or (draw, *shape)
        for one chain. The array alone serves for a single variable. Where the draws have them, dims
        are matched by name and entries by label. A DataFrame is read like a CSV file. A list may
        hold chains of unequal length. The results of NumPyro, CmdStanPy, emcee and dynesty are
        taken as they are.
    problem : Problem, model or mapping
        A model is solved, as by `solve`. If it cannot be, it gets the conditional verdict.
        A mapping gives each variable's exact distribution: any of SciPy's univariate ones, with
        numbers or arrays as parameters; ``multivariate_normal``, ``multivariate_t`` or
        ``dirichlet``; or a `Beta`, `Gamma` or `Dirichlet`. A file from ``compare --save`` carries
        its own problem, and the tolerance and levels that are used unless you give others.
    var_name : str or mapping, optional
        Your name for the problem's variable, or a mapping from its names to yours. Where your draws
        have a vector in pieces, list them in order, as in ``{"beta": ["intercept", "slope"]}``.
    log_weights : array of shape (chain, draw), optional
        The log of each draw's weight, up to one constant, as from importance sampling, SMC or
        nested sampling. The draws may also carry them, under a name such as ``log_weight``.
    weight_column : str, optional
        The name under which the draws carry their weights, or "none". It settles whether a plain
        ``weight`` is that or a variable of the model.
    discard : int or float, default 0
        The warm-up to leave out of each chain: a number of draws, or a share below 1.
    tolerance : float, optional
        For a method that is approximate on purpose. The draws then pass if every mean is within so
        many exact standard deviations, and every standard deviation within this fraction, of the
        exact one. They fail if a larger error is shown. By default, or at 0, they must be exact.
    false_alarm : float, default 0.001
        How often a correct sampler may fail, over all checks together.
    ci_prob : float, default 0.95
        The probability of the intervals.

    Returns
    -------
    Result

    Examples
    --------
    >>> import conjucheck as cc
    >>> problem = cc.DirichletMultinomial([180, 230, 62, 41], prior=[15, 15, 10, 10])
    >>> print(check(problem.posterior.draw((4, 1000), seed=1), problem).verdict)
    pass
    >>> result = check(problem.prior.draw((4, 1000), seed=1), problem)
    >>> print(result.verdict, result.causes[0].name)
    fail data-ignored
    """
    levels, notes = levels_for(draws, tolerance, false_alarm, ci_prob)
    attributes = getattr(getattr(draws, "posterior", None), "attrs", {})
    if is_pymc(problem) and attributes.get("modeling_interface") == "bambi":
        raise InputError(
            "These draws are from Bambi, whose intercept is not that of its PyMC model. Give "
            "Bambi's model itself."
        )
    known = as_judged(saved_problem(draws) if problem is None else problem)
    wanted = Selection(known.posterior.variables, var_name, log_weights, weight_column, discard)
    found = draws_for(draws, wanted).noting(*notes)
    return judge_draws(found, known, levels)


def saved_problem(source: object) -> Problem | None:
    """Return the problem of one saved run, or None for any other draws."""
    paths = _paths(source)
    run = stored_run(paths[0]) if len(paths) == 1 else None
    if run is None:
        return None
    with blaming(paths[0]):
        return run.problem


def levels_for(
    source: object, tolerance: float | None, false_alarm: float | None, ci_prob: float | None
) -> tuple[Levels, list[str]]:
    """Return the levels that were given, or else a saved run's, with a note on those."""
    given = {"tolerance": tolerance, "false_alarm": false_alarm, "ci_prob": ci_prob}
    chosen: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if tolerance == 0 and not isinstance(tolerance, bool):
        chosen["tolerance"] = None
    plain = replace(Levels(), **chosen)
    runs = filter(None, map(stored_run, _paths(source)))
    saved = {replace(run.levels, **chosen) for run in runs if run.levels}
    if len(saved) > 1:
        raise InputError(
            "These runs were saved with different levels. Choose them with --tolerance, "
            "--false-alarm and --ci-prob."
        )
    levels = next(iter(saved), plain)
    restored = [
        f"--{name.replace('_', '-')} {getattr(levels, name):g}"
        for name in given
        if getattr(levels, name) != getattr(plain, name)
    ]
    note = f"The run was judged as when it was saved, with {' '.join(restored)}."
    return levels, [note] if restored else []


def draws_for(source: object, wanted: Selection, **reading: str) -> Draws:
    """Return draws from files or from memory in the problem's order, noting what was assumed."""
    paths = _paths(source)
    refuse_oversize(1, 1, sum(each.size for each in wanted.ours))  # before anything is read
    draws = read_draws(paths, wanted, **reading) if paths else draws_in(source, wanted)
    draws = draws.naming(wanted.names)
    # An array in memory is plainly in the order of the labels, unless those are numbers too.
    for own in draws.by_position:
        is_unclear = list(own) != sorted(own, key=int) if labels.is_numbering(own) else paths
        if is_unclear:
            draws = draws.noting(
                f"The draws have no labels, so their columns were taken as {listing(own)}."
            )
    return draws


def _paths(draws: Any) -> list[PathLike]:
    """Return the files that hold the draws, or none if they are in memory."""
    # CmdStanPy's other fits, such as Pathfinder's, need the comments in their files.
    if type(draws).__module__.startswith("cmdstanpy") and type(draws).__name__ != "CmdStanMCMC":
        return list(getattr(draws, "csv_files", None) or [draws.csv_file])
    items = draws if isinstance(draws, list | tuple) else [draws]
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    return paths if len(paths) == len(items) else []
