"""The exact posterior alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjucheck.analytic import Beta
from conjucheck.core.documents import document
from conjucheck.core.records import Answer
from conjucheck.report.answers import answer_parts
from conjucheck.report.layout import Entries, Grid, Part, Pictures, Report, Reportable
from conjucheck.report.problem import Problem
from conjucheck.report.wording import figure, percent, short_labels


@dataclass(frozen=True, repr=False)
class ExactSummary(Reportable):
    """What ``conjucheck exact`` shows."""

    problem: Problem
    ci_prob: float
    answers: tuple[Answer, ...] = ()
    notes: tuple[str, ...] = ()

    @cached_property
    def _categories(self) -> list[dict[str, Any]]:
        law = self.problem.posterior
        columns = {
            "count": self.problem.counts,
            "prior": self.problem.prior.alpha,
            "mean": law.mean,
            "variance": law.variance,
            "sd": law.sd,
            "eti": law.eti(self.ci_prob),
            "hdi": law.hdi(self.ci_prob),
            "prob_largest": law.prob_largest(),
        }
        rows = zip(law.labels, *(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(("name", *columns), row, strict=True)) for row in rows]

    def to_dict(self) -> dict[str, Any]:
        """Return the document that ``--json`` prints."""
        return document(
            log_evidence=self.problem.log_evidence,
            ci_prob=self.ci_prob,
            categories=self._categories,
            answers=self.answers,
            notes=self._notes(),
        )

    def _notes(self) -> list[str]:
        marginals = self.problem.posterior.marginals
        if not np.any((np.asarray(marginals.a) < 1) & (np.asarray(marginals.b) < 1)):
            return list(self.notes)
        text = "A density peaks at both edges. Its HDI here is the shortest single interval."
        return [*self.notes, text]

    def _report(self, roomy: bool = False) -> Report:
        shown, most = self._categories, 200 if roomy else 20
        facts = [("Log evidence", f"{self.problem.log_evidence:z.6f}")]
        if len(shown) > most:
            facts.append(("Shown", f"the largest {most} of {len(shown):,}; --json has them all"))
            shown = sorted(shown, key=lambda row: -row["mean"])[:most]
        names = short_labels(row["name"] for row in shown)
        level = percent(self.ci_prob)
        ends = ("ETI low", "ETI high", "HDI low", "HDI high")
        parts: list[Part] = [
            Grid(
                ("", "count", "prior", "mean", "variance", "sd", "P(largest)"),
                [[names[row["name"]], *_moments(row)] for row in shown],
            ),
            Grid(
                (f"{level} intervals", *ends),
                [[names[row["name"]], *_intervals(row)] for row in shown],
            ),
            *answer_parts(self.answers, roomy),
            Entries(facts + [("Note", note) for note in self._notes()]),
            *self._pictures([row["name"] for row in shown[:6]]),
        ]
        total, count = int(self.problem.counts.sum()), len(self._categories)
        return Report("", f"Exact posterior: {total:,} answers in {count:,} categories", parts)

    def _pictures(self, labels: list[str]) -> list[Pictures]:
        def densities() -> list[Any]:
            from conjucheck.report.plots.densities import plot_densities

            # A density is worked out for every marginal given, so give only those to be shown.
            each = [self.problem.posterior.marginal(label) for label in labels]
            law = Beta([one.a for one in each], [one.b for one in each])
            return [plot_densities(law, labels, [one], self.problem.prior) for one in labels]

        def triangle() -> list[Any]:
            from conjucheck.families.dirichlet.triangle import plot_triangle

            return [plot_triangle(self.problem)]

        line = "The solid line is the posterior of each share, and the dashed line its prior."
        rings = (
            "Each corner is one category having everything. The lines enclose about 50% and 95% "
            "of the prior (dashed) and of the posterior (solid)."
        )
        return [
            Pictures("Each share", line, densities),
            *[Pictures("Prior and posterior", rings, triangle)] * (len(self._categories) > 2),
        ]


def _unit(row: dict[str, Any]) -> float:
    return min(row["sd"] / 100, 1e-4)


def _moments(row: dict[str, Any]) -> list[str]:
    return [
        f"{row['count']:,}",
        f"{row['prior']:g}",
        figure(row["mean"], _unit(row)),
        figure(row["variance"]),
        figure(row["sd"]),
        f"{row['prob_largest']:.6f}",
    ]


def _intervals(row: dict[str, Any]) -> list[str]:
    return [figure(end, _unit(row)) for end in row["eti"] + row["hdi"]]
