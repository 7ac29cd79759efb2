"""The verdict of `conjucheck.check`, without the table of ArviZ's figures that it also makes."""

from functools import cache

from conjucheck.checks.orientation import oriented
from conjucheck.checks.verdict import assess
from conjucheck.draws import Draws
from conjucheck.levels import FALSE_ALARM
from conjucheck.problems.dirichlet_target import DirichletTarget
from conjucheck.problems.scalars import ScalarTarget
from conjucheck.problems.suspects import suspects
from conjucheck.samplers.causes import likely_causes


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
