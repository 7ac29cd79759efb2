"""The result of a check, as users meet it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from conjucheck.checks.verdict import Workings
from conjucheck.core.documents import document
from conjucheck.core.draws import Draws
from conjucheck.core.errors import InputError
from conjucheck.core.posterior import Floats, Series, Target
from conjucheck.core.records import (
    Answer,
    Cause,
    Diagnostics,
    Judgement,
    ModelCheck,
    Row,
    Run,
    Verdict,
)
from conjucheck.report.check_report import check_report, worst_blocks
from conjucheck.report.layout import Report, Reportable
from conjucheck.report.problem import Problem, describe


@dataclass(frozen=True, eq=False, repr=False)
class Result(Reportable):
    """A verdict with its evidence. Printing it gives the report.

    Attributes
    ----------
    verdict : Verdict
    judgement : Judgement
        The p-value, the findings, what a pass rules out, and why a run is inconclusive.
    causes : tuple of Cause
        For a fail, the explanations that the draws fit.
    rows : tuple of Row
        ArviZ's figures beside the exact ones; see `to_dataframe`.
    diagnostics : Diagnostics
    draws : ndarray, shape (chain, draw, category)
    problem : DirichletMultinomial or None
    run : Run or None
        The sampler, settings, seed and versions, where conjucheck did the sampling.
    model_check : ModelCheck or None
        Where you gave your own model.

    Examples
    --------
    >>> import conjucheck as cc
    >>> result = cc.compare(cc.named_problem("phones"), "exact", seed=1)
    >>> result.judgement.rules_out.mean < 0.1
    True
    """

    judgement: Judgement
    workings: Workings | None
    rows: tuple[Row, ...]
    diagnostics: Diagnostics
    causes: tuple[Cause, ...]
    ci_prob: float
    notes: tuple[str, ...]
    sampled: Draws
    target: Target
    problem: Problem | None
    run: Run | None = None
    model_check: ModelCheck | None = None
    answers: tuple[Answer, ...] = ()

    @property
    def verdict(self) -> Verdict:
        """One of "pass", "fail" and "inconclusive"."""
        return self.judgement.verdict

    @property
    def draws(self) -> Floats:
        """The draws that were judged, in the order of the problem's categories."""
        return self.sampled.values

    def to_dataframe(self) -> Any:
        """Return exact beside sampled, a row for each quantity and statistic.

        Examples
        --------
        >>> import conjucheck as cc
        >>> list(cc.compare(cc.named_problem("tiny"), "exact").to_dataframe())
        ['quantity', 'statistic', 'exact', 'sampled', 'mcse', 'error']
        """
        import pandas as pd

        return pd.DataFrame([vars(row) for row in self.rows])

    def to_dict(self) -> dict[str, Any]:
        """Return the document that ``--json`` prints.

        Examples
        --------
        >>> import conjucheck as cc
        >>> cc.compare(cc.named_problem("tiny"), "exact", seed=1).to_dict()["verdict"]
        'pass'
        """
        chains, draws, _ = self.draws.shape
        return document(
            **vars(self.judgement),
            causes=self.causes,
            problem=self.problem and describe(self.problem),
            chains=chains,
            draws=draws,
            ci_prob=self.ci_prob,
            rows=self.rows,
            diagnostics=self.diagnostics,
            model_check=self.model_check,
            run=self.run,
            answers=self.answers,
            notes=self.notes,
        )

    def plot_densities(self, labels: Sequence[str] | None = None) -> Any:
        """Return a figure of the draws' histograms under the exact densities, with the prior.

        Parameters
        ----------
        labels : sequence of str, optional
            By default every variable, or the worst 12.

        Examples
        --------
        >>> import conjucheck as cc
        >>> len(cc.compare(cc.named_problem("tiny"), "exact").plot_densities().axes)
        3
        """
        from conjucheck.report.plots.densities import plot_densities

        target, prior = self.target, self.problem.prior if self.problem else None
        chosen = self._to_plot(labels, 12)
        return plot_densities(target.marginals, target.labels, chosen, prior, self.draws)

    def plot_intervals(self, labels: Sequence[str] | None = None) -> Any:
        """Return a figure of exact and sampled intervals, by default for the worst 20 variables."""
        from conjucheck.report.plots.intervals import plot_intervals

        return plot_intervals(
            self.rows, self.target.labels, self._to_plot(labels, 20), self.ci_prob
        )

    def plot_cdf_error(self, labels: Sequence[str] | None = None) -> Any:
        """Return a figure of sampled minus exact CDFs, by default for the worst 12 variables."""
        from conjucheck.report.plots.cdf_error import plot_cdf_error

        chosen = self._to_plot(labels, 12)
        return plot_cdf_error(self._scores, self.target.labels, chosen)

    def plot_convergence(self) -> Any:
        """Return a figure of error against number of draws, beside that of independent draws."""
        from conjucheck.report.plots.convergence import plot_convergence

        return plot_convergence(self._scores)

    @property
    def _scores(self) -> Series:
        return self._require_valid_draws().scores.marginal

    def _to_plot(self, labels: Sequence[str] | None, most: int) -> Sequence[str]:
        self._require_valid_draws()
        return labels or [block[0].quantity for block in worst_blocks(self, most)]

    def _require_valid_draws(self) -> Workings:
        if self.workings is None:
            raise InputError(f"These draws cannot be plotted. {self.judgement.findings[-1].text}")
        return self.workings

    def _report(self, roomy: bool = False) -> Report:
        return check_report(self, roomy)
