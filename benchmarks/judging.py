"""The verdict of `conjucheck.check`, without the table of ArviZ's figures that it also makes."""

from functools import cache

from conjucheck.checks.verdict.assessment import assess
from conjucheck.checks.verdict.causes import likely_causes
from conjucheck.checks.verdict.orientation import oriented
from conjucheck.checks.worth.weights import resampled
from conjucheck.core.levels import FALSE_ALARM, Levels
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import draws_in
from conjucheck.jobs.problems import as_problem


def assessment_of(draws, problem, log_weights=None, tolerance=None):
    posterior = (_problem(*problem.items()) if isinstance(problem, dict) else problem).posterior
    found = draws_in(draws, Selection(posterior.variables, log_weights=log_weights))
    found = resampled(oriented(found, posterior, FALSE_ALARM))
    return assess(found.values, posterior, Levels(tolerance), reliability=found.reliability)


def judgement_of(draws, problem, log_weights=None, tolerance=None):
    return assessment_of(draws, problem, log_weights, tolerance).judgement


def explained(draws, problem):
    """Return the judgement, and the names of the causes that are offered."""
    values = draws_in(draws, Selection(problem.posterior.variables)).values
    assessment = assess(values, problem.posterior)
    return assessment.judgement, [
        cause.name for cause in likely_causes(values, problem, assessment)
    ]


@cache
def _problem(*laws):
    return as_problem(dict(laws))
