"""Estimates from a series of draws, with their Monte Carlo standard errors."""

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.checks.longrun import Spectra


def mean_of(series: Floats, least_variance: float = 0.0) -> tuple[float, float]:
    """Return the mean of a (chain, draw) series, and its error."""
    mean, sd = series.mean(), series.std()
    if not sd > 0:
        # Nothing was seen to vary, so only the exact variance, if any, says how far off this is.
        return float(mean), float(np.sqrt(least_variance / series.size))
    time = Spectra.of(((series - mean) / sd)[None].astype(np.float32)).averages().time[0]
    return float(mean), float(np.sqrt(time * max(sd**2, least_variance) / series.size))


def sd_of(series: Floats) -> tuple[float, float]:
    """Return the standard deviation, and its error by the delta method."""
    variance, error = mean_of(np.square(series - series.mean()))
    return variance**0.5, error / (2 * variance**0.5) if variance else np.nan


def quantile_of(series: Floats, level: float) -> tuple[float, float]:
    """Return a quantile, and half the distance between those one standard error either side."""
    value = np.quantile(series, level, method="inverted_cdf")
    _, error = mean_of((series <= value).astype(float), level * (1 - level))
    low, high = np.quantile(series, np.clip([level - error, level + error], 0, 1))
    return float(value), float(high - low) / 2
