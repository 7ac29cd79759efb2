"""Lay a line of points through each draw, bent by the gradient as a Hamiltonian path is.

The leapfrog map keeps volume, and the draw stands at a random place among the points. Given the
points, a correct draw is then each of them with a probability that the density alone fixes. That
holds for any density, any metric and any force, so a wall or a wrong gradient costs only power.
"""

from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.conditional.metric import Metric
from conjucheck.core.density import Density

POINTS = 12
# In whitened units. At the longest, the points span one oscillation of a normal posterior.
_STEPS = 0.6 * 0.62 ** np.arange(6)
_PILOT_DRAWS = 16
_JITTER = 0.7, 1.2
_STRONGEST_FORCE = 1e4
# A normal density's pull would hold a draw fast in any heavier tail.
_STUDENT_DOF = 4


class Start(NamedTuple):
    """Points with all of the model's coordinates, their log densities and their gradients."""

    x: Floats
    logs: Floats
    gradients: Floats

    @classmethod
    def at(cls, density: Density, x: Floats) -> "Start":
        """Evaluate the density. A gradient that it lacks, or that is not finite, counts as 0."""
        if not density.has_gradient:
            return cls(x, density.log_density(x), np.zeros(x.shape))
        logs, gradients = density.with_gradient(x)
        is_known = np.isfinite(gradients) & np.isfinite(logs)[:, None]
        return cls(x, logs, np.where(is_known, gradients, 0))

    def take(self, rows: Indices | slice) -> "Start":
        """Return some of the points."""
        return Start(*(each[rows] for each in self))


class Orbits(NamedTuple):
    """Arrays of shape (draw, point, ...), with the draw itself as the first point.

    `weights` are the exact probabilities of the points. `velocities` are the random part of the
    first step, and `times` say how far along the path each point lies.
    """

    x: Floats
    logs: Floats
    weights: Floats
    velocities: Floats
    times: Floats


class Flow:
    """The motion of a density's continuous `coordinates`. The others are held."""

    def __init__(self, density: Density, coordinates: Indices, guides: Start) -> None:
        """Take the metric from the `guides`, which must not include a draw that will be judged."""
        self.density = density
        self.coordinates = slice(None) if len(coordinates) == guides.x.shape[1] else coordinates
        self.dim = len(coordinates)
        gradients = guides.gradients[:, self.coordinates] if density.has_gradient else None
        self.metric = Metric.fit(guides.x[:, self.coordinates], gradients)
        self.step = float(_STEPS[0])

    def tune(self, guides: Start, rng: np.random.Generator) -> None:
        """Choose the step with which exact moves go furthest."""
        for shrinking in (1, 0.05, 0.0025):
            steps = shrinking * _STEPS
            pilots = guides.take(
                np.tile(rng.integers(len(guides.x), size=_PILOT_DRAWS), len(steps))
            )
            orbits = self.orbits(pilots, rng, steps.repeat(_PILOT_DRAWS))
            # A normal posterior's points lie this far apart, and longer paths gain nothing.
            reach = np.sum(orbits.weights * np.minimum(np.abs(orbits.times), 2) ** 2, axis=1)
            travel = reach.reshape(len(steps), -1).mean(axis=1)
            self.step = float(steps[travel.argmax()])
            if travel.argmax() < len(steps) - 1 and travel.max() > steps[-1] ** 2:
                return

    def _force(self, at: Start) -> Floats:
        """Return the whitened gradient or, without one, that of a Student density like it."""
        if self.density.has_gradient:
            force = self.metric.pulled(at.gradients[:, self.coordinates])
        else:
            force = self.metric.inward(self.metric.centre - at.x[:, self.coordinates])
            squares = np.square(force).sum(axis=1, keepdims=True)
            force *= (_STUDENT_DOF + self.dim) / (_STUDENT_DOF + squares)
        return np.clip(force, -_STRONGEST_FORCE, _STRONGEST_FORCE)

    @np.errstate(all="ignore")
    def orbits(self, start: Start, rng: np.random.Generator, steps: Floats | None = None) -> Orbits:
        """Go back from each start by a random number of steps, and forward by the rest."""
        count = len(start.x)
        steps = self.step * rng.uniform(*_JITTER, count) if steps is None else steps
        behind = rng.integers(POINTS, size=count)
        first_momenta = rng.standard_normal((count, self.dim))
        first_force = self._force(start)
        x = np.empty((count, POINTS, start.x.shape[1]))
        logs, kinetic = np.empty((2, count, POINTS))
        x[:, 0], logs[:, 0] = start.x, start.logs
        kinetic[:, 0] = np.einsum("ij,ij->i", first_momenta, first_momenta) / 2
        position, momenta, force = start.x.copy(), -first_momenta, first_force.copy()
        halves = steps[:, None] / 2
        for point in range(1, POINTS):
            turning = behind == point - 1
            position[turning] = start.x[turning]
            momenta[turning] = first_momenta[turning]
            force[turning] = first_force[turning]
            momenta += halves * force
            position[:, self.coordinates] += self.metric.outward(2 * halves * momenta)
            reached = Start.at(self.density, position)
            force = self._force(reached)
            momenta += halves * force
            x[:, point], logs[:, point] = position, reached.logs
            kinetic[:, point] = np.einsum("ij,ij->i", momenta, momenta) / 2
        order = np.arange(POINTS)
        places = np.where(order <= behind[:, None], -order, order - behind[:, None])
        velocities = self.metric.outward(first_momenta)
        return Orbits(x, logs, probabilities(logs - kinetic), velocities, places * steps[:, None])


def probabilities(logs: Floats) -> Floats:
    """Normalise each row of log weights, whose first is finite."""
    logs = np.where(logs < np.inf, logs, -np.inf)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def picked(weights: Floats, rng: np.random.Generator) -> Indices:
    """Draw a place in each row, with these probabilities."""
    passed = weights.cumsum(axis=1) < rng.random((len(weights), 1))
    return np.where(passed.all(axis=1), 0, passed.sum(axis=1))
