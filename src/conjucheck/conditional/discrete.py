"""Straight lines along each discrete coordinate, with all the others held."""

from collections.abc import Iterator

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.conditional.orbits import Start, probabilities
from conjucheck.conditional.scale import Scale
from conjucheck.solving.chart import Chart

_POINTS = 6
# Each draw gets this many evaluations, or else this share of all its lines.
_BUDGET, _LEAST_SHARE = 24, 0.25
_BLOCK_VALUES = 400_000


def discrete_lines(
    chart: Chart,
    guides: Start,
    scale: Scale,
    start: Start,
    draws: Indices,
    rng: np.random.Generator,
) -> Iterator[tuple[int, Indices, Floats, Floats]]:
    """Yield a discrete coordinate, some draws, its values on their lines, and the weights."""
    coordinates = np.flatnonzero(chart.is_discrete).tolist()
    ranges = [_range(chart, guides, each) for each in coordinates]
    cost = sum(min(high - low, _POINTS - 1) for low, high in ranges)
    share = max(_BUDGET / max(cost, 1), _LEAST_SHARE)
    size = max(_BLOCK_VALUES // chart.dim, 1)
    for coordinate, (low, high) in zip(coordinates, ranges, strict=True):
        spread = scale.spread[chart.column_of[coordinate]]
        chosen = draws[rng.random(len(draws)) < share]
        if high - low < _POINTS:  # the line is the whole range
            own = start.x[chosen, coordinate]
            chosen = chosen[(low <= own) & (own <= high)]
        for block in filter(len, np.array_split(chosen, len(chosen) // size + 1)):
            line = _line(start.x[block, coordinate], spread, low, high, rng)
            logs = np.tile(start.logs[block, None], line.shape[1])
            x = start.x[block]
            for point in range(1, line.shape[1]):
                x[:, coordinate] = line[:, point]
                logs[:, point] = chart.density.log_density(x)
            yield coordinate, block, line, probabilities(logs)


def _range(chart: Chart, guides: Start, coordinate: int) -> tuple[int, int]:
    """Return the values that the guides have, and the next ones if those are possible."""
    own = guides.x[:, coordinate]
    ends = []
    for end, outward in ((own.min(), -1), (own.max(), 1)):
        beyond = guides.x[own == end][:8]
        beyond[:, coordinate] += outward
        is_possible = np.isfinite(chart.density.log_density(beyond)).any()
        ends.append(int(end + outward * is_possible))
    return ends[0], ends[1]


def _line(own: Floats, spread: float, low: int, high: int, rng: np.random.Generator) -> Floats:
    if high - low < _POINTS:
        return low + (own[:, None] - low + np.arange(high - low + 1)) % (high - low + 1)
    # Steps of every size up to this, so that no set of values is closed to them.
    steps = rng.integers(1, max(round(1.5 * spread), 1) + 1, size=(len(own), 1))
    behind = rng.integers(_POINTS, size=(len(own), 1))
    places = (behind + np.arange(_POINTS)) % _POINTS - behind
    return own[:, None] + steps * places
