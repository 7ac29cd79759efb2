"""The exact distributions alone: prior, likelihood and posterior; and many posteriors at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps

from conjucheck.base.arrays import Floats, slices
from conjucheck.base.errors import InputError
from conjucheck.core.posterior import Marginals
from conjucheck.core.problem import Problem, require_problem
from conjucheck.report.plots import canvas
from conjucheck.report.plots.axis import axis_for, column
from conjucheck.report.plots.canvas import EXACT, PRIOR, SAMPLED, WIDE, Picture
from conjucheck.report.wording import spoken_labels

# A density this many times as high as another hides it, so all are then drawn to one height.
_OVERSHADOWING = 30
_MOST_PANELS = 6
_MOST_CURVES = 10
_MOST_EXTENSIONS = 4
_LOOKS: tuple[dict[str, Any], ...] = (
    {"label": "prior", "ls": "--", "color": PRIOR, "lw": 1.3},
    {"label": "likelihood", "ls": ":", "color": SAMPLED, "lw": 2.2, "zorder": 3},
    {"label": "posterior", "ls": "-", "color": EXACT, "lw": 1.3},
)


def plot_update(problem: Problem, labels: Sequence[str] | None = None) -> Picture:
    """Return a figure of prior, likelihood and posterior, over a range that shows the whole prior.

    A parameter's likelihood is averaged over the prior of the others, and scaled to an area of 1.

    Parameters
    ----------
    problem : Problem
        It must have a proper prior.
    labels : sequence of str, optional
        The parameters to show, from ``problem.posterior.labels``. By default these are the first 6.

    Examples
    --------
    >>> import conjucheck as cc
    >>> [text.get_text() for text in plot_update(cc.named_problem("binomial")).legends[0].texts]
    ['prior', 'likelihood', 'posterior']
    """
    posterior = require_problem(problem).posterior
    priors = problem.prior_marginals
    if priors is None:
        raise InputError("This problem has no proper prior to draw. Use plot_marginals instead.")
    figure, each = canvas.panels(posterior.labels, labels or posterior.labels[:_MOST_PANELS])
    for index, axes in each:
        dist = posterior.marginals.take(np.array([index]))
        is_discrete = column(posterior, index)[1]
        x, curves = _curves(priors.take(np.array([index])), dist, is_discrete)
        # A density that is infinite at an edge is cut off.
        tops = np.array([_top(x, curve) for curve in curves])
        is_scaled = tops.max() > _OVERSHADOWING * tops.min()
        for curve, top, look in zip(curves, tops, _LOOKS, strict=True):
            axes.plot(x, curve / top if is_scaled else curve, **look)
        axes.set(ylim=(0, 1.1 * (1 if is_scaled else tops.max())), yticks=[])
        axes.set_ylabel("scaled to one height" if is_scaled else "density", size=9)
        canvas.ticks(axes.xaxis, is_discrete)
    return canvas.legend(figure)


def plot_marginals(problem: Problem, labels: Sequence[str] | None = None) -> Picture:
    """Return a figure of several parameters' exact posteriors on one axis.

    Parameters
    ----------
    problem : Problem
        It needs no prior.
    labels : sequence of str, optional
        The parameters to show, from ``problem.posterior.labels``. By default these are up to 10
        entries of the largest variable, such as all the shares.

    Examples
    --------
    >>> import conjucheck as cc
    >>> len(plot_marginals(cc.named_problem("phones")).axes[0].lines)
    4
    """
    posterior = require_problem(problem).posterior
    places = slices([each.size for each in posterior.variables])
    every = posterior.labels[max(places, key=lambda place: place.stop - place.start)]
    chosen = canvas.positions(posterior.labels, labels or every[:_MOST_CURVES])
    dists = [posterior.marginals.take(np.array([index])) for index in chosen]
    names = spoken_labels(posterior.labels, 22)
    figure, axes = canvas.single(WIDE, 3.4)
    x = _grid(dists)
    top = 0.0
    for number, (index, dist) in enumerate(zip(chosen, dists, strict=True)):
        with np.errstate(all="ignore"):
            curve = np.exp(dist.log_density(x[:, None])[:, 0])
        style = ("-", "--", "-.")[number % 3]
        axes.plot(x, curve, style, color=colormaps["tab10"](number % 10), label=names[index])
        top = max(top, _top(x, curve))
    axes.set(ylim=(0, 1.1 * top), yticks=[], ylabel="posterior density")
    canvas.say_how_many(figure, len(chosen), len(posterior.labels))
    return canvas.legend(figure)


@np.errstate(all="ignore")
def _curves(prior: Marginals, dist: Marginals, is_discrete: bool) -> tuple[Floats, list[Floats]]:
    """Return points, and the prior, the likelihood and the posterior at them."""
    x = _grid([prior, dist])
    support = dist.quantile(np.array([[0.0], [1.0]]))[:, 0]
    for _ in range(_MOST_EXTENSIONS):
        x = np.unique(np.rint(x)) if is_discrete else x
        before, after = (own.log_density(x[:, None])[:, 0] for own in (prior, dist))
        ratio = np.where(np.isfinite(after - before), after - before, -np.inf)
        likelihood = np.exp(ratio - ratio.max())
        found = x, [np.exp(before), likelihood / (np.trapezoid(likelihood, x) or 1), np.exp(after)]
        # Where prior and data conflict, the likelihood peaks beyond both prior and posterior.
        further = np.where(likelihood[[0, -1]] > 0.3, [-0.4, 0.4], 0)
        ends = np.clip(x[[0, -1]] + np.ptp(x) * further, *support)
        if ends[0] >= x[0] and ends[1] <= x[-1]:
            break
        x = np.union1d(x, np.linspace(ends[0], ends[1], 400))
    return found


def _grid(dists: Sequence[Marginals]) -> Floats:
    """Return points that cover all these distributions, and resolve each of them."""
    axes = [axis_for(dist, may_bend=False) for dist in dists]
    whole = np.linspace(min(axis.low for axis in axes), max(axis.high for axis in axes), 400)
    return np.unique(np.concatenate([whole, *(axis.grid(200) for axis in axes)]))


def _top(x: Floats, curve: Floats) -> float:
    """Return a curve's height, apart from a spike at either end."""
    inner = curve[np.isfinite(curve)][4:-4] if len(x) > 100 else curve
    return float(inner.max(initial=0)) or 1.0
