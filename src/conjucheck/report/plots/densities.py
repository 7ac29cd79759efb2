"""Histograms of the draws under the exact density, with the prior."""

from collections.abc import Sequence

import numpy as np

from conjucheck.analytic import Dirichlet
from conjucheck.core.posterior import Floats, Marginals
from conjucheck.report.plots.canvas import EXACT, FILL, PRIOR, Picture, legend, panels

_BINS, _POINTS = 40, 400


def plot_densities(
    law: Marginals,
    labels: Sequence[str],
    chosen: Sequence[str],
    prior: Dirichlet | None = None,
    draws: Floats | None = None,
) -> Picture:
    """Draw a panel for each chosen variable, wide enough for both the draws and the truth."""
    figure, each = panels(labels, chosen)
    low, high = _ranges(law, draws)
    grid = np.linspace(low, high, _POINTS + 1)
    middles = (grid[1:] + grid[:-1]) / 2
    with np.errstate(all="ignore"):
        density = np.exp(law.log_density(middles))
    # A density that is infinite at an edge is cut off at the height of its tallest exact bar.
    tallest = np.diff(law.cdf(grid[:: _POINTS // _BINS]), axis=0).max(axis=0) * _BINS / (high - low)
    for index, axes in each:
        top = tallest[index]
        if draws is not None:
            values, edges = draws[:, :, index].ravel(), grid[:: _POINTS // _BINS, index]
            heights = np.histogram(values, edges)[0] / values.size / np.diff(edges)
            axes.stairs(heights, edges, fill=True, color=FILL, label="draws")
            top = max(top, heights.max())
        axes.plot(middles[:, index], density[:, index], color=EXACT, label="exact")
        if prior is not None:
            before = np.exp(prior.marginal(labels[index]).log_density(middles[:, index]))
            axes.plot(middles[:, index], before, "--", color=PRIOR, label="prior")
        axes.set(xlim=(low[index], high[index]), ylim=(0, 1.12 * top), yticks=[], ylabel="density")
        axes.locator_params(axis="x", nbins=4)
        axes.ticklabel_format(axis="x", scilimits=(-3, 5))
    legend(figure)
    return figure


def _ranges(law: Marginals, draws: Floats | None) -> tuple[Floats, Floats]:
    heavy = ~np.isfinite(law.excess_kurtosis)
    tail = np.where(heavy, 0.02, 2e-4)
    low, high = law.quantile(np.stack([tail, 1 - tail]))
    if draws is not None:
        lowest, highest = np.quantile(draws, [0.02, 0.98], axis=(0, 1))
        low, high = np.minimum(low, lowest), np.maximum(high, highest)
    # With a tiny shape, even the outer quantiles can lie within one rounding step.
    edge_low, edge_high = law.quantile(np.array([[0.0], [1.0]]))
    margin = np.maximum(0.05 * (high - low), np.where(heavy, 0, 0.5 * np.sqrt(law.variance)))
    margin = np.maximum(margin, 1e-12 * np.abs(high))
    return np.maximum(low - margin, edge_low), np.minimum(high + margin, edge_high)
