"""Pieces of log densities that stay small, so that nothing cancels at huge shapes."""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import gammaln

from conjucheck.base.arrays import Floats

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156)
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(11, 1, -1))


def log_gamma_rest(x: Floats) -> Floats:
    """Return ``log(Gamma(x)) - x log(x) + x``, which grows only like ``log(x)``."""
    small, large = np.minimum(x, 10.0), np.maximum(x, 10.0)
    direct = gammaln(1 + small) - (1 + small) * np.log(small) + small
    series = LOG_ROOT_TWO_PI - 0.5 * np.log(large) + polyval(large**-2.0, _STIRLING) / large
    return np.where(x < 10, direct, series)


def exp_rest(x: Floats) -> Floats:
    """Return ``exp(x) - 1 - x``, accurate near 0 too."""
    near = np.clip(x, -0.125, 0.125)
    series = np.zeros_like(near)
    for coefficient in _EXP_SERIES:
        series += coefficient
        series *= near
    with np.errstate(over="ignore"):
        return np.where(near == x, series * near, np.expm1(x) - x)


def log_ratio(top: Floats, bottom: Floats) -> Floats:
    """Return ``log(top / bottom)``, accurate when the two are close or far apart."""
    with np.errstate(over="ignore", divide="ignore"):
        excess = (top - bottom) / bottom
        return np.where(np.abs(excess) < 0.5, np.log1p(excess), np.log(top) - np.log(bottom))


def sum_of_others(values: Floats) -> Floats:
    """Sum all values but one, for each one. Only the largest could cancel, so it is redone."""
    others = values.sum() - values
    largest = int(values.argmax())
    others[largest] = np.delete(values, largest).sum()
    return others


def log_sum_exp(logs: Floats) -> Floats:
    """Return the log of the sum over the last axis. SciPy's checks cost more than the sum."""
    peak = np.nan_to_num(logs.max(axis=-1), posinf=0, neginf=0)
    with np.errstate(divide="ignore"):
        return peak + np.log(np.exp(logs - peak[..., None]).sum(axis=-1))


def log_normal(scores: Floats) -> Floats:
    """Return the log density of independent standard normals along the last axis."""
    return -np.square(scores).sum(axis=-1) / 2 - scores.shape[-1] * LOG_ROOT_TWO_PI
