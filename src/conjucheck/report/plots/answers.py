"""Plots of answers: predictions, differences and ratios, sensitivity, and rival groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from conjucheck.base.arrays import Floats
from conjucheck.report.plots import canvas
from conjucheck.report.plots.canvas import BAND, EXACT, FILL, LITERAL, PRIOR, SAMPLED, WIDE, Picture
from conjucheck.report.wording import percent, short, short_labels

_COLOURS = (SAMPLED, PRIOR, "#009E73", EXACT, "#CC79A7")
_LINES = ("-", "--", ":", "-.")


class Curve(NamedTuple):
    """A named line, and the two ends of an interval."""

    name: str
    x: Floats
    y: Floats
    interval: np.ndarray


def plot_predictive(curves: Sequence[Curve], m: int, ci_prob: float, caption: str) -> Picture:
    """Draw the probability of each count, with a panel for each category."""
    names = [curve.name for curve in curves]
    figure, each = canvas.panels(names, names)
    for at, axes in each:
        _, counts, mass, (low, high) = curves[at]
        edges = np.r_[counts[0] - 0.5, (counts[1:] + counts[:-1]) / 2, counts[-1] + 0.5]
        inside = mass * ((low <= counts) & (counts <= high))
        axes.stairs(mass, edges, color=EXACT, label="predictive probability", zorder=2)
        axes.stairs(inside, edges, fill=True, color=FILL, label=f"{percent(ci_prob)} interval")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.set(xlabel=f"count in the next {m:,}", ylabel="probability")
    return _finished(figure, caption)


def plot_contrast(curve: Curve, equal: int, is_log: bool, ci_prob: float) -> Picture:
    """Draw the density of a difference or a ratio, and mark where the two shares are `equal`."""
    figure, axes = canvas.single(WIDE + 1, 3.4)
    name, x, y, interval = curve
    axes.plot(x, y, color=EXACT, label="exact posterior")
    inside = np.unique(np.clip(x, *np.clip(interval, x[0], x[-1])))
    label = f"{percent(ci_prob)} interval"
    axes.fill_between(inside, np.interp(inside, x, y), color=FILL, label=label)
    # A mark that is far away would squeeze the density into a line.
    if is_log or abs(equal - (x[0] + x[-1]) / 2) < 3 * (x[-1] - x[0]):
        axes.axvline(equal, color=PRIOR, linestyle="--", label=f"equal shares ({equal})")
    else:
        side = "left" if equal < x[0] else "right"
        axes.plot([], [], " ", label=f"{equal} is far to the {side}")
    if is_log:
        axes.set_xscale("log")
    else:
        axes.locator_params(axis="x", nbins=6)
    axes.set(ylabel="density of the log ratio" if is_log else "density", ylim=(0, None))
    axes.set_xlabel(short(name, 70), **LITERAL)
    return canvas.legend(figure)


def plot_sensitivity(
    curves: Sequence[Curve],
    asked: Sequence[float],
    used: Sequence[float],
    ci_prob: float,
    caption: str,
) -> Picture:
    """Draw each posterior mean and interval against the prior sample size."""
    names = [curve.name for curve in curves]
    figure, each = canvas.panels(names, names)
    for at, axes in each:
        _, sizes, mean, (low, high) = curves[at]
        dots = np.isin(sizes, asked).tolist()
        axes.plot(sizes, mean, "o-", color=EXACT, markevery=dots, ms=4, label="posterior mean")
        axes.fill_between(sizes, low, high, color=BAND, label=f"{percent(ci_prob)} interval")
        axes.axvline(used[at], color=PRIOR, linestyle="--", label="size of the prior in use")
        axes.set(xscale="log", xlabel="prior sample size", ylabel="share")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
    return _finished(figure, caption)


def plot_rivals(curves: Sequence[Curve], category: str, caption: str) -> Picture:
    """Draw the density of one share in several groups, on one axis."""
    figure, axes = canvas.single(WIDE + 1, 3.3 + 0.07 * len(curves))
    for at, curve in enumerate(curves):
        style = _LINES[at % len(_LINES)]
        axes.plot(curve.x, curve.y, style, color=_COLOURS[at % len(_COLOURS)], label=f"group {at}")
    axes.set(ylabel="density", ylim=(0, None))
    axes.locator_params(axis="x", nbins=6)
    axes.set_xlabel(f"share of {short(category, 50)}", **LITERAL)
    _finished(figure, caption)
    # The names go in last: matplotlib would read $ as mathematics, and hide one that starts with _.
    names = short_labels((curve.name for curve in curves), 22).values()
    for text, name in zip(figure.legends[0].get_texts(), names, strict=True):
        text.set(text=name, **LITERAL)
    return figure


def _finished(figure: Picture, caption: str) -> Picture:
    if caption:
        figure.suptitle(caption, fontsize=10)
    return canvas.legend(figure)
