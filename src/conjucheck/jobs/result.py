"""The result of a check, as users meet it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.documents import Document, document
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.checks.hypotheses.battery import Battery
from conjucheck.core.abilities import solution_of
from conjucheck.core.problem import described
from conjucheck.core.variables import split
from conjucheck.report import plots
from conjucheck.report.check import check_report, names_in, worst_labels
from conjucheck.report.check_pictures import pair_labels
from conjucheck.report.layout import Report
from conjucheck.report.reportable import Reportable
from conjucheck.results.outcomes import CheckOutcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Result(CheckOutcome, Reportable):
    """A verdict with its evidence. It prints as the report, and is true only for a pass.

    Attributes
    ----------
    verdict : Verdict
    basis : "exact" or "conditional"
        A model that cannot be solved gets the conditional verdict. Its `rows` have no exact
        figures, and it has no `errors`.
    judgement : Judgement
        The p-value, the findings, what a pass rules out, and why a run is inconclusive.
    causes : tuple of Cause
        For a fail, the explanations that the draws fit.
    rows : tuple of Row
        ArviZ's figures beside the exact ones; see `to_dataframe`.
    errors : tuple of ErrorEstimate
        The estimated error of each parameter's mean and sd, with its interval.
    diagnostics : Diagnostics
        R-hat, the effective sample size, and the numbers of divergences and gradients.
    draws : ndarray, shape (chain, draw, column)
        A column for each entry of each variable. `variables` has them by name and in their shapes.
    problem : Problem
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

    battery: Battery | None

    @property
    def draws(self) -> Floats:
        """The draws that were judged, in the order of the problem's columns."""
        return self.sampled.values

    @property
    def variables(self) -> dict[str, Floats]:
        """The same draws, as an array of shape (chain, draw, *shape) for each variable."""
        return split(self.draws, self.problem.posterior.variables)

    def to_dataframe(self) -> "DataFrame":
        """Return exact beside sampled, a row for each quantity and statistic.

        Examples
        --------
        >>> import conjucheck as cc
        >>> list(cc.compare(cc.named_problem("tiny"), "exact").to_dataframe())
        ['quantity', 'statistic', 'exact', 'sampled', 'mcse', 'error']
        """
        import pandas as pd

        return pd.DataFrame([vars(row) for row in self.rows])

    def to_dict(self) -> Document:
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
            basis=self.basis,
            causes=self.causes,
            problem=described(self.problem),
            **solution_of(self.problem),
            chains=chains,
            draws=draws,
            ci_prob=self.ci_prob,
            rows=self.rows,
            errors=self.errors,
            diagnostics=self.diagnostics,
            model_check=self.model_check,
            run=self.run,
            answers=self.answers,
            notes=self.notes,
        )

    def plot_densities(self, labels: Sequence[str] | None = None) -> "Figure":
        """Return a figure of the draws' histograms under the exact densities, with the prior.

        Parameters
        ----------
        labels : sequence of str, optional
            The parameters to show, by the problem's labels or by your own names for them. By
            default these are all of them, or the worst 12.

        Examples
        --------
        >>> import conjucheck as cc
        >>> len(cc.compare(cc.named_problem("tiny"), "exact").plot_densities().axes)
        3
        """
        return plots.plot_densities(self.problem, self._to_plot(labels, 12), self.draws)

    def plot_intervals(self, labels: Sequence[str] | None = None) -> "Figure":
        """Return a figure of the exact and the sampled means and intervals, side by side.

        Parameters
        ----------
        labels : sequence of str, optional
            The parameters to show. By default these are all of them, or the worst 20.
        """
        self._require_exact()
        every = self.problem.posterior.labels
        return plots.plot_intervals(self.rows, every, self._to_plot(labels, 20), self.ci_prob)

    def plot_cdf_error(self, labels: Sequence[str] | None = None) -> "Figure":
        """Return a figure of the sampled CDF minus the exact one.

        Parameters
        ----------
        labels : sequence of str, optional
            As in `plot_densities`.
        """
        self._require_exact()
        chosen = self._to_plot(labels, 12)
        return plots.plot_cdf_error(self._valid_scores(), self.problem.posterior.labels, chosen)

    def plot_pairs(self, labels: Sequence[str] | None = None) -> "Figure":
        """Return a figure of the draws over exact draws, in which a lost neck or mode can be seen.

        Parameters
        ----------
        labels : sequence of str, optional
            The parameters to draw against each other. By default these are three of the worst.
            Divergent draws are ringed, where the sampler says which they are.
        """
        chosen = self._to_plot(labels or pair_labels(self, worst_labels(self, 20)), 3)
        return plots.plot_pairs(self.problem.posterior, chosen, self.draws, self.sampled.divergent)

    def plot_traces(self, labels: Sequence[str] | None = None) -> "Figure":
        """Return a figure of each chain's path, over the exact 95% interval.

        Parameters
        ----------
        labels : sequence of str, optional
            The parameters to show. By default these are all of them, or the worst 6.
        """
        chosen = self._to_plot(labels, 6)
        return plots.plot_traces(self.problem.posterior, chosen, self.draws, self._valid_scores())

    def plot_autocorrelation(self, labels: Sequence[str] | None = None) -> "Figure":
        """Return a figure of the correlation between draws, against the steps between them.

        Parameters
        ----------
        labels : sequence of str, optional
            As in `plot_traces`.
        """
        every = self.problem.posterior.labels
        return plots.plot_autocorrelation(self._valid_scores(), every, self._to_plot(labels, 6))

    def plot_convergence(self) -> "Figure":
        """Return a figure of the error against the number of draws, beside independent draws."""
        self._require_exact()
        return plots.plot_convergence(self._valid_scores())

    def _require_exact(self) -> None:
        if self.basis != "exact":
            raise UnsupportedError("This plot needs the exact posterior, which is not known.")

    def _valid_scores(self) -> Series:
        if self.scores is None:
            raise InputError(f"These draws cannot be plotted. {self.judgement.findings[-1].text}")
        return self.scores

    def _to_plot(self, labels: Sequence[str] | None, most: int) -> Sequence[str]:
        self._valid_scores()
        return names_in(self).to_plot(labels or worst_labels(self, most))

    def _report(self, for_page: bool = False) -> Report:
        return check_report(self, for_page)
