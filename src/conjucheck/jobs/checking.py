"""Check draws against an exact answer."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from conjucheck.base import labels
from conjucheck.base.errors import InputError, listing
from conjucheck.checks.causes import likely_causes
from conjucheck.checks.orientation import oriented
from conjucheck.checks.pairs import pair_named
from conjucheck.checks.verdict import assess
from conjucheck.checks.weights import resampled
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.core.findings import Finding, Kind
from conjucheck.core.levels import Levels
from conjucheck.core.problem import Problem
from conjucheck.core.variables import VarName
from conjucheck.families.registry import as_problem
from conjucheck.files import read_draws, stored_run
from conjucheck.files.paths import PathLike, blaming
from conjucheck.inputs.draws.given_weights import plain_or_labelled
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import draws_in
from conjucheck.jobs.result import Result
from conjucheck.results.records import ModelCheck, Run


def check(
    draws: object,
    problem: Problem | Mapping[str, object] | None = None,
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
    problem : Problem or mapping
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
    known = as_problem(saved_problem(draws) if problem is None else problem)
    log_weights = plain_or_labelled(log_weights)
    wanted = Selection(known.posterior.variables, var_name, log_weights, weight_column, discard)
    found = draws_for(draws, wanted).noting(*notes)
    return judge(found, known, levels.false_alarm, levels.ci_prob, tolerance=levels.tolerance)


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
    # An array in memory is plainly in the order of the labels, unless those are numbers too.
    return draws.noting(
        *(
            f"The draws have no labels, so their columns were taken as {listing(own)}."
            for own in draws.by_position
            if (list(own) != sorted(own, key=int) if labels.is_numbering(own) else paths)
        )
    )


def _paths(draws: Any) -> list[PathLike]:
    """Return the files that hold the draws, or none if they are in memory."""
    # CmdStanPy's other fits, such as Pathfinder's, need the comments in their files.
    if type(draws).__module__.startswith("cmdstanpy") and type(draws).__name__ != "CmdStanMCMC":
        return list(getattr(draws, "csv_files", None) or [draws.csv_file])
    items = draws if isinstance(draws, list | tuple) else [draws]
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    return paths if len(paths) == len(items) else []


def judge(
    draws: Draws,
    problem: Problem,
    false_alarm: float,
    ci_prob: float,
    *,
    known: Sequence[Finding] = (),
    shown: float = 1.0,
    tolerance: float | None = None,
    run: Run | None = None,
    model_check: ModelCheck | None = None,
) -> Result:
    """Judge draws that are in the problem's order; see `assess` for the keywords."""
    # ArviZ takes a second to import, so bad input is refused first.
    from conjucheck.checks.diagnostics import diagnose
    from conjucheck.checks.summary import arviz_summary, tabulate

    posterior = problem.posterior
    draws = resampled(oriented(draws, posterior, false_alarm))
    values, diagnostics = draws.values, diagnose(draws)
    figures, misreported = arviz_summary(values, posterior.labels, ci_prob)
    # A model that is approximate on purpose is judged by its errors, like any other approximation.
    excused = Kind.WRONG_MODEL if tolerance else None
    known = (*(finding for finding in known if finding.kind != excused), *misreported)
    assessment = assess(
        values,
        posterior,
        false_alarm,
        ci_prob,
        diagnostics,
        known,
        shown,
        tolerance,
        draws.reliability,
    )
    workings, worst, related = assessment.workings, assessment.judgement.findings[0], {}
    if workings and worst.kind == Kind.DEPENDENCE:
        related = pair_named(worst.quantity, workings.scores.joint, workings.scores.joint_names)
    judgement, causes = assessment.judgement, likely_causes(values, problem, assessment)
    if causes:  # they say what would help, and more draws would not
        judgement = replace(judgement, draws_to_try=None)
    return Result(
        judgement=judgement,
        rows=tabulate(figures, values, posterior, workings, ci_prob),
        errors=workings.margins.errors if workings else (),
        diagnostics=diagnostics,
        causes=causes,
        ci_prob=ci_prob,
        notes=draws.notes,
        sampled=draws,
        scores=workings.scores.marginal if workings else None,
        related_scores=related,
        problem=problem,
        run=run,
        model_check=model_check,
        answers=(),
        battery=workings.battery if workings else None,
    )
