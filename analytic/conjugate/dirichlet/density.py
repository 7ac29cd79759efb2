"""The Dirichlet log density, as a sum of deviances so that nothing cancels at huge shapes."""

import math

import numpy as np

from conjucheck.analytic.numerics.special import exp_rest, log_gamma_rest, log_ratio
from conjucheck.base.arrays import Floats

# Wide enough for points stored as float32 or with six digits.
_SIMPLEX_TOLERANCE = 1e-5


def log_density(alpha: Floats, theta: Floats) -> Floats:
    """Return the log density at the points on the last axis."""
    size = np.asarray(math.fsum(alpha))
    positive = (theta > 0) & np.isfinite(theta)
    inner = np.where(positive, theta, 1.0)
    terms = -alpha * exp_rest(log_ratio(inner, alpha / size)) - np.log(inner)
    at_zero = np.select([alpha < 1, alpha > 1], [np.inf, -np.inf], np.log(size) + 1)
    constant = log_gamma_rest(size) - math.fsum(log_gamma_rest(alpha))
    with np.errstate(invalid="ignore"):
        value = np.where(positive, terms, at_zero).sum(axis=-1) + constant
        total = theta.sum(axis=-1)
    outside = (theta < 0).any(axis=-1) | (np.abs(total - 1) > _SIMPLEX_TOLERANCE)
    return np.select([outside, np.isnan(total)], [-np.inf, np.nan], value)
