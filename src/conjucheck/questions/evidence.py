"""The Bayes factor between two models of the same data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats, as_numbers
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.abilities import data_of
from conjucheck.core.problem import Problem
from conjucheck.core.questions import Question, bayes_factor

_NOTE = (
    "A Bayes factor above 1 favours this model over the other. It depends on both priors, however "
    "wide they are. The observed values are the same. Trials and predictors were not compared."
)


def against(problem: Problem, other: Problem) -> Iterator[Question]:
    """Ask for the Bayes factor of a problem against another."""
    titles = {"this model": problem, "the other model": other}
    ours, theirs = (_log_evidence(each, title) for title, each in titles.items())
    observed = [_observed(each, title) for title, each in titles.items()]
    if not _are_same(*observed) or _is_relabelled(problem, other):
        raise InputError(
            "A Bayes factor compares two models of the same data, and the observed values of "
            "these two differ. Give both the same ones, in the same order and on the same scale."
        )
    error = sum(getattr(each, "accuracy", 0.0) for each in (problem, other))
    for question in bayes_factor("the other model", ours - theirs, _NOTE):
        size = 1 if question.text.startswith("log") else question.exact
        yield replace(question, error=error * size)


def _log_evidence(problem: Problem, title: str) -> float:
    if problem.log_evidence is not None:
        return float(problem.log_evidence)
    view = getattr(problem, "view", None)
    why = view.source.no_evidence if view else "its prior is improper, or is not stated"
    raise UnsupportedError(
        f"There is no Bayes factor, because {title} has no evidence: "
        f"{why or 'it cannot be integrated accurately enough'}. Both need proper priors, as "
        "families or as models in PyMC or NumPyro."
    )


def _observed(problem: Problem, title: str) -> list[Floats]:
    if view := getattr(problem, "view", None):
        arrays = list(view.source.observations().values())
    else:
        arrays = list(data_of(problem).values())[:1]
    if not arrays:
        raise UnsupportedError(
            f"The observations of {title} are not known, so they cannot be shown to be the same. "
            "Give a model with observed data, and not its solution from a file."
        )
    return [as_numbers(each).ravel() for each in arrays]


def _are_same(first: list[Floats], second: list[Floats]) -> bool:
    """Allow the same values to be split otherwise, or the same variables in another order."""
    in_turn = np.array_equal(np.concatenate(first), np.concatenate(second), equal_nan=True)
    return in_turn or sorted(map(bytes, first)) == sorted(map(bytes, second))


def _is_relabelled(*problems: Problem) -> bool:
    """Tell whether equal counts belong to different categories."""
    for axis in "labels", "groups":
        ours, theirs = (getattr(each, axis, ()) for each in problems)
        if ours != theirs and set(ours) == set(theirs):
            return True
    return False
