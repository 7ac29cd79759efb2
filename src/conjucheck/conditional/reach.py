"""How large an error could hide from the lines, in each column's mean and sd.

An error in the weight of some part of the posterior shows only as far as exact moves cross into
and out of that part.
"""

from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, blocks
from conjucheck.conditional.hypotheses import Averaged
from conjucheck.conditional.residuals import Residuals

_ERRORS_ALLOWED = 2.5
# No level is tried with less than this share of the draws beyond it.
_SMALLEST_SIDE = 0.002
# The tail from which its index is estimated, and the indices from which a mean and an sd count as
# missing. They cease to exist at 1 and at 0.5.
_TAIL = 0.02
_HEAVIEST = np.array([[0.9], [0.45]])


class Hidden(NamedTuple):
    """Arrays of shape (2, column), for the means in sd and for the sds as fractions.

    `shown` is the share of such an error that the lines would show.
    """

    errors: Floats
    shown: Floats


def under_tilts(
    residuals: Residuals, centres: Averaged, spreads: Averaged, is_discrete: np.ndarray
) -> Hidden:
    """Return what a smooth change of the density could hide, as in the scale of a funnel."""
    shown = np.array([residuals.shown(at, np.where(is_discrete, 0.5, 0)) for at in (0, 1)])
    seen = [np.abs(each.means) + _ERRORS_ALLOWED * each.errors for each in (centres, spreads)]
    # A variance is off by twice as much as an sd. Few values have no spread apart from their mean.
    return Hidden(seen / shown * np.array([np.ones(len(is_discrete)), ~is_discrete / 2]), shown)


def under_steps(before: Floats, after: Floats, time: float, is_discrete: np.ndarray) -> Hidden:
    """Return what a wrong weight on one side of some level could hide, as of a mode or a tail.

    `before` and `after` are (draw, column) values around an exact move, on their own scales, and
    `time` is the number of draws for each effective one.
    """
    parts = [
        _under_steps(before[:, own].T, after[:, own].T, time, is_discrete[own])
        for own in blocks(before.shape[1], len(before))
    ]
    return Hidden(*np.concatenate(parts, axis=2))


def _under_steps(before: Floats, after: Floats, time: float, is_discrete: np.ndarray) -> Floats:
    count = before.shape[1]
    ordered = np.sort(before, axis=1)
    # The moves that pass the level just above each ordered draw, in either direction and net.
    crossings, net = np.empty((2, *ordered.shape))
    lows, highs = np.sort(np.minimum(before, after)), np.sort(np.maximum(before, after))
    for row, levels in enumerate(ordered):
        begun, ended = (own[row].searchsorted(levels, "right") for own in (lows, highs))
        crossings[row] = begun - ended
        net[row] = begun + ended - 2 * np.arange(1, count + 1)
    below = np.arange(1, count + 1) / count
    balance = np.maximum(below * (1 - below), 1e-9)
    shown = np.minimum(np.maximum(crossings, 0.5) / (2 * count * balance), 1)
    weights = (np.abs(net) + _ERRORS_ALLOWED * np.sqrt(time * (crossings + 1))) / count / shown
    is_level = (np.diff(ordered, append=ordered[:, -1:]) > 0) & (balance > _SMALLEST_SIDE)
    weights = np.minimum(weights, 1) * is_level
    spreads = np.maximum(ordered.std(axis=1, keepdims=True), 0.5 * is_discrete[:, None] + 1e-300)
    scores = (ordered - ordered.mean(axis=1, keepdims=True)) / spreads
    found = []
    for function in scores, (scores**2 - np.mean(scores**2, axis=1, keepdims=True)) / 2:
        errors = weights * np.abs(function.cumsum(axis=1)) / count / balance
        worst = np.arange(len(errors)), errors.argmax(axis=1)
        found.append([errors[worst], shown[worst]])
    return np.swapaxes(found, 0, 1)


@np.errstate(all="ignore")
def without_moments(rows: Floats) -> np.ndarray:
    """Mark the columns that seem to have no mean, and no sd, by Hill's estimate of the tail."""
    distances = np.abs(rows - np.median(rows, axis=0))
    count = max(int(_TAIL * len(rows)), 2)
    tail = np.partition(distances, -count - 1, axis=0)[-count - 1 :]
    return np.log(tail[1:] / tail[0]).mean(axis=0) > _HEAVIEST
