"""The draws over exact ones, two parameters at a time."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.vocabulary import spoken
from conjucheck.core.posterior import Posterior, discrete_columns
from conjucheck.core.variables import join
from conjucheck.report.plots.canvas import (
    LITERAL,
    PRIOR,
    SAMPLED,
    WIDE,
    Picture,
    legend,
    plain,
    positions,
    say_how_many,
    single,
    ticks,
)
from conjucheck.report.plots.densities import draw_marginal
from conjucheck.report.wording import short, short_labels

_MOST_POINTS = 3000


def plot_pairs(posterior: Posterior, chosen: Sequence[str], draws: Floats) -> Picture:
    """Draw each column's histogram on the diagonal, and each pair's points below it."""
    columns, rng = positions(posterior.labels, chosen), np.random.default_rng(0)
    rows, count = draws.reshape(-1, draws.shape[2]), len(columns)
    sampled = rows[rng.permutation(len(rows))[:_MOST_POINTS]]
    exact = join(posterior.draw(len(sampled), rng), posterior.variables)
    discrete, names = discrete_columns(posterior.variables), short_labels(map(spoken, chosen), 22)
    for points in exact, sampled:  # spread out, or equal values would hide each other
        points[:, discrete] += rng.uniform(-0.3, 0.3, points[:, discrete].shape)
    side = max(2.1 * count, 4)
    figure, scales = Picture(figsize=(side, side + 0.5), layout="constrained"), []
    for row, y in enumerate(columns):
        axes = plain(figure.add_subplot(count, count, row * count + row + 1))
        dist = posterior.marginals.take(np.array([y]))
        scales.append(draw_marginal(axes, dist, rows[:, y], None, bool(discrete[y])))
        for place, x in enumerate(columns[:row]):
            axes = plain(figure.add_subplot(count, count, row * count + place + 1))
            _scatter(axes, exact[:, [x, y]].T, sampled[:, [x, y]].T)
            across, up = scales[place], scales[row]
            axes.set(xscale=across.scale, xlim=(across.low, across.high))
            axes.set(yscale=up.scale, ylim=(up.low, up.high))
            ticks(axes.xaxis, bool(discrete[x]))
            ticks(axes.yaxis, bool(discrete[y]))
            axes.tick_params(labelleft=not place)
    for axes in figure.axes:
        spec, labels = axes.get_subplotspec(), list(names.values())
        assert spec
        row, place = spec.rowspan.start, spec.colspan.start
        axes.tick_params(labelbottom=row == count - 1)
        axes.set_xlabel(labels[place] * (row == count - 1), **LITERAL)
        density = axes.get_ylabel() if axes.get_xscale() != "linear" else ""
        axes.set_ylabel(labels[row] if place == 0 < row else density, **LITERAL)
    say_how_many(figure, count, len(posterior.labels))
    legend(figure)
    return figure


def plot_joint_scores(scores: Mapping[str, Series]) -> Picture:
    """Draw two joint scores that should be independent, over points that are."""
    (figure, axes), rng = single(WIDE, WIDE), np.random.default_rng(0)
    sampled = rng.permutation(np.reshape(list(scores.values()), (2, -1)), axis=1)[:, :_MOST_POINTS]
    _scatter(axes, rng.standard_normal(sampled.shape), sampled)
    for axis, name in zip((axes.xaxis, axes.yaxis), scores, strict=True):
        axis.set_label_text(f"normal score of {short(spoken(name), 44)}", **LITERAL)
    axes.set(xlim=(-4.5, 4.5), ylim=(-4.5, 4.5))
    legend(figure)
    return figure


def _scatter(axes: Axes, exact: Floats, sampled: Floats) -> None:
    axes.plot(*exact, "x", ms=2.5, mew=0.6, alpha=0.55, color=PRIOR, label="exact draws")
    axes.plot(*sampled, ".", ms=2.5, mew=0, alpha=0.7, color=SAMPLED, label="these draws")
