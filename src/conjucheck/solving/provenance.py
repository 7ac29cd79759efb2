"""Tell from the log densities that draws carry whether they came from this model and these data."""

from collections.abc import Callable
from functools import partial

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.rounding import Rounding
from conjucheck.solving.chart import Chart

_PER_CHAIN, _MOST_CHAINS = 50, 64
# A chain is from elsewhere if so many of its draws are off.
_MOST_OFF = 0.2


@np.errstate(all="ignore")
def mismatch(chart: Chart, values: Floats, stated: Floats) -> float | None:
    """Return how far the stated log densities of (chain, draw, column) values are from ours.

    That is 0 if they agree but for a constant and rounding, and None if nothing can be told.
    Samplers differ on the sign, and on whether the Jacobian is included, so each way is tried.
    """
    rows = np.unique(np.linspace(0, values.shape[1] - 1, _PER_CHAIN).astype(int))
    values, stated = values[:_MOST_CHAINS, rows], stated[:_MOST_CHAINS, rows]
    columns = values.reshape(-1, values.shape[2])
    is_usable = np.isfinite(columns).all(axis=1) & np.isfinite(stated.ravel())
    if is_usable.sum() < 10 or np.ptp(stated.ravel()[is_usable]) == 0:
        return None
    sizes = []
    for has_jacobian in (True, False):
        evaluate = partial(_log_densities, chart, has_jacobian)
        ours = evaluate(columns)
        is_usable &= np.isfinite(ours)
        if is_usable.mean() < 0.5:
            return None
        theirs = stated.ravel()[is_usable]
        allowed = _rounding(chart, evaluate, columns[is_usable], theirs, ours[is_usable])
        for sign in (1, -1):
            gaps = theirs - sign * ours[is_usable]
            gaps = np.abs(gaps - np.median(gaps))
            is_off = np.zeros(stated.size, dtype=bool)
            is_off[is_usable] = gaps > allowed
            if is_off.reshape(stated.shape).mean(axis=1).max() <= _MOST_OFF:
                return 0.0
            sizes.append(float(np.median(gaps[gaps > allowed])))
    return min(sizes)


def _log_densities(chart: Chart, has_jacobian: bool, columns: Floats) -> Floats:
    x = chart.unconstrain(columns)
    is_known = np.isfinite(x).all(axis=1)
    x = np.where(is_known[:, None], x, chart.density.start)
    logs = np.where(is_known, chart.density.log_density(x), np.nan)
    for number in () if has_jacobian else range(len(chart.variables)):
        logs -= chart.log_jacobian(x, number)
    return logs


def _rounding(
    chart: Chart,
    evaluate: Callable[[Floats], Floats],
    columns: Floats,
    stated: Floats,
    ours: Floats,
) -> Floats:
    """Return the gap at each draw that the digits of the values and of the log density explain."""
    rng = np.random.default_rng(0)
    is_discrete = np.repeat(
        [each.discrete for each in chart.variables], list(map(len, chart.columns))
    )
    changes = np.zeros(len(columns))
    is_single = False
    for own in filter(lambda own: not is_discrete[own[0]], chart.columns):
        rounding = Rounding.of(columns[:, own])
        is_single |= rounding.single
        if rounding:
            moved = columns.copy()
            moved[:, own] += rounding.step(moved[:, own]) * rng.choice([-1, 1], moved[:, own].shape)
            change = np.abs(evaluate(moved) - ours)
            changes += np.nan_to_num(change, nan=0)
    digits = Rounding.of(stated[:, None])
    # In float32, the terms of a log density are rounded, and they can be far larger than it is.
    arithmetic = (1e-5 if is_single or digits.single else 1e-10) * (
        np.abs(stated) + np.abs(ours) + 100
    )
    return 3 * (changes + np.median(changes)) + 2 * digits.step(stated) + arithmetic
