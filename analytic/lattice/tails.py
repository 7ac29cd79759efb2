"""What the ridges say of the tails: whether there is a posterior, and which moments it has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from conjucheck.analytic.lattice.integrand import Derived, Integrand, Nodes, Space
from conjucheck.analytic.lattice.ridges import End, Ridge
from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import ImproperError, UnsupportedError

# The log of a share of an integral that no figure can show.
_NEGLIGIBLE = -25
_UNDERFLOW = -650
# A ridge that ends within so many sd says nothing of its tail.
_SHORTEST = 3
# A slope that is nearer to 0 cannot be told from it. Optimising other coordinates adds an error.
_FLAT_ALONE, _FLAT = 2e-4, 0.01
# The least slope of a column's logarithm that counts as growth, and the log of 20 scales.
_GROWTH, _FAR = 0.025, 3


class Tails(NamedTuple):
    """What is known of the columns before any integration.

    Attributes
    ----------
    orders : ndarray of int
        The highest of the moments 0, 1, 2 and 4 that each column has.
    centres, scales : ndarray
        Where each column lies, and how far it spreads, roughly.
    points, logs : ndarray
        The ridges' points, and the log of the share that each adds to the mass or to a variance.
    lost : float
        The share of a mean or a variance that lies beyond what floats can compute.
    is_unsure : bool
        Whether a mean or a variance counts as missing only because its tail could not be followed.
    """

    orders: Indices
    centres: Floats
    scales: Floats
    points: list[Floats]
    logs: list[Floats]
    lost: float
    is_unsure: bool


@np.errstate(all="ignore")
def read_tails(integrand: Integrand, ridges: Sequence[Ridge]) -> Tails:
    """Raise `UnsupportedError` for an improper density, and otherwise describe its tails."""
    for ridge in ridges:
        _require_decay(ridge, integrand)
    every = [integrand.nodes(np.array(ridge.points)) for ridge in ridges]
    near = Nodes.joined([nodes.take(slice(2)) for nodes in every])
    means, variances = integrand.moments(near)
    centres = np.nan_to_num(means[0], posinf=0, neginf=0)
    scales = np.sqrt(variances[0] + np.square(means - centres).max(axis=0))
    scales = np.where((scales > 0) & (scales < np.inf), scales, 1)
    orders = np.full(len(centres), 4)
    shares = []
    lost = 0.0
    is_unsure = False
    for ridge, nodes in zip(ridges, every, strict=True):
        logs = _log_shares(ridge)[:, None]
        sizes = {
            order: integrand.log_sizes(nodes, centres, order) - order * np.log(scales)
            for order in (4, 2, 1)
        }
        for order, size in sizes.items():
            diverges, may_diverge = _divergence(ridge, size, order, integrand)
            is_unsure |= order <= 2 and bool(may_diverge.any())
            is_infinite = np.any(size == np.inf, axis=0) | diverges | may_diverge
            orders[is_infinite] = np.minimum(orders[is_infinite], order // 2)
        shares.append((logs, sizes))
    tilted = []
    for ridge, (logs, sizes) in zip(ridges, shares, strict=True):
        size = np.select([orders >= 2, orders == 1], [sizes[2], sizes[1]], 0)
        tilted.append(logs[:, 0] + np.maximum(size.max(axis=1), 0))
        if ridge.end == End.LIMIT:
            lost += _lost(ridge, integrand, size, tilted[-1])
    return Tails(
        orders, centres, scales, [nodes.points for nodes in every], tilted, lost, is_unsure
    )


def _lost(ridge: Ridge, integrand: Integrand, sizes: Floats, tilted: Floats) -> float:
    """Estimate the share of a moment that a straight line beyond the ridge's limit gets wrong."""
    logs = _log_shares(ridge)
    if ridge.distances[-1] > 1e6 * ridge.width:  # this tail is a power, which no line follows
        return 100 * float(np.exp(tilted[-1]))
    # Beyond the limit the details stay as they are, which is wrong if they still grow.
    is_growing = integrand.is_random & (sizes[-1] > sizes[-2] + 0.1)
    lost = np.exp(logs[-1] + sizes[-1, is_growing]).max(initial=0)
    if logs[-1] < logs[-2]:  # a moment can still have a share where the weights underflow
        rate = (tilted[-1] - tilted[-2]) / (logs[-1] - logs[-2])
        lost += 100 * np.exp(tilted[-1] + rate * (_UNDERFLOW - logs[-1]))
    return float(lost)


def _log_shares(ridge: Ridge) -> Floats:
    """Return the log of the mass within a factor of e of each point's distance, as a share."""
    return np.array(ridge.logs) - max(ridge.logs) + np.log1p(ridge.distances / ridge.width)


def _last_slopes(ridge: Ridge, sizes: Floats, space: Space) -> tuple[Floats, Floats, float]:
    """Return the last two slopes of the ridge plus the sizes, and the least that is surely not 0.

    A logarithm has straight tails. Any other coordinate has them against its own logarithm.
    """
    distances = ridge.distances[1:]
    logs = np.array(ridge.logs)[1:, None] + sizes[1:]
    if not space.is_logarithm[ridge.coordinate]:
        distances = np.log(distances)
        logs += distances[:, None]
    # The halving steps before a limit are too short for a slope.
    rows = [len(distances) - 1]
    for row in range(len(distances) - 2, -1, -1):
        if distances[rows[-1]] - distances[row] > 0.5 or row < 3 - len(rows):
            rows.append(row)
    rows = rows[2::-1]
    slopes = np.diff(logs[rows], axis=0) / np.diff(distances[rows])[:, None]
    return slopes[0], slopes[-1], 4 * ridge.noise + (_FLAT if ridge.frame.size else _FLAT_ALONE)


