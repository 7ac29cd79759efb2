"""How a model's columns depend on its coordinates, as found by trying its transform."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from conjucheck.analytic.lattice.integrand import Space
from conjucheck.base.arrays import Floats, Indices, slices
from conjucheck.base.errors import StructureError, listing
from conjucheck.core.density import Density
from conjucheck.core.supports import REAL, Support, interval

# A logarithm or a logit of this size gives the bound itself.
_AT_BOUND = 800.0
_TRIALS = 6


class Tangle(NamedTuple):
    """A variable whose entries do not each have a coordinate of their own.

    `needs` are all the coordinates on which it depends. If it is linear in its own, as a vector
    that sums to 0 is, its columns are `offset` plus `matrix` times those.
    """

    coordinates: Indices
    columns: Indices
    needs: Indices
    matrix: Floats | None = None
    offset: Floats | None = None


class Chart:
    """The coordinates and the columns of a density.

    Attributes
    ----------
    variables : tuple of Variable
        With the supports that were found.
    coordinates, columns : list of ndarray
        Those of each variable.
    owners : ndarray
        The variable of each coordinate.
    column_of : ndarray
        The column of each coordinate, or -1 if it belongs to a tangle.
    low, high : ndarray
        The bounds of each column.
    """

    @np.errstate(all="ignore")
    def __init__(self, density: Density) -> None:
        self.density = density
        self.dim = len(density.start)
        self.labels = tuple(label for each in density.variables for label in each.labels)
        self.coordinates = [np.r_[place] for place in slices(density.sizes)]
        self.columns = [np.r_[place] for place in slices([each.size for each in density.variables])]
        self.owners = np.repeat(np.arange(len(density.sizes)), density.sizes)
        self.is_discrete = np.array([each.discrete for each in density.variables])[self.owners]
        self.column_of = np.full(self.dim, -1)
        self.low, self.high = np.full((2, len(self.labels)), [[-np.inf], [np.inf]])
        self.tangles: dict[int, Tangle] = {}
        self._rng = np.random.default_rng(0)
        trials = self._moved(self._rng.uniform(-2, 2, (_TRIALS, self.dim)))
        values = density.constrain(trials)
        ends = density.constrain(self._moved(np.array([[-_AT_BOUND], [_AT_BOUND]])))
        variables = []
        for number, variable in enumerate(density.variables):
            support = self._support(number, trials, values, ends)
            if support is None:
                self.tangles[number] = self._tangle(number, trials, values)
            is_stated = support is None or variable.discrete
            variables.append(variable if is_stated else replace(variable, support=support or REAL))
        self.variables = tuple(variables)
        self._own = np.flatnonzero(self.column_of >= 0)
        self._transform = self.support_of(self._own)
        is_bounded = np.isfinite(self.low) | np.isfinite(self.high)
        self.is_logarithm = np.where(self.column_of >= 0, is_bounded[self.column_of], True)
        for tangle in self.tangles.values():
            self.is_logarithm[tangle.coordinates] = (
                tangle.matrix is None and is_bounded[tangle.columns].any()
            )

    def _moved(self, values: Floats) -> Floats:
        """Return points with these values for the continuous coordinates."""
        return np.where(self.is_discrete, self.density.start, values)

    def _support(self, number: int, trials: Floats, values: Floats, ends: Floats) -> Support | None:
        """Return the support whose usual transform gives each entry from its own coordinate."""
        coordinates, columns = self.coordinates[number], self.columns[number]
        if len(coordinates) != len(columns):
            return None
        is_real = np.all(values[:, columns] == trials[:, coordinates], axis=0)
        low, high = np.where(
            is_real, [[-np.inf], [np.inf]], _unclipped(np.sort(ends[:, columns], axis=0))
        )
        support = interval(low, high)
        expected = support.constrain(trials[:, coordinates])
        if not np.allclose(
            values[:, columns], expected, rtol=1e-11, atol=1e-11 * np.ptp(expected, axis=0)
        ):
            return None
        self.column_of[coordinates] = columns
        self.low[columns], self.high[columns] = low, high
        shape = self.density.variables[number].shape
        return interval(low.reshape(shape), high.reshape(shape))

    def _tangle(self, number: int, trials: Floats, values: Floats) -> Tangle:
        coordinates, columns = self.coordinates[number], self.columns[number]
        constrain = self.density.constrain
        if self.density.variables[number].simplex:
            self.low[columns], self.high[columns] = 0, 1
            return Tangle(coordinates, columns, coordinates)
        others = np.tile(trials[0], (len(self.coordinates), 1))
        others[self.owners, np.arange(self.dim)] += np.where(self.is_discrete, 1, 0.37)
        is_needed = np.any(constrain(others)[:, columns] != values[0, columns], axis=1)
        needs = np.flatnonzero(is_needed[self.owners] | (self.owners == number))
        middle = constrain(0.3 * trials[:1] + 0.7 * trials[1:2])[0, columns]
        is_linear = np.allclose(middle, [0.3, 0.7] @ values[:2, columns], rtol=1e-10, atol=1e-12)
        if is_linear and len(needs) == len(coordinates):
            units = self._moved(np.zeros((len(coordinates) + 1, self.dim)))
            units[np.arange(1, len(units)), coordinates] = 1
            offset, *images = constrain(units)[:, columns]
            return Tangle(coordinates, columns, needs, (np.array(images) - offset).T, offset)
        self._bound(columns)
        return Tangle(coordinates, columns, needs)

    def _bound(self, columns: Indices) -> None:
        """Give a column the bounds 0, or -1 and 1, if it keeps to them however far one goes."""
        scales = np.array([1, 5, 15]).repeat(32)[:, None]
        far = self._moved(scales * self._rng.standard_normal((len(scales), self.dim)))
        values = self.density.constrain(far)[:, columns]
        least, most = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        is_within_one = (least >= -1) & (most <= 1) & (most > 0.999)
        is_positive = (least >= 0) & (least < 1e-3)
        self.low[columns] = np.select([is_positive, is_within_one], [0, -1], -np.inf)
        self.high[columns] = np.where(is_within_one, 1, np.inf)

    def require_invertible(self) -> None:
        """Refuse a variable whose values do not give its coordinates, as a unit vector's do not."""
        if not self.tangles:
            return
        x = self._moved(self._rng.uniform(-1, 1, (3, self.dim)))
        is_lost = np.all(np.abs(self.unconstrain(self.constrain(x)) - x) > 1e-6, axis=0)
        if is_lost.any():
            raise StructureError(
                f"The values of {listing(self.names_of(np.flatnonzero(is_lost)))} do not determine "
                "their unconstrained coordinates, as those of a unit vector do not. Write the "
                "model with angles instead."
            )

    def support_of(self, coordinates: Indices) -> Support:
        """Return the support of coordinates that each have a column."""
        columns = self.column_of[coordinates]
        return interval(self.low[columns], self.high[columns])

    def space_of(self, coordinates: Indices) -> Space:
        """Return the names and the kinds of some coordinates."""
        names = tuple(
            self.labels[column] if column >= 0 else self.variables[owner].name
            for column, owner in zip(
                self.column_of[coordinates], self.owners[coordinates], strict=True
            )
        )
        return Space(names, self.is_discrete[coordinates], self.is_logarithm[coordinates])

    def names_of(self, coordinates: Indices) -> list[str]:
        """Return the variables that have these coordinates, or the entry where it is only one."""
        owners, firsts, counts = np.unique(
            self.owners[coordinates], return_index=True, return_counts=True
        )
        singles = self.space_of(coordinates[firsts]).names
        return [
            single if count == 1 else self.variables[owner].name
            for owner, single, count in zip(owners, singles, counts, strict=True)
        ]

    @np.errstate(all="ignore")
    def constrain(self, x: Floats) -> Floats:
        """Return the columns of points."""
        if self.tangles:
            return self.density.constrain(x)
        return self._transform.constrain(x)

    @np.errstate(all="ignore")
    def unconstrain(self, columns: Floats) -> Floats:
        """Undo `constrain`."""
        if self.tangles:
            return self.density.unconstrain(columns)
        return self._transform.unconstrain(columns)

    @np.errstate(all="ignore")
    def log_jacobian(self, x: Floats, number: int) -> Floats:
        """Return the log of the volume that one variable's transform gives a unit cube.

        A simplex has that of all its shares but one. Any other surface has its own area.
        """
        variable = self.variables[number]
        if (tangle := self.tangles.get(number)) is None:
            own = self.coordinates[number]
            return self.support_of(own).log_jacobian(x[:, own]).sum(axis=1)
        if tangle.matrix is not None:
            return np.full(len(x), np.log(np.linalg.svdvals(tangle.matrix)).sum())
        if not variable.simplex:
            return self._by_differences(x, tangle)
        count = variable.shape[-1]
        constant = variable.size / count * self.density.simplex_power * np.log(count)
        return constant + np.log(self.constrain(x)[:, tangle.columns]).sum(axis=1)

    def _by_differences(self, x: Floats, tangle: Tangle) -> Floats:
        step = 1e-5
        moves = step * np.eye(self.dim)[tangle.coordinates]
        ahead, behind = (
            self.constrain((x[:, None] + each).reshape(-1, self.dim)) for each in (moves, -moves)
        )
        slopes = ((ahead - behind) / (2 * step)).reshape(len(x), len(moves), -1)[
            :, :, tangle.columns
        ]
        return np.linalg.slogdet(slopes @ slopes.mT).logabsdet / 2


def _unclipped(bounds: Floats) -> Floats:
    """Return the round bounds from which a transform keeps its values by a last digit."""
    rounded = np.where(np.abs(bounds) < 1e9, bounds.round(6), bounds)
    return np.where(np.isclose(bounds, rounded, rtol=1e-15, atol=1e-300), rounded, bounds)
