"""Climb from many points at once, by L-BFGS in whitened coordinates."""

from collections import deque

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.conditional.orbits import Flow, Start

_MEMORY = 8
_MOST_STEPS, _FEWEST_STEPS = 150, 20
# Without a gradient, the climb gets about so many evaluations.
_EVALUATIONS = 30_000
_DIFFERENCE = 1e-4
# In log density, a step that promises less than this ends a climb.
_SETTLED = 1e-3


def slopes_at(flow: Flow, x: Floats) -> tuple[Floats, Floats]:
    """Return the log density and its whitened gradient, by differences if the model has none."""
    density = flow.density
    at = Start.at(density, x)
    if density.has_gradient:
        return at.logs, flow.metric.pulled(at.gradients[:, flow.coordinates])
    slopes = np.empty((len(x), flow.dim))
    for place, unit in enumerate(_DIFFERENCE * np.eye(flow.dim)):
        slopes[:, place] = density.log_density(moved(flow, x, unit[None])) - at.logs
    return at.logs, np.nan_to_num(slopes / _DIFFERENCE, posinf=0, neginf=0)


def moved(flow: Flow, x: Floats, whitened: Floats) -> Floats:
    """Return points after whitened moves. Either may be a single row."""
    found = np.array(np.broadcast_to(x, (max(len(x), len(whitened)), x.shape[1])))
    found[:, flow.coordinates] += flow.metric.outward(whitened)
    return found


@np.errstate(all="ignore")
def climbed(flow: Flow, starts: Floats) -> tuple[Floats, Floats]:
    """Return where each climb ends, and the log density there."""
    x = starts.copy()
    logs, slopes = slopes_at(flow, x)
    radii = np.full(len(x), 3 * np.sqrt(flow.dim))
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    rows = np.flatnonzero(np.isfinite(logs))
    steps = _MOST_STEPS
    if not flow.density.has_gradient:
        steps = int(np.clip(_EVALUATIONS / (len(x) * flow.dim), _FEWEST_STEPS, steps))
    for _ in range(steps):
        moves = _direction(slopes[rows], [(s[rows], y[rows]) for s, y in history])
        lengths = np.linalg.norm(moves, axis=1)
        moves *= np.minimum(radii[rows] / lengths, 1)[:, None]
        is_going = np.einsum("ij,ij->i", moves, slopes[rows]) > _SETTLED
        rows, moves, lengths = rows[is_going], moves[is_going], lengths[is_going]
        if not len(rows):
            break
        tried = moved(flow, x[rows], moves)
        new_logs, new_slopes = slopes_at(flow, tried)
        is_higher = new_logs > logs[rows]
        radii[rows] = np.minimum(radii[rows], lengths) * np.where(is_higher, 4, 0.2)
        risen = rows[is_higher]
        pair = np.zeros((2, *slopes.shape))
        pair[:, risen] = moves[is_higher], slopes[risen] - new_slopes[is_higher]
        history.append((pair[0], pair[1]))
        x[risen], logs[risen] = tried[is_higher], new_logs[is_higher]
        slopes[risen] = new_slopes[is_higher]
    return x, logs


def _direction(slopes: Floats, history: list[tuple[Floats, Floats]]) -> Floats:
    """Apply the two loops of L-BFGS to each row, with the pairs that curve downward."""

    def dot(first: Floats, second: Floats) -> Floats:
        return np.einsum("ij,ij->i", first, second)[:, None]

    found = slopes.copy()
    scale = np.ones((len(slopes), 1))
    inverses = []
    for move, change in history:
        curvature = dot(move, change)
        is_usable = (curvature > 0) & np.isfinite(curvature)
        inverses.append(np.where(is_usable, 1 / curvature, 0))
        scale = np.where(is_usable, curvature / dot(change, change), scale)
    shares = []
    for (move, change), inverse in zip(history[::-1], inverses[::-1], strict=True):
        shares.append(inverse * dot(move, found))
        found -= shares[-1] * change
    found *= scale
    for (move, change), inverse, share in zip(history, inverses, shares[::-1], strict=True):
        found += (share - inverse * dot(change, found)) * move
    return found
