"""What the summary of an exact posterior says."""

import numpy as np

from conjucheck.core.outcomes import ExactOutcome
from conjucheck.core.records import Pictures
from conjucheck.report import plots
from conjucheck.report.answers import answer_parts
from conjucheck.report.layout import Entries, Grid, Part, Report
from conjucheck.report.wording import LABEL_WIDTH, fact, figure, percent, short_labels


def exact_report(summary: ExactOutcome, for_page: bool) -> Report:
    """Return the moments, the intervals, the answers and the plots."""
    problem, figures, own = summary.problem, summary.figures, summary.overview.figures.values()
    labels, facts, most = problem.posterior.labels, problem.facts(), 200 if for_page else 20
    shown, entries = np.arange(len(labels)), []
    if problem.log_evidence is not None:
        entries.append(("Log evidence", f"{problem.log_evidence:z.6f}"))
    if len(labels) > most:
        entries.append(("Shown", f"the largest {most} of {len(labels):,}; --json has them all"))
        shown = np.argsort(-figures["mean"], kind="stable")[:most]
    if not np.isfinite(figures["sd"]).all():
        entries.append(("Note", "A mean, variance or sd that is shown as - or inf does not exist."))
    names = short_labels((labels[at] for at in shown), LABEL_WIDTH)
    moments, intervals = [], []
    for at in shown:
        mean, variance, sd, eti, hdi = (values[at] for values in figures.values())
        name, unit = names[labels[at]], min(sd / 100, max(1e-4, sd / 1e4))
        given = [fact(values[at]) for values in facts.values()]
        further = [f"{values[at]:.6f}" for _, values in own]
        moments.append([name, *given, figure(mean, unit), figure(variance), figure(sd), *further])
        intervals.append([name, *(figure(end, unit) for end in (*eti, *hdi))])
    line = "The solid line is the posterior." + " The dashed line is the prior." * (
        problem.prior_marginals is not None
    )
    ends = ("ETI low", "ETI high", "HDI low", "HDI high")
    parts: list[Part] = [
        Grid(("", *facts, "mean", "variance", "sd", *(heading for heading, _ in own)), moments),
        Grid((f"{percent(summary.ci_prob)} intervals", *ends), intervals),
        *answer_parts(summary.answers, for_page),
        Entries(entries + [("Note", note) for note in summary.notes]),
        Pictures(
            "Each variable",
            line,
            lambda: [plots.plot_densities(problem, [labels[at]]) for at in shown[:6]],
        ),
        *summary.overview.pictures,
    ]
    return Report("", f"Exact posterior: {summary.overview.title}", parts)
