"""The sets in which variables lie, each with its map from unconstrained coordinates.

Every method takes NumPy or JAX arrays, with any leading axes, and JAX can trace it.
"""

import math
from dataclasses import dataclass, fields
from functools import cache, cached_property

import numpy as np

from conjucheck.base.arrays import Floats, Indices, Points, library_of
from conjucheck.base.errors import UnsupportedError

type Shape = tuple[int, ...]
# One for all entries, or one for each.
type Bound = float | Floats


@dataclass(frozen=True, eq=False)
class Support:
    """The real numbers, whose coordinates are the values. The other supports override the map."""

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        names = (each.name for each in fields(self))
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in names)

    def __hash__(self) -> int:
        return hash(type(self))

    def free_shape(self, shape: Shape) -> Shape:
        """Return the shape of the coordinates of one value of this shape."""
        return shape

    def constrain(self, x: Points) -> Points:
        """Map coordinates to values."""
        return x

    def unconstrain(self, values: Points) -> Points:
        """Undo `constrain`."""
        return values

    def log_jacobian(self, x: Points) -> Points:
        """Return the log Jacobian of `constrain` for each entry, simplex or matrix."""
        return library_of(x).zeros_like(x)

    def gradient(self, x: Points, by_value: Points) -> Points:
        """Return the gradient of ``f(constrain(x)) + log_jacobian(x)``, given that of f."""
        return by_value


class Discrete(Support):
    """Whole numbers, or other separate values."""

    def free_shape(self, shape: Shape) -> Shape:
        """Refuse, as there are no coordinates."""
        raise UnsupportedError("A discrete variable has no unconstrained coordinates.")


@dataclass(frozen=True, eq=False)
class HalfLine(Support):
    """Above the edge or, with a `sign` of -1, below it. The coordinate is the log distance."""

    edge: Bound
    sign: Bound = 1.0

    def constrain(self, x: Points) -> Points:
        """Map coordinates to values."""
        return self.edge + self.sign * library_of(x).exp(x)

    def unconstrain(self, values: Points) -> Points:
        """Undo `constrain`."""
        return library_of(values).log(self.sign * (values - self.edge))

    def log_jacobian(self, x: Points) -> Points:
        """Return the log Jacobian for each entry."""
        return x

    def gradient(self, x: Points, by_value: Points) -> Points:
        """Return the gradient by the coordinates, Jacobian included."""
        return by_value * self.sign * library_of(x).exp(x) + 1


@dataclass(frozen=True, eq=False)
class Between(Support):
    """Between two finite bounds. The coordinate is the logit."""

    low: Bound
    high: Bound

    def constrain(self, x: Points) -> Points:
        """Map coordinates to values."""
        xp = library_of(x)
        return self.low + (self.high - self.low) * xp.exp(-xp.logaddexp(0.0, -x))

    def unconstrain(self, values: Points) -> Points:
        """Undo `constrain`."""
        xp = library_of(values)
        return xp.log(values - self.low) - xp.log(self.high - values)

    def log_jacobian(self, x: Points) -> Points:
        """Return the log Jacobian for each entry."""
        return np.log(self.high - self.low) - 2 * library_of(x).logaddexp(x / 2, -x / 2)

    def gradient(self, x: Points, by_value: Points) -> Points:
        """Return the gradient by the coordinates, Jacobian included."""
        xp = library_of(x)
        return by_value * xp.exp(self.log_jacobian(x)) - xp.tanh(x / 2)


@dataclass(frozen=True, eq=False)
class _Mixed(Support):
    """Entries of which some have a finite bound where others have none."""

    low: Floats
    high: Floats

    @cached_property
    def _parts(self) -> list[tuple[np.ndarray, Support]]:
        """Which entries have each kind of support. For the others, it stands in as (0, 1)."""
        count = np.isfinite([self.low, self.high]).sum(axis=0)
        return [
            (own, interval(np.where(own, self.low, low), np.where(own, self.high, high)))
            for own, low, high in (
                (count == 0, -np.inf, np.inf),
                (count == 1, 0, np.inf),
                (count == 2, 0, 1),
            )
        ]

    def _each(self, method: str, points: Points, *others: Points) -> Points:
        xp = library_of(points)
        found = points
        for own, support in self._parts:
            # JAX's derivative would keep a NaN even from an entry that is not chosen.
            harmless = xp.where(own, points, 0.5)
            found = xp.where(own, getattr(support, method)(harmless, *others), found)
        return found

    def constrain(self, x: Points) -> Points:
        return self._each("constrain", x)

    def unconstrain(self, values: Points) -> Points:
        return self._each("unconstrain", values)

    def log_jacobian(self, x: Points) -> Points:
        return self._each("log_jacobian", x)

    def gradient(self, x: Points, by_value: Points) -> Points:
        return self._each("gradient", x, by_value)


