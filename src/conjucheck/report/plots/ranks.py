"""Histograms of calibration ranks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from conjucheck.report.plots.canvas import BAND, SAMPLED, Picture, legend, panels


def plot_ranks(
    ranks: NDArray[np.int16], max_rank: int, labels: Sequence[str], chosen: Sequence[str] | None
) -> Picture:
    """Draw a panel for each chosen column, with the range that uniform ranks give each bar."""
    figure, each = panels(labels, chosen or labels[:12])
    edges = np.unique(np.rint(np.linspace(0, max_rank + 1, 11)))
    low, high = binom.interval(0.99, len(ranks), np.diff(edges) / (max_rank + 1))
    for index, axes in each:
        axes.stairs(high, edges, baseline=low, fill=True, color=BAND, label="99% band")
        counts = np.histogram(ranks[:, index], edges)[0]
        axes.stairs(counts, edges, color=SAMPLED, linewidth=1.6, label="ranks")
        axes.set(xlabel="rank of the true value", ylabel="simulations", ylim=(0, None))
    legend(figure)
    return figure
