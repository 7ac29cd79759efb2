"""The exact posterior alone."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from conjucheck.analytic.numerics.modes import modes_of
from conjucheck.base.documents import Document, document
from conjucheck.core.abilities import facts_of, overview_of, solution_of
from conjucheck.core.levels import CI_PROB, validate_levels
from conjucheck.core.variables import split
from conjucheck.jobs.problems import Posed, as_problem
from conjucheck.report.exact import exact_report
from conjucheck.report.layout import Report
from conjucheck.report.reportable import Reportable
from conjucheck.results.outcomes import ExactOutcome


@dataclass(frozen=True, eq=False, repr=False)
class ExactSummary(ExactOutcome, Reportable):
    """What `exact` returns. Printing it gives the tables."""

    def to_dict(self) -> Document:
        """Return the document that ``--json`` prints."""
        posterior = self.problem.posterior
        overview = self.overview
        variables = posterior.variables
        # Both halves of a symmetric matrix are listed, though they share their columns.
        numbers = split(-np.arange(1, len(posterior.labels) + 1, dtype=float), variables)
        entries = [
            (each.name, index, int(-1 - number))
            for each in variables
            for index, number in zip(
                product(*each.coords.values()), numbers[each.name].flat, strict=True
            )
            if number < 0  # an entry that is fixed, at 0 or 1, has no column
        ]
        names, indices, columns = zip(*entries, strict=True)
        places = np.array(columns)
        own = {name: values for name, (_, values) in overview.figures.items()}
        figures = {**facts_of(self.problem), **self.figures, **own}
        figures = {name: values[places] for name, values in figures.items()}
        lists = {"variables": {"variable": names, "index": indices, **figures}}
        if overview.key:
            lists[overview.key] = {"name": posterior.labels, **figures}
        return document(
            posterior=overview.posterior,
            log_evidence=self.problem.log_evidence,
            **solution_of(self.problem),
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


def exact(problem: Posed, *, ci_prob: float = CI_PROB) -> ExactSummary:
    """Summarise the exact posterior.

    Parameters
    ----------
    problem : Problem, model or mapping
        As in `check`.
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
    dist = problem.posterior.marginals
    overview = overview_of(problem)
    figures = {"mean": dist.mean, "variance": dist.variance, "sd": np.sqrt(dist.variance)}
    figures |= {"median": dist.quantile(np.full(len(dist.mean), 0.5)), "mode": modes_of(dist)}
    figures |= {"eti": dist.eti(ci_prob), "hdi": dist.hdi(ci_prob)}
    return ExactSummary(problem, ci_prob, figures, overview, (), overview.notes)
