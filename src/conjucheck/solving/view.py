"""What a model offers to samplers, whether or not it can be solved."""

from collections.abc import Iterator, Mapping

import numpy as np

from conjucheck.base.arrays import Floats, Points
from conjucheck.base.errors import InputError
from conjucheck.core.abilities import Setting
from conjucheck.core.density import Density
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join, split
from conjucheck.solving.chart import Chart
from conjucheck.solving.entries import without_repeats
from conjucheck.solving.provenance import mismatch

# Each language's samplers ask for the model in their own way.
_OF_LANGUAGES = ("model", "stan_model", "numpyro_model")


class View:
    """A density by its variables' names, for NumPy only. `source` is the front end's own."""

    def __init__(self, source: Density, density: Density) -> None:
        self.source = source
        self.density = density
        self.dim = len(density.start)

    def lend(self, problem: Problem) -> None:
        """Give a problem the abilities that the model has."""
        for name in _OF_LANGUAGES:
            if hasattr(self.source, name):
                setattr(problem, name, getattr(self.source, name))
        if any(each.discrete for each in self.density.variables):
            return
        names = ["dim", "log_density", "constrain", "unconstrain"]
        for name in [*names, "gradient"] if self.density.has_gradient else names:
            setattr(problem, name, getattr(self, name))

    def setting(self, title: str, basis: str) -> Setting:
        """Return the model's priors and data. They are looked up only when a page needs them."""
        remark = "Its code may add terms to the density, or mask data, beyond what is listed here."
        return Setting(title, basis, priors=self._priors(), data=self._data(), remark=remark)

    def _priors(self) -> Iterator[str]:
        for variable in self.source.variables:
            yield self.source.statement(variable.name) or f"{variable.name}: see the model's code"

    def _data(self) -> Iterator[tuple[str, np.ndarray]]:
        yield from self.source.observations().items()

    def columns_of(self, named: Mapping[str, Points]) -> Floats:
        """Return values by name as columns in the model's order."""
        return join({name: np.asarray(own) for name, own in named.items()}, self.density.variables)

    def mismatch(self, named: Mapping[str, Points], log_densities: Floats) -> float | None:
        """Return how far the log densities of (chain, draw, ...) values are from the model's."""
        # PyMC records the log density within a sweep, before a discrete variable has moved.
        if any(each.discrete for each in self.density.variables):
            return None
        chart = Chart(without_repeats(self.source.as_sampled()))
        return mismatch(chart, self.columns_of(named), log_densities)

    def _rows(self, x: Points) -> tuple[Floats, tuple[int, ...]]:
        points = np.atleast_1d(np.asarray(x, dtype=float))
        if points.shape[-1] != self.dim:
            raise InputError(
                f"The points have shape {points.shape}. Give {self.dim} unconstrained "
                "coordinates for each."
            )
        return points.reshape(-1, self.dim), points.shape[:-1]

    def log_density(self, x: Points) -> Points:
        """Return the model's log density at points of shape (..., dim), Jacobian included."""
        rows, lead = self._rows(x)
        return self.density.log_density(rows).reshape(lead)[()]

    def gradient(self, x: Points) -> Points:
        """Return the gradient of `log_density`."""
        rows, lead = self._rows(x)
        return self.density.with_gradient(rows)[1].reshape(*lead, self.dim)

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map points to an array of shape (..., *shape) for each variable."""
        rows, lead = self._rows(x)
        return dict(split(self.density.constrain(rows).reshape(*lead, -1), self.density.variables))

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Undo `constrain`."""
        columns = self.columns_of(values)
        rows = columns.reshape(-1, columns.shape[-1])
        return self.density.unconstrain(rows).reshape(*columns.shape[:-1], self.dim)
