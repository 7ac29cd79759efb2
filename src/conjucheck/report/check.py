"""What the report of a check says."""

import math
from collections.abc import Iterator, Sequence
from itertools import batched, zip_longest

from conjucheck.core.outcomes import CheckOutcome
from conjucheck.core.records import Bounds, Judgement, Kind, Pictures, Row, Verdict
from conjucheck.report import plots
from conjucheck.report.answers import answer_parts
from conjucheck.report.layout import Entries, Grid, Marked, Part, Report
from conjucheck.report.wording import (
    LABEL_WIDTH,
    fact,
    figure,
    percent,
    rounded_up,
    short_labels,
    signed,
)

_TITLES = {
    "pass": "The draws match the exact posterior.",
    "fail": "The draws contradict the exact posterior.",
    "inconclusive": "The draws say too little for a verdict.",
    Kind.WRONG_MODEL: "The model is wrong: its density is not the exact posterior's.",
    Kind.WRONG_SUMMARY: "ArviZ's summary does not match the draws.",
    Kind.INVALID_DRAWS: "The draws are not valid.",
}
_MARGINALS_MATCH = "The draws match the exact marginals."
# The usual rule of thumb, in MCSE.
_NOTABLE_ERROR = 4


def check_report(result: CheckOutcome, for_page: bool) -> Report:
    """Return the verdict and its grounds, then the table, the diagnostics and the plots."""
    count = len(result.problem.posterior.labels)
    whole_up_to, otherwise = (20, 10) if for_page else (6, 3)
    shown = worst_blocks(result, count if count <= whole_up_to else otherwise)
    context = list(_context(result))
    if len(shown) < count:
        text = f"the worst {len(shown)} of {count:,}; --json and to_dataframe() have them all"
        context.insert(0, ("Shown", text))
    title = _TITLES.get(result.judgement.findings[0].kind, _TITLES[result.judgement.verdict])
    if result.judgement.verdict == Verdict.PASS and result.judgement.not_judged:
        title = _MARGINALS_MATCH
    return Report(
        result.judgement.verdict,
        title,
        [
            Entries(judgement_entries(result.judgement, list(_blame(result)))),
            _table(result, shown),
            *answer_parts(result.answers, for_page),
            Entries(context),
            *(_pictures(result, shown) if result.scores is not None else []),
        ],
    )


def judgement_entries(
    judgement: Judgement, blame: Sequence[tuple[str, str]] = (), scope: str = ""
) -> list[tuple[str, str]]:
    """Return headed sentences on why the verdict is what it is, the most useful first."""
    texts = [finding.text for finding in judgement.findings]
    entries = [("Why", doubt) for doubt in judgement.doubts]
    if judgement.draws_to_try:
        entries.append(("Try", f"{judgement.draws_to_try:,} draws a chain."))
    if texts and judgement.verdict != Verdict.INCONCLUSIVE:
        entries.append(("Worst" if judgement.verdict == Verdict.FAIL else "Largest", texts[0]))
    entries += [*blame, *(("" if n else "Also", text) for n, text in enumerate(texts[1:4]))]
    if bounds := judgement.rules_out:
        entries += _bound_entries(bounds, scope)
    return entries + [("Not judged", text) for text in judgement.not_judged]


def _bound_entries(bounds: Bounds, scope: str) -> Iterator[tuple[str, str]]:
    errors = []
    if bounds.mean is not None:
        errors.append(f"a mean off by {rounded_up(bounds.mean)} sd")
    if bounds.sd is not None:
        errors.append(f"an sd off by {rounded_up(100 * bounds.sd)}%")
    if bounds.quartiles is not None:
        errors.append(f"the probability below a quartile off by {rounded_up(bounds.quartiles)}")
    if errors:
        confidence = percent(bounds.confidence)
        yield "Rules out", f"{', or '.join(errors)}{scope}, at {confidence} confidence"
    if bounds.sd is None:
        what = "means or sds" if bounds.mean is None else "sds"
        yield "No bound", f"The tails are too heavy for draws to bound the error of the {what}."


