"""Monte Carlo errors of interval ends, measured in exact probability, where skew drops out."""

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.rounding import Rounding
from conjucheck.checks.battery import Battery
from conjucheck.core.posterior import Marginals

# The sd of Chernoff's distribution: of where a two-sided Brownian motion plus t**2 is least.
_CHERNOFF_SD = 0.5134


def interval_errors(
    sampled: Floats, exact: Floats, values: Floats, dist: Marginals, battery: Battery, prob: float
) -> tuple[Floats, Floats]:
    """Return the MCSE, and the error in MCSE, of the rows ETI low, ETI high, HDI low, HDI high."""
    tails = [tests.averages for tests in battery.tails[:2]]
    effective = np.stack([averages.size / averages.time for averages in tails] * 2)
    mass = dist.cdf(exact)
    mass[:2] = [[(1 - prob) / 2], [(1 + prob) / 2]]
    # An end at the edge of the support is the most extreme draw, about 1 / n from it.
    variance = mass * (1 - mass) / effective + effective**-2
    variance[2:] += _position_variance(exact[2:], mass[2:], dist, effective.min(axis=0))
    # A rounded or underflowed end is in error only by as much as its cell misses the exact one.
    rounding = Rounding.of(values)
    extremes = np.stack([values.min(axis=(0, 1)), values.max(axis=(0, 1))], axis=1)
    floor = rounding.underflow(np.abs(extremes))[:, 0]
    reach = np.maximum(rounding.step(sampled) / 2, floor)
    nearest = np.clip(exact, sampled - reach, sampled + reach)
    error = np.where(nearest == exact, 0, dist.cdf(nearest) - dist.cdf(exact)) / np.sqrt(variance)
    local = np.sqrt(variance) * np.exp(-dist.log_density(exact))
    mcse = np.where(np.abs(error) > 0.01, np.abs((nearest - exact) / error), local)
    return mcse, error


def _position_variance(ends: Floats, mass: Floats, dist: Marginals, effective: Floats) -> Floats:
    """Return the variance of where the shortest interval starts, which shrinks as n ** -(2 / 3).

    It is NaN where the shortest interval is not unique, or is no highest-density region.
    """
    shift = 1e-3 * (ends[1] - ends[0])
    inside = dist.log_density(ends + np.stack([shift, -shift]))
    at_ends, middle = dist.log_density(ends), dist.log_density(ends.mean(axis=0))
    density = np.exp(at_ends)
    curvature = ((inside - at_ends) / shift / density**2).sum(axis=0) / 2
    noise = np.sqrt((density**-2).sum(axis=0) / effective)
    outside = mass[0] + 1 - mass[1]
    variance = np.fmin((_CHERNOFF_SD * (noise / curvature) ** (2 / 3)) ** 2, outside**2 / 8)
    at_edge = (mass[0] < 1e-9) | (mass[1] > 1 - 1e-9) | ~np.isfinite(at_ends).all(axis=0)
    single_peak = middle > at_ends.min(axis=0) + 1e-9
    # An interval stays at an edge only if the density there is clearly above that at its other end.
    held = np.where(np.abs(at_ends[0] - at_ends[1]) < 0.5, outside**2 / 8, 0)
    return np.where(single_peak, np.where(at_edge, held, variance), np.nan)
