"""The posterior's centre and axes, as some points and their gradients show them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from conjucheck.base.arrays import Floats

# Up to the first dimension every axis is kept. Past the second, they are sought in a subspace.
_SMALL, _LARGE = 50, 600
_SUBSPACE = 200
# An axis that is stretched by less than this, in logarithms, is left as it is.
_PLAIN = 0.2
# Between two walls the gradient can be 0. This keeps an axis within 1.8 sd of the points.
_LEAST_CURVATURE = 0.1
_KEPT = 0.98


@dataclass(frozen=True, eq=False)
class Metric:
    """A linear map from whitened points: `stretches` along orthonormal `axes`, and then `scales`.

    The axes are columns, from the shortest to the longest.
    """

    centre: Floats
    scales: Floats
    axes: Floats
    stretches: Floats

    @classmethod
    def fit(cls, points: Floats, gradients: Floats | None = None) -> Self:
        """Return the geometric mean of the points' covariance and the inverse of the gradients'.

        For a normal posterior that is its own covariance, even if the points are wrong or few.
        nutpie adapts in the same way.
        """
        is_usual = _usual_rows(points if gradients is None else np.hstack([points, gradients]))
        points = points[is_usual]
        centre = points.mean(axis=0)
        spreads = points.std(axis=0)
        spreads[spreads <= 1e-15 * np.abs(centre)] = 0
        scales = np.where(spreads > 0, spreads, 1)
        forces = None
        if gradients is not None:
            gradients = gradients[is_usual] - gradients[is_usual].mean(axis=0)
            scales /= (np.square(gradients.std(axis=0) * scales) + _LEAST_CURVATURE) ** 0.25
            forces = gradients * scales
        return cls(centre, scales, *_axes((points - centre) / scales, forces))

    def _stretched(self, rows: Floats, power: float) -> Floats:
        if not len(self.stretches):
            return rows
        return rows + (rows @ self.axes * (self.stretches**power - 1)) @ self.axes.T

    def outward(self, whitened: Floats) -> Floats:
        """Map whitened moves to the model's coordinates."""
        return self._stretched(whitened, 1) * self.scales

    def inward(self, moves: Floats) -> Floats:
        """Undo `outward`."""
        return self._stretched(moves / self.scales, -1)

    def pulled(self, gradients: Floats) -> Floats:
        """Return gradients by the whitened coordinates."""
        return self._stretched(gradients * self.scales, 1)

    def given_others(self, moves: Floats) -> Floats:
        """Return how far each coordinate is from where the others put it, in its sd given them."""
        return self._stretched(moves / self.scales, -2) / self._root_precisions

    @cached_property
    def _root_precisions(self) -> Floats:
        return np.sqrt(np.maximum(1 + self.axes**2 @ (self.stretches**-2.0 - 1), 1e-300))

    @cached_property
    def sds(self) -> Floats:
        """The standard deviation of each coordinate."""
        variances = 1 + self.axes**2 @ (self.stretches**2 - 1)
        return self.scales * np.sqrt(np.maximum(variances, 1e-300))

    @property
    def log_volume(self) -> float:
        """The log determinant of `outward`."""
        return float(np.log(self.scales).sum() + np.log(self.stretches).sum())


def _usual_rows(rows: Floats) -> np.ndarray:
    """Mark all but the few rows that lie furthest out, which would swamp a covariance."""
    distances = np.abs(rows - rows.mean(axis=0))
    reach = (distances / np.maximum(distances.mean(axis=0), 1e-300)).max(axis=1)
    return reach <= np.quantile(reach, _KEPT, method="higher")


def _axes(moves: Floats, forces: Floats | None) -> tuple[Floats, Floats]:
    count, dim = moves.shape
    basis = None
    if dim > _LARGE:
        basis = _leading_span(moves if forces is None else np.vstack([moves, forces]))
        moves = moves @ basis
        forces = None if forces is None else forces @ basis
    # Where the points are few for their dimension, their narrow axes are mostly chance.
    ridge = np.clip((dim / count) ** 4, 1e-14, 1) * np.eye(moves.shape[1])
    variances, axes = np.linalg.eigh(moves.T @ moves / count + ridge)
    if forces is not None:
        root = axes * np.sqrt(np.maximum(variances, 1e-14))
        curvatures, turn = np.linalg.eigh(root.T @ (forces.T @ forces / count + ridge) @ root)
        root = root @ turn / (np.maximum(curvatures, 0) + _LEAST_CURVATURE) ** 0.25
        variances, axes = np.linalg.eigh(root @ root.T)
    stretches = np.sqrt(np.maximum(variances, 1e-14))
    is_kept = (np.abs(np.log(stretches)) > _PLAIN) | (dim <= _SMALL)
    axes = axes[:, is_kept]
    return axes if basis is None else basis @ axes, stretches[is_kept]


def _leading_span(rows: Floats) -> Floats:
    """Return an orthonormal basis for the directions in which the rows vary most."""
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], _SUBSPACE))
    for _ in range(3):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    return basis
