"""Search for a mode that the chains did not visit. No line through their draws would reach it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, expit, logsumexp

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.conditional.climbing import climbed, moved, slopes_at
from conjucheck.conditional.orbits import Flow, Start
from conjucheck.core.variables import join, split
from conjucheck.solving.chart import Chart
from conjucheck.solving.probes import scattered
from conjucheck.solving.section import whole_of

_FROM_DRAWS = 4
_SPREADS = np.array([4, 10, 30]).repeat(6)
_ALONG_DIAGONAL = np.outer([-1, 1], [5, 10, 20, 40]).ravel()
_MOST_IMAGED = 12
_MOST_WEIGHED = 4
# Past this dimension, a mode is taken to have the draws' own shape.
_LARGEST_CURVED = 1500
_WEIGHING_DRAWS = 200
# Two peaks are apart if the log density dips by this much between them.
_VALLEY = 1.0
# A mode matters if it has the first share of the mass, and adds the second to a mass or a variance.
_LEAST_MASS, _LEAST_EFFECT = 1e-4, 0.03
# In logarithms, for each dimension: how far apart two estimates of one mass can be.
_MISFIT = 0.05


class Mode(NamedTuple):
    """A peak, roughly its share of the posterior, and its share of the draws."""

    x: Floats
    mass: float
    visits: float


@np.errstate(all="ignore")
def missed_mode(chart: Chart, flow: Flow, draws: Start, rng: np.random.Generator) -> Mode | None:
    """Return the heaviest mode that was found and has far too few of the draws."""
    own = draws.x[rng.integers(len(draws.x), size=_FROM_DRAWS)]
    peaks, heights = climbed(flow, np.vstack([own, *_starts(chart, flow, own[:1], rng)]))
    order = np.argsort(-heights[_FROM_DRAWS:]) + _FROM_DRAWS
    rivals = order[np.isfinite(heights[order])]
    for seen in range(_FROM_DRAWS):
        rivals = _apart(flow, peaks, heights, rivals, seen)
    if not len(rivals):
        return None
    home = peaks[heights[:_FROM_DRAWS].argmax()]
    known = _weighed(flow, home, None, draws, rng)[0]
    known = max(known, _log_mass(flow, draws) - _MISFIT * flow.dim)
    found = []
    for _ in range(_MOST_WEIGHED):
        if not len(rivals):
            break
        peak = peaks[rivals[0]]
        log_mass, visits = _weighed(flow, peak, home, draws, rng)
        mass = float(expit(log_mass - known))
        distance = np.abs(peak[flow.coordinates] - flow.metric.centre) / flow.metric.sds
        matters = mass > _LEAST_MASS and mass * (1 + distance.max() ** 2) > _LEAST_EFFECT
        if matters and visits < mass / 3:
            found.append(Mode(peak, mass, visits))
        rivals = _apart(flow, peaks, heights, rivals[1:], rivals[0])
    return max(found, key=lambda each: each.mass, default=None)


def _starts(chart: Chart, flow: Flow, draw: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Yield draws of the prior, dispersed points, and mirrored and permuted images of a draw."""
    with suppress(UnsupportedError):  # only the draws have a density
        yield scattered(whole_of(chart), rng).starts[:: 1 if chart.density.has_gradient else 4]
    yield moved(flow, draw, _SPREADS[:, None] * rng.standard_normal((len(_SPREADS), flow.dim)))
    # Random directions seldom move all the entries of a vector alike.
    diagonal = flow.metric.inward(np.outer(_ALONG_DIAGONAL, flow.metric.sds))
    yield moved(flow, draw, diagonal)
    named = split(chart.constrain(draw), chart.variables)
    continuous = [each.name for each in chart.variables if not each.discrete]
    images = [{name: -named[name]} for name in continuous[:_MOST_IMAGED]]
    images.append({name: -own for name, own in named.items() if np.any(own < 0)})
    # The components of a mixture lie along axes of one length.
    for length in sorted({size for each in chart.variables for size in each.shape} - {1})[:3]:
        images.append({name: _rolled(named[name], length) for name in continuous})
    columns = np.vstack([join(named | image, chart.variables) for image in images])
    x = chart.unconstrain(columns)
    yield x[np.isfinite(x).all(axis=1)]


def _rolled(values: Floats, length: int) -> Floats:
    return np.roll(values, 1, [axis for axis, size in enumerate(values.shape) if size == length])


def _apart(
    flow: Flow, peaks: Floats, heights: Floats, rivals: np.ndarray, other: int
) -> np.ndarray:
    """Keep the rivals that a valley, or another discrete value, parts from the other peak."""
    gaps = peaks[other] - peaks[rivals]
    moves = np.zeros(gaps.shape)
    moves[:, flow.coordinates] = gaps[:, flow.coordinates]
    is_apart = np.any(moves != gaps, axis=1)
    floor = np.minimum(heights[rivals], heights[other]) - _VALLEY
    for share in (0.5, 0.25, 0.75, 0.1, 0.9):
        is_apart |= flow.density.log_density(peaks[rivals] + share * moves) < floor
    return rivals[is_apart]


def _log_mass(flow: Flow, draws: Start) -> float:
    """Estimate the log of the mass that the draws cover, from a normal distribution's entropy."""
    held = np.delete(draws.x, flow.coordinates, axis=1)
    shares = [np.unique(own, return_counts=True)[1] / len(own) for own in held.T]
    discrete = -sum(float(own @ np.log(own)) for own in shares)
    normal = flow.dim * math.log(2 * math.pi * math.e) / 2 + flow.metric.log_volume
    return float(np.median(draws.logs)) + normal + discrete


def _weighed(
    flow: Flow, peak: Floats, home: Floats | None, draws: Start, rng: np.random.Generator
) -> tuple[float, float]:
    """Return the log mass about a peak, by importance sampling, and the share of the draws there.

    A spike at the neck of a funnel then weighs nothing, however high it is. Points that are nearer
    to the draws' own peak, `home`, do not count.
    """
    curvatures, axes = np.ones(flow.dim), None
    if flow.dim <= _LARGEST_CURVED:
        step = 0.1 * np.eye(flow.dim)
        behind, ahead = (slopes_at(flow, moved(flow, peak[None], way))[1] for way in (-step, step))
        bends = (behind - ahead) / 0.2
        if not np.isfinite(bends + bends.T).all():
            return -math.inf, 0.0
        curvatures, axes = np.linalg.eigh((bends + bends.T) / 2)
    roots = np.sqrt(np.maximum(np.abs(curvatures), 0.01))

    def is_about(x: Floats) -> np.ndarray:
        gaps = flow.metric.inward((x - peak)[:, flow.coordinates])
        own = (gaps if axes is None else gaps @ axes) * roots
        is_near = np.square(own).sum(axis=1) < chdtri(flow.dim, 0.01)
        if home is None:
            return is_near
        from_home = flow.metric.inward((x - home)[:, flow.coordinates])
        return is_near & (np.square(gaps).sum(axis=1) <= np.square(from_home).sum(axis=1))

    normals = rng.standard_normal((_WEIGHING_DRAWS, flow.dim))
    points = moved(flow, peak[None], normals / roots if axes is None else normals / roots @ axes.T)
    logs = np.where(is_about(points), flow.density.log_density(points), -np.inf)
    ratios = logs + (np.square(normals).sum(axis=1) + flow.dim * math.log(2 * math.pi)) / 2
    log_volume = flow.metric.log_volume - np.log(roots).sum() - math.log(_WEIGHING_DRAWS)
    return float(logsumexp(ratios) + log_volume), float(is_about(draws.x).mean())
