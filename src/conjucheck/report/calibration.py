"""What the report of a calibration says."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.base.vocabulary import LOG_LIKELIHOOD, MCSE, NORMAL_SCORES
from conjucheck.core.abilities import setting_of
from conjucheck.core.questions import Pictures
from conjucheck.report import plots, subject
from conjucheck.report.check import judgement_entries
from conjucheck.report.layout import Entries, Grid, Part, Report
from conjucheck.report.names import Names
from conjucheck.report.wording import percent, short_labels, signed
from conjucheck.results.judgement import Verdict
from conjucheck.results.outcomes import CalibrationOutcome

if TYPE_CHECKING:
    from conjucheck.report.plots.canvas import Picture

_TITLES = {
    Verdict.PASS: "The fits match their exact posteriors.",
    Verdict.FAIL: "The fits contradict their exact posteriors.",
    Verdict.INCONCLUSIVE: "The fits say too little for a verdict.",
}
_BY_RANKS = {
    Verdict.PASS: "The true values rank among the draws as they should.",
    Verdict.FAIL: "The true values do not rank among the draws as they should.",
    Verdict.INCONCLUSIVE: _TITLES[Verdict.INCONCLUSIVE],
}
_RANK_SCORES = (
    "A normal score is a rank, from 0 to 1, passed through the standard normal's inverse."
)
_SIMULATED = "Each fit has its own observations, simulated from the prior."
_NO_EXACT_ANSWER = (
    "No exact posterior is used. The values that made each data set are ranked among its draws."
)
_RANKS = (
    "The rank of the true value among the draws should be uniform: each bar stays in the band 99 "
    "times in 100. A U-shape means that the fits are too narrow, a hump that they are too wide, "
    "and a slope that they are shifted."
)


def calibration_report(result: CalibrationOutcome, for_page: bool) -> Report:
    """Return the verdict, the largest pooled biases and the ranks."""
    is_exact = result.problem.posterior.is_known
    names = Names(result.problem.posterior, result.names)
    quantities = [names.quantity(effect.quantity) for effect in result.effects[:10]]
    cut = short_labels(quantities, 50 if for_page else 26)
    rows = [
        [cut[name], e.kind, f"{e.bias:+z.4f}", f"{e.mcse:.4f}", signed(e.error)]
        for name, e in zip(quantities[: 10 if for_page else 5], result.effects, strict=False)
    ]
    fits = ", ".join(f"{count:,} {outcome}" for outcome, count in result.fits.items() if count)
    fits = fits or "none"
    size = " and ".join(f"{chains:,} x {draws:,}" for chains, draws in result.sizes) or "no"
    rate = percent(result.judgement.false_alarm)
    run = f"{result.sampler}, {size} draws, seed {result.seed}, at a false-alarm rate of {rate}."
    how = "Judged singly" if is_exact else "They ended as"
    context = [
        ("Fits", f"Each is of data simulated from the prior. {how}: {fits}."),
        ("Run", run),
        ("Terms", f"{MCSE} {NORMAL_SCORES if is_exact else _RANK_SCORES}"),
    ]
    grounds = judgement_entries(names.reworded(result.judgement), scope=" in a typical fit")
    about = _subject(result, names, for_page)
    parts: list[Part] = (
        [Entries(about), Entries(grounds)] if for_page else [Entries(about + grounds)]
    )
    if rows:
        headings = ("", "", "bias", "MCSE", "bias in MCSE")
        parts.append(Grid(headings, rows, 2, "The largest biases over all fits, in normal scores"))
    parts.append(Entries(context))
    if len(result.complete_ranks):
        parts.append(Pictures("Ranks", _RANKS, lambda: [rank_picture(result, None, 6)]))
    return Report(result.verdict, (_TITLES if is_exact else _BY_RANKS)[result.verdict], parts)


def _subject(result: CalibrationOutcome, names: Names, for_page: bool) -> list[tuple[str, str]]:
    setting = setting_of(result.problem)
    is_exact = result.problem.posterior.is_known
    if not for_page:
        return [subject.problem_line(setting if is_exact else setting._replace(basis="by ranks"))]
    basis = ("Exact answer", subject.basis_of(setting)) if is_exact else ("Basis", _NO_EXACT_ANSWER)
    return [
        *subject.model_entries(setting),
        ("Data", _SIMULATED),
        basis,
        *subject.name_entries(names),
    ]


def rank_picture(result: CalibrationOutcome, chosen: Sequence[str] | None, most: int) -> "Picture":
    """Draw the chosen ranks, or else so many of them, and among more than that the worst."""
    labels = order = result.problem.posterior.labels
    ranks = result.complete_ranks
    if result.likelihood_ranks is not None:
        labels = (*labels, LOG_LIKELIHOOD)
        ranks = np.column_stack([ranks, result.likelihood_ranks[result.likelihood_ranks >= 0]])
        order = tuple(dict.fromkeys([LOG_LIKELIHOOD, *(each.quantity for each in result.effects)]))
    elif len(labels) > most:
        worst = (each.quantity for each in result.effects if each.quantity in labels)
        order = tuple(dict.fromkeys([*worst, *labels]))
    shown = Names(result.problem.posterior, result.names).to_plot(chosen or order[:most])
    return plots.plot_ranks(ranks, result.max_rank, labels, shown)
