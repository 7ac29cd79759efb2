"""Bounds that a model states by a density of 0, turned into bounds of its coordinates."""

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.core.density import Wrapped
from conjucheck.core.supports import interval
from conjucheck.solving.chart import Chart
from conjucheck.solving.probes import Probes, far_moves
from conjucheck.solving.section import Section

_MOST_COORDINATES = 40
_DISTANCES = np.array([0.5, 2, 8, 25, 1e3, 1e6])
# A density that ends so far out, or so far down, and at no round number, has only overflowed.
_SATURATED, _DEEP = 30, 1e6


class Confined(Wrapped):
    """A density in which some coordinates stretch only from one wall to the other."""

    def __init__(
        self, chart: Chart, coordinates: Indices, low: Floats, high: Floats, start: Floats
    ) -> None:
        super().__init__(chart.density)
        self._coordinates = coordinates
        self._old = chart.support_of(coordinates)
        self._new = interval(low, high)
        self.start = self.inward(start[None])[0]

    @np.errstate(all="ignore")
    def inward(self, x: Floats) -> Floats:
        """Map the model's points to ours."""
        found = x.copy()
        values = self._old.constrain(x[:, self._coordinates])
        found[:, self._coordinates] = self._new.unconstrain(values)
        return found

    @np.errstate(all="ignore")
    def _outward(self, x: Floats) -> Floats:
        found = x.copy()
        values = self._new.constrain(x[:, self._coordinates])
        found[:, self._coordinates] = self._old.unconstrain(values)
        return found

    @np.errstate(all="ignore")
    def _corrected(self, logs: Floats, x: Floats, theirs: Floats) -> Floats:
        own = self._coordinates
        changes = self._new.log_jacobian(x[:, own]) - self._old.log_jacobian(theirs[:, own])
        return np.nan_to_num(logs + changes.sum(axis=1), nan=-np.inf, neginf=-np.inf)

    def log_density(self, x: Floats) -> Floats:
        """Return the log density."""
        theirs = self._outward(x)
        return self._corrected(self.source.log_density(theirs), x, theirs)

    @np.errstate(all="ignore")
    def with_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the log density and its gradient."""
        own = self._coordinates
        theirs = self._outward(x)
        logs, gradients = self.source.with_gradient(theirs)
        by_jacobian = self._old.gradient(theirs[:, own], 0 * x[:, own])
        slopes = self._old.gradient(theirs[:, own], 1 + 0 * x[:, own]) - by_jacobian
        slopes = np.sign(slopes) * np.exp(self._old.log_jacobian(theirs[:, own]))
        gradients[:, own] = self._new.gradient(
            x[:, own], (gradients[:, own] - by_jacobian) / slopes
        )
        return self._corrected(logs, x, theirs), gradients

    def constrain(self, x: Floats) -> Floats:
        """Return the variables' values."""
        return self.source.constrain(self._outward(x))

    def unconstrain(self, columns: Floats) -> Floats:
        """Undo `constrain`."""
        return self.inward(self.source.unconstrain(columns))

    def prior_points(self, size: int, rng: np.random.Generator) -> Floats:
        """Return draws of the prior, which are NaN beyond a wall."""
        return self.inward(self.source.prior_points(size, rng))


@np.errstate(all="ignore")
def confined(section: Section, probes: Probes, rng: np.random.Generator) -> Confined | None:
    """Return the density within any walls that stand at fixed values of single parameters."""
    chart = section.chart
    own = np.flatnonzero((chart.column_of >= 0) & ~chart.is_discrete)
    point = probes.typical[0]
    moves = np.where(chart.is_discrete, 0, far_moves(section, rng))
    if len(own) > _MOST_COORDINATES or np.isfinite(section.log_density(point + moves)).all():
        return None
    low, high = chart.low[chart.column_of], chart.high[chart.column_of]
    is_walled = np.zeros(chart.dim, dtype=bool)
    for coordinate in own.tolist():
        for sign in (-1, 1):
            if (wall := _wall(section, probes.typical, coordinate, sign)) is not None:
                inside = chart.support_of(np.array([coordinate])).constrain(point[coordinate])
                (low if wall < inside else high)[coordinate] = wall
                is_walled[coordinate] = True
    if not is_walled.any():
        return None
    return Confined(chart, np.flatnonzero(is_walled), low[is_walled], high[is_walled], point)


def _wall(section: Section, points: Floats, coordinate: int, sign: int) -> float | None:
    """Return the value beyond which the parameter has no density, whatever the others are."""
    chart = section.chart

    def heights(values: Floats, point: Floats = points[0]) -> Floats:
        return section.part(np.array([coordinate]), point).log_density(values[:, None])

    distances = (
        _DISTANCES[_DISTANCES < _SATURATED] if chart.is_logarithm[coordinate] else _DISTANCES
    )
    tried = points[0, coordinate] + sign * np.append(0, distances)
    found = heights(tried)
    if np.isfinite(found[-1]):
        return None
    last = np.flatnonzero(np.isfinite(found))[-1]
    inside, outside = tried[last : last + 2]
    for halving in range(90):
        middle = np.array([(inside + outside) / 2])
        inside, outside = (
            (middle[0], outside) if np.isfinite(heights(middle)[0]) else (inside, middle[0])
        )
        is_due = halving in (8, 89)
        if is_due and not all(
            _ends_between(heights(np.array([inside, outside]), each)) for each in points
        ):
            return None
    # Beyond a mere hole, the density goes on.
    if np.isfinite(heights(outside + sign * np.geomspace(1e-4, 25, 60))).any():
        return None
    wall = float(chart.support_of(np.array([coordinate])).constrain(np.array([inside]))[0])
    rounded = float(f"{wall:.9g}") if abs(wall) > 1e-18 else 0.0
    if abs(rounded - wall) <= 1e-14 * abs(wall) + 1e-18:
        return rounded
    near, nearer = heights(inside - sign * np.array([1.0, 0.0]))
    is_overflow = nearer < found[0] - _DEEP or (
        abs(inside) > _SATURATED and abs(near - nearer) < 1e-6
    )
    return None if is_overflow else wall


def _ends_between(heights: Floats) -> bool:
    return bool(np.isfinite(heights[0]) and not np.isfinite(heights[1]))


def walled_off(section: Section, probes: Probes, rng: np.random.Generator) -> list[str]:
    """Return the variables that leave the support when they alone move by a modest amount."""
    chart = section.chart
    found = []
    for variable, own in zip(chart.variables, chart.coordinates, strict=True):
        moved = probes.typical[0, own] + 2 * rng.standard_normal((20, len(own)))
        if not variable.discrete and np.isneginf(section.part(own).log_density(moved)).mean() > 0.1:
            found.append(variable.name)
    return found
