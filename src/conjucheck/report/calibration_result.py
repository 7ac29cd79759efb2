"""The result of a calibration, as users meet it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjucheck.core.documents import document
from conjucheck.core.records import Judgement, PooledEffect, Verdict
from conjucheck.report.check_report import judgement_entries
from conjucheck.report.layout import Entries, Grid, Pictures, Report, Reportable
from conjucheck.report.problem import Problem
from conjucheck.report.wording import percent, short, signed

_TITLES = {
    Verdict.PASS: "The fits match their exact posteriors.",
    Verdict.FAIL: "The fits contradict their exact posteriors.",
    Verdict.INCONCLUSIVE: "The fits do not settle it.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Reportable):
    """One verdict over many simulated data sets. Printing it gives the report.

    Attributes
    ----------
    verdict : Verdict
    judgement : Judgement
    fits : mapping
        How many fits ended as "pass", "fail", "inconclusive" and "error".
    effects : tuple of PooledEffect
        The biases averaged over all fits, the most significant first.
    ranks : ndarray, shape (simulation, category)
        The rank of each true share among `max_rank` thinned draws; -1 where a fit gave none.
    interrupted : bool
        Ctrl-C ended it, so only some of the fits were made.
    """

    judgement: Judgement
    fits: Mapping[str, int]
    effects: tuple[PooledEffect, ...]
    ranks: NDArray[np.int16]
    max_rank: int
    problem: Problem
    sampler: str
    seed: int
    settings: Mapping[str, Any]
    versions: Mapping[str, str]
    interrupted: bool = False

    @property
    def verdict(self) -> Verdict:
        """One of "pass", "fail" and "inconclusive"."""
        return self.judgement.verdict

    def to_dict(self) -> dict[str, Any]:
        """Return the document that ``--json`` prints."""
        problem = self.problem
        return document(
            **vars(self.judgement),
            simulations=len(self.ranks),
            **{name: value for name, value in vars(self).items() if name != "judgement"}
            | {
                "problem": {
                    "labels": problem.labels,
                    "prior": problem.prior.alpha,
                    "total": problem.counts.sum(),
                }
            },
        )

    def to_datatree(self) -> Any:
        """Return the ranks, scaled to (0, 1), as ``arviz.plot_ecdf_pit`` takes them."""
        import xarray as xr

        scaled = (self._complete_ranks()[None] + 0.5) / (self.max_rank + 1)
        ranks = xr.Dataset(
            {"theta": (("chain", "draw", "category"), scaled)},
            coords={"category": list(self.problem.labels)},
        )
        return xr.DataTree.from_dict({"prior_sbc": ranks})

    def plot_ranks(self, labels: list[str] | None = None) -> Any:
        """Return histograms of the ranks as a matplotlib figure, by default for up to 12 labels."""
        from conjucheck.report.plots.ranks import plot_ranks

        return plot_ranks(self._complete_ranks(), self.max_rank, self.problem.labels, labels)

    def _complete_ranks(self) -> NDArray[np.int16]:
        return self.ranks[self.ranks[:, 0] >= 0]

    def _report(self, roomy: bool = False) -> Report:
        rows = [
            [short(e.quantity, 26), e.kind, f"{e.bias:+z.4f}", f"{e.mcse:.4f}", signed(e.error)]
            for e in self.effects[: 10 if roomy else 5]
        ]
        fits = ", ".join(f"{count:,} {outcome}" for outcome, count in self.fits.items() if count)
        fits = fits or "none"
        size = f"{self.settings['chains']:,} x {self.settings['draws']:,} draws"
        rate = percent(self.judgement.false_alarm)
        context = [
            ("Fits", f"{fits}, each on {self.problem.counts.sum():,} answers from the prior"),
            ("Run", f"{self.sampler}, {size}, seed {self.seed}, false-alarm rate {rate}"),
        ]
        headings = ("", "", "bias", "MCSE", "bias in MCSE")
        reading = (
            "The rank of the true share among the draws should be uniform: each bar stays in the "
            "band 99 times in 100. A U-shape means too narrow, a hump too wide, a slope a shift."
        )
        pictures = Pictures(
            "Ranks", reading, lambda: [self.plot_ranks([one]) for one in self.problem.labels[:6]]
        )
        return Report(
            self.verdict,
            _TITLES[self.verdict],
            [
                Entries(judgement_entries(self.judgement, scope=" in a typical fit")),
                *[Grid(headings, rows, 2, "Largest pooled biases, in normal scores")] * bool(rows),
                Entries(context),
                *[pictures] * bool(len(self._complete_ranks())),
            ],
        )
