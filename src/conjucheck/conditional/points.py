"""Draws in a model's own coordinates, with what their digits leave unknown."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats
from conjucheck.base.rounding import Rounding
from conjucheck.conditional.orbits import Start
from conjucheck.core.findings import Finding
from conjucheck.core.posterior import discrete_columns, locate
from conjucheck.solving.chart import Chart
from conjucheck.solving.constraints import broken

_NUDGES = 20
_MOST_NUDGED = 2000
_BLURRED_DRAWS = 200
# Nearer to a bound than this, a model's own arithmetic can fail.
_AT_BOUND = 1e-13
# What a draw without coordinates could add to a score.
_WEIGHT_OF_UNUSABLE = 8


@dataclass(frozen=True, eq=False)
class Points:
    """A run's draws, one after another.

    Attributes
    ----------
    start : Start
    is_usable : ndarray
        Whether a draw has coordinates and a density. One that was rounded onto a bound has not.
    steps : ndarray, shape (draw, column)
        How finely each value was saved.
    blur : float
        The variance that rounding adds, summed over all directions, in the posterior's own units.
    """

    start: Start
    is_usable: NDArray[np.bool_]
    steps: Floats
    blur: float

    @property
    def slack(self) -> float:
        """The bias that rounding could cause in the mean of a score."""
        return self.blur + _WEIGHT_OF_UNUSABLE * (1 - self.is_usable.mean())


def flaws_of(chart: Chart, values: Floats) -> list[Finding]:
    """Say where (chain, draw, column) values cannot be values of the model's variables."""
    labels = chart.labels
    if found := locate(~np.isfinite(values), "Values that are NaN or infinite", values, labels):
        return found
    is_fraction = discrete_columns(chart.variables) & (values != np.rint(values))
    if found := locate(is_fraction, "Values that are not whole numbers", values, labels):
        return found
    rows = values.reshape(-1, len(labels))
    is_outside = (rows < chart.low) | (rows > chart.high)
    if is_outside.any():  # a bound need not lie on the grid to which the values were rounded
        steps = _steps(chart, rows)
        is_outside = (rows + steps / 2 < chart.low) | (rows - steps / 2 > chart.high)
        is_outside |= (rows < 0) & (chart.low == 0)
    what = "Values outside their variable's bounds"
    if found := locate(is_outside.reshape(values.shape), what, values, labels):
        return found
    if not chart.tangles:
        return []
    is_broken = broken(chart, range(len(chart.variables)), rows).reshape(values.shape)
    return locate(is_broken, "Values that break a constraint of the model", values, labels)


@np.errstate(all="ignore")
def points_of(chart: Chart, rows: Floats, rng: np.random.Generator) -> Points:
    """Return the points of (draw, column) values that have no flaw."""
    x = chart.unconstrain(rows)
    has_coordinates = np.isfinite(x).all(axis=1)
    start = Start.at(chart.density, np.where(has_coordinates[:, None], x, chart.density.start))
    is_usable = has_coordinates & np.isfinite(start.logs)
    steps = _steps(chart, rows)
    some = np.flatnonzero(is_usable)[:: len(rows) // _BLURRED_DRAWS + 1]
    moves = steps[some] * rng.uniform(-0.5, 0.5, steps[some].shape)
    sides = [_log_density(chart, rows[some] + sign * moves) for sign in (1, -1)]
    drops = 2 * start.logs[some] - sides[0] - sides[1]
    drops = drops[np.isfinite(drops)]
    return Points(start, is_usable, steps, float(np.abs(drops).mean()) if len(drops) else 0.0)


@np.errstate(all="ignore")
def without_density(
    chart: Chart, rows: Floats, points: Points, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Mark the draws at which the density is 0, however they were rounded."""
    left = np.flatnonzero(~points.is_usable)[:_MOST_NUDGED]
    near = np.maximum(points.steps[left], _AT_BOUND * np.maximum(np.abs(rows[left]), 1))
    is_at_bound = (rows[left] - near < chart.low) | (rows[left] + near > chart.high)
    has_coordinates = np.isfinite(chart.unconstrain(rows[left])).all(axis=1)
    left = left[has_coordinates & ~is_at_bound.any(axis=1)]
    for _ in range(_NUDGES):
        if len(left):
            moves = points.steps[left] * rng.uniform(-1, 1, rows[left].shape)
            left = left[~np.isfinite(_log_density(chart, rows[left] + moves))]
    return np.isin(np.arange(len(rows)), left)


def _log_density(chart: Chart, rows: Floats) -> Floats:
    x = chart.unconstrain(rows)
    has_coordinates = np.isfinite(x).all(axis=1)
    logs = chart.density.log_density(np.where(has_coordinates[:, None], x, chart.density.start))
    return np.where(has_coordinates, logs, np.nan)


def _steps(chart: Chart, rows: Floats) -> Floats:
    """Return the grid of each value: that of its digits, or the one that ties with others show."""
    steps = np.zeros(rows.shape)
    gaps = np.diff(np.sort(rows, axis=0), axis=0)
    distinct = 1 + np.count_nonzero(gaps, axis=0)
    whole_draws = len(np.unique(rows @ np.sqrt(2 + np.arange(rows.shape[1]))))
    for variable, own in zip(chart.variables, chart.columns, strict=True):
        if variable.discrete:
            continue
        steps[:, own] = Rounding.of(rows[:, own]).step(rows[:, own])
        for column in own[(distinct[own] > 1) & (distinct[own] < 0.9 * whole_draws)]:
            seen = np.quantile(gaps[gaps[:, column] > 0, column], 0.25)
            steps[:, column] = np.maximum(steps[:, column], seen)
    return steps
