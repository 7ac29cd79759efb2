"""The exact distributions alone: prior, likelihood and posterior; and many posteriors at once."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps

from conjucheck.base.arrays import Floats, slices
from conjucheck.base.errors import InputError
from conjucheck.base.vocabulary import spoken
from conjucheck.core.posterior import Marginals, discrete_columns
from conjucheck.core.problem import Problem, require_problem
from conjucheck.report.plots.axis import axis_for
from conjucheck.report.plots.canvas import (
    EXACT,
    PRIOR,
    SAMPLED,
    WIDE,
    Picture,
    legend,
    panels,
    positions,
    say_how_many,
    single,
    ticks,
)
from conjucheck.report.wording import short_labels

# A density this many times as high as another hides it, so all are then drawn to one height.
_OVERSHADOWING = 30
_MOST_PANELS, _MOST_CURVES, _MOST_EXTENSIONS = 6, 10, 4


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
    posterior, priors = require_problem(problem).posterior, problem.prior_marginals
    if priors is None:
        raise InputError("This problem has no proper prior to draw. Use plot_marginals instead.")
    figure, each = panels(posterior.labels, labels or posterior.labels[:_MOST_PANELS])
    for index, axes in each:
        prior, dist = (own.take(np.array([index])) for own in (priors, posterior.marginals))
        is_discrete = bool(discrete_columns(posterior.variables)[index])
        x, curves = _curves(prior, dist, is_discrete)
        # A density that is infinite at an edge is cut off.
        tops = np.array([_top(x, curve) for curve in curves])
        is_scaled = tops.max() > _OVERSHADOWING * tops.min()
        looks = ("prior", "--", PRIOR), ("likelihood", ":", SAMPLED), ("posterior", "-", EXACT)
        for curve, top, (name, style, colour) in zip(curves, tops, looks, strict=True):
            axes.plot(
                x,
                curve / (top if is_scaled else 1),
                style,
                color=colour,
                label=name,
                zorder=2 + (style == ":"),
                linewidth=2.2 if style == ":" else 1.3,
            )
        axes.set(ylim=(0, 1.1 * (1 if is_scaled else tops.max())), yticks=[])
        axes.set_ylabel("scaled to one height" if is_scaled else "density", size=9)
        ticks(axes.xaxis, is_discrete)
    legend(figure)
    return figure


def plot_marginals(problem: Problem, labels: Sequence[str] | None = None) -> Picture:
    """Return a figure of several parameters' exact posteriors on one axis.

    Parameters
    ----------
    problem : Problem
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
    chosen = positions(posterior.labels, labels or every[:_MOST_CURVES])
    dists = [posterior.marginals.take(np.array([index])) for index in chosen]
    (figure, axes), x, top = single(WIDE, 3.4), _grid(dists), 0.0
    names = short_labels((spoken(label) for label in posterior.labels), 22)
    for number, (index, dist) in enumerate(zip(chosen, dists, strict=True)):
        with np.errstate(all="ignore"):
            curve = np.exp(dist.log_density(x[:, None])[:, 0])
        look = {
            "color": colormaps["tab10"](number % 10),
            "linestyle": ("-", "--", "-.")[number % 3],
        }
        axes.plot(x, curve, label=names[spoken(posterior.labels[index])], **look)  # type: ignore[arg-type]
        top = max(top, _top(x, curve))
    axes.set(ylim=(0, 1.1 * top), yticks=[], ylabel="posterior density")
    say_how_many(figure, len(chosen), len(posterior.labels))
    legend(figure)
    return figure


@np.errstate(all="ignore")
def _curves(prior: Marginals, dist: Marginals, is_discrete: bool) -> tuple[Floats, list[Floats]]:
    """Return points, and the prior, the likelihood and the posterior at them."""
    x, support = _grid([prior, dist]), dist.quantile(np.array([[0.0], [1.0]]))[:, 0]
    for _ in range(_MOST_EXTENSIONS):
        x = np.unique(np.rint(x)) if is_discrete else x
        before, after = (own.log_density(x[:, None])[:, 0] for own in (prior, dist))
        ratio = np.where(np.isfinite(after - before), after - before, -np.inf)
        likelihood = np.exp(ratio - ratio.max())
        found = x, [np.exp(before), likelihood / (np.trapezoid(likelihood, x) or 1), np.exp(after)]
        # Where prior and data conflict, the likelihood peaks beyond both prior and posterior.
        ends = np.clip(
            x[[0, -1]] + np.ptp(x) * np.array([-0.4, 0.4]) * (likelihood[[0, -1]] > 0.3), *support
        )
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