def _is_levelling(before: Floats, last: Floats, flat: float) -> np.ndarray:
    """Tell where a fall is slowing so quickly that it could still come to an end."""
    return last - before > np.maximum(-last, 10 * flat)


def _is_growing(ridge: Ridge, distances: Floats, space: Space) -> np.ndarray:
    """Mark the columns that move outward, from the log of their distances in units of their scales.

    One that is still near its centre may only waver, so it must have risen twice in a row.
    """
    before, last, _ = _last_slopes(ridge, np.maximum(distances, -1), space)
    own_before, own_last, _ = _last_slopes(ridge, np.zeros((len(distances), 1)), space)
    is_far = distances[-1] > _FAR
    return (last > own_last + _GROWTH) & (is_far | (before > own_before + _GROWTH))


def _divergence(
    ridge: Ridge, sizes: Floats, order: int, integrand: Integrand
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the columns for which the density times the sizes has no integral, and may have none."""
    if ridge.end == End.WALL or len(ridge.points) < 3:
        return np.zeros(sizes.shape[1], dtype=bool), np.zeros(sizes.shape[1], dtype=bool)
    before, last, flat = _last_slopes(ridge, sizes, integrand.space)
    is_level = last > -flat
    is_turning = np.where(is_level, last < before - 10 * flat, _is_levelling(before, last, flat))
    is_turning &= is_level | (ridge.end == End.LIMIT)
    # A column that has stopped growing has its moments if the density has an integral at all.
    is_growing = _is_growing(ridge, sizes / order, integrand.space) & ~integrand.is_bounded
    return is_growing & is_level & ~is_turning, is_growing & is_turning


def _require_decay(ridge: Ridge, integrand: Integrand) -> None:
    space = integrand.space
    if ridge.end != End.LIMIT:
        return
    if len(ridge.points) < 3 or ridge.distances[-1] < _SHORTEST * max(ridge.width, 1e-3) < 1:
        raise _out_of_reach(ridge, space)
    before, last, flat = _last_slopes(ridge, np.zeros((len(ridge.points), 1)), space)
    if last[0] < -flat:
        if integrand.is_proper or not _is_levelling(before, last, flat):
            return
        raise _out_of_reach(ridge, space)
    if not integrand.is_proper and last[0] > before[0] - 10 * flat:
        name = space.names[ridge.coordinate]
        raise ImproperError(
            f"The posterior is improper: its mass does not fall off as {name!r} "
            f"{_way(ridge)}. Give {name!r} a proper prior."
        )
    if _log_shares(ridge)[-1] > _NEGLIGIBLE:
        raise _out_of_reach(ridge, space)


def _way(ridge: Ridge) -> str:
    return "grows" if ridge.sign > 0 else "shrinks"


def _out_of_reach(ridge: Ridge, space: Space) -> UnsupportedError:
    name = space.names[ridge.coordinate]
    return UnsupportedError(
        f"As {name!r} {_way(ridge)}, the density can no longer be computed accurately before "
        f"its tail has fallen off, so the posterior may be improper. A tighter prior may help."
    )


class Extended(Derived):
    """The integrand, continued in a straight line beyond the end of a ridge that met a limit."""

    def __init__(self, source: Integrand, ridge: Ridge) -> None:
        super().__init__(source)
        self._coordinate = ridge.coordinate
        self._sign = ridge.sign
        last = max(int(ridge.distances.searchsorted(ridge.quiet + 1e-9)) - 1, 1)
        self._limit = ridge.points[last][ridge.coordinate]
        distances = ridge.distances
        earlier = max(int(distances.searchsorted(distances[last] - 2)) - 1, 0)
        length = distances[last] - distances[earlier]
        self._direction = (ridge.points[last] - ridge.points[earlier]) / length
        self._direction[source.space.is_discrete] = 0
        self._slope = (ridge.logs[last] - ridge.logs[earlier]) / length

    def _excess(self, points: Floats) -> Floats:
        return np.maximum(self._sign * (points[:, self._coordinate] - self._limit), 0)

    def heights(self, points: Floats) -> Floats:
        """Return the log density."""
        return (
            self.nodes(points).heights
            if self._excess(points).any()
            else self.source.heights(points)
        )

    @np.errstate(all="ignore")
    def nodes(self, points: Floats) -> Nodes:
        """Return the nodes. The noise of those beyond the limit allows for a bend in the line."""
        excess = self._excess(points)
        nodes = self.source.nodes(points - excess[:, None] * self._direction)
        beyond = np.flatnonzero(excess)
        if len(beyond):
            excess = excess[beyond]
            inward = nodes.points[beyond] - np.array([1, 2])[:, None, None] * self._direction
            first, second = self.source.heights(np.vstack(inward)).reshape(2, -1)
            slope = nodes.heights[beyond] - first
            bend = np.abs(slope - first + second)
            used = np.minimum(slope, self._slope / 2)
            nodes.heights[beyond] += excess * used if self._slope < 0 else -np.inf
            doubt = excess * (slope - used + bend * (1 + excess / 2))
            nodes.noise[beyond] += np.fmin(doubt, 10)
        return nodes._replace(points=points)


def extended(integrand: Integrand, ridges: Sequence[Ridge]) -> Integrand:
    """Return an integrand that is never evaluated beyond the limits of these ridges."""
    for ridge in ridges:
        if ridge.end == End.LIMIT and not integrand.space.is_discrete[ridge.coordinate]:
            integrand = Extended(integrand, ridge)
    return integrand
