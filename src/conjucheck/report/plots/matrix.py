"""The suite's matrix of verdicts."""

from collections.abc import Sequence

from matplotlib.patches import Rectangle

from conjucheck.core.suite_records import SuiteRun
from conjucheck.report.plots.canvas import LITERAL, Picture, single
from conjucheck.report.wording import figure as number
from conjucheck.report.wording import short_labels

# Word, fill and ink. The fills differ in lightness as well as hue.
_LOOKS = {
    "pass": ("pass", "#d6ebf7", "black"),
    "fail": ("FAIL", "#a83c00", "white"),
    "inconclusive": ("unclear", "#f0d060", "black"),
    "error": ("ERROR", "#333333", "white"),
    "skipped": ("skipped", "white", "grey"),
}


def plot_matrix(runs: Sequence[SuiteRun]) -> Picture:
    """Draw a cell for each run, with its verdict and its worst error in exact sd."""
    problems = list(dict.fromkeys(run.problem for run in runs))
    samplers = list(dict.fromkeys(run.sampler for run in runs))
    figure, axes = single(2.2 + 0.72 * len(samplers), 1.3 + 0.38 * len(problems))
    for run in runs:
        x, y = samplers.index(run.sampler), problems.index(run.problem)
        word, fill, ink = _LOOKS[run.verdict]
        error = "" if run.worst_error is None else f"\n{number(run.worst_error, digits=2)}"
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=fill, edgecolor="white"))
        axes.text(x, y, word + "*" * run.silent + error, ha="center", va="center", c=ink, size=8)
    names = list(short_labels(samplers, 16).values())
    axes.xaxis.tick_top()
    axes.set_xticks(range(len(names)), names, rotation=30, ha="left", **LITERAL)
    axes.set_yticks(range(len(problems)), list(short_labels(problems).values()), **LITERAL)
    axes.set(xlim=(-0.5, len(samplers) - 0.5), ylim=(len(problems) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    note = "Figures: worst error, in exact sd"
    figure.supxlabel(
        note + "\n* wrong, with clean diagnostics" * any(r.silent for r in runs), size=9
    )
    return figure
