"""The suite's matrix of verdicts."""

from collections.abc import Sequence
from itertools import batched

from matplotlib.patches import Rectangle

from conjucheck.report.plots.canvas import LITERAL, Picture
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


def plot_matrix(runs: Sequence[SuiteRun], across: int = 3) -> Picture:
    """Draw a cell for each run, in blocks of so many samplers: three fit the width of a phone."""
    problems = short_labels(dict.fromkeys(run.problem for run in runs), 22)
    samplers = short_labels(dict.fromkeys(run.sampler for run in runs), 16)
    blocks, across = list(batched(samplers, across)), min(across, len(samplers))
    has_errors = any(run.worst_error is not None for run in runs)
    height = 0.55 + (0.36 if has_errors else 0.24) * len(problems)
    figure = Picture(
        figsize=(1.7 + 0.95 * across, 0.4 + height * len(blocks)), layout="constrained"
    )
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
    notes = ["The figure is the largest error, in exact sd."] * has_errors
    notes += ["* R-hat, ESS and divergences look fine."] * any(run.silent for run in runs)
    figure.supxlabel("\n".join(notes), size=9)
    return figure
