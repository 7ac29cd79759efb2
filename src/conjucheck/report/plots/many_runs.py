"""The ranks of a calibration, and a suite's matrix of verdicts."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from matplotlib.patches import Rectangle
from numpy.typing import NDArray
from scipy.stats import binom

from conjucheck.report.plots import canvas
from conjucheck.report.plots.canvas import BAND, LITERAL, SAMPLED, Picture
from conjucheck.report.wording import figure as number
from conjucheck.report.wording import short_labels, verdict_word
from conjucheck.results.suites import SuiteRun

# The fill and the ink. The fills differ in lightness as well as hue.
_LOOKS = {
    "pass": ("#d6ebf7", "black"),
    "fail": ("#a83c00", "white"),
    "inconclusive": ("#f0d060", "black"),
    "error": ("#333333", "white"),
    "skipped": ("white", "grey"),
}


def plot_ranks(
    ranks: NDArray[np.int16], max_rank: int, labels: Sequence[str], chosen: Sequence[str]
) -> Picture:
    """Draw a panel for each chosen column, with the range that uniform ranks give each bar."""
    figure, each = canvas.panels(labels, chosen)
    edges = np.unique(np.rint(np.linspace(0, max_rank + 1, 11)))
    low, high = binom.interval(0.99, len(ranks), np.diff(edges) / (max_rank + 1))
    for index, axes in each:
        axes.stairs(high, edges, baseline=low, fill=True, color=BAND, label="99% band")
        counts = np.histogram(ranks[:, index], edges)[0]
        axes.stairs(counts, edges, color=SAMPLED, linewidth=1.6, label="ranks")
        axes.set(xlabel="rank of the true value", ylabel="simulations", ylim=(0, None))
    return canvas.legend(figure)


def plot_matrix(runs: Sequence[SuiteRun], across: int = 3) -> Picture:
    """Draw a cell for each run, in blocks of so many samplers: three fit the width of a phone."""
    problems = short_labels(dict.fromkeys(run.problem for run in runs), 22)
    samplers = short_labels(dict.fromkeys(run.sampler for run in runs), 16)
    across = min(across, len(samplers))
    blocks = list(batched(samplers, across))
    has_errors = any(run.worst_error is not None for run in runs)
    height = 0.55 + (0.36 if has_errors else 0.24) * len(problems)
    figure = canvas.blank(1.7 + 0.95 * across, 0.4 + height * len(blocks))
    for block, axes in zip(blocks, figure.subplots(len(blocks), squeeze=False)[:, 0], strict=True):
        for run in (run for run in runs if run.sampler in block):
            x, y = block.index(run.sampler), list(problems).index(run.problem)
            fill, ink = _LOOKS[run.verdict]
            error = "" if run.worst_error is None else f"\n{number(run.worst_error, digits=2)}"
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=fill, edgecolor="white"))
            word = verdict_word(run.verdict, run.silent)
            axes.text(x, y, word + error, ha="center", va="center", c=ink, size=9)
        axes.xaxis.tick_top()
        names = [samplers[name].replace(" ", "\n", 1) for name in block]
        axes.set_xticks(range(len(block)), names, **LITERAL)
        axes.set_yticks(range(len(problems)), list(problems.values()), **LITERAL)
        axes.set(xlim=(-0.5, across - 0.5), ylim=(len(problems) - 0.5, -0.5))
        axes.tick_params(length=0, labelsize=9)
        axes.spines[:].set_visible(False)
    notes = ["The figure is the largest error, in exact sd."] if has_errors else []
    if any(run.silent for run in runs):
        notes.append("* R-hat, ESS and divergences look fine.")
    figure.supxlabel("\n".join(notes), size=9)
    return figure
