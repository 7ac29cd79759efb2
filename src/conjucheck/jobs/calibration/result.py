"""The result of a calibration, as users meet it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from conjucheck.base.documents import Document, abridged, document
from conjucheck.core.abilities import design_of
from conjucheck.core.variables import split
from conjucheck.report.calibration import calibration_report, rank_picture
from conjucheck.report.layout import Report
from conjucheck.report.reportable import Reportable
from conjucheck.results.outcomes import CalibrationOutcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(CalibrationOutcome, Reportable):
    """One verdict over many simulated data sets. It prints as a report, and only a pass is true.

    Attributes
    ----------
    verdict : Verdict
    judgement : Judgement
    fits : mapping
        How many fits ended as "pass", "fail", "inconclusive" and "error". A fit of your own model
        is not judged alone, and counts as "ranked" in place of "pass".
    effects : tuple of PooledEffect
        The biases averaged over all fits, the most significant first.
    ranks : ndarray, shape (simulation, column)
        The rank of each true value among `max_rank` thinned draws; -1 where a fit gave none.
    likelihood_ranks : ndarray, shape (simulation,), or None
        For your own model, the same for the log likelihood.
    interrupted : bool
        Ctrl-C ended it, so only some of the fits were made.
    """

    def to_dict(self) -> Document:
        """Return the document that ``--json`` prints."""
        rest = {
            name: value for name, value in vars(self).items() if name not in ("judgement", "names")
        }
        rest["problem"] = abridged(design_of(self.problem))
        return document(**vars(self.judgement), simulations=len(self.ranks), **rest)

    def to_datatree(self) -> "DataTree":
        """Return the ranks, scaled to (0, 1), as ``arviz.plot_ecdf_pit`` takes them."""
        import xarray as xr

        variables = self.problem.posterior.variables
        scaled = split((self.complete_ranks[None] + 0.5) / (self.max_rank + 1), variables)
        ranks = xr.Dataset(
            {each.name: (("chain", "draw", *each.dims), scaled[each.name]) for each in variables},
            {dim: list(labels) for each in variables for dim, labels in each.coords.items()},
        )
        return xr.DataTree.from_dict({"prior_sbc": ranks})

    def plot_ranks(self, labels: Sequence[str] | None = None) -> "Figure":
        """Return histograms of the ranks of the true values, as a matplotlib figure.

        Parameters
        ----------
        labels : sequence of str, optional
            The parameters to show. By default these are all of them, or the worst 12. For your own
            model, the "log likelihood" comes first.
        """
        return rank_picture(self, labels, 12)

    def _report(self, for_page: bool = False) -> Report:
        return calibration_report(self, for_page)
