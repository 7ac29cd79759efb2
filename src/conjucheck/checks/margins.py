"""Errors of the raw means and variances, and how large they could be."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from conjucheck.checks.mixing import Mixing
from conjucheck.core.arrays import MAX_SCORE, Floats, Series
from conjucheck.core.posterior import Marginals, Scores
from conjucheck.core.records import Bounds

# One minus the default false-alarm rate.
CONFIDENCE = 0.999


@dataclass(frozen=True, eq=False)
class Margins:
    """Each variable's raw errors. They are NaN where it lacks the moments that they need.

    Attributes
    ----------
    shift, mean_error : ndarray
        The error of the mean and its MCSE, in exact sd.
    variance, variance_error : ndarray
        The variance about the draws' own mean and its MCSE, as fractions of the exact variance.
    bounds : Bounds
    """

    shift: Floats
    mean_error: Floats
    variance: Floats
    variance_error: Floats
    bounds: Bounds


def standardise(values: Floats, exact: Marginals) -> Series:
    """Return (variable, chain, draw) values in exact sd from the exact mean, or 0 without an sd."""
    has_sd = np.isfinite(exact.variance)
    centre = np.where(has_sd, exact.mean, 0)
    scale = np.where(has_sd, np.sqrt(exact.variance), np.inf)
    standard = np.empty((values.shape[2], *values.shape[:2]), dtype=np.float32)
    for part in range(len(values)) if len(values) < values.shape[1] else [slice(None)]:
        scaled = np.clip((values[part] - centre) / scale, -MAX_SCORE, MAX_SCORE)
        standard[:, part] = np.moveaxis(scaled, -1, 0)
    return standard


def measure_margins(
    values: Floats, exact: Marginals, scores: Scores, mixing: Mixing, shown: float
) -> Margins:
    """Bound each variable's error, and keep the largest.

    The largest bound covers the worst true error whenever that variable's own bound does, so no
    correction for multiplicity is needed. An average has an error bar only if its terms have a
    variance, so the mean needs a second moment, and the sd a fourth.
    """
    has_sd, has_kurtosis = np.isfinite(exact.variance), np.isfinite(exact.excess_kurtosis)
    standard = standardise(values, exact)
    location = mixing.averages(standard)
    squares = mixing.averages(standard, lambda x: np.square(x - x.mean((1, 2), keepdims=True)))
    # A fair coin's squares never vary, yet a shift still changes its sd: hence the floor.
    square_variance = np.maximum(exact.excess_kurtosis + 2, 0.1)
    mean_error = np.where(has_sd, location.error(1), np.nan)
    variance_error = np.where(has_kurtosis, squares.error(square_variance), np.nan)
    reach = squares.critical(1 - CONFIDENCE) * variance_error
    narrowest, widest = np.sqrt(np.maximum(squares.mean - reach, 0)), np.sqrt(squares.mean + reach)
    mean = np.abs(location.mean) + location.critical(1 - CONFIDENCE) * mean_error
    sd = np.maximum(1 - narrowest, widest - 1)
    # Rounding can hide half a step in either figure.
    hidden = scores.rounding / 2
    bounds = Bounds(
        float(np.max(mean / shown + hidden)) if has_sd.all() else None,
        float(np.max(sd / shown + hidden)) if has_kurtosis.all() else None,
        CONFIDENCE,
        None if has_kurtosis.all() else min(1.0, _quartile_bound(scores, mixing) / shown),
    )
    clipped = np.maximum(standard.max(axis=(1, 2)), -standard.min(axis=(1, 2))) >= MAX_SCORE
    unbiased = squares.mean * squares.size / max(squares.size - 1, 1)  # as ArviZ gives it
    shift, variance = np.where(has_sd & ~clipped, [location.mean, unbiased], np.nan)
    return Margins(shift, mean_error, variance, variance_error, bounds)


def _quartile_bound(scores: Scores, mixing: Mixing) -> float:
    """Bound the error of the probability below each exact quartile, which always exists."""

    def bound(level: float) -> float:
        below = mixing.averages(scores.marginal, lambda z: z < ndtri(level))
        reach = below.critical(1 - CONFIDENCE) * below.error(level * (1 - level))
        return float(np.max(np.abs(below.mean - level) + reach + scores.rounding / 2))

    return max(map(bound, (0.25, 0.5, 0.75)))
