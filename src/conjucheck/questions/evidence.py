"""The Bayes factor between two models of the same data."""

from collections.abc import Iterator
from dataclasses import replace

from conjucheck.base.errors import UnsupportedError
from conjucheck.core.problem import Problem
from conjucheck.core.questions import Question, bayes_factor
from conjucheck.questions.observed import require_same_data

_NOTE = (
    "A Bayes factor above 1 favours this model over the other. It depends on both priors, however "
    "wide they are. The observed values are the same. Trials and predictors were not compared."
)


def against(problem: Problem, other: Problem) -> Iterator[Question]:
    """Ask for the Bayes factor of a problem against another."""
    log_factor = _log_evidence(problem, "this model") - _log_evidence(other, "the other model")
    require_same_data(problem, other)
    error = sum(getattr(each, "accuracy", 0.0) for each in (problem, other))
    for question in bayes_factor("the other model", log_factor, _NOTE):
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
