"""A model in any language, as a density of its named variables' values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import is_numbering
from conjucheck.core.density import Density
from conjucheck.core.variables import Variable, join
from conjucheck.frontends.registry import density_of, is_pymc
from conjucheck.inputs.draws.matching import Axis, aligned

if TYPE_CHECKING:
    from pymc import Model


class Naming(Protocol):
    """`names` are those of the `free` variables, and of whatever the model computes from them."""

    names: list[str]
    free: list[str]

    def axes_of(self, name: str) -> tuple[tuple[int, ...], list[Axis]]:
        """Return a variable's shape, and what the model says of each axis."""


class View(Naming, Protocol):
    """A model as a density of its free variables."""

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


class Names:
    """The `Naming` of a density."""

    def __init__(self, density: Density) -> None:
        self._density = density
        self._variables = {each.name: each for each in density.variables}
        self.free = list(self._variables)
        self.names = [*self.free, *density.derived]

    def axes_of(self, name: str) -> tuple[tuple[int, ...], list[Axis]]:
        """Return a variable's shape, and its dims with any labels."""
        variable = self._variables.get(name) or self._density.derived_variable(name)
        coords = variable.coords.items()
        return variable.shape, [
            Axis(dim, None if is_numbering(own) else own) for dim, own in coords
        ]


class _OfDensity(Names):
    def __init__(self, model: object) -> None:
        from conjucheck.solving.chart import Chart

        super().__init__(density_of(model))
        self._chart = Chart(self._density)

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


def places_by_name(
    view: Naming, variable: Variable, pieces: Sequence[str] | None
) -> dict[str, Indices]:
    """Return the `_places` of the model's variable, or of each that holds a piece of ours."""
    names = view.names
    if pieces is None and variable.name in names:
        return {variable.name: _places(view, variable)}
    if pieces is None:  # Bambi names a variable after each coefficient
        pieces = [", ".join(index) for index in variable.indices]
        pieces = pieces if set(pieces) <= set(names) else [variable.name]
    if missing := [name for name in pieces if name not in names]:
        raise InputError(
            f"The model has no variable {missing[0]!r}. Set var_name to one of {listing(names)}."
        )
    shapes = {name: view.axes_of(name)[0] for name in pieces}
    sizes = [math.prod(shape) for shape in shapes.values()]
    if sum(sizes) != variable.size or variable.symmetric:
        raise InputError(
            f"The model's {listing(pieces)} have {sum(sizes):,} entries, which do not make up "
            f"{variable.name!r}. Name each of {listing(variable.labels)} once, in that order."
        )
    entries = np.split(np.arange(variable.size), np.cumsum(sizes)[:-1])
    return {name: own.reshape(shapes[name]) for name, own in zip(shapes, entries, strict=True)}


def _places(view: Naming, variable: Variable) -> Indices:
    """Return, in the shape of the model's variable, the problem's entry that each stands for."""
    shape, axes = view.axes_of(variable.name)
    # Align the entries' numbers exactly as the draws will be; a complement gets a negative one.
    numbers = 2.0 + np.arange(np.prod(shape, dtype=int))
    try:
        whole = replace(variable, symmetric=False, constants=())
        entries = aligned(numbers.reshape(1, 1, *shape), axes, whole).values[0, 0]
    except InputError as error:
        why = f"It should have the shape {variable.shape}." if "have shape" in str(error) else error
        raise InputError(
            f"The model's {variable.name!r} has {len(numbers)} entries, in the shape {shape}. {why}"
        ) from None
    return np.argsort(entries)[len(entries) - len(numbers) :].reshape(shape)
