"""The coordinates that only one model has, as a density of their own that the solver can take."""

from collections.abc import Callable

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.core.density import Density
from conjucheck.core.supports import interval
from conjucheck.core.variables import Variable, unlabelled
from conjucheck.solving.chart import Chart


class Fibre(Density):
    """Some `coordinates` vary, and the others are as in `base`.

    `tied_density` stands in for the model's own, at whole points, where the others must follow.
    `has_mass` says whether any point has had a density.
    """

    no_evidence = "it is a part of a model"

    def __init__(
        self,
        chart: Chart,
        base: Floats,
        coordinates: Indices,
        tied_density: Callable[[Floats], Floats] | None,
    ) -> None:
        self._source = chart.density
        self._base = base
        self._coordinates = coordinates
        self._tied_density = tied_density
        self.language = self._source.language
        self.start = base[coordinates]
        self.has_gradient = self._source.has_gradient and tied_density is None
        self.is_plain = self._source.is_plain
        self.cost = self._source.cost * (1 if tied_density is None else 30 * chart.dim)
        self.has_mass = False
        numbers, sizes = np.unique(chart.owners[coordinates], return_counts=True)
        self.sizes = tuple(sizes.tolist())
        self.variables = tuple(
            _part(chart.variables[number], size)
            for number, size in zip(numbers, self.sizes, strict=True)
        )
        # The coordinates of a simplex or the like count as logarithms.
        columns = chart.column_of[coordinates]
        low = np.where(columns >= 0, chart.low[columns], -np.inf)
        low[(columns < 0) & chart.is_logarithm[coordinates]] = 0
        self._support = interval(low, np.where(columns >= 0, chart.high[columns], np.inf))

    def whole(self, x: Floats) -> Floats:
        """Return the points with all of the model's coordinates."""
        found = np.tile(self._base, (len(x), 1))
        found[:, self._coordinates] = x
        return found

    def log_density(self, x: Floats) -> Floats:
        """Return the log density."""
        logs = (self._tied_density or self._source.log_density)(self.whole(x))
        self.has_mass |= bool(np.isfinite(logs).any())
        return logs

    def with_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the log density and its gradient."""
        if not self.has_gradient:
            return self.log_density(x), np.full(x.shape, np.nan)
        logs, gradients = self._source.with_gradient(self.whole(x))
        self.has_mass |= bool(np.isfinite(logs).any())
        return logs, gradients[:, self._coordinates]

    def constrain(self, x: Floats) -> Floats:
        """Return the coordinates' values."""
        return np.array(self._support.constrain(x))

    def unconstrain(self, columns: Floats) -> Floats:
        """Undo `constrain`."""
        return np.array(self._support.unconstrain(columns))


def _part(variable: Variable, size: int) -> Variable:
    coords = unlabelled(variable.name, [size] * bool(variable.shape)).coords
    return Variable(variable.name, coords, discrete=variable.discrete)
