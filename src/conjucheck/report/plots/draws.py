"""The draws beside the exact posterior: as histograms, as points and as intervals."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.errors import UnsupportedError
from conjucheck.base.vocabulary import spoken
from conjucheck.core.posterior import Marginals, Posterior, discrete_columns
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join
from conjucheck.report.plots import canvas
from conjucheck.report.plots.axis import Axis, axis_for, axis_for_draws, column
from conjucheck.report.plots.canvas import BAND, EXACT, FILL, LITERAL, PRIOR, SAMPLED, WIDE, Picture
from conjucheck.report.wording import LABEL_WIDTH, percent, short, spoken_labels
from conjucheck.results.records import Row

_BINS = 40
_CURVE_POINTS = 400
_MOST_POINTS = 3000
# Two independent standard normals lie within this distance of 0, 99 times in 100.
_CHANCE_RADIUS = 3.03


def plot_densities(problem: Problem, chosen: Sequence[str], draws: Floats | None = None) -> Picture:
    """Draw a panel for each chosen column, wide enough for both the draws and the truth."""
    priors = problem.prior_marginals
    figure, each = canvas.panels(problem.posterior.labels, chosen)
    for index, axes in each:
        values = None if draws is None else draws[..., index].ravel()
        prior = None if priors is None else priors.take(np.array([index]))
        _draw_marginal(axes, *column(problem.posterior, index), values, prior)
    return canvas.legend(figure)


def _draw_marginal(
    axes: Axes,
    dist: Marginals | None,
    is_discrete: bool,
    values: Floats | None,
    prior: Marginals | None,
) -> Axis:
    """Draw one column's histogram, exact distribution and prior, and return their axis."""
    if dist is not None:
        axis = axis_for(dist, values, may_bend=not is_discrete)
    elif values is not None:
        axis = axis_for_draws(values, may_bend=not is_discrete)
    if is_discrete:
        width = np.ceil((axis.high - axis.low + 1) / _BINS)
        fine = edges = np.arange(np.floor(axis.low), axis.high + width + 1, width) - 0.5
        axis = axis._replace(low=edges[0], high=edges[-1])
    else:
        fine = axis.grid(_CURVE_POINTS + 1)
        edges = fine[:: _CURVE_POINTS // _BINS]
    middles = axis.value((axis.place(fine[1:]) + axis.place(fine[:-1])) / 2)

    def curve(own: Marginals, style: str, colour: str, name: str) -> Floats:
        heights = axis.heights(np.diff(own.cdf(fine[:, None])[:, 0]), fine)
        axes.plot(middles, heights, style, ms=3, linewidth=1.3, color=colour, label=name)
        return heights

    top = 0.0
    if dist is not None:
        top = max(top, curve(dist, "o-" if is_discrete else "-", EXACT, "exact posterior").max())
    if prior is not None:
        curve(prior, "--", PRIOR, "prior")
    if values is not None:
        bars = axis.heights(np.histogram(values, edges)[0] / values.size, edges)
        axes.stairs(bars, edges, fill=True, color=FILL, label="these draws")
        top = max(top, bars.max())
    what = "probability" if is_discrete else "density"
    axes.set(xscale=axis.scale, xlim=(axis.low, axis.high), ylim=(0, 1.12 * top or 1), yticks=[])
    axes.set_ylabel(what if axis.scale == "linear" else f"density of the {axis.scale}", size=9)
    canvas.ticks(axes.xaxis, is_discrete)
    return axis


def plot_pairs(
    posterior: Posterior,
    chosen: Sequence[str],
    draws: Floats,
    divergent: NDArray[np.bool_] | None = None,
) -> Picture:
    """Draw each column's histogram on the diagonal, and each pair's points below it."""
    columns = canvas.positions(posterior.labels, chosen)
    count = len(columns)
    rng = np.random.default_rng(0)
    rows = draws.reshape(-1, draws.shape[2])
    sampled = rows[rng.permutation(len(rows))[:_MOST_POINTS]]
    # Divergences are few, so they are not thinned with the rest.
    flagged = np.flatnonzero([] if divergent is None else divergent)
    marked = rows[rng.permutation(flagged)[:_MOST_POINTS]]
    exact = sampled[:0]
    with suppress(UnsupportedError):  # a stored solution has no exact draws
        exact = join(posterior.draw(len(sampled), rng), posterior.variables)
    discrete = discrete_columns(posterior.variables)
    names = canvas.titles_of(chosen, 22)
    for points in exact, sampled, marked:  # spread out, or equal values would hide each other
        points[:, discrete] += rng.uniform(-0.3, 0.3, points[:, discrete].shape)
    side = max(2.1 * count, 4)
    figure = canvas.blank(side, side + 0.5)
    scales = []
    for row, y in enumerate(columns):
        axes = canvas.plain(figure.add_subplot(count, count, row * count + row + 1))
        scales.append(_draw_marginal(axes, *column(posterior, y), rows[:, y], None))
        for place, x in enumerate(columns[:row]):
            axes = canvas.plain(figure.add_subplot(count, count, row * count + place + 1))
            _scatter(axes, exact[:, [x, y]].T, sampled[:, [x, y]].T)
            _ring(axes, marked[:, [x, y]].T)
            across, up = scales[place], scales[row]
            axes.set(xscale=across.scale, xlim=_reaching(across, marked[:, x]))
            axes.set(yscale=up.scale, ylim=_reaching(up, marked[:, y]))
            canvas.ticks(axes.xaxis, bool(discrete[x]))
            canvas.ticks(axes.yaxis, bool(discrete[y]))
            axes.tick_params(labelleft=not place)
    for axes in figure.axes:
        spec = axes.get_subplotspec()
        assert spec
        row, place = spec.rowspan.start, spec.colspan.start
        axes.tick_params(labelbottom=row == count - 1)
        axes.set_xlabel(names[place] if row == count - 1 else "", **LITERAL)
        density = axes.get_ylabel() if axes.get_xscale() != "linear" else ""
        axes.set_ylabel(names[row] if place == 0 < row else density, **LITERAL)
    canvas.say_how_many(figure, count, len(posterior.labels))
    return canvas.legend(figure)


def plot_joint_scores(scores: Mapping[str, Series]) -> Picture:
    """Draw two joint scores that should be independent, over points that are."""
    figure, axes = canvas.single(WIDE, WIDE)
    rng = np.random.default_rng(0)
    sampled = rng.permutation(np.reshape(list(scores.values()), (2, -1)), axis=1)[:, :_MOST_POINTS]
    _scatter(axes, rng.standard_normal(sampled.shape), sampled)
    for axis, name in zip((axes.xaxis, axes.yaxis), scores, strict=True):
        axis.set_label_text(f"normal score of {short(spoken(name), 44)}", **LITERAL)
    axes.set(xlim=(-4.5, 4.5), ylim=(-4.5, 4.5))
    return canvas.legend(figure)


def _scatter(axes: Axes, exact: Floats, sampled: Floats) -> None:
    if exact.size:
        axes.plot(*exact, "x", ms=2.5, mew=0.6, alpha=0.55, color=PRIOR, label="exact draws")
    axes.plot(*sampled, ".", ms=2.5, mew=0, alpha=0.7, color=SAMPLED, label="these draws")


def _reaching(axis: Axis, points: Floats) -> tuple[float, float]:
    """Return an axis's ends, moved out to show these points."""
    with np.errstate(all="ignore"):
        places = axis.place(np.append(points, [axis.low, axis.high]))
    places = places[np.isfinite(places)]
    margin = 0.03 * np.ptp(places) if len(points) else 0
    low, high = axis.value(np.array([places.min() - margin, places.max() + margin]))
    return low, high


def _ring(axes: Axes, points: Floats) -> None:
    if points.size:
        axes.plot(
            *points,
            "o",
            ms=4.5,
            mew=0.9,
            mfc="none",
            color=canvas.DIVERGENT,
            label="divergent draws",
        )


def plot_errors(rows: Sequence[Row], named: Sequence[str]) -> Picture:
    """Draw each parameter's errors of centre and of spread, and label some of them."""
    across, up = (
        {row.quantity: row.error for row in rows if row.statistic == statistic}
        for statistic in ("mean", "variance")
    )
    figure, axes = canvas.single(WIDE, WIDE)
    axes.add_patch(Circle((0, 0), _CHANCE_RADIUS, color=BAND, label="99% of correct parameters"))
    axes.plot(
        list(across.values()), list(up.values()), "o", ms=4, color=SAMPLED, label="parameters"
    )
    for label, name in zip(named, spoken_labels(named, LABEL_WIDTH), strict=True):
        place = across[label], up[label]
        side = "right" if place[0] > 0 else "left"
        axes.annotate(name, place, (0, 5), textcoords="offset points", size=9, ha=side, **LITERAL)
    reach = 1.2 * max(np.abs([*across.values(), *up.values()]).max(), _CHANCE_RADIUS)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    axes.set_xlabel("too low ← error of the centre, in MCSE → too high")
    axes.set_ylabel("too narrow ← error of the spread, in MCSE → too wide")
    return canvas.legend(figure)


def plot_intervals(
    rows: Sequence[Row], labels: Sequence[str], chosen: Sequence[str], ci_prob: float
) -> Picture:
    """Draw each variable on the scale of its own exact sd, so that narrow ones stay visible."""
    indices = canvas.positions(labels, chosen)
    table = np.array([[row.exact, row.sampled] for row in rows]).reshape(len(labels), -1, 2)
    mean, variance, low, high = table[indices, :4].transpose(1, 2, 0)
    has_moments = np.isfinite(variance[0]) & (variance[0] > 0)
    centre = np.where(has_moments, mean[0], (low[0] + high[0]) / 2)
    scale = np.where(has_moments, np.sqrt(variance[0]), (high[0] - low[0]) / 4)
    scale[scale == 0] = 1  # a discrete value that is certain
    figure, axes = canvas.single(WIDE, 1.2 + 0.36 * len(indices))
    styles = (("exact", EXACT, "o", -0.16), ("sampled", SAMPLED, "D", 0.16))
    for side, (name, colour, marker, offset) in enumerate(styles):
        heights = np.arange(len(indices)) + offset
        start, middle, end = (np.stack([low[side], mean[side], high[side]]) - centre) / scale
        axes.hlines(heights, start, end, color=colour)
        face = "white" if side else colour
        axes.plot(middle, heights, marker, color=colour, mfc=face, ms=5, label=name)
    names = canvas.titles_of(chosen, LABEL_WIDTH)
    axes.set_yticks(range(len(indices)), names, **LITERAL)
    axes.set_ylim(len(indices) - 0.5, -0.5)
    axes.set_xlabel(
        f"mean and {percent(ci_prob)} equal-tailed interval,\nin exact sd from the exact mean"
    )
    canvas.say_how_many(figure, len(indices), len(labels))
    return canvas.legend(figure)
