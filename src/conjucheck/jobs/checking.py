"""Check draws against an exact answer."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from conjucheck.checks.causes import likely_causes
from conjucheck.checks.orientation import oriented
from conjucheck.checks.pairs import pair_named
from conjucheck.checks.verdict import assess
from conjucheck.checks.weights import resampled
from conjucheck.core import labels
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.core.errors import listing
from conjucheck.core.levels import CI_PROB, FALSE_ALARM, validate_error_size, validate_levels
from conjucheck.core.problem import Problem
from conjucheck.core.records import Finding, Kind, ModelCheck, Run
from conjucheck.core.sources import by_chain_and_draw, draws_in
from conjucheck.core.variables import VarName, renamed
from conjucheck.families.registry import as_problem
from conjucheck.files import read_draws, saved_problem
from conjucheck.jobs.result import Result


def check(
    draws: object,
    problem: Problem | Mapping[str, object] | None = None,
    *,
    var_name: VarName = None,
    log_weights: ArrayLike | None = None,
    tolerance: float | None = None,
    false_alarm: float = FALSE_ALARM,
    ci_prob: float = CI_PROB,
) -> Result:
    """Judge draws from any sampler against the exact posterior.

    Parameters
    ----------
    draws : ArviZ data, mapping, array, path or list of paths
        A mapping has an array of shape (chain, draw, *shape) for each variable, or (draw, *shape)
        for one chain. The array alone serves for a single variable. Where the draws have them, dims
        are matched by name and entries by label.
    problem : Problem or mapping
        A mapping gives each variable's exact distribution: any of SciPy's univariate ones, with
        numbers or arrays as parameters; ``multivariate_normal``, ``multivariate_t`` or
        ``dirichlet``; or a `Beta`, `Gamma` or `Dirichlet`. A file from ``compare --save`` carries
        its own problem.
    var_name : str or mapping, optional
        Your name for the problem's variable, or a mapping from its names to yours.
    log_weights : array of shape (chain, draw), optional
        The log of each draw's weight, up to one constant, as from importance sampling, SMC or
        nested sampling. The draws may also carry them, under a name such as ``log_weight``.
    tolerance : float, optional
        For a method that is approximate on purpose. The draws then pass if every mean is within so
        many exact standard deviations, and every standard deviation within this fraction, of the
        exact one. They fail if a larger error is shown. By default they must be exact.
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
    validate_levels(false_alarm, ci_prob)
    validate_error_size("tolerance", tolerance)
    if problem is None and len(paths := _paths(draws)) == 1:
        problem = saved_problem(paths[0])
    known = as_problem(problem)
    found = draws_for(known, draws, var_name)
    if log_weights is not None:
        found = replace(
            found.with_weights(by_chain_and_draw(log_weights), "log_weights"), notes=found.notes
        )
    return judge(found, known, false_alarm, ci_prob, tolerance=tolerance)


def draws_for(problem: Problem, source: object, var_name: VarName, **reading: str) -> Draws:
    """Return draws from files or from memory in the problem's order, noting what was assumed."""
    variables, paths = problem.posterior.variables, _paths(source)
    refuse_oversize(1, 1, len(problem.posterior.labels))  # before anything is read
    if paths:
        draws = read_draws(paths, variables, var_name, **reading)
    else:
        draws = draws_in(source, renamed(variables, var_name))
    # An array in memory is plainly in the order of the labels, unless those are numbers too.
    return draws.noting(
        *(
            f"The draws have no labels, so their columns were taken as {listing(own)}."
            for own in draws.by_position
            if (list(own) != sorted(own, key=int) if labels.is_numbering(own) else paths)
        )
    )


def _paths(draws: object) -> list[str | os.PathLike[str]]:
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
