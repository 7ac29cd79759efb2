"""What the summary of an exact posterior says."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from conjucheck.base import vocabulary
from conjucheck.core.abilities import facts_of, setting_of, solution_of
from conjucheck.core.posterior import discrete_columns
from conjucheck.core.questions import Pictures
from conjucheck.report import plots, subject
from conjucheck.report.answers import answer_parts
from conjucheck.report.layout import Entries, Grid, Part, Report
from conjucheck.report.wording import LABEL_WIDTH, fact, figure, percent, short_labels
from conjucheck.results.outcomes import ExactOutcome

_UPDATE = (
    "From prior to posterior",
    "The posterior is the prior times the likelihood, rescaled. It lies between the two, and "
    "nearer to the narrower one.",
)
_EACH = (
    "Each parameter",
    "The solid line is the posterior. A density that peaks at an edge is drawn on a log axis.",
)
_TOGETHER = (
    "Side by side",
    "Where two of these posteriors barely overlap, the data tell the two apart.",
)


def exact_report(summary: ExactOutcome, for_page: bool) -> Report:
    """Return the posterior's name, its moments and intervals, the answers and the plots."""
    problem = summary.problem
    figures = summary.figures
    labels = problem.posterior.labels
    facts = facts_of(problem)
    own = summary.overview.figures.values()
    whole_up_to, otherwise = (200, 200) if for_page else (20, 15)
    shown, which = _shown(summary, len(labels) if len(labels) <= whole_up_to else otherwise)
    names = short_labels((labels[at] for at in shown), LABEL_WIDTH)
    discrete = discrete_columns(problem.posterior.variables)
    moments = []
    intervals = []
    for at in shown:
        name = names[labels[at]]
        row = {key: values[at].tolist() for key, values in figures.items()}
        width = row["sd"] if 0 < row["sd"] < np.inf else np.ptp(row["eti"]) / 4
        unit = min(width / 100, max(1e-4, width / 1e3))
        shows = fact if discrete[at] else partial(figure, unit=unit)
        given = [fact(values[at]) for values in facts.values()]
        centres = [figure(row["mean"], unit), shows(row["median"]), shows(row["mode"])]
        moments.append([name, *given, *centres, figure(row["sd"]), figure(row["variance"])])
        further = ["-" if np.isnan(values[at]) else f"{values[at]:.4f}" for _, values in own]
        intervals.append([name, *map(shows, (*row["eti"], *row["hdi"])), *further])
    solution = solution_of(problem)  # its method names the posterior too
    lead = (
        [("Posterior", summary.overview.posterior)]
        if summary.overview.posterior and not solution
        else []
    )
    if problem.log_evidence is not None:
        lead.append(("Log evidence", f"{problem.log_evidence:z.6f}"))
    if solution:
        lead.append(("Method", str(solution["method"])))
    if for_page:
        setting = setting_of(problem)
        basis = [] if solution else [("Method", subject.basis_of(setting))]
        lead = [*subject.model_entries(setting), *subject.data_entries(setting), *basis, *lead]
    notes = [vocabulary.INTERVALS]
    if not all(np.isfinite(figures[key][shown]).all() for key in ("sd", "mode")):
        notes.append("A figure that is shown as - or inf does not exist.")
    notes += [*which, *summary.notes]
    ends = ("ETI low", "ETI high", "HDI low", "HDI high", *(heading for heading, _ in own))
    parts: list[Part] = [
        Entries(lead),
        Grid(("", *facts, "mean", "median", "mode", "sd", "variance"), moments),
        Grid((f"{percent(summary.ci_prob)} intervals", *ends), intervals),
        Entries([("Note", note) for note in notes]),
        *(_pictures(summary, [labels[at] for at in shown]) if for_page else ()),
        *answer_parts(summary.answers, for_page),
    ]
    return Report("", f"The exact posterior of {summary.overview.title}", parts)


def _shown(summary: ExactOutcome, most: int) -> tuple[np.ndarray, list[str]]:
    """Return the columns that the tables have room for, and a sentence if those are not all."""
    variables = summary.problem.posterior.variables
    count = len(summary.figures["mean"])
    if count <= most:
        return np.arange(count), []
    if variables[0].simplex and len(variables[0].shape) == len(variables) == 1:
        which = "largest"
        shown = np.argsort(-summary.figures["mean"], kind="stable")[:most]
    else:  # the first entries of each variable
        places = np.concatenate([np.arange(each.size) for each in variables])
        which = "first"
        shown = np.sort(np.argsort(places, kind="stable")[:most])
    return shown, [f"The tables show the {which} {most} of {count:,}. The JSON has them all."]


def _pictures(summary: ExactOutcome, labels: list[str]) -> Iterator[Pictures]:
    problem = summary.problem
    if problem.prior_marginals is not None:
        yield Pictures(*_UPDATE, lambda: [plots.plot_update(problem, labels[:6])])
    yield Pictures(*_EACH, lambda: [plots.plot_densities(problem, labels[:6])])
    largest = max(problem.posterior.variables, key=lambda each: each.size)
    entries = [label for label in labels if label in largest.labels] or labels
    if len(entries) > 1:
        yield Pictures(*_TOGETHER, lambda: [plots.plot_marginals(problem, entries[:10])])
    yield from summary.overview.pictures
