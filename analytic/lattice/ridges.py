"""Follow a density outward from a peak, along each coordinate, with the others at their best."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np
from scipy.linalg import null_space

from conjucheck.analytic.lattice.climbing import LONGEST_STEP, Climbers, climb
from conjucheck.analytic.lattice.integrand import Integrand, Space, measured_noise
from conjucheck.base.arrays import Floats

# Rounding turns from noise into a smooth but wrong density within this many units of a logarithm.
_CAREFUL_DISTANCE = 40
# The fourth power of such a distance, in sd, still fits a float.
_FARTHEST = 1e45
_FARTHEST_LOGARITHM = 100
# Beyond this, a logit or the exponential of a logarithm may have lost its digits.
_SATURATED = 30
# So far before that, as a logarithm, five digits are left.
_LOST_DIGITS = 12
_DEEPEST = 1e5
# A ridge goes on while its noise is below the first. Times the density, an integral wants less.
_TRUSTED_NOISE, _QUIET = 3e-4, 1e-7
_HALVINGS = 3
_NEWTON_STEPS = 3


class End(Enum):
    """Why a ridge ends: it has fallen far, the support ends, or floats can go no further."""

    FELL = auto()
    WALL = auto()
    LIMIT = auto()


@dataclass
class Ridge:
    """Points from the peak outward, and the log of the coordinate's marginal density at each."""

    coordinate: int
    sign: int
    width: float
    frame: Floats
    points: list[Floats]
    logs: list[float]
    # How far the points are nearly free of noise, and the largest noise of any.
    quiet: float = 0.0
    noise: float = 0.0
    end: End | None = None
    # The nearest distance at which the density failed, and how.
    barrier: float = np.inf
    failures: list[End] = field(default_factory=list)

    @property
    def distances(self) -> Floats:
        """How far each point's own coordinate is from the peak's."""
        return np.abs(np.array(self.points)[:, self.coordinate] - self.points[0][self.coordinate])


def follow_ridges(integrand: Integrand, peak: Climbers, noise: float) -> list[Ridge]:
    """Return both ridges of each coordinate of one peak, at which the density has this noise."""
    space = integrand.space
    ridges = [
        _ridge_at(peak, coordinate, sign, is_discrete)
        for coordinate, is_discrete in enumerate(space.is_discrete)
        for sign in (-1, 1)
    ]
    while going := [ridge for ridge in ridges if ridge.end is None]:
        for size in {ridge.frame.shape[1] for ridge in going}:
            alike = [ridge for ridge in going if ridge.frame.shape[1] == size]
            _advance(integrand, alike, peak, noise)
    for ridge in ridges:
        if ridge.end == End.LIMIT and len(ridge.points) > 2:
            _drop_saturated(ridge, space)
            _fill_in_end(integrand, ridge)
    return ridges


def _drop_saturated(ridge: Ridge, space: Space) -> None:
    """Leave out the points at which a value had few digits left, before it fell on its bound."""
    has_fallen = ridge.failures and ridge.failures[-1] == End.WALL
    if has_fallen and space.is_logarithm[ridge.coordinate]:
        kept = max(int(ridge.distances.searchsorted(ridge.barrier - _LOST_DIGITS)), 3)
        del ridge.points[kept:], ridge.logs[kept:]


def _fill_in_end(integrand: Integrand, ridge: Ridge) -> None:
    """Add points just before a logarithm's limit, so that the last slopes are those at its end."""
    distances = ridge.distances
    wanted = distances[-1] - np.array([2.0, 1.0])
    wanted = wanted[(wanted > 0) & (np.abs(wanted[:, None] - distances).min(axis=1) > 0.3)]
    if not (integrand.space.is_logarithm[ridge.coordinate] and len(wanted)):
        return
    guesses = np.transpose(
        [np.interp(wanted, distances, own) for own in np.transpose(ridge.points)]
    )
    guesses[:, integrand.space.is_discrete] = ridge.points[-1][integrand.space.is_discrete]
    found = climb(integrand, guesses, np.tile(ridge.frame, (len(wanted), 1, 1)), _NEWTON_STEPS)
    for point, log, distance in zip(found.points, found.log_masses.tolist(), wanted, strict=True):
        if np.isfinite(log):
            place = int(ridge.distances.searchsorted(distance))
            ridge.points.insert(place, point)
            ridge.logs.insert(place, log)


def _ridge_at(peak: Climbers, coordinate: int, sign: int, is_discrete: bool) -> Ridge:
    frame = peak.frames[0]
    width = 1.0
    if not is_discrete:
        width = float(np.linalg.norm(frame[coordinate]))
        frame = frame @ null_space(frame[[coordinate]] / width)
        frame[coordinate] = 0
    start = Climbers(peak.points, peak.heights, frame[None])
    return Ridge(coordinate, sign, width, frame, [peak.points[0]], [float(start.log_masses[0])])


