"""Lay a line through every draw, and keep the residuals. Each half of a run guides the other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjucheck.base.arrays import Floats, Indices, Series
from conjucheck.conditional.discrete import discrete_lines
from conjucheck.conditional.orbits import POINTS, Flow, Orbits, Start, picked
from conjucheck.conditional.residuals import Residuals, bounded
from conjucheck.conditional.scale import Scale
from conjucheck.core.posterior import discrete_columns
from conjucheck.solving.chart import Chart

# So many of the shortest and of the longest axes are followed.
AXES = 3
_BLOCK_VALUES, _LARGEST_BLOCK = 400_000, 1000
_MOST_GUIDES = 4000


@dataclass(frozen=True, eq=False)
class Sweep:
    """What the lines showed.

    Attributes
    ----------
    columns, given, axes, level : Residuals
        Of each column, of each continuous coordinate given the others, of the shortest and the
        longest axes, and of the log density.
    moved : ndarray, shape (draw, dim)
        Where one exact move took each draw. Correct draws stay correct.
    stepped : ndarray, shape (draw, dim)
        The same for each discrete coordinate alone.
    flow : Flow or None
        The motion of the continuous coordinates, if there are any.
    directions : ndarray, shape (coordinate, axis)
    """

    columns: Residuals
    given: Residuals
    axes: Residuals
    level: Residuals
    moved: Floats
    stepped: Floats
    flow: Flow | None
    directions: Floats


@np.errstate(all="ignore")
def sweep(
    chart: Chart, start: Start, halves: tuple[Indices, Indices], rng: np.random.Generator
) -> Sweep:
    """Lay lines through the draws of both halves. Any other draws get none."""
    count = len(start.x)
    guides = [_Guide(chart, start.take(own[:: len(own) // _MOST_GUIDES + 1])) for own in halves]
    guides[1].align(guides[0])
    first = guides[0]
    found = Sweep(
        Residuals.empty(4, len(chart.labels), count),
        Residuals.empty(2, len(first.continuous), count),
        Residuals.empty(2, first.directions.shape[1], count),
        Residuals.empty(1, 1, count),
        start.x.copy(),
        start.x.copy(),
        first.flow,
        first.directions,
    )
    size = int(np.clip(_BLOCK_VALUES // (POINTS * chart.dim), 8, _LARGEST_BLOCK))
    for guide, draws in zip(guides, halves[::-1], strict=True):
        if guide.flow:
            guide.flow.tune(guide.points, rng)
            for block in np.array_split(draws, -(-len(draws) // size)):
                orbits = guide.flow.orbits(start.take(block), rng)
                guide.record(orbits, block, found)
                found.moved[block] = orbits.x[np.arange(len(block)), picked(orbits.weights, rng)]
        lines = discrete_lines(chart, guide.points, guide.scale, start, draws, rng)
        for coordinate, block, line, weights in lines:
            column = chart.column_of[[coordinate]]
            scores = (line[:, :, None] - guide.scale.centre[column]) / guide.scale.spread[column]
            found.columns.add(column, block, bounded(scores), weights)
            found.stepped[block, coordinate] = line[np.arange(len(block)), picked(weights, rng)]
    return found


class _Guide:
    """What one half of a run says of the posterior, for the lines through the other half."""

    def __init__(self, chart: Chart, points: Start) -> None:
        self._chart = chart
        self.points = points
        self.continuous = np.flatnonzero(~chart.is_discrete)
        self.scale = Scale(chart, points.x)
        self.flow = Flow(chart.density, self.continuous, points) if len(self.continuous) else None
        self.directions = np.zeros((len(self.continuous), 2 * AXES))
        if self.flow and len(self.continuous) > 1:
            axes, stretches = self.flow.metric.axes, self.flow.metric.stretches
            short, long = np.flatnonzero(stretches < 1), np.flatnonzero(stretches > 1)[::-1]
            for place, own in ((0, short[:AXES]), (AXES, long[:AXES])):
                self.directions[:, place : place + len(own)] = axes[:, own]
        self._level = np.median(points.logs)
        self._level_spread = max(np.ptp(np.quantile(points.logs, [0.16, 0.84])), 1)

    def align(self, other: "_Guide") -> None:
        """Point each axis the way that the other half's does, and drop any that only one has."""
        signs = np.sign(np.sum(self.directions * other.directions, axis=0))
        self.directions *= signs
        other.directions *= np.abs(signs)

    @cached_property
    def _along_axes(self) -> Floats:
        assert self.flow
        return self.flow.metric.inward(self.directions.T * self.flow.metric.scales).T

    def record(self, orbits: Orbits, draws: Indices, found: Sweep) -> None:
        """Add the residuals of some orbits."""
        assert self.flow
        chart, metric = self._chart, self.flow.metric
        moves = orbits.x[:, :, self.flow.coordinates] - metric.centre
        flat = moves.reshape(-1, self.flow.dim)
        is_moved = ~discrete_columns(chart.variables)
        scores = self.scale(orbits.x)
        scores = scores if is_moved.all() else scores[:, :, is_moved]
        found.columns.add(np.flatnonzero(is_moved), draws, bounded(scores), orbits.weights)
        columns = chart.column_of[self.continuous]
        speeds = (orbits.velocities / metric.sds)[:, columns >= 0]
        found.columns.add_noise(columns[columns >= 0], draws, _noises(speeds, orbits))
        for residuals, project in (
            (found.given, metric.given_others),
            (found.axes, lambda rows: rows / metric.scales @ self._along_axes),
        ):
            along = bounded(project(flat)).reshape(len(draws), POINTS, -1)
            every = np.arange(along.shape[2])
            residuals.add(every, draws, along, orbits.weights)
            residuals.add_noise(every, draws, _noises(project(orbits.velocities), orbits))
        levels: Series = bounded((orbits.logs[:, :, None] - self._level) / self._level_spread)
        only = np.arange(1)
        found.level.add(only, draws, levels, orbits.weights)
        kinetic = _noises(metric.inward(orbits.velocities), orbits)[1]
        found.level.add_noise(only, draws, [kinetic.sum(axis=1, keepdims=True)])


def _noises(speeds: Floats, orbits: Orbits) -> list[Floats]:
    """Return what standard normal speeds would add to a mean and a mean square, on an ellipse."""
    swing = np.sin(orbits.times)
    return [
        speeds * swing.mean(axis=1, keepdims=True),
        (speeds * speeds - 1) * np.square(swing).mean(axis=1, keepdims=True),
    ]
