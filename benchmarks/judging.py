"""The verdict of `conjucheck.check`, without the table of ArviZ's figures that it also makes."""

from functools import cache

from conjucheck.checks.causes import likely_causes
from conjucheck.checks.orientation import oriented
from conjucheck.checks.verdict import assess
from conjucheck.core.draws import Draws
from conjucheck.core.levels import FALSE_ALARM
from conjucheck.families.dirichlet.faults import suspects
from conjucheck.families.dirichlet.posterior import DirichletTarget
from conjucheck.families.distributions.problem import ScalarTarget


def judgement_of(values, problem):
    target = _target(problem)
    draws = oriented(Draws(values.astype(float), bare=True), target, FALSE_ALARM)
    return assess(draws.values, target).judgement


def explained(values, problem):
    """Return the judgement, and the names of the causes that are offered."""
    target = _target(problem)
    assessment = assess(values, target)
    causes = likely_causes(values, target, assessment, suspects(problem, values))
    return assessment.judgement, [cause.name for cause in causes]


def _target(problem):
    return (
        _scalars(*problem.items())
        if isinstance(problem, dict)
        else DirichletTarget(problem.posterior)
    )


@cache
def _scalars(*laws):
    return ScalarTarget(dict(laws))
