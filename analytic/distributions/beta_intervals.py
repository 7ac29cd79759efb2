"""Highest-density intervals of Beta variables."""

import numpy as np
from scipy import special

from conjucheck.analytic.distributions import logit_beta
from conjucheck.analytic.numerics.roots import solve_increasing
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI
from conjucheck.base.arrays import Floats, Indices


def shortest(a: Floats, b: Floats, prob: float) -> Floats:
    """Return the shortest single interval of mass ``prob``."""
    a, b = np.broadcast_arrays(a, b)
    ends = np.empty((*a.shape, 2))
    peaked = (a > 1) & (b > 1)
    flat = (a == 1) & (b == 1)
    # Any other density is highest at the edge of its smaller shape.
    left = ~peaked & ~flat & (a <= b)
    right = ~peaked & (a > b)
    score = special.ndtri(prob)
    ends[peaked] = level_crossings(a[peaked], b[peaked], -score)
    ends[flat] = (1 - prob) / 2, (1 + prob) / 2
    ends[left, 0] = 0.0
    ends[left, 1] = logit_beta.share(logit_beta.quantile(a[left], b[left], score))
    ends[right, 0] = logit_beta.share(logit_beta.quantile(a[right], b[right], -score))
    ends[right, 1] = 1.0
    return ends


def level_crossings(a: Floats, b: Floats, outside_score: float) -> Floats:
    """Find two points of equal density with the mass ``ndtr(outside_score)`` outside them.

    The shapes are vectors, with both of a pair above 1 or both below. The distance between the two
    logits fixes both in closed form, so there is one unknown: the log of that distance.
    """
    # Less than 1e-12 between the points would be lost in the rounding of the mass outside.
    outside_score = min(outside_score, 7.0)
    p, q = (a - 1) / ((a - 1) + (b - 1)), (b - 1) / ((a - 1) + (b - 1))

    def logits(width: Floats, which: Indices | slice) -> Floats:
        pw, qw = p[which] * width, q[which] * width
        shared = np.log(np.expm1(-pw) / np.expm1(-qw))
        return np.stack([shared - qw, shared + pw])

    def miss_and_slope(log_width: Floats, which: Indices) -> tuple[Floats, Floats]:
        width = np.exp(np.minimum(log_width, 400.0))
        ends = logits(width, which)
        low, high = logit_beta.normal_score(a[which], b[which], ends)
        log_outside = np.logaddexp(special.log_ndtr(low), special.log_ndtr(-high))
        score = special.ndtri_exp(np.minimum(log_outside, 0.0))

        pw, qw = p[which] * width, q[which] * width
        shared_rate = pw / np.expm1(pw) - qw / np.expm1(qw)
        rates = np.stack([qw - shared_rate, pw + shared_rate])
        log_densities = logit_beta.log_density(a[which], b[which], ends)
        slope = (rates * np.exp(log_densities + score**2 / 2 + LOG_ROOT_TWO_PI)).sum(axis=0)
        return outside_score - score, slope

    normal_width = -2 * special.ndtri(special.ndtr(outside_score) / 2) * np.sqrt(1 / a + 1 / b)
    start = np.log(normal_width)
    log_width = solve_increasing(miss_and_slope, start, np.full(a.shape, 0.1))
    return logit_beta.share(logits(np.exp(log_width), slice(None)).T)
