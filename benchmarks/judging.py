"""The verdict of `conjucheck.check`, without the table of ArviZ's figures that it also makes."""

from functools import cache

from conjucheck.checks.orientation import oriented
from conjucheck.checks.verdict import assess
from conjucheck.draws import Draws
from conjucheck.levels import FALSE_ALARM
from conjucheck.problems.dirichlet_target import DirichletTarget
from conjucheck.problems.scalars import ScalarTarget


def judgement_of(values, problem):
    target = (
        _scalars(*problem.items())
        if isinstance(problem, dict)
        else DirichletTarget(problem.posterior)
    )
    return assess(oriented(Draws(values, bare=True), target, FALSE_ALARM).values, target).judgement


@cache
def _scalars(*laws):
    return ScalarTarget(dict(laws))
