"""A model's density as a function of some of its coordinates, with the others held."""

from collections.abc import Iterator

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.solving.budget import Budget
from conjucheck.solving.chart import Chart
from conjucheck.solving.secants import with_secants

_MOST_VALUES = 200_000
_MOST_WORK = 50_000_000


class Section:
    """Points have a column for each of the `coordinates`. The others are as in `base`."""

    def __init__(self, chart: Chart, budget: Budget, base: Floats, coordinates: Indices) -> None:
        self.chart = chart
        self.budget = budget
        self.base = base
        self.coordinates = coordinates
        self.size = len(coordinates)

    def part(self, coordinates: Indices, base: Floats | None = None) -> "Section":
        """Return the section along these of the model's coordinates."""
        return Section(self.chart, self.budget, self.base if base is None else base, coordinates)

    def whole(self, points: Floats) -> Floats:
        """Return the points with all of the model's coordinates."""
        found = np.tile(self.base, (len(points), 1))
        found[:, self.coordinates] = points
        return found

    def _batches(self, points: Floats) -> Iterator[tuple[slice, Floats]]:
        cost = self.chart.density.cost
        start = 0
        while start < len(points):
            size = min(
                self.budget.batch, _MOST_VALUES // self.chart.dim + 1, _MOST_WORK // cost + 1
            )
            rows = slice(start, min(start + size, len(points)))
            with self.budget.spending(rows.stop - start):
                yield rows, self.whole(points[rows])
            start = rows.stop

    def log_density(self, points: Floats) -> Floats:
        """Return the log density."""
        logs = np.empty(len(points))
        for rows, x in self._batches(points):
            logs[rows] = self.chart.density.log_density(x)
        return logs

    def with_gradient(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the log density and its gradient, or secants if the model has none."""
        density = self.chart.density
        logs, gradients = np.empty(len(points)), np.empty(points.shape)
        for rows, x in self._batches(points):
            if density.has_gradient:
                logs[rows], slopes = density.with_gradient(x)
                gradients[rows] = slopes[:, self.coordinates]
            else:
                logs[rows], gradients[rows] = with_secants(density, x, self.coordinates)
        return logs, gradients

    def gradient(self, points: Floats) -> Floats:
        """Return the gradient, which is NaN outside the support."""
        logs, gradients = self.with_gradient(points)
        gradients[~np.isfinite(logs)] = np.nan
        return gradients


def whole_of(chart: Chart, budget: Budget | None = None) -> Section:
    """Return the section along all coordinates. By default its time never runs out."""
    return Section(
        chart, budget or Budget(np.inf, False), chart.density.start, np.arange(chart.dim)
    )
