"""What pairs of exact starts and their end points say about a transition kernel."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.special import stdtr

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.vocabulary import spoken
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Scores

# A covariance needs several points for each score, and its cost is quadratic in their number.
_POINTS_PER_SCORE = 16
_LARGEST_BLOCK = 250


@dataclass(frozen=True)
class Travel:
    """How far the end points have come, in the direction in which they moved least.

    `share` is 1 minus their correlation with the starts: 0 if unmoved, and 1 for a fresh draw. The
    end points show that share of any error in the distribution to which the kernel converges.
    """

    share: float
    direction: str


def least_travel(first: Scores, last: Scores, labels: tuple[str, ...]) -> Travel:
    """Look at each variable, at all combinations of joint scores, and at those of their sizes."""
    marginals = _paired(first.marginal, last.marginal)
    # Without joint scores for all the columns, the marginal ones span the directions.
    is_whole = first.joint_names == last.joint_names and not first.marginal_only
    joints = _paired(first.joint, last.joint) if is_whole else marginals
    found = []
    for view in (np.asarray, np.abs):
        starts, ends = view(marginals)
        shares = _travel(starts, ends)
        found.append(Travel(float(shares.min()), spoken(labels[shares.argmin()])))
        step = max(min(starts.shape[1] // _POINTS_PER_SCORE, _LARGEST_BLOCK), 1)
        for start in range(0, joints.shape[1], step):
            weights, share = _slowest_combination(*view(joints[:, start : start + step]))
            # Name the direction by the variable that it has most to do with.
            along = weights @ view(joints[0, start : start + step])
            nearest = labels[np.abs(starts @ (along - along.mean())).argmax()]
            found.append(Travel(share, spoken(nearest)))
    least = min(found, key=lambda each: each.share)
    return Travel(min(least.share, 1.0), least.direction)


def _paired(first: Series, last: Series) -> Floats:
    _, chains, draws = first.shape
    return np.stack([first, last], dtype=float).reshape(2, len(first), chains * draws)


def _travel(starts: Floats, ends: Floats) -> Floats:
    variance = starts.var(axis=-1) + ends.var(axis=-1)
    return np.mean((ends - starts) ** 2, axis=-1) / np.maximum(variance, 1e-300)


def _slowest_combination(starts: Floats, ends: Floats) -> tuple[Floats, float]:
    """Find the combination on half the points, and measure it on the others, free of selection."""
    moves = (ends - starts)[:, ::2]
    spread = np.atleast_2d(np.cov(starts[:, ::2]))
    spread += 1e-9 * np.eye(len(spread))
    weights = eigh(moves @ moves.T, spread, subset_by_index=(0, 0))[1][:, 0]
    return weights, float(_travel(weights @ starts[:, 1::2], weights @ ends[:, 1::2]))


def drift(first: Scores, last: Scores, labels: tuple[str, ...]) -> Finding:
    """Return the most significant change from start to end. Invariance leaves each at 0.

    Where the points move little, the pairs show a pull far sooner than the end points alone.
    """
    starts, ends = _paired(first.marginal, last.marginal)
    names = labels
    if first.directions and first.joint_names == last.joint_names:
        along = np.array([*first.directions.values()]) @ _paired(first.joint, last.joint)
        starts, ends = np.vstack([starts, along[0]]), np.vstack([ends, along[1]])
        names += tuple(first.directions)
    changes = np.vstack([ends - starts, ends**2 - starts**2])
    means = changes.mean(axis=1)
    count = changes.shape[1]
    errors = means / np.maximum(changes.std(axis=1, ddof=1) / np.sqrt(count), 1e-300)
    index = int(np.abs(errors).argmax())
    p_value = min(1.0, float(2 * stdtr(count - 1, -abs(errors[index])) * len(errors)))
    rising, falling = ("up", "down") if index < len(names) else ("outward", "inward")
    way = rising if means[index] > 0 else falling
    text = f"the kernel pulls exact draws {way} ({abs(errors[index]):,.1f} MCSE)"
    name = names[index % len(names)]
    return Finding.about(Kind.DRIFT, name, p_value, text, float(means[index]), Unit.SCORE)
