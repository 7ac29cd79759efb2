"""Tell (chain, draw) from (draw, chain), which is how emcee, R and ``lax.scan`` order an array."""

from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.limits import MAX_CHAINS
from conjucheck.checks.verdict.assessment import assess
from conjucheck.core.draws import Draws
from conjucheck.core.levels import Levels
from conjucheck.core.posterior import Posterior
from conjucheck.results.judgement import Verdict

# Independent chains give a correlation this many standard errors high once in 300,000.
_CLEAR_CORRELATION = 4.5
_COMPARED_VARIABLES = 8


def oriented(draws: Draws, posterior: Posterior, false_alarm: float) -> Draws:
    """Swap the axes of a bare array that only makes sense the other way round, with a note."""
    rows, columns, _ = draws.values.shape
    if not draws.bare or rows < 2 or columns > MAX_CHAINS:
        return draws
    swapped = draws.values.swapaxes(0, 1)
    weights = draws.log_weights
    may_try = rows >= columns and weights is None and posterior.is_known
    if rows > _CLEAR_CORRELATION**2 and _rows_follow_each_other(draws.values):
        why = "neighbouring rows are correlated, as draws are and chains are not"
    elif may_try and _fails(draws.values, posterior, false_alarm):
        if _fails(swapped, posterior, false_alarm):
            return draws
        why = "it fails only when read as (chain, draw)"
    else:
        return draws
    note = (
        f"The {rows:,} x {columns:,} array was read as (draw, chain), because {why}. To settle "
        "the order yourself, give a DataArray with the dims 'chain' and 'draw'."
    )
    weights = None if weights is None else weights.T.copy()
    flags = None if draws.divergent is None else draws.divergent.T
    values = np.ascontiguousarray(swapped)
    return replace(draws, values=values, log_weights=weights, divergent=flags).noting(note)


def _fails(values: Floats, posterior: Posterior, false_alarm: float) -> bool:
    return assess(values, posterior, Levels.at_rate(false_alarm)).judgement.verdict == Verdict.FAIL


def _rows_follow_each_other(values: Floats) -> bool:
    """Compare lag-one correlations down the rows and along them, in ranks and in their sizes."""
    some = values[:, :, :_COMPARED_VARIABLES]
    flat = some.reshape(-1, some.shape[2])
    ranks = np.stack([np.unique(column, return_inverse=True)[1] for column in flat.T], axis=1)
    centred = (ranks - ranks.mean(axis=0)).reshape(some.shape)
    series = np.concatenate([centred, np.abs(centred)], axis=2)
    series -= series.mean(axis=(0, 1))
    down, along = (np.abs(_lag_one(series.swapaxes(0, axis))) for axis in (0, 1))
    between_means = np.abs(_lag_one(series.mean(axis=1, keepdims=True)))
    clear = between_means * np.sqrt(len(series)) > _CLEAR_CORRELATION
    return bool(np.any(clear & (down > along)))


def _lag_one(series: Floats) -> Floats:
    products = (series[1:] * series[:-1]).sum(axis=(0, 1))
    return products / np.maximum(np.square(series).sum(axis=(0, 1)), 1e-9)
