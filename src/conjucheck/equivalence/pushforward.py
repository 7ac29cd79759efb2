"""A model's log density as one of the shared quantities: located, with its Jacobian, integrated."""

from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.equivalence.basis import Basis, Role
from conjucheck.equivalence.fibre import Fibre
from conjucheck.equivalence.inverse import Inverse
from conjucheck.equivalence.sides import Side, Values, slopes_of, stacked, taken
from conjucheck.solving.budget import Budget
from conjucheck.solving.solver import solve_density

_EPSILON = np.finfo(float).eps
# In each coordinate's sd.
_STEP = 2e-4
_BLOCK_VALUES = 4_000_000


class Logs(NamedTuple):
    """Log densities, and how far each may be off."""

    values: Floats
    errors: Floats


class Pushforward:
    """The density that one side gives the quantities of the basis, up to a constant."""

    def __init__(
        self, side: Side, basis: Basis, role: Role, probes: Values, start: Floats, budget: Budget
    ) -> None:
        """Take the quantities' scales from the `probes`. `start` is a typical point."""
        self.side = side
        self.role = role
        self._names = basis.rewritten
        self._budget = budget
        chart = side.chart
        stated = side.stated_by(basis.names)
        self._unknown = np.setdiff1d(role.pivots, side.coordinates_of(stated))
        # Where all are stated and none lies on a curved surface, the transforms' own Jacobians do.
        is_flat = all(
            number not in chart.tangles or _is_flat(side, number)
            for number in set(stated) - set(side.stated_by(basis.common))
        )
        self._by_differences = bool(len(self._unknown)) or not is_flat
        self._transformed = side.stated_by(basis.common) if self._by_differences else stated
        count = len(next(iter(probes.values())))
        wanted = stacked(probes, self._names, count)
        steps = role.steps[np.isin(role.pivots, self._unknown)] / 10
        self._inverse = Inverse(side, self._names, self._unknown, steps, wanted, budget)
        self._width = max(wanted.shape[1], chart.dim)
        self._start = start
        located = self.locate(taken(probes, slice(8)))
        located = located[np.isfinite(located).all(axis=1)]
        self._start = located[0] if len(located) else start
        spreads = np.std(located, axis=0)[role.pivots] if len(located) > 1 else 0
        self._steps = np.where(spreads > 0, _STEP * spreads, role.steps)
        self._steps = np.maximum(self._steps, 1e-13 * np.abs(self._start[role.pivots]))

    @np.errstate(all="ignore")
    def locate(self, values: Values, starts: Floats | None = None) -> Floats:
        """Return the points that have these values, or NaN where there is none."""
        count = len(next(iter(values.values())))
        x = np.tile(self._start, (count, 1))
        x = x if starts is None else np.where(np.isfinite(starts), starts, x)
        x = self.side.placed(x, values)
        is_known = np.isfinite(x).all(axis=1)
        x[~is_known] = self._start
        if self._names:
            wanted = stacked(values, self._names, count)
            for rows in self._blocks(count):
                is_known[rows] &= self._inverse.solve(x[rows], wanted[rows])
        x[~is_known] = np.nan
        return x

    def _blocks(self, count: int) -> list[slice]:
        size = _BLOCK_VALUES // (self._width * len(self.role.pivots) + 1) + 1
        return [slice(start, start + size) for start in range(0, count, size)]

    def reached(self, x: Floats, values: Values) -> Values:
        """Return the values that located points really have, which may miss by a little."""
        is_known = np.isfinite(x).all(axis=1, keepdims=True)
        found = self.side.values(np.where(is_known, x, self._start), self._names)
        return {**values, **{name: np.where(is_known, found[name], values[name]) for name in found}}

    @np.errstate(all="ignore")
    def at(self, x: Floats) -> Logs:
        """Return the log density of the basis and the nuisance together, at located points."""
        chart = self.side.chart
        is_known = np.isfinite(x).all(axis=1)
        x = np.where(is_known[:, None], x, self._start)
        logs = chart.density.log_density(x)
        errors = 1e-13 * np.abs(logs)
        for number in self._transformed:
            logs = logs - chart.log_jacobian(x, number)
        for rows in self._blocks(len(x)) if self._by_differences else ():
            self._budget.check()
            fine, coarse = (self._log_volumes(x[rows], size * self._steps) for size in (1, 2))
            logs[rows] -= np.where(np.isfinite(fine.values), fine.values, 0)
            errors[rows] += np.nan_to_num(3 * np.abs(fine.values - coarse.values), nan=np.inf)
            errors[rows] += fine.errors
        return Logs(np.where(is_known & (logs < np.inf), logs, -np.inf), errors)

    def _log_volumes(self, x: Floats, steps: Floats) -> Logs:
        """Return the log Jacobians, with the error that rounding gives their differences."""
        slopes = slopes_of(self.side, x, self._names, self.role.pivots, steps)
        slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
        sizes = np.abs(self._inverse.values(x))[:, :, None] + 1e-300
        errors = 4 * _EPSILON * (1 / np.abs(slopes * steps / sizes).max(axis=1)).sum(axis=1)
        if slopes.shape[1] == slopes.shape[2]:
            return Logs(np.linalg.slogdet(slopes).logabsdet, errors)
        diagonals = np.diagonal(np.linalg.qr(slopes, mode="r"), axis1=1, axis2=2)
        return Logs(np.log(np.abs(diagonals)).sum(axis=1), errors)

    def integrated(self, values: Values, x: Floats) -> Logs:
        """Return the log density of the basis alone, given the located points."""
        found = [self._integrated(taken(values, np.array([row])), own) for row, own in enumerate(x)]
        return Logs(*np.transpose(found))

    def _integrated(self, values: Values, x: Floats) -> tuple[float, float]:
        nuisance = self.role.nuisance
        if not self.role.is_tied and not np.isfinite(x).all():
            return -np.inf, 0.0

        def tied_density(points: Floats) -> Floats:
            return self.at(self.locate(taken(values, np.zeros(len(points), int)), points)).values

        base = np.where(np.isfinite(x), x, self._start)
        fibre = Fibre(self.side.chart, base, nuisance, tied_density if self.role.is_tied else None)
        try:
            solution = solve_density(fibre, self._budget, np.empty((0, 0)))
        except UnsupportedError as refusal:
            if not fibre.has_mass:
                return -np.inf, 0.0
            raise UnsupportedError(
                f"Only {self.side.title} has {listing(self.side.chart.names_of(nuisance))}, which "
                f"could not be integrated out. {refusal} Name it in var_name, or compute in one "
                "model what the other has."
            ) from None
        error = solution.rounding + sum(each.error for each in solution.blocks)
        error += sum(each.error for each in solution.forms)
        if self.role.is_tied:
            return solution.log_integral, 3 * error
        # The Jacobians are the same all along the fibre.
        inside = fibre.whole(solution.whole.base[None])
        jacobians = self.at(inside).values[0] - self.side.density.log_density(inside)[0]
        return solution.log_integral + jacobians, 3 * error + self.at(inside).errors[0]

    @np.errstate(all="ignore")
    def require_one_to_one(self, values: Values, rng: np.random.Generator) -> None:
        """Refuse quantities that two points with a density share, as a square and its roots do."""
        unknown: Indices = self._unknown
        first = self.locate(values)
        if not len(unknown) or not np.isfinite(first).any():
            return
        first = np.where(np.isfinite(first), first, self._start)
        for signs in (-np.ones(len(unknown)), rng.choice([-1.5, 1.5], len(unknown))):
            starts = first.copy()
            starts[:, unknown] *= signs
            second = self.locate(values, starts)
            is_apart = np.abs(second - first) > 1e-3 * (np.abs(first) + 1e-3)
            here, there = self.at(first), self.at(second)
            has_mass = (there.values > here.values - 25) & (here.errors + there.errors < 1e-4)
            one, other = (self._inverse.values(np.nan_to_num(each)) for each in (first, second))
            has_mass &= np.isclose(one, other, rtol=1e-9, atol=0).all(axis=1)
            if (places := np.flatnonzero(is_apart[has_mass].any(axis=0))).size:
                raise UnsupportedError(
                    f"In {self.side.title}, several values of "
                    f"{listing(self.side.chart.names_of(places))} give the same "
                    f"{listing(self._names)}, as both signs do for a square."
                )


def _is_flat(side: Side, number: int) -> bool:
    """Tell whether a tangled variable fills its space or a plane, so that its measure is plain."""
    tangle, variable = side.chart.tangles[number], side.chart.variables[number]
    return variable.simplex or tangle.matrix is not None or len(tangle.coordinates) == variable.size
