"""Which of several independent shares is the largest, and what choosing each one would cost.

With ``H`` the product of all CDFs, share i is the largest with probability
``integral(f_i H / F_i)``, and its expected loss is ``integral(F_i - H)``. Both are integrated over
the logit, on one set of panels for all shares.
"""

from fractions import Fraction

import numpy as np
from scipy import special

from conjucheck.analytic.comparisons.panels import (
    BENDS,
    SCORES,
    SMALLEST_RESULT,
    marks,
    shared_edges,
)
from conjucheck.analytic.distributions import logit_beta
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.numerics.quadrature import nodes_and_weights
from conjucheck.base.arrays import Floats

_NEGLIGIBLE = 1e-28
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
    probability = np.where(probability < SMALLEST_RESULT, 0.0, np.minimum(probability, 1.0))
    loss = behind + (least if least >= 1e-20 else 0.0)
    return probability[inverse.ravel()], loss[inverse.ravel()]


def _integrate(shapes: Floats, repeats: Floats, leader: int) -> tuple[Floats, float]:
    """Return the probabilities, and the loss of the share with the largest mean."""
    a, b = shapes.T
    rivals = repeats - (np.arange(len(a)) == leader)

    def log_cdfs(points: Floats) -> Floats:
        return special.log_ndtr(np.maximum(logit_beta.normal_score(a, b, points[:, None]), -37))

    def loss_over(points: Floats, weights: Floats, rival_is_ahead: Floats | float = 1.0) -> float:
        own = special.ndtr(logit_beta.normal_score(a[leader], b[leader], points))
        slope = special.expit(points) * special.expit(-points)
        return float(weights @ (own * slope * rival_is_ahead))

    quantiles = logit_beta.quantile(a[:, None], b[:, None], SCORES)
    # Below `low` some rival is certainly ahead, so that only the leader's own shape matters.
    low, below = quantiles[:, 0].max(), np.union1d(marks(a[leader], b[leader]), BENDS)
    loss = loss_over(*nodes_and_weights(np.append(below[below < low], low)))

    edges, probability = shared_edges(quantiles, low), np.zeros(len(a))
    panels = [(edges[at], edges[at + 1], 0) for at in range(len(edges) - 1)]
    while panels:
        left, right, halvings = panels.pop()
        points, weights = nodes_and_weights(np.array([left, right]))
        before, after = np.exp(log_cdfs(np.array([left, right])) @ repeats)
        if after < _NEGLIGIBLE:  # as below `low`
            loss += loss_over(points, weights)
            continue
        logs = log_cdfs(points)
        log_densities = logit_beta.log_density(a, b, points[:, None])
        part = weights @ np.exp(log_densities - logs + (logs @ repeats)[:, None])
        # Over all shares the integrand is the derivative of H, which gives a free check.
        error = abs(part @ repeats - (after - before))
        if error <= _PANEL_TOLERANCE * max(after, 1e-12) or halvings == _MOST_HALVINGS:
            probability += part
            loss += loss_over(points, weights, -np.expm1(logs @ rivals))
        else:
            middle = (left + right) / 2
            panels += [(left, middle, halvings + 1), (middle, right, halvings + 1)]
    return probability, loss
