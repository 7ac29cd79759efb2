"""Which of several independent shares is the largest, and what choosing each one would cost.

With ``H`` the product of all CDFs, share i is the largest with probability
``integral(f_i H / F_i)``, and its expected loss is ``integral(F_i - H)``. Both are integrated over
the logit, on one set of panels for all shares.
"""

from bisect import bisect_left
from fractions import Fraction

import numpy as np
from scipy import special

from conjucheck.analytic.comparisons.panels import (
    BENDS,
    SCORES,
    Logit,
    panels_of_maximum,
    shared_edges,
    trusted,
)
from conjucheck.analytic.distributions import logit_beta
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.numerics.quadrature import nodes_and_weights
from conjucheck.base.arrays import Floats

_LOG_NEGLIGIBLE = np.log(1e-28)
_PANEL_TOLERANCE = 1e-10
_MOST_HALVINGS = 4


def best_of(shares: Beta) -> tuple[Floats, Floats]:
    """Return each share's probability of being the largest, and its expected loss.

    Parameters
    ----------
    shares : Beta
        A vector of independent distributions.

    Returns
    -------
    probability : ndarray
        Good to about 1e-9 or better. Probabilities below 1e-15 are returned as 0.
    loss : ndarray
        The mean of the largest share minus this one. Losses below 1e-20 are returned as 0.

    Examples
    --------
    >>> probability, loss = best_of(Beta([2, 1], [1, 1]))
    >>> (3 * probability).round(9), (12 * loss).round(9)
    (array([2., 1.]), array([1., 3.]))
    """
    shapes, inverse, times = np.unique(
        np.column_stack([shares.a, shares.b]), axis=0, return_inverse=True, return_counts=True
    )
    # Losses differ exactly as the means do, so only the smallest loss needs an integral.
    means = [Fraction(a) / (Fraction(a) + Fraction(b)) for a, b in shapes.tolist()]
    leader = means.index(max(means))
    behind = np.array([float(means[leader] - mean) for mean in means])

    ends = logit_beta.quantile(shapes[:, :1], shapes[:, 1:], SCORES[[0, -1]])
    contends = ends[:, 1] > ends[leader, 0]
    probability = np.zeros(len(shapes))
    probability[contends], least = _integrate(
        shapes[contends], times[contends].astype(float), int(contends[:leader].sum())
    )
    loss = behind + (least if least >= 1e-20 else 0.0)
    return trusted(probability)[inverse.ravel()], loss[inverse.ravel()]


def _integrate(shapes: Floats, repeats: Floats, leader: int) -> tuple[Floats, float]:
    """Return the probabilities, and the loss of the share with the largest mean."""
    a, b = shapes.T
    rivals = repeats - (np.arange(len(a)) == leader)
    own = Logit(a[leader], b[leader])

    def log_cdfs(points: Floats) -> Floats:
        return special.log_ndtr(np.maximum(logit_beta.normal_score(a, b, points[:, None]), -37))

    def log_densities(points: Floats) -> Floats:
        return logit_beta.log_density(a, b, points[:, None])

    def tolerance(cdf_of_maximum: float) -> float:
        return _PANEL_TOLERANCE * max(cdf_of_maximum, 1e-12)

    def loss_over(points: Floats, weights: Floats, rival_is_ahead: Floats | float = 1.0) -> float:
        slope = special.expit(points) * special.expit(-points)
        return float(weights @ (special.ndtr(own.score(points)) * slope * rival_is_ahead))

    edges = shared_edges(logit_beta.quantile(a[:, None], b[:, None], SCORES))
    edges = np.union1d(edges, np.clip(BENDS, edges[0], edges[-1]))
    # Below the first panel that counts some rival is certainly ahead, so that only the leader's
    # own shape matters.
    first = bisect_left(edges[1:, None], _LOG_NEGLIGIBLE, key=lambda at: log_cdfs(at)[0] @ repeats)
    below = np.union1d(own.marks, BENDS)
    loss = loss_over(*nodes_and_weights(np.append(below[below < edges[first]], edges[first])))

    probability = np.zeros(len(a))
    for part, points, weights, logs in panels_of_maximum(
        log_cdfs, log_densities, repeats, edges[first:], tolerance, _MOST_HALVINGS
    ):
        probability += part
        loss += loss_over(points, weights, -np.expm1(logs @ rivals))
    return probability, loss
