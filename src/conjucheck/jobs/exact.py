"""The exact posterior alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from conjucheck.core.documents import Document, document
from conjucheck.core.levels import CI_PROB, validate_levels
from conjucheck.core.outcomes import ExactOutcome
from conjucheck.core.problem import Problem
from conjucheck.families.registry import as_problem
from conjucheck.report.exact import exact_report
from conjucheck.report.layout import Report
from conjucheck.report.reportable import Reportable


@dataclass(frozen=True, eq=False, repr=False)
class ExactSummary(ExactOutcome, Reportable):
    """What `exact` returns. Printing it gives the tables."""

    def to_dict(self) -> Document:
        """Return the document that ``--json`` prints."""
        posterior, overview = self.problem.posterior, self.overview
        entries = [(each.name, index) for each in posterior.variables for index in each.indices]
        names, indices = zip(*entries, strict=True)
        own = {name: values for name, (_, values) in overview.figures.items()}
        figures = {**self.problem.facts(), **self.figures, **own}
        lists = {"variables": {"variable": names, "index": indices, **figures}}
        if overview.key:
            lists[overview.key] = {"name": posterior.labels, **figures}
        return document(
            log_evidence=self.problem.log_evidence,
            ci_prob=self.ci_prob,
            **{
                key: [
                    dict(zip(columns, row, strict=True))
                    for row in zip(*columns.values(), strict=True)
                ]
                for key, columns in lists.items()
            },
            answers=self.answers,
            notes=self.notes,
        )

    def _report(self, for_page: bool = False) -> Report:
        return exact_report(self, for_page)


def exact(problem: Problem | Mapping[str, object], *, ci_prob: float = CI_PROB) -> ExactSummary:
    """Summarise the exact posterior.

    Parameters
    ----------
    problem : Problem or mapping
    ci_prob : float, default 0.95
        The probability of the intervals.

    Returns
    -------
    ExactSummary
        It prints as tables, and has `to_dict` and `save_html`.

    Examples
    --------
    >>> import conjucheck as cc
    >>> round(exact(cc.named_problem("births")).to_dict()["variables"][0]["mean"], 6)
    1.955357
    """
    validate_levels(ci_prob=ci_prob)
    problem = as_problem(problem)
    dist, overview = problem.posterior.marginals, problem.overview()
    figures = {"mean": dist.mean, "variance": dist.variance, "sd": np.sqrt(dist.variance)}
    figures |= {"eti": dist.eti(ci_prob), "hdi": dist.hdi(ci_prob)}
    return ExactSummary(problem, ci_prob, figures, overview, (), overview.notes)
