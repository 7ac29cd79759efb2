"""What the report of a calibration says."""

from conjucheck.base.vocabulary import MCSE, NORMAL_SCORES, spoken
from conjucheck.core.questions import Pictures
from conjucheck.report import plots
from conjucheck.report.check import judgement_entries
from conjucheck.report.layout import Entries, Grid, Report
from conjucheck.report.wording import percent, short_labels, signed
from conjucheck.results.judgement import Verdict
from conjucheck.results.outcomes import CalibrationOutcome

_TITLES = {
    Verdict.PASS: "The fits match their exact posteriors.",
    Verdict.FAIL: "The fits contradict their exact posteriors.",
    Verdict.INCONCLUSIVE: "The fits say too little for a verdict.",
}


def calibration_report(result: CalibrationOutcome, for_page: bool) -> Report:
    """Return the verdict, the largest pooled biases and the ranks."""
    labels, ranks = result.problem.posterior.labels, result.complete_ranks
    names = short_labels({spoken(effect.quantity): None for effect in result.effects[:10]}, 26)
    rows = [
        [names[spoken(e.quantity)], e.kind, f"{e.bias:+z.4f}", f"{e.mcse:.4f}", signed(e.error)]
        for e in result.effects[: 10 if for_page else 5]
    ]
    fits = ", ".join(f"{count:,} {outcome}" for outcome, count in result.fits.items() if count)
    fits = fits or "none"
    size = " and ".join(f"{chains:,} x {draws:,}" for chains, draws in result.sizes) or "no"
    rate = percent(result.judgement.false_alarm)
    context = [
        ("Fits", f"Each is of data simulated from the prior. Judged singly: {fits}."),
        (
            "Run",
            f"{result.sampler}, {size} draws, seed {result.seed}, at a false-alarm rate of {rate}.",
        ),
        ("Terms", f"{MCSE} {NORMAL_SCORES}"),
    ]
    headings = ("", "", "bias", "MCSE", "bias in MCSE")
    reading = (
        "The rank of the true value among the draws should be uniform: each bar stays in the "
        "band 99 times in 100. A U-shape means that the fits are too narrow, a hump that they are "
        "too wide, and a slope that they are shifted."
    )
    pictures = Pictures(
        "Ranks",
        reading,
        lambda: [plots.plot_ranks(ranks, result.max_rank, labels, labels[:6])],
    )
    return Report(
        result.judgement.verdict,
        _TITLES[result.judgement.verdict],
        [
            Entries(judgement_entries(result.judgement, scope=" in a typical fit")),
            *[Grid(headings, rows, 2, "The largest biases over all fits, in normal scores")]
            * bool(rows),
            Entries(context),
            *[pictures] * bool(len(ranks)),
        ],
    )
