"""A model in any language, as a density of its named variables' values."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import listing
from conjucheck.core.variables import join
from conjucheck.frontends.registry import density_of, is_pymc
from conjucheck.inputs.draws.matching import Axis

if TYPE_CHECKING:
    from pymc import Model


class View(Protocol):
    """`names` are those of the `free` variables, and of whatever the model computes from them."""

    names: list[str]
    free: list[str]

    def axes_of(self, name: str) -> tuple[tuple[int, ...], list[Axis]]:
        """Return a variable's shape, and what the model says of each axis."""

    def obstacle(self, names: Sequence[str]) -> str:
        """Say why the model is no fixed density of these variables alone, if it is not."""

    def log_density(self, points: Mapping[str, Floats]) -> tuple[Floats, np.dtype]:
        """Return the log density at each (point, *shape) value, and the precision that it has."""


def view_of(model: object) -> View:
    """Return the view. PyMC's own graph gives it without transforms, and so with more digits."""
    return _OfPyMC(model) if is_pymc(model) else _OfDensity(model)


class _OfPyMC:
    def __init__(self, model: "Model") -> None:
        from conjucheck.frontends.pymc import density

        self.names = [each.name for each in (*model.free_RVs, *model.deterministics)]
        self.free = [each.name for each in model.free_RVs]
        self.axes_of = partial(density.axes_of, model)
        self.obstacle = partial(density.obstacle, model)
        self.log_density = partial(density.log_density, model)


class _OfDensity:
    def __init__(self, model: object) -> None:
        from conjucheck.solving.chart import Chart

        self._chart = Chart(density_of(model))
        self._variables = {each.name: each for each in self._chart.variables}
        self.free = list(self._variables)
        self.names = [*self.free, *self._chart.density.derived]

    def axes_of(self, name: str) -> tuple[tuple[int, ...], list[Axis]]:
        shape = self._variables[name].shape
        return shape, [Axis()] * len(shape)

    def obstacle(self, names: Sequence[str]) -> str:
        if set(names) != set(self._variables):
            return f"The model has other free variables than {listing(names)}."
        return ""

    def log_density(self, points: Mapping[str, Floats]) -> tuple[Floats, np.dtype]:
        chart = self._chart
        x = chart.unconstrain(join(points, chart.variables))
        is_inside = np.isfinite(x).all(axis=1)
        x = np.where(is_inside[:, None], x, chart.density.start)
        log_jacobian = sum(chart.log_jacobian(x, number) for number in range(len(chart.variables)))
        logs = np.where(is_inside, chart.density.log_density(x) - log_jacobian, -np.inf)
        return logs, np.dtype(float)
