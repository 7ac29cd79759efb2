"""Errors of the raw means and variances, and how large they could be."""

from dataclasses import dataclass

import numpy as np

from conjucheck.checks.battery import Battery
from conjucheck.checks.longrun import Averages, Spectra
from conjucheck.result import Bounds
from conjucheck.target import MAX_SCORE, Floats, Marginals

CONFIDENCE = 0.999


@dataclass(frozen=True, eq=False)
class Margins:
    """Each mean's error and MCSE, in exact sd, and each variance's MCSE, as a share of it."""

    shift: Floats
    mean_error: Floats
    variance_error: Floats
    bounds: Bounds


def measure_margins(values: Floats, exact: Marginals, battery: Battery, blur: Floats) -> Margins:
    """Bound each variable's error, and keep the largest.

    The largest bound covers the worst true error whenever that variable's own bound does, so no
    correction for multiplicity is needed.
    """
    count = values.shape[2]
    usable = np.isfinite(exact.excess_kurtosis)
    centre = np.where(usable, exact.mean, 0)
    scale = np.where(usable, np.sqrt(exact.variance), 1)
    standard = np.empty((count, *values.shape[:2]), dtype=np.float32)
    for chain, draws in enumerate(values):
        standard[:, chain] = np.clip((draws - centre) / scale, -MAX_SCORE, MAX_SCORE).T
    location = Spectra.of(standard).averages(battery.slowest)
    spread = Spectra.of(standard, lambda x: np.square(x - x.mean(axis=(1, 2), keepdims=True)))
    squares = spread.averages(battery.slowest)
    square_variance = np.where(usable, exact.excess_kurtosis + 2, 2)
    mean_error, variance_error = location.error(1), squares.error(square_variance)
    raw = _bounds(location, mean_error, squares, squares.mean, variance_error)
    # Without a fourth moment, the normal scores stand in for the variable.
    shifts, excess = battery.location.averages, battery.spread.averages
    scored = _bounds(shifts, shifts.error(1), excess, 1 + excess.mean, excess.error(2))
    mean, sd = (np.where(usable, raw, scored[:, :count]) + blur / 2).max(axis=1)
    return Margins(
        np.where(usable & (np.abs(location.mean) < MAX_SCORE / 2), location.mean, np.nan),
        np.where(usable, mean_error, np.nan),
        np.where(usable, variance_error, np.nan),
        Bounds(float(mean), float(sd), CONFIDENCE),
    )


def _bounds(
    location: Averages, mean_error: Floats, squares: Averages, variance: Floats, error: Floats
) -> Floats:
    reach = squares.critical(1 - CONFIDENCE) * error
    narrowest, widest = np.sqrt(np.maximum(variance - reach, 0)), np.sqrt(variance + reach)
    mean = np.abs(location.mean) + location.critical(1 - CONFIDENCE) * mean_error
    return np.stack([mean, np.maximum(1 - narrowest, widest - 1)])
