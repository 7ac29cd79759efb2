"""Judge draws that are in a problem's order, by its posterior or by its density."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from conjucheck.base.errors import ImproperError, UnsupportedError
from conjucheck.base.vocabulary import Quantity
from conjucheck.checks.verdict.assessment import assess
from conjucheck.checks.verdict.causes import likely_causes
from conjucheck.checks.verdict.orientation import oriented
from conjucheck.checks.worth.weights import resampled
from conjucheck.core.abilities import Revises
from conjucheck.core.draws import Draws
from conjucheck.core.findings import Finding, Kind
from conjucheck.core.levels import Levels
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join, split
from conjucheck.jobs.provenance import with_provenance
from conjucheck.jobs.result import Result
from conjucheck.results.records import ModelCheck, Run

if TYPE_CHECKING:
    from conjucheck.conditional.problem import UnsolvedModel


def require_judgeable(problem: Problem, levels: Levels) -> None:
    """Refuse a tolerance where there is no exact mean or sd to be within it of."""
    if levels.tolerance is not None and not problem.posterior.is_known:
        raise UnsupportedError(
            "A tolerance is a distance from the exact means and sds, and this model was not "
            f"solved. Leave the tolerance out. {getattr(problem, 'obstacle', '')}"
        )


def judge_draws(
    draws: Draws,
    problem: Problem,
    levels: Levels,
    *,
    known: Sequence[Finding] = (),
    shown: float = 1.0,
    run: Run | None = None,
    model_check: ModelCheck | None = None,
) -> Result:
    """Return the result; see `assess` for `known` and `shown`."""
    # ArviZ takes a second to import, so bad input is refused first.
    from conjucheck.checks.verdict.summary import arviz_summary, diagnose, tabulate, tabulate_alone

    if isinstance(problem, Revises):
        problem, draws = _revised(problem, draws)
    require_judgeable(problem, levels)
    posterior = problem.posterior
    # A run that was made here is of this model, or of one that was compared with it.
    given = replace(draws, log_densities=None) if run else draws
    draws = resampled(oriented(draws, posterior, levels.false_alarm))
    values = draws.values
    diagnostics = diagnose(draws)
    figures, misreported = arviz_summary(values, posterior.labels, levels.ci_prob)
    known = (*known, *misreported)
    result = partial(
        Result,
        diagnostics=diagnostics,
        ci_prob=levels.ci_prob,
        sampled=draws,
        problem=problem,
        run=run,
        model_check=model_check,
        answers=(),
    )
    if not posterior.is_known:
        from conjucheck.conditional.assessment import assess_conditionally

        chart = problem.chart  # type: ignore[attr-defined]
        found = assess_conditionally(draws, chart, levels.false_alarm, diagnostics, known)
        judgement, notes = with_provenance(found.judgement, given, problem)
        return result(
            judgement=judgement,
            rows=tabulate_alone(figures, posterior.labels, found.statistics),
            errors=(),
            causes=(),
            notes=draws.notes + notes,
            scores=found.scores,
            related_scores={},
            battery=None,
        )

    assessment = assess(
        values,
        posterior,
        levels,
        diagnostics=diagnostics,
        known=known,
        shown=shown,
        reliability=draws.reliability,
    )
    judgement, workings = assessment.judgement, assessment.workings
    causes = likely_causes(values, problem, assessment)
    if causes:  # they say what would help, and more draws would not
        judgement = replace(judgement, draws_to_try=None)
    worst = judgement.findings[0].quantity
    judgement, notes = with_provenance(judgement, given, problem)
    if judgement.findings[0].kind == Kind.OTHER_MODEL:
        causes = ()
    related = {}
    if workings and isinstance(worst, Quantity):
        joint, names = workings.scores.joint, workings.scores.joint_names
        related = {name: joint[names.index(name)].copy() for name in worst.scores}
    return result(
        judgement=judgement,
        rows=tabulate(figures, values, posterior, workings, levels.ci_prob),
        errors=workings.margins.errors if workings else (),
        causes=causes,
        notes=draws.notes + notes,
        scores=workings.scores.marginal if workings else None,
        related_scores=related,
        battery=workings.battery if workings else None,
    )


def _revised(problem: Problem, draws: Draws) -> tuple[Problem, Draws]:
    """Return the problem with any mass that the draws have found, and them in its order."""
    assert isinstance(problem, Revises)
    try:
        found = problem.in_light_of(draws.values)
    except ImproperError:
        raise
    except UnsupportedError as error:
        found = _given_up(problem, error)
    if found.posterior.labels == problem.posterior.labels:
        return found, draws
    named = split(draws.values, problem.posterior.variables)
    return found, replace(draws, values=join(named, found.posterior.variables))


def _given_up(problem: Problem, error: UnsupportedError) -> "UnsolvedModel":
    from conjucheck.conditional.problem import UnsolvedModel

    obstacle = f"The draws lie where its first solution had no mass. {error}"
    return UnsolvedModel(problem.view.source, obstacle)  # type: ignore[attr-defined]
