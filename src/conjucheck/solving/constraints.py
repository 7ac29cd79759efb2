"""Find values that break a constraint between a variable's entries, such as an order or a sum."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from conjucheck.base.arrays import Floats, slices
from conjucheck.base.rounding import Rounding
from conjucheck.solving.chart import Chart

_NUDGES, _MOST_NUDGED = 40, 5000


@np.errstate(all="ignore")
def broken(
    chart: Chart, numbers: Sequence[int], points: Floats, held: Floats | None = None
) -> NDArray[np.bool_]:
    """Mark an entry of each point that is not within its rounding of a possible one.

    The points have the columns of the variables with these numbers. Any others are as in `held`.
    """
    columns = np.concatenate([chart.columns[number] for number in numbers])
    places = slices([chart.variables[number].size for number in numbers])
    steps = np.hstack([Rounding.of(points[:, own]).step(points[:, own]) for own in places])
    steps += 1e-7 * np.abs(points)  # they may have been computed in float32
    for number, own in zip(numbers, places, strict=True):
        steps[:, own] *= not chart.variables[number].discrete
    # Mending a sum moves each entry by up to the errors of all.
    allowed = np.hstack(
        [2 * steps[:, own] + 2 * steps[:, own].sum(axis=1, keepdims=True) for own in places]
    )
    low, high = np.nextafter(chart.low[columns], 1), np.nextafter(chart.high[columns], 0)
    rng = np.random.default_rng(0)
    left = np.arange(len(points))
    found = np.zeros(points.shape, dtype=bool)
    for trial in range(_NUDGES):
        moved = points[left] + (trial > 0) * steps[left] * rng.uniform(-1, 1, steps[left].shape)
        whole = np.tile(np.zeros(len(chart.labels)) if held is None else held, (len(left), 1))
        whole[:, columns] = np.clip(moved, low, high)
        again = chart.constrain(chart.unconstrain(whole))[:, columns]
        is_off = ~(np.abs(again - points[left]) <= allowed[left] + 1e-300)
        found[left] = is_off
        left = left[is_off.any(axis=1)][:_MOST_NUDGED]
        if not len(left):
            break
    found &= np.isin(columns, np.concatenate([each.columns for each in chart.tangles.values()]))
    is_first = found & (found.cumsum(axis=1) == 1)
    return is_first if len(left) else np.zeros_like(found)
