"""The distribution of ``logit(X)`` for a Beta variable ``X``.

Everything about a Beta is computed on this scale: both tails keep their precision there, and so do
the values of ``X`` below 1e-308 that tiny shapes make ordinary. Arguments broadcast.
"""

import numpy as np
from scipy import special

from conjucheck.analytic.numerics.roots import solve_increasing
from conjucheck.analytic.numerics.saddlepoint import LARGE_SHAPE, corrected_root
from conjucheck.analytic.numerics.special import (
    LOG_ROOT_TWO_PI,
    exp_rest,
    log_gamma_rest,
    log_ratio,
)
from conjucheck.base.arrays import Floats, Indices

# Times any shape this stays finite; exp(-600) is near the least float; and betainc is
# trusted down to the third figure.
_FARTHEST_LOGIT = 1e200
_UNDERFLOWING_LOGIT = 600.0
_FAR_TAIL = 1e-100


def log_density(a: Floats, b: Floats, logit: Floats) -> Floats:
    """Return the log density of ``logit(X)``."""
    log_peak = log_gamma_rest(a + b) - log_gamma_rest(a) - log_gamma_rest(b)
    return log_peak - _drop_from_peak(a, b, logit - log_ratio(a, b))


def normal_score(a: Floats, b: Floats, logit: Floats) -> Floats:
    """Return the standard normal value with the same CDF as ``logit``."""
    finite = np.clip(logit, -_FARTHEST_LOGIT, _FARTHEST_LOGIT)
    large = np.minimum(a, b) >= LARGE_SHAPE
    if large.all():
        score = _score_by_expansion(a, b, finite)
    elif not large.any():
        score = _score_by_tails(a, b, finite)
    else:
        a, b, finite, large = np.broadcast_arrays(a, b, finite, large)
        score = np.empty(finite.shape)
        score[large] = _score_by_expansion(a[large], b[large], finite[large])
        score[~large] = _score_by_tails(a[~large], b[~large], finite[~large])
    return np.where(np.isinf(logit), logit, score)


def quantile(a: Floats, b: Floats, score: Floats) -> Floats:
    """Invert `normal_score`. SciPy's own inverse is far off at some ordinary shapes."""
    a, b, score = np.broadcast_arrays(a, b, score)
    logit = score.astype(np.float64)
    finite = np.isfinite(score)
    a, b, score = a[finite], b[finite], score[finite]

    def miss_and_slope(guess: Floats, which: Indices) -> tuple[Floats, Floats]:
        z = normal_score(a[which], b[which], guess)
        log_slope = log_density(a[which], b[which], guess) + z * z / 2 + LOG_ROOT_TWO_PI
        return z - score[which], np.exp(log_slope)

    side = np.where(score < 0, a, b)
    scale = np.sqrt(1 / a + 1 / b)
    # A small shape gives its side an exponential tail, far longer than the normal one.
    start = log_ratio(a, b) + score * np.where(side < 1, 1 / side, np.minimum(scale, 1.5))
    logit[finite] = solve_increasing(miss_and_slope, start, np.minimum(scale, 1.0))
    return logit


def share(logit: Floats) -> Floats:
    """Invert the logit. Unlike ``expit``, go on into the subnormal floats."""
    return np.where(logit < -700, np.exp(np.minimum(logit, 0.0)), special.expit(logit))


def _drop_from_peak(a: Floats, b: Floats, offset: Floats) -> Floats:
    """Return how far the log density is below its peak, at ``offset`` from the peak."""
    total = a + b
    p, q = a / total, b / total
    near = np.clip(offset, -_UNDERFLOWING_LOGIT, _UNDERFLOWING_LOGIT)
    drop = total * np.log1p(q * exp_rest(-p * near) + p * exp_rest(q * near))
    beyond = offset - near
    return drop + np.where(beyond < 0, -a, b) * beyond


def _score_by_expansion(a: Floats, b: Floats, logit: Floats) -> Floats:
    total = a + b
    p, q = a / total, b / total
    scale = np.sqrt(1 / a + 1 / b)
    offset = logit - log_ratio(a, b)
    root = np.copysign(np.sqrt(2 * _drop_from_peak(a, b, offset)), offset)
    near = np.clip(offset, -_UNDERFLOWING_LOGIT, _UNDERFLOWING_LOGIT)
    standardised = np.expm1(near) / ((q + p * np.exp(near)) * scale)
    return corrected_root(root, standardised, scale, q - p)


def _score_by_tails(a: Floats, b: Floats, logit: Floats) -> Floats:
    # For two whole shapes betainc sums powers of a rounded 1 - x, and is off by 3e-8 at
    # (30, 1e9). The next float up takes a sound route.
    a, b = (
        np.where((a < b) & (b > 100), np.nextafter(a, np.inf), a),
        np.where((b < a) & (a > 100), np.nextafter(b, np.inf), b),
    )
    shape = np.broadcast_shapes(a.shape, logit.shape)
    logit = np.atleast_1d(logit)
    # Mirror so that x <= 1/2: a float close to 1 has lost the digits that matter.
    mirrored = logit > 0
    a, b, logit = np.broadcast_arrays(
        np.where(mirrored, b, a), np.where(mirrored, a, b), -np.abs(logit)
    )
    x = special.expit(logit)
    below = special.betainc(a, b, x)
    score = special.ndtri(below)

    underflows = logit < -_UNDERFLOWING_LOGIT
    # betaincc is ten times slower, so it serves only where 1 - below is too coarse.
    high = (below > 0.999) & ~underflows
    if high.any():
        above = special.betaincc(a[high], b[high], x[high])
        score[high] = -special.ndtri(above)
        high[high] = (above < _FAR_TAIL) & (x[high] * b[high] > 1)
    if high.any():
        score[high] = -_far_left_score(b[high], a[high], -logit[high])
    low = (below < _FAR_TAIL) | underflows
    if low.any():
        score[low] = _far_left_score(a[low], b[low], logit[low])
    return np.where(mirrored, -score, score).reshape(shape)


def _far_left_score(a: Floats, b: Floats, logit: Floats) -> Floats:
    """Use the continued fraction of the incomplete beta function, which is short out here."""
    x, y = special.expit(logit), special.expit(-logit)
    slope = a * y - b * x
    rest = np.zeros_like(x)
    for m in range(6, 0, -1):
        odd = a + (2 * m - 1)
        shared = m * (b - m) * x / odd
        top = shared * (a + (m - 1)) / odd * (a + b + (m - 1)) * x
        rest = top / (m + shared + (a + m) / (odd + 2) * (slope + 1 + m * (1 + y)) + rest)
    log_tail = log_density(a, b, logit) - np.log(a / (a + 1) * (slope + 1) + rest)
    return special.ndtri_exp(np.minimum(log_tail, -1e-300))
