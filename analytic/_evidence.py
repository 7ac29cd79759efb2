"""Log densities and log evidence, free of the cancellation between huge log-gamma values.

Each ``log(Gamma(x))`` is split into ``x log(x) - x`` and a small rest. The large parts regroup into
deviances, which are never negative, so the result is accurate relative to its own size.
"""

import math

import numpy as np

from conjucheck.analytic._special import exp_rest, log_gamma_rest, sum_of_others
from conjucheck.analytic._types import Array


def log_evidence(alpha: Array, counts: Array) -> float:
    """Return the Dirichlet-multinomial log probability of the counts."""
    if not counts.any():
        return 0.0
    return math.fsum([_log_multinomial_peak(counts), *_common_terms(alpha, counts, of_counts=True)])


def log_ordered_evidence(alpha: Array, counts: Array) -> float:
    """Return the log probability of one sequence of answers with these counts."""
    if not counts.any():
        return 0.0
    posterior = alpha + counts
    log_likelihood = -counts * np.log1p(sum_of_others(posterior) / posterior)
    return math.fsum([*log_likelihood, *_common_terms(alpha, counts, of_counts=False)])


def log_multinomial(shares: Array, counts: Array) -> float:
    """Return the log probability of the counts under fixed shares, rescaled to sum to 1."""
    if counts[shares == 0].any():
        return -math.inf
    if not counts.any():
        return 0.0
    total = math.fsum(shares)
    surplus = _cross_difference(counts, shares) / total
    expected = counts.sum() * shares / total
    return _log_multinomial_peak(counts) - math.fsum(_deviance(counts, expected, surplus))


def log_density(alpha: Array, theta: Array) -> Array:
    """Return the Dirichlet log density at points of the simplex, on the last axis."""
    total = alpha.sum()
    inner = np.where(theta > 0, theta, 1.0)
    expected = total * inner
    terms = -_deviance(alpha, expected, alpha - expected) - np.log(inner)
    at_zero = np.select([alpha < 1, alpha > 1], [np.inf, -np.inf], np.log(total) + 1)
    with np.errstate(invalid="ignore"):
        return np.where(theta > 0, terms, at_zero).sum(axis=-1) - _log_beta_rest(alpha)


def _common_terms(alpha: Array, counts: Array, of_counts: bool) -> list[float]:
    posterior = alpha + counts
    total = math.fsum(posterior)
    mean = posterior / total
    surplus = _cross_difference(counts, alpha) / total
    deviance = _deviance(alpha, math.fsum(alpha) * mean, -surplus)
    if of_counts:
        deviance += _deviance(counts, counts.sum() * mean, surplus)
    return [_log_beta_rest(posterior), -_log_beta_rest(alpha), *-deviance]


def _log_beta_rest(shapes: Array) -> float:
    return math.fsum(log_gamma_rest(shapes)) - float(log_gamma_rest(np.asarray(shapes.sum())))


def _log_multinomial_peak(counts: Array) -> float:
    """Return the log probability of the counts under their own shares."""
    seen = counts[counts > 0]
    return math.log(seen.sum()) - math.fsum(np.log(seen)) - _log_beta_rest(seen)


def _deviance(observed: Array, expected: Array, surplus: Array) -> Array:
    """Return ``o log(o / e) - (o - e)``, given an accurate ``o - e``."""
    with np.errstate(all="ignore"):
        close = np.abs(surplus) < 0.5 * observed
        log_ratio = np.where(close, np.log1p(-surplus / observed), np.log(expected / observed))
        # The quotient leaves the range of floats only for extreme points and shapes.
        log_ratio = np.where(
            np.abs(log_ratio) < 700, log_ratio, np.log(expected) - np.log(observed)
        )
        value = np.where(close, observed * exp_rest(log_ratio), -observed * log_ratio - surplus)
    return np.where(observed > 0, value, expected)


def _cross_difference(counts: Array, weights: Array) -> Array:
    """Return ``counts * sum(weights) - weights * sum(counts)`` with twice the usual precision."""
    total = math.fsum(weights)
    total_error = math.fsum([*weights, -total])
    first, first_error = _exact_product(counts, np.asarray(total))
    second, second_error = _exact_product(weights, np.asarray(counts.sum()))
    return (first - second) + (first_error - second_error + counts * total_error)


def _exact_product(x: Array, y: Array) -> tuple[Array, Array]:
    """Return the rounded product and its rounding error, by Dekker's method."""
    product = x * y
    (x_high, x_low), (y_high, y_low) = _halves(x), _halves(y)
    return product, (x_high * y_high - product) + x_high * y_low + x_low * y_high + x_low * y_low


def _halves(x: Array) -> tuple[Array, Array]:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high
