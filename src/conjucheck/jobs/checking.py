"""Check draws against an exact answer."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from conjucheck.checks.causes import likely_causes
from conjucheck.checks.orientation import oriented
from conjucheck.checks.verdict import assess
from conjucheck.core.draws import Draws, scalar_draws, vector_draws
from conjucheck.core.errors import InputError, listing
from conjucheck.core.levels import CI_PROB, FALSE_ALARM, validate_levels
from conjucheck.core.limits import MAX_SAMPLED_CATEGORIES
from conjucheck.core.posterior import Target
from conjucheck.core.records import Finding, Verdict
from conjucheck.families.dirichlet.faults import float32_cause, suspects
from conjucheck.families.dirichlet.posterior import DirichletTarget
from conjucheck.families.dirichlet.problem import DirichletMultinomial
from conjucheck.files import read_draws, read_scalars, stored_problem
from conjucheck.jobs.result import Result


def check(
    draws: Any,
    problem: DirichletMultinomial | Mapping[str, Any] | None = None,
    *,
    var_name: str = "theta",
    false_alarm: float = FALSE_ALARM,
    ci_prob: float = CI_PROB,
) -> Result:
    """Judge draws from any sampler against the exact posterior.

    Parameters
    ----------
    draws : array, ArviZ data, mapping, path or list of paths
        An array has shape (chain, draw, category), or (draw, category) for one chain. Labelled
        draws are matched by label.
    problem : DirichletMultinomial or mapping
        A mapping gives a continuous SciPy distribution for each named scalar variable. A file
        from ``compare --save`` carries its own problem.
    var_name : str, default "theta"
        The variable that holds the shares.
    false_alarm : float, default 0.001
        How often a correct sampler may fail, over all checks together.
    ci_prob : float, default 0.95
        The probability of the intervals.

    Returns
    -------
    Result

    Examples
    --------
    >>> problem = DirichletMultinomial([180, 230, 62, 41], prior=[15, 15, 10, 10])
    >>> print(check(problem.posterior.draw((4, 1000), seed=1), problem).verdict)
    pass
    >>> result = check(problem.prior.draw((4, 1000), seed=1), problem)
    >>> print(result.verdict, result.causes[0].name)
    fail data-ignored
    """
    validate_levels(false_alarm, ci_prob)
    paths = _paths(draws)
    if problem is None and len(paths) == 1:
        problem = saved_problem(paths[0])
    if isinstance(problem, DirichletMultinomial):
        validate_categories(len(problem.labels))
        target = DirichletTarget(problem.posterior)
        return judge(shares_from(draws, problem, var_name), target, problem, false_alarm, ci_prob)
    if isinstance(problem, Mapping):
        from conjucheck.families.distributions.problem import ScalarTarget

        scalars = ScalarTarget(problem)
        found = (
            read_scalars(paths, scalars.labels) if paths else scalar_draws(draws, scalars.labels)
        )
        return judge(found, scalars, None, false_alarm, ci_prob)
    raise InputError(
        f"The problem is {'missing' if problem is None else 'a ' + type(problem).__name__}. Give a "
        "DirichletMultinomial(counts, prior), or a mapping from names to SciPy distributions."
    )


def validate_categories(count: int) -> None:
    """Raise `InputError` if draws of so many categories are past the limit."""
    if count > MAX_SAMPLED_CATEGORIES:
        raise InputError(
            f"{count:,} categories is past the limit of {MAX_SAMPLED_CATEGORIES:,} for draws. "
            "Merge some, or use the exact posterior alone."
        )


def saved_problem(path: str | os.PathLike[str]) -> DirichletMultinomial | None:
    """Return the problem that a file of draws carries, if it does."""
    if not (stored := stored_problem(path)):
        return None
    labels, counts, prior = stored
    return DirichletMultinomial(dict(zip(labels, counts, strict=True)), prior)


def shares_from(draws: Any, problem: DirichletMultinomial, var_name: str = "theta") -> Draws:
    """Return draws from files or from memory, in the order of the problem's categories."""
    labels = problem.labels
    if not (paths := _paths(draws)):
        return vector_draws(draws, var_name, len(labels)).aligned(labels)
    found = read_draws(paths, labels, var_name)
    if found.labels is None and found.values.shape[2] > 1 and labels[0] != "1":
        note = f"The draws have no labels, so their columns were taken as {listing(labels)}."
        found = replace(found, notes=(*found.notes, note))
    return found.aligned(labels)


def _paths(draws: Any) -> list[Any]:
    items = draws if isinstance(draws, list | tuple) else [draws]
    return list(items) if all(isinstance(item, str | os.PathLike) for item in items) else []


def judge(
    draws: Draws,
    target: Target,
    problem: DirichletMultinomial | None,
    false_alarm: float,
    ci_prob: float,
    known: Sequence[Finding] = (),
    shown: float = 1.0,
) -> Result:
    """Return the result for draws that fit the target; `known` and `shown` are as in `assess`."""
    # ArviZ takes a second to import, so bad input is refused first.
    from conjucheck.checks.diagnostics import diagnose
    from conjucheck.checks.summary import arviz_summary, tabulate

    draws = oriented(draws, target, false_alarm)
    values, diagnostics = draws.values, diagnose(draws)
    figures, misreported = arviz_summary(values, target.labels, ci_prob)
    known = (*known, *misreported)
    assessment = assess(values, target, false_alarm, ci_prob, diagnostics, known, shown)
    causes = likely_causes(values, target, assessment, suspects(problem, values) if problem else ())
    if problem and assessment.judgement.verdict == Verdict.FAIL and not known:
        causes = causes or float32_cause(problem, values)
    return Result(
        judgement=assessment.judgement,
        workings=assessment.workings,
        rows=tabulate(figures, values, target, assessment.workings, ci_prob),
        diagnostics=diagnostics,
        causes=causes,
        ci_prob=ci_prob,
        notes=draws.notes,
        sampled=draws,
        target=target,
        problem=problem,
    )
