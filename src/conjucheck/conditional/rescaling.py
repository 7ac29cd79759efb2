"""Look for mass at another scale about the same centre, such as the slab around a spike.

Such a part has no peak of its own, so no climb finds it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.conditional.orbits import Flow, Start
from conjucheck.solving.chart import Chart

_FACTORS = 2.0 ** np.outer([-1, 1], np.arange(1.5, 13)).ravel()
_IMAGES = 16
_MOST_SETS = 24
# The middle 80% of the images have at least this share of their median weight as their mass.
_SHARE = 0.3
# A part must hold so many effective draws' worth of mass, or correct chains may miss it too.
_EXPECTED_VISITS = 7


class Part(NamedTuple):
    """Some coordinates, the factor on their scale, and the least mass that lies there."""

    coordinates: Indices
    factor: float
    mass: float


@np.errstate(all="ignore")
def missed_scale(
    chart: Chart, flow: Flow, draws: Start, effective: float, rng: np.random.Generator
) -> Part | None:
    """Return the heaviest part that has far too few draws.

    Under a map T, the mean of p(Tx) |det T| / p(x) over draws is the mass of their image.
    """
    continuous = np.flatnonzero(~chart.is_discrete)
    centre, sds = np.zeros((2, chart.dim))
    centre[continuous], sds[continuous] = np.median(draws.x[:, continuous], axis=0), flow.metric.sds
    centre[np.abs(centre) < 0.1 * sds] = 0  # a spike is narrower than the error of a median
    some = draws.take(rng.integers(len(draws.x), size=_IMAGES))
    found = []
    for own in _sets(chart, continuous):
        images = np.tile(some.x, (len(_FACTORS), 1, 1))
        images[:, :, own] = centre[own] + _FACTORS[:, None, None] * (some.x - centre)[:, own]
        logs = chart.density.log_density(images.reshape(-1, chart.dim)).reshape(-1, _IMAGES)
        weights = np.exp(np.median(logs - some.logs, axis=1) + len(own) * np.log(_FACTORS))
        masses = _SHARE * weights / (1 + _SHARE * weights)
        radii = np.sort(np.linalg.norm((draws.x[:, own] - centre[own]) / sds[own], axis=1))
        ends: Floats = np.outer(np.quantile(radii, [0.1, 0.9]), _FACTORS)
        visits = np.diff(radii.searchsorted(ends), axis=0)[0] / len(radii)
        is_missed = (visits < masses / 5) & (masses * effective > _EXPECTED_VISITS)
        found += [
            Part(own, *each) for each in zip(_FACTORS[is_missed], masses[is_missed], strict=True)
        ]
    return max(found, key=lambda each: each.mass, default=None)


def _sets(chart: Chart, continuous: Indices) -> Iterator[Indices]:
    """Yield all the coordinates, those of each variable, and single ones, up to a limit."""
    variables = [own for own in chart.coordinates if not chart.is_discrete[own[0]]]
    sets = dict.fromkeys(map(tuple, [continuous, *variables, *continuous[:, None]]))
    yield from map(np.array, list(sets)[:_MOST_SETS])