def _advance(integrand: Integrand, ridges: list[Ridge], peak: Climbers, least: float) -> None:
    """Try one more point on each ridge."""
    space = integrand.space
    distances = [_next_distance(ridge, space) for ridge in ridges]
    guesses = np.array([_guess(*pair, peak) for pair in zip(ridges, distances, strict=True)])
    guesses[:, space.is_discrete] = np.rint(guesses[:, space.is_discrete])
    frames = np.array([ridge.frame for ridge in ridges])
    found = climb(integrand, guesses, frames, _NEWTON_STEPS)
    steps = 1e-4 * found.frames.sum(axis=2)
    for step, ridge, distance in zip(steps, ridges, distances, strict=True):
        if not space.is_discrete[ridge.coordinate]:
            step[ridge.coordinate] = 1e-4 * max(min(ridge.width, 1), 1e-3 * distance)
    noises = measured_noise(integrand, found.points, steps)
    noises = np.fmax(noises, integrand.nodes(found.points).noise / 100)
    logs = found.log_masses
    for row, (ridge, distance) in enumerate(zip(ridges, distances, strict=True)):
        fall = max(ridge.logs) - logs[row]
        if np.isfinite(logs[row]) and noises[row] <= max(_TRUSTED_NOISE, 100 * least, 1e-9 * fall):
            ridge.noise = min(max(ridge.noise, noises[row]), _TRUSTED_NOISE)
            if ridge.noise * np.exp(-fall) <= max(_QUIET, least):
                ridge.quiet = distance
            ridge.points.append(found.points[row])
            ridge.logs.append(float(logs[row]))
            ridge.frame = found.frames[row]
        else:
            ridge.barrier = distance
            ridge.failures.append(End.LIMIT if noises[row] else End.WALL)
        ridge.end = _end_of(ridge, integrand)


def _farthest(ridge: Ridge, space: Space) -> float:
    return _FARTHEST_LOGARITHM if space.is_logarithm[ridge.coordinate] else _FARTHEST * ridge.width


def _next_distance(ridge: Ridge, space: Space) -> float:
    is_discrete = space.is_discrete[ridge.coordinate]
    last = ridge.distances[-1]
    if ridge.failures:
        distance = (last + ridge.barrier) / 2
    else:
        growth = 1 if last < 8 * ridge.width else 2
        step = max(growth * last, ridge.width)
        if last < _CAREFUL_DISTANCE and not is_discrete:
            step = min(step, max(LONGEST_STEP, ridge.width))
        elif last > 1e6 * ridge.width:
            step = last * np.sqrt(last / ridge.width)
        distance = min(last + step, 1.5 * _farthest(ridge, space))
    return float(np.ceil(distance) if is_discrete else distance)


def _guess(ridge: Ridge, distance: float, peak: Climbers) -> Floats:
    """Continue the ridge in a straight line."""
    own = ridge.coordinate
    if len(ridge.points) > 1:
        direction = ridge.points[-1] - ridge.points[-2]
    else:
        direction = ridge.sign * peak.frames[0] @ peak.frames[0, own]
        direction[own] = direction[own] or ridge.sign
    return ridge.points[-1] + direction / abs(direction[own]) * (distance - ridge.distances[-1])


def _end_of(ridge: Ridge, integrand: Integrand) -> End | None:
    space = integrand.space
    is_logarithm = space.is_logarithm[ridge.coordinate]
    distance = ridge.distances[-1]
    if max(ridge.logs) - ridge.logs[-1] > _DEEPEST:
        return End.FELL
    if ridge.failures:
        is_adjacent = space.is_discrete[ridge.coordinate] and ridge.barrier - distance <= 1
        is_short = len(ridge.points) < 3 and len(ridge.failures) < 10 * _HALVINGS
        has_halved = len(ridge.failures) > _HALVINGS or ridge.barrier - distance < distance / 8
        if not is_adjacent and (is_short or not has_halved):
            return None
        is_far = abs(ridge.points[0][ridge.coordinate] + ridge.sign * ridge.barrier) > _SATURATED
        # A density that is flat and then ends has more likely overflowed than met a wall.
        is_flat = len(ridge.logs) > 2 and abs(ridge.logs[-1] - ridge.logs[-2]) < 1e-6
        is_flat &= ridge.logs[-1] != ridge.logs[0] and not space.is_discrete[ridge.coordinate]
        has_overflowed = is_logarithm or is_flat or ridge.barrier > 1e15 * ridge.width
        return End.LIMIT if is_far and has_overflowed else ridge.failures[-1]
    if distance > _farthest(ridge, space):
        return End.LIMIT
    return None
