"""Histograms of the draws under the exact density, with the prior."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from conjucheck.core.arrays import Floats
from conjucheck.core.posterior import Marginals, discrete_columns
from conjucheck.core.problem import Problem
from conjucheck.report.plots.canvas import EXACT, FILL, PRIOR, Picture, legend, panels

_BINS, _POINTS = 40, 400


def plot_densities(problem: Problem, chosen: Sequence[str], draws: Floats | None = None) -> Picture:
    """Draw a panel for each chosen column, wide enough for both the draws and the truth."""
    posterior, priors = problem.posterior, problem.prior_marginals
    figure, each = panels(posterior.labels, chosen)
    for index, axes in each:
        one = np.array([index])
        dist, values = (
            posterior.marginals.take(one),
            None if draws is None else draws[..., index].ravel(),
        )
        low, high = _range(dist, values)
        if discrete_columns(posterior.variables)[index]:
            top = _probabilities(axes, dist, values, low, high)
        else:
            top = _densities(axes, dist, values, priors and priors.take(one), low, high)
        axes.set(ylim=(0, 1.12 * top), yticks=[])
        axes.locator_params(axis="x", nbins=4)
        axes.ticklabel_format(axis="x", scilimits=(-3, 5))
    legend(figure)
    return figure


def _densities(
    axes: Axes,
    dist: Marginals,
    values: Floats | None,
    prior: Marginals | None,
    low: float,
    high: float,
) -> float:
    grid = np.linspace(low, high, _POINTS + 1)[:, None]
    middles, edges = (grid[1:] + grid[:-1]) / 2, grid[:: _POINTS // _BINS]
    # A density that is infinite at an edge is cut off at the height of its tallest exact bar.
    top = np.diff(dist.cdf(edges), axis=0).max() * _BINS / (high - low)
    if values is not None:
        top = max(top, _histogram(axes, values, edges[:, 0]))
    with np.errstate(all="ignore"):
        axes.plot(middles, np.exp(dist.log_density(middles)), color=EXACT, label="exact")
        if prior is not None:
            axes.plot(middles, np.exp(prior.log_density(middles)), "--", color=PRIOR, label="prior")
    axes.set(xlim=(low, high), ylabel="density")
    return float(top)


def _probabilities(
    axes: Axes, dist: Marginals, values: Floats | None, low: float, high: float
) -> float:
    width = np.ceil((high - low + 1) / _BINS)
    edges = np.arange(np.floor(low), high + width + 1, width) - 0.5
    exact = np.diff(dist.cdf(np.floor(edges)[:, None])[:, 0]) / width
    top = exact.max() if values is None else max(exact.max(), _histogram(axes, values, edges))
    axes.plot(edges[:-1] + width / 2, exact, "o-", ms=3, linewidth=0.6, color=EXACT, label="exact")
    axes.set(ylabel="probability")
    axes.locator_params(axis="x", integer=True)
    return float(top)


def _histogram(axes: Axes, values: Floats, edges: Floats) -> float:
    heights = np.histogram(values, edges)[0] / values.size / np.diff(edges)
    axes.stairs(heights, edges, fill=True, color=FILL, label="draws")
    return float(heights.max())


def _range(dist: Marginals, values: Floats | None) -> tuple[float, float]:
    heavy = not np.isfinite(dist.excess_kurtosis[0])
    tail = 0.02 if heavy else 2e-4
    least, low, high, most = dist.quantile(np.array([[0], [tail], [1 - tail], [1]]))[:, 0]
    if values is not None:
        lowest, highest = np.quantile(values, [0.02, 0.98])
        low, high = min(low, lowest), max(high, highest)
    # With a tiny shape, even the outer quantiles can lie within one rounding step.
    margin = max(
        0.05 * (high - low), 0 if heavy else 0.5 * dist.variance[0] ** 0.5, 1e-12 * abs(high)
    )
    return max(low - margin, least), min(high + margin, most)
