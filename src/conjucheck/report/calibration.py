"""What the report of a calibration says."""

from conjucheck.base.vocabulary import MCSE, NORMAL_SCORES
from conjucheck.core.questions import Pictures
from conjucheck.report import plots
from conjucheck.report.check import judgement_entries
from conjucheck.report.layout import Entries, Grid, Part, Report
from conjucheck.report.wording import percent, signed, spoken_labels
from conjucheck.results.judgement import Verdict
from conjucheck.results.outcomes import CalibrationOutcome

_TITLES = {
    Verdict.PASS: "The fits match their exact posteriors.",
    Verdict.FAIL: "The fits contradict their exact posteriors.",
    Verdict.INCONCLUSIVE: "The fits say too little for a verdict.",
}
_RANKS = (
    "The rank of the true value among the draws should be uniform: each bar stays in the band 99 "
    "times in 100. A U-shape means that the fits are too narrow, a hump that they are too wide, "
    "and a slope that they are shifted."
)


def calibration_report(result: CalibrationOutcome, for_page: bool) -> Report:
    """Return the verdict, the largest pooled biases and the ranks."""
    labels = result.problem.posterior.labels
    ranks = result.complete_ranks
    names = spoken_labels([effect.quantity for effect in result.effects[:10]], 26)
    rows = [
        [name, e.kind, f"{e.bias:+z.4f}", f"{e.mcse:.4f}", signed(e.error)]
        for name, e in zip(names[: 10 if for_page else 5], result.effects, strict=False)
    ]
    fits = ", ".join(f"{count:,} {outcome}" for outcome, count in result.fits.items() if count)
    fits = fits or "none"
    size = " and ".join(f"{chains:,} x {draws:,}" for chains, draws in result.sizes) or "no"
    rate = percent(result.judgement.false_alarm)
    run = f"{result.sampler}, {size} draws, seed {result.seed}, at a false-alarm rate of {rate}."
    context = [
        ("Fits", f"Each is of data simulated from the prior. Judged singly: {fits}."),
        ("Run", run),
        ("Terms", f"{MCSE} {NORMAL_SCORES}"),
    ]
    parts: list[Part] = [Entries(judgement_entries(result.judgement, scope=" in a typical fit"))]
    if rows:
        headings = ("", "", "bias", "MCSE", "bias in MCSE")
        parts.append(Grid(headings, rows, 2, "The largest biases over all fits, in normal scores"))
    parts.append(Entries(context))
    if len(ranks):
        arguments = ranks, result.max_rank, labels, labels[:6]
        parts.append(Pictures("Ranks", _RANKS, lambda: [plots.plot_ranks(*arguments)]))
    return Report(result.judgement.verdict, _TITLES[result.judgement.verdict], parts)
