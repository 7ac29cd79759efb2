"""Leave out the entries of a matrix that are fixed or repeated, as a correlation's are."""

from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.density import Density, Wrapped
from conjucheck.core.variables import Variable, join, split


class _Reduced(Wrapped):
    def __init__(self, source: Density, variables: tuple[Variable, ...]) -> None:
        super().__init__(source)
        self.variables = variables

    def constrain(self, x: Floats) -> Floats:
        return join(split(self.source.constrain(x), self.source.variables), self.variables)

    def unconstrain(self, columns: Floats) -> Floats:
        return self.source.unconstrain(join(split(columns, self.variables), self.source.variables))


def without_repeats(density: Density) -> Density:
    """Return a density whose columns all vary, and all differ."""
    pairs = list(zip(density.variables, density.sizes, strict=True))
    if all(each.size == size or each.simplex for each, size in pairs):
        return density
    is_discrete = np.repeat([each.discrete for each in density.variables], density.sizes)
    moves = np.random.default_rng(0).uniform(-1, 1, (4, len(density.start)))
    values = split(
        density.constrain(np.where(is_discrete, density.start, moves)), density.variables
    )
    variables = tuple(
        each if each.size == size else _reduced(each, values[each.name]) for each, size in pairs
    )
    return density if variables == density.variables else _Reduced(density, variables)


def _reduced(variable: Variable, values: Floats) -> Variable:
    is_square = len(variable.shape) == 2 and variable.shape[0] == variable.shape[1]
    variable = replace(variable, symmetric=is_square and np.allclose(values, values.mT, 1e-12, 0))
    columns = variable.to_columns(values)
    fixed = np.flatnonzero(np.ptp(columns, axis=0) < 1e-14).tolist()
    return replace(
        variable, constants=tuple((at, round(float(columns[0, at]), 12)) for at in fixed)
    )
