"""Histograms of the draws under the exact density, with the prior."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from conjucheck.base.arrays import Floats
from conjucheck.core.posterior import Marginals, discrete_columns
from conjucheck.core.problem import Problem
from conjucheck.report.plots.axis import Axis, axis_for
from conjucheck.report.plots.canvas import EXACT, FILL, PRIOR, Picture, legend, panels, ticks

_BINS, _POINTS = 40, 400


def plot_densities(problem: Problem, chosen: Sequence[str], draws: Floats | None = None) -> Picture:
    """Draw a panel for each chosen column, wide enough for both the draws and the truth."""
    posterior, priors = problem.posterior, problem.prior_marginals
    figure, each = panels(posterior.labels, chosen)
    for index, axes in each:
        one, values = np.array([index]), None if draws is None else draws[..., index].ravel()
        is_discrete = bool(discrete_columns(posterior.variables)[index])
        draw_marginal(
            axes, posterior.marginals.take(one), values, priors and priors.take(one), is_discrete
        )
    legend(figure)
    return figure


def draw_marginal(
    axes: Axes, dist: Marginals, values: Floats | None, prior: Marginals | None, is_discrete: bool
) -> Axis:
    """Draw one column's histogram, exact distribution and prior, and return their axis."""
    axis = axis_for(dist, values, may_bend=not is_discrete)
    if is_discrete:
        width = np.ceil((axis.high - axis.low + 1) / _BINS)
        fine = edges = np.arange(np.floor(axis.low), axis.high + width + 1, width) - 0.5
        axis = axis._replace(low=edges[0], high=edges[-1])
    else:
        fine = axis.grid(_POINTS + 1)
        edges = fine[:: _POINTS // _BINS]
    middles, top = axis.value((axis.place(fine[1:]) + axis.place(fine[:-1])) / 2), 0.0
    if values is not None:
        bars = axis.heights(np.histogram(values, edges)[0] / values.size, edges)
        axes.stairs(bars, edges, fill=True, color=FILL, label="these draws")
        top = bars.max()
    curves = (
        (dist, "o-" if is_discrete else "-", EXACT, "exact posterior"),
        (prior, "--", PRIOR, "prior"),
    )
    for own, style, colour, name in curves:
        if own is not None:
            heights = axis.heights(np.diff(own.cdf(fine[:, None])[:, 0]), fine)
            axes.plot(middles, heights, style, ms=3, linewidth=1.3, color=colour, label=name)
            top = max(top, heights.max() * (own is dist))
    what = "probability" if is_discrete else "density"
    axes.set(xscale=axis.scale, xlim=(axis.low, axis.high), ylim=(0, 1.12 * top or 1), yticks=[])
    axes.set_ylabel(what if axis.scale == "linear" else f"density of the {axis.scale}", size=9)
    ticks(axes.xaxis, is_discrete)
    return axis