def worst_blocks(result: CheckOutcome, most: int) -> list[tuple[Row, ...]]:
    """Return the rows by variable: as given, or worst first for a fail or a cut table."""
    groups = list(batched(result.rows, len(result.rows) // len(result.problem.posterior.labels)))
    if result.judgement.verdict == Verdict.FAIL or len(groups) > most:
        blamed = result.judgement.findings[0].quantity
        groups.sort(key=lambda rows: (rows[0].quantity != blamed, -_worst_error(rows)))
    return groups[:most]


def worst_labels(result: CheckOutcome, most: int) -> list[str]:
    """Return the columns that a plot shows by default."""
    return [block[0].quantity for block in worst_blocks(result, most)]


def _worst_error(rows: tuple[Row, ...]) -> float:
    return max((abs(row.error) for row in rows if math.isfinite(row.error)), default=0)


def _blame(result: CheckOutcome) -> Iterator[tuple[str, str]]:
    for index, cause in enumerate(result.causes):
        yield "Or" if index else "Likely cause", cause.text
    if result.model_check and result.model_check.matches:
        rest = ", so the sampler or its transform is wrong" * (
            result.judgement.verdict == Verdict.FAIL
        )
        yield "Model", f"Its log density is the exact one{rest}."
    elif result.model_check and result.model_check.matches is None:
        yield "Model", f"Judged by its draws alone. {result.model_check.reason}"


def _table(result: CheckOutcome, shown: list[tuple[Row, ...]]) -> Grid:
    rows, labels = [], result.problem.posterior.labels
    names = short_labels((block[0].quantity for block in shown), LABEL_WIDTH)
    for block in shown:
        label = block[0].quantity
        margin = [Marked(names[label], "name")]
        for name, values in result.problem.facts().items():
            margin.append(Marked(f"  {name} {fact(values[labels.index(label)])}", "aside"))
        for side, row in zip_longest(margin, block):
            kind, _, end = row.statistic.partition("_")
            # One precision for the mean and the intervals, unless an end is far smaller.
            unit = row.mcse if kind == "variance" else min(block[0].mcse, row.mcse)
            cells = [
                f"{percent(result.ci_prob)} {kind.upper()} {end}" if end else kind,
                figure(row.exact, unit),
                figure(row.sampled, unit),
                f"{row.mcse:.1e}" if math.isfinite(row.mcse) else "-",
                signed(row.error),
            ]
            notable = result.judgement.verdict == Verdict.FAIL and abs(row.error) >= _NOTABLE_ERROR
            rows.append([side or "", *(Marked(c, "fail") if notable else c for c in cells)])
    return Grid(("", "", "exact", "ArviZ", "MCSE", "error in MCSE"), rows, names=2)


def _context(result: CheckOutcome) -> Iterator[tuple[str, str]]:
    found, (chains, draws, _) = result.diagnostics, result.sampled.values.shape
    r_hat = "n/a" if math.isnan(found.worst_r_hat) else f"{found.worst_r_hat:.3f}"
    ess = "n/a" if math.isnan(found.least_ess) else f"{found.least_ess:,.0f}"
    divergences = "not reported" if found.divergences is None else f"{found.divergences:,}"
    yield "Diagnostics", f"worst R-hat {r_hat}, least ESS {ess}, divergences {divergences}"
    ran = f"{chains:,} x {draws:,} draws"
    if run := result.run:
        fault = f" with the fault {run.settings['fault']}" if "fault" in run.settings else ""
        ran = f"{run.sampler}{fault}, {ran}, seed {run.seed}"
    yield "Run", f"{ran}, false-alarm rate {percent(result.judgement.false_alarm)}"
    if run and run.log_evidence is not None and result.problem.log_evidence is not None:
        yield "Log evidence", f"{run.log_evidence:.3f}; exact {result.problem.log_evidence:.3f}"
    yield from (("Note", note) for note in result.notes)


def _pictures(result: CheckOutcome, shown: list[tuple[Row, ...]]) -> Iterator[Part]:
    labels, scores = [block[0].quantity for block in shown[:6]], result.scores
    every, values = result.problem.posterior.labels, result.sampled.values
    assert scores is not None
    yield Pictures(
        "Draws under the exact density",
        "The bars are the draws and should follow the solid line, the exact posterior."
        + " The dashed line is the prior." * (result.problem.prior_marginals is not None),
        lambda: [plots.plot_densities(result.problem, [label], values) for label in labels],
    )
    yield Pictures(
        "Intervals",
        "Each sampled interval and mean should line up with the exact one above it. The scale is "
        "each variable's own exact standard deviation.",
        lambda: [
            plots.plot_intervals(result.rows, every, worst_labels(result, 20), result.ci_prob)
        ],
    )
    yield Pictures(
        "Sampled minus exact CDF",
        "A correct sampler's line stays inside the band in about 99 plots of 100; the band allows "
        "for autocorrelation. A hump means a shift, and an S-shape a wrong spread.",
        lambda: [plots.plot_cdf_error(scores, every, [label]) for label in labels],
    )
    yield Pictures(
        "Error against number of draws",
        "A correct sampler's error keeps falling, parallel to the 1/√n line. A line that levels "
        "off is a bias that more draws will not mend.",
        lambda: [plots.plot_convergence(scores)],
    )
