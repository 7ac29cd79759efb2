"""The map between vectors of unconstrained coordinates and the values of several variables."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from conjucheck.base.arrays import Points, library_of, points_of, slices
from conjucheck.base.errors import UnsupportedError
from conjucheck.core.supports import POSITIVE_DEFINITE
from conjucheck.core.variables import Variable


class Transform:
    """The variables' coordinates side by side, in NumPy or JAX points of shape (..., dim).

    `coordinates`, and `nouns` by variable, are what the error for a wrong shape calls the entries.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        coordinates: str = "unconstrained coordinates",
        nouns: Mapping[str, str] | None = None,
    ) -> None:
        for each in variables:
            if each.symmetric and each.support != POSITIVE_DEFINITE:
                raise UnsupportedError(f"The symmetric {each.name!r} must be positive definite.")
        self._variables = variables
        self._coordinates = coordinates
        self._nouns = {each.name: f"values of {each.name}" for each in variables} | {
            **(nouns or {})
        }
        self._shapes = [each.support.free_shape(each.shape) for each in variables]
        self._places = slices([math.prod(shape) for shape in self._shapes])
        self.dim: int = self._places[-1].stop
        # Samplers call with one point at a time, so the commonest case is spared the reshaping.
        self._is_one_vector = self._shapes == [(self.dim,)]

    def split(self, x: Points) -> list[Points]:
        """Return each variable's coordinates, in the shape that its support takes."""
        _, points = points_of(x, (self.dim,), self._coordinates)
        if self._is_one_vector:
            return [points]
        lead = points.shape[:-1]
        pairs = zip(self._places, self._shapes, strict=True)
        return [points[..., place].reshape(lead + shape) for place, shape in pairs]

    def join(self, parts: Sequence[Points]) -> Points:
        """Undo `split`."""
        if self._is_one_vector:
            return parts[0]
        flat = [
            part.reshape(*part.shape[: part.ndim - len(shape)], math.prod(shape))
            for part, shape in zip(parts, self._shapes, strict=True)
        ]
        if len(flat) == 1:
            return flat[0]
        xp = next((each for each in map(library_of, flat) if each is not np), np)
        return xp.concat(flat, axis=-1)

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map points to an array of shape (..., *shape) for each variable."""
        return {each.name: each.support.constrain(own) for each, own in self._each(x)}

    @np.errstate(divide="ignore", invalid="ignore")
    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Undo `constrain`."""
        parts = []
        for each in self._variables:
            _, own = points_of(values[each.name], each.shape, self._nouns[each.name])
            parts.append(each.support.unconstrain(own))
        return self.join(parts)

    def log_jacobian(self, x: Points) -> Points:
        """Return the log Jacobian of `constrain` at each point."""
        lead = max(np.ndim(x) - 1, 0)
        terms = (each.support.log_jacobian(own) for each, own in self._each(x))
        return sum(term.sum(axis=tuple(range(lead, term.ndim))) for term in terms)

    def gradient(self, x: Points, by_value: Mapping[str, Points]) -> Points:
        """Return the gradient of ``f(constrain(x)) + log_jacobian(x)``, given that of f."""
        parts = [each.support.gradient(own, by_value[each.name]) for each, own in self._each(x)]
        return self.join(parts)

    def _each(self, x: Points) -> Iterator[tuple[Variable, Points]]:
        return zip(self._variables, self.split(x), strict=True)
