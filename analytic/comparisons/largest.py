"""The probability that each category has the largest share.

The shares are independent gamma variables over their sum, so category i is the largest with
probability ``integral(f_i / F_i * H)``, where ``H``, the product of all CDFs ``F_j``, is the CDF of
the maximum. The variable of integration is ``log(gamma / largest shape)``.
"""

import math
from functools import partial

import numpy as np
from scipy import special

from conjucheck.analytic.comparisons.panels import panels_of_maximum, trusted
from conjucheck.analytic.numerics.saddlepoint import LARGE_SHAPE, corrected_root
from conjucheck.analytic.numerics.special import exp_rest, log_gamma_rest, log_ratio
from conjucheck.base.arrays import Floats

_NEGLIGIBLE = 1e-24
# Below exp(-40) a gamma CDF is a pure power, and the integral has a closed form.
_LOG_POWER_RANGE = -40.0
_PANEL_TOLERANCE = 1e-11
_MOST_HALVINGS = 6


def prob_largest(alpha: Floats) -> Floats:
    """Return the probability that each category is the largest."""
    shapes, inverse, times = np.unique(alpha, return_inverse=True, return_counts=True)
    repeats = times.astype(np.float64)
    if len(shapes) == 1:
        return np.full(len(alpha), 1 / len(alpha))
    low, high = _range_of_maximum(shapes, repeats)
    contends = _log_cdfs(shapes, np.array([low]))[0] < -_NEGLIGIBLE
    result = np.zeros(len(shapes))
    result[contends] = _integrate(shapes[contends], repeats[contends], low, high)
    return trusted(result)[inverse]


def _integrate(shapes: Floats, repeats: Floats, low: float, high: float) -> Floats:
    log_peaks = -log_gamma_rest(shapes)
    shifts = log_ratio(shapes[-1], shapes)

    def log_densities(points: Floats) -> Floats:
        return log_peaks - shapes * exp_rest(points[:, None] + shifts)

    result = math.exp(_log_cdf_of_maximum(shapes, repeats, low)) * shapes / (shapes @ repeats)
    log_cdfs = partial(_log_cdfs, shapes)
    edges = np.linspace(low, high, 9)
    for part, *_ in panels_of_maximum(
        log_cdfs, log_densities, repeats, edges, lambda _: _PANEL_TOLERANCE, _MOST_HALVINGS
    ):
        result += part
    return result


def _range_of_maximum(shapes: Floats, repeats: Floats) -> tuple[float, float]:
    """Return points with a negligible chance of a maximum beyond, or the end of the power range."""
    top = shapes[-1]
    # Chernoff's bound on a gamma tail is exp(-shape * exp_rest(point)).
    depth = (math.log(repeats.sum()) - math.log(_NEGLIGIBLE)) / top
    high = math.log1p(depth + math.sqrt(2 * depth))
    low = max(-depth - math.sqrt(2 * depth), _LOG_POWER_RANGE - math.log(top))
    above = high
    for _ in range(10):
        middle = (low + above) / 2
        if _log_cdf_of_maximum(shapes, repeats, middle) < math.log(_NEGLIGIBLE):
            low = middle
        else:
            above = middle
    return low, high


def _log_cdf_of_maximum(shapes: Floats, repeats: Floats, point: float) -> float:
    return float(_log_cdfs(shapes, np.array([point]))[0] @ repeats)


def _log_cdfs(shapes: Floats, points: Floats) -> Floats:
    """Return the log CDF for each point (rows) and each of the ascending shapes (columns)."""
    large = shapes >= LARGE_SHAPE
    result = np.empty((len(points), len(shapes)))
    if large.any():
        # SciPy's gammainc cuts its series short in the lower tail of huge shapes.
        offset = points[:, None] + log_ratio(shapes[-1], shapes[large])
        root = np.copysign(np.sqrt(2 * shapes[large] * exp_rest(offset)), offset)
        scale = shapes[large] ** -0.5
        result[:, large] = special.log_ndtr(
            corrected_root(root, np.expm1(offset) / scale, scale, 1.0)
        )
    shape, x = np.broadcast_arrays(shapes[~large], shapes[-1] * np.exp(points)[:, None])
    upper = x > np.maximum(shape, 1.1)
    small = np.empty(x.shape)
    small[upper] = np.log1p(-special.gammaincc(shape[upper], x[upper]))
    small[~upper] = np.log(np.maximum(special.gammainc(shape[~upper], x[~upper]), 1e-300))
    result[:, ~large] = small
    return result
