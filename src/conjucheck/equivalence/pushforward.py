"""A model's log density as one of the shared quantities: located, with its Jacobian, integrated."""

from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.equivalence.basis import Basis, Role
from conjucheck.equivalence.fibre import Fibre
from conjucheck.equivalence.sides import Side, Values, slopes_of, stacked, taken
from conjucheck.solving.budget import Budget
from conjucheck.solving.solver import solve_density

_MOST_NEWTON_STEPS, _MOST_HALVINGS = 60, 12
# In the quantities' own sd: Newton's method stops at the first, and has arrived within the second.
_PRECISE, _ARRIVED = 1e-13, 1e-6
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
        self._scales = np.ptp(np.quantile(wanted, [0.16, 0.84], axis=0), axis=0)
        self._scales = np.maximum(self._scales, 1e-8 * np.abs(wanted).max(axis=0) + 1e-300)
        self._start = start
        located = self.locate(taken(probes, slice(8)))
        located = located[np.isfinite(located).all(axis=1)]
        self._start = located[0] if len(located) else start
        self._steps = _STEP * np.maximum(np.std(located, axis=0), 1e-6 * np.abs(self._start))
        self._steps = np.where(self._steps > 0, self._steps, _STEP)[role.pivots]

    @np.errstate(all="ignore")
    def locate(self, values: Values, starts: Floats | None = None) -> Floats:
        """Return the points that have these values, or NaN where there is none."""
        count = len(next(iter(values.values())))
        x = np.tile(self._start, (count, 1)) if starts is None else starts
        x = self.side.placed(x, values)
        is_known = np.isfinite(x).all(axis=1)
        x[~is_known] = self._start
        if self._names:
            wanted = stacked(values, self._names, count)
            for rows in self._blocks(count):
                is_known[rows] &= self._newton(x[rows], wanted[rows])
        x[~is_known] = np.nan
        return x

    def _blocks(self, count: int) -> list[slice]:
        width = max(len(self._scales), self.side.chart.dim)
        size = _BLOCK_VALUES // (width * len(self.role.pivots) + 1) + 1
        return [slice(start, start + size) for start in range(0, count, size)]

    def _misses(self, x: Floats, wanted: Floats) -> Floats:
        found = stacked(self.side.values(x, self._names), self._names, len(x))
        return np.nan_to_num((wanted - found) / self._scales, nan=np.inf, posinf=np.inf)

    def _newton(self, x: Floats, wanted: Floats) -> np.ndarray:
        """Move the unknown coordinates in place, and say which points have arrived."""
        unknown = self._unknown
        misses = self._misses(x, wanted)
        sizes = np.linalg.norm(misses, axis=1)
        floor = np.linalg.norm(1 + np.abs(wanted) / self._scales, axis=1)
        rows = np.flatnonzero(np.isfinite(sizes))
        for _ in range(_MOST_NEWTON_STEPS if len(unknown) else 0):
            rows = rows[sizes[rows] > 1e-15 * floor[rows] + _PRECISE]
            if not len(rows):
                break
            self._budget.check()
            steps = 1e-6 * (np.abs(x[np.ix_(rows, unknown)]) + 1e-2)
            slopes = slopes_of(self.side, x[rows], self._names, unknown, steps)
            moves = _least_squares(slopes / self._scales[:, None], misses[rows])
            is_logarithm = self.side.chart.is_logarithm[unknown]
            moves /= np.maximum(np.abs(moves * is_logarithm).max(axis=1, keepdims=True) / 3, 1)
            left = np.arange(len(rows))
            for halving in range(_MOST_HALVINGS):
                tried = x[rows[left]]
                tried[:, unknown] += moves[left] / 3**halving
                new = self._misses(tried, wanted[rows[left]])
                is_better = np.linalg.norm(new, axis=1) < sizes[rows[left]]
                better = rows[left[is_better]]
                x[better], misses[better] = tried[is_better], new[is_better]
                sizes[better] = np.linalg.norm(new[is_better], axis=1)
                left = left[~is_better]
                if not len(left):
                    break
            rows = np.delete(rows, left)
        return sizes < _ARRIVED + 1e-13 * floor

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
            logs[rows] -= fine
            errors[rows] += 3 * np.abs(fine - coarse)
        return Logs(np.where(is_known & (logs < np.inf), logs, -np.inf), errors)

    def _log_volumes(self, x: Floats, steps: Floats) -> Floats:
        slopes = slopes_of(self.side, x, self._names, self.role.pivots, steps)
        slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
        if slopes.shape[1] == slopes.shape[2]:
            return np.linalg.slogdet(slopes).logabsdet
        diagonals = np.diagonal(np.linalg.qr(slopes, mode="r"), axis1=1, axis2=2)
        return np.log(np.abs(diagonals)).sum(axis=1)

    def __call__(self, values: Values) -> Logs:
        """Return the log density of the basis alone."""
        x = self.locate(values)
        if not len(self.role.nuisance):
            return self.at(x)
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
            has_mass = self.at(second).values > self.at(first).values - 25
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


def _least_squares(slopes: Floats, misses: Floats) -> Floats:
    """Solve a stack of linear systems. One that is singular gets a short step."""
    slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
    lengths = np.maximum(np.linalg.norm(slopes, axis=1), 1e-300)
    slopes = slopes / lengths[:, None]
    normal = slopes.mT @ slopes + 1e-15 * np.eye(slopes.shape[2])
    return np.linalg.solve(normal, slopes.mT @ misses[:, :, None])[:, :, 0] / lengths
