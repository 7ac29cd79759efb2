"""Exact and sampled intervals side by side."""

from collections.abc import Sequence

import numpy as np

from conjucheck.base.vocabulary import spoken
from conjucheck.report.plots.canvas import (
    EXACT,
    LITERAL,
    SAMPLED,
    WIDE,
    Picture,
    legend,
    positions,
    say_how_many,
    single,
)
from conjucheck.report.wording import LABEL_WIDTH, percent, short_labels
from conjucheck.results.records import Row


def plot_intervals(
    rows: Sequence[Row], labels: Sequence[str], chosen: Sequence[str], ci_prob: float
) -> Picture:
    """Draw each variable on the scale of its own exact sd, so that narrow ones stay visible."""
    indices = positions(labels, chosen)
    table = np.array([[row.exact, row.sampled] for row in rows]).reshape(len(labels), -1, 2)
    mean, variance, low, high = table[indices, :4].transpose(1, 2, 0)
    has_moments = np.isfinite(variance[0]) & (variance[0] > 0)
    centre = np.where(has_moments, mean[0], (low[0] + high[0]) / 2)
    scale = np.where(has_moments, np.sqrt(variance[0]), (high[0] - low[0]) / 4)
    scale[scale == 0] = 1  # a discrete value that is certain
    figure, axes = single(WIDE, 1.2 + 0.36 * len(indices))
    styles = (("exact", EXACT, "o", -0.16), ("sampled", SAMPLED, "D", 0.16))
    for side, (name, colour, marker, offset) in enumerate(styles):
        heights = np.arange(len(indices)) + offset
        start, middle, end = (np.stack([low[side], mean[side], high[side]]) - centre) / scale
        axes.hlines(heights, start, end, color=colour)
        face = "white" if side else colour
        axes.plot(middle, heights, marker, color=colour, mfc=face, ms=5, label=name)
    names = short_labels((spoken(labels[index]) for index in indices), LABEL_WIDTH)
    axes.set_yticks(
        range(len(indices)), [names[spoken(labels[index])] for index in indices], **LITERAL
    )
    axes.set_ylim(len(indices) - 0.5, -0.5)
    axes.set_xlabel(
        f"mean and {percent(ci_prob)} equal-tailed interval,\nin exact sd from the exact mean"
    )
    say_how_many(figure, len(indices), len(labels))
    legend(figure)
    return figure