def interval(low: Bound, high: Bound) -> Support:
    """Return the support between bounds, any of which may be infinite."""
    lows, highs = (np.array(each, dtype=float) for each in np.broadcast_arrays(low, high))
    has_low, has_high = np.isfinite(lows), np.isfinite(highs)
    if np.all(has_low & has_high):
        return Between(lows, highs)
    if np.all(has_low != has_high):
        return HalfLine(np.where(has_low, lows, highs), np.where(has_low, 1.0, -1.0))
    return _Mixed(lows, highs) if np.any(has_low | has_high) else REAL


class Simplex(Support):
    """Shares that sum to 1 along the last axis. The coordinates are log ratios to the last share.

    The methods on the shares' logarithms stay accurate where the shares underflow.
    """

    def free_shape(self, shape: Shape) -> Shape:
        """Leave out the last share."""
        return (*shape[:-1], shape[-1] - 1)

    def log_shares(self, x: Points) -> Points:
        """Map coordinates to the logs of the shares."""
        xp = library_of(x)
        logits = xp.concat([x, xp.zeros((*x.shape[:-1], 1))], axis=-1)
        logits = logits - logits.max(axis=-1, keepdims=True)
        return logits - xp.log(xp.exp(logits).sum(axis=-1, keepdims=True))

    def log_ratios(self, log_shares: Points) -> Points:
        """Undo `log_shares`."""
        return log_shares[..., :-1] - log_shares[..., -1:]

    def gradient_from_logs(self, x: Points, by_log: Points) -> Points:
        """Return the gradient of ``f(log_shares(x))``, given that of f."""
        return (by_log - by_log.sum(axis=-1, keepdims=True) * self.constrain(x))[..., :-1]

    def constrain(self, x: Points) -> Points:
        """Map coordinates to shares."""
        return library_of(x).exp(self.log_shares(x))

    def unconstrain(self, values: Points) -> Points:
        """Undo `constrain`."""
        return self.log_ratios(library_of(values).log(values))

    def log_jacobian(self, x: Points) -> Points:
        """Return the log Jacobian of all shares but one, for each simplex."""
        return self.log_shares(x).sum(axis=-1)

    def gradient(self, x: Points, by_value: Points) -> Points:
        """Return the gradient by the coordinates, Jacobian included."""
        return self.gradient_from_logs(x, by_value * self.constrain(x) + 1)


class PositiveDefinite(Support):
    """A matrix. The coordinates are its Cholesky factor by rows, with logs on the diagonal."""

    def free_shape(self, shape: Shape) -> Shape:
        """Count the entries of a triangle."""
        return (*shape[:-2], math.comb(shape[-1] + 1, 2))

    def log_diagonal(self, x: Points) -> Points:
        """Return the logs of the factor's diagonal."""
        return x[..., _places(x.shape[-1]).diagonal()]

    def factor(self, x: Points) -> Points:
        """Map coordinates to the lower triangular Cholesky factor."""
        xp = library_of(x)
        places = _places(x.shape[-1])
        diagonal = xp.exp(self.log_diagonal(x))[..., None] * np.eye(len(places))
        return xp.tril(x[..., places], k=-1) + diagonal

    def gradient_from_factor(self, x: Points, by_factor: Points, power: float = 0) -> Points:
        """Do as `gradient` does, for ``f(factor(x))`` plus `power` times its log determinant."""
        xp = library_of(x)
        order = by_factor.shape[-1]
        rows, columns = _triangle(order)
        entries = by_factor[..., rows, columns]
        by_log = entries * xp.exp(self.log_diagonal(x))[..., rows] + (power + order + 1 - rows)
        return xp.where(rows == columns, by_log, entries)

    def constrain(self, x: Points) -> Points:
        """Map coordinates to matrices."""
        factor = self.factor(x)
        return factor @ factor.mT

    def unconstrain(self, values: Points) -> Points:
        """Undo `constrain`."""
        xp = library_of(values)
        rows, columns = _triangle(values.shape[-1])
        entries = xp.linalg.cholesky(values)[..., rows, columns]
        logs = xp.log(xp.where(rows == columns, entries, 1))
        return xp.where(rows == columns, logs, entries)

    def log_jacobian(self, x: Points) -> Points:
        """Return the log Jacobian of one triangle, for each matrix."""
        logs = self.log_diagonal(x)
        order = logs.shape[-1]
        return order * math.log(2) + logs @ np.arange(order + 1.0, 1, -1)

    def gradient(self, x: Points, by_value: Points) -> Points:
        """Return the gradient by the coordinates, Jacobian included."""
        return self.gradient_from_factor(x, (by_value + by_value.mT) @ self.factor(x))


_triangle = cache(np.tril_indices)


@cache
def _places(size: int) -> Indices:
    """Return a matrix whose lower triangle numbers so many coordinates by rows."""
    order = math.isqrt(2 * size)
    places = np.zeros((order, order), dtype=np.intp)
    places[_triangle(order)] = np.arange(size)
    return places


REAL = Support()
DISCRETE = Discrete()
POSITIVE = HalfLine(0.0)
SIMPLEX = Simplex()
POSITIVE_DEFINITE = PositiveDefinite()
