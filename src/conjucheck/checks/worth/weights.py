"""Weighted draws, as from importance sampling, SMC and nested sampling.

They are resampled systematically and in order. A draw's copies then stand side by side, where the
error bars see them just as they see a Metropolis chain that stays put.
"""

from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.rounding import noise_for
from conjucheck.checks.worth.mixing import LEAST_ESS
from conjucheck.core.draws import Draws, Reliability

# Above this Pareto shape, averages have no usable error bars, as the manual of R's loo says.
_HEAVIEST_TAIL = 0.7
# At ten times the lag, a random walk's squared change is 10-fold, and a steady sweep's 100-fold.
_SWEEP = 30
# Weights that follow a curve, jumps and all, change by less than this share of their variance.
_SMOOTH = 0.2
# Draws that change this much less in one step than in a hundredth of the run follow each other.
_LINKED = 0.85
# A trend holds at least this share of the variance of sorted draws, in one of so many columns.
_TREND = 0.1
_COLUMNS = 32
_HEAVY_DRAWS = 5


def resampled(draws: Draws) -> Draws:
    """Return equally weighted draws of the same size, with what their weights leave in doubt."""
    logs = draws.log_weights
    if logs is None or np.all(logs == logs.flat[0]):
        return draws
    weights = np.exp(logs - logs.max()).ravel()
    rng = noise_for(logs)
    ess = weights.sum() ** 2 / np.sum(weights**2)
    is_sorted = all(map(_is_sorted, logs, draws.values))
    order = rng.permutation(logs.size) if is_sorted else np.arange(logs.size)
    chosen = order[_systematic(weights[order], rng.random())]
    values = draws.values.reshape(logs.size, -1)[chosen].reshape(draws.values.shape)
    note = (
        f"The draws were resampled by their weights, whose effective sample size is {ess:,.0f} of "
        f"{logs.size:,}."
    )
    reliability = _reliability(weights, ess)
    if reliability.heaviest:
        places = (np.argmax(chosen == at) for at in np.argsort(weights)[-_HEAVY_DRAWS:])
        reliability = reliability._replace(heavy_places=tuple(map(int, places)))
    if is_sorted:
        note += (
            " They came sorted, as from nested sampling, so the error bars allow for its volumes."
        )
        # Nested sampling only estimates the volume of each shell. That error is shared by
        # neighbouring draws, and adds the variance of the log volume: at most about the dimension.
        reliability = reliability._replace(inflation=2.0 + draws.values.shape[2])
    equal = replace(draws, values=values, log_weights=None, bare=False, weighted=draws)
    if draws.divergent is not None:
        equal = replace(equal, divergent=draws.divergent.ravel()[chosen].reshape(logs.shape))
    return replace(equal, reliability=reliability).noting(note)


def _systematic(weights: Floats, offset: float) -> Indices:
    totals = np.cumsum(weights)
    points = (offset + np.arange(len(weights))) * (totals[-1] / len(weights))
    return np.minimum(totals.searchsorted(points, "right"), np.flatnonzero(weights)[-1])


def _is_sorted(logs: Floats, values: Floats) -> bool:
    """Tell whether a chain's order is that of a sorting, and no order in time.

    Its weights then follow a curve, which jumps wherever dynamic nested sampling adds live points.
    So do a chain's step sizes, but sorted draws also have a trend, and nothing else links them to
    their neighbours.
    """
    end = len(np.trim_zeros(np.isfinite(logs), "b"))  # a short chain is filled up with no weight
    lag = end // 100
    order = _ranks(logs[:end])
    if not lag or not _change(order, 1) < _SMOOTH * order.var():
        return False
    values = values[:end]
    ranks = np.array([_ranks(column) for column in values.T[:_COLUMNS]])
    if any(
        _change(own, 1) < _LINKED * _change(own, lag) and _growth(own, lag) < _SWEEP
        for own in ranks
    ):
        return False
    distance = np.abs(ranks - ranks.mean(axis=1, keepdims=True)).sum(axis=0)
    series = np.vstack([distance, ranks])[:, : 50 * (2 * lag)]
    trends = series.reshape(len(series), 50, -1).mean(axis=2).var(axis=1)
    return bool(np.any(trends > (_TREND + 1 / lag) * series.var(axis=1)))


def _ranks(series: Floats) -> Floats:
    return np.unique(series, return_inverse=True)[1].astype(float)


def _change(series: Floats, lag: int) -> float:
    return float(np.mean((series[lag:] - series[:-lag]) ** 2))


def _growth(series: Floats, lag: int) -> float:
    return _change(series, 10 * lag) / max(_change(series, lag), 1e-300)


def _reliability(weights: Floats, ess: float) -> Reliability:
    if ess < LEAST_ESS:
        doubt = (
            f"The weights leave only {ess:,.0f} effective draws, which is too few to judge. Use "
            "more draws, or a proposal that is closer to the posterior."
        )
        return Reliability((doubt,))
    shape = _pareto_shape(weights)
    if shape > _HEAVIEST_TAIL:
        doubt = (
            f"The weights have a heavy tail: their Pareto k is {shape:.2f}, and error bars need it "
            f"to be below {_HEAVIEST_TAIL}. Use a proposal with heavier tails."
        )
        return Reliability((doubt,))
    heaviest = float(weights.max() / weights.mean()) if shape > 0 else 0.0
    return Reliability(heaviest=heaviest, is_weighted=True)


def _pareto_shape(weights: Floats) -> float:
    from arviz_stats.base import array_stats

    count = int(min(len(weights) / 5, 3 * np.sqrt(len(weights))))
    largest = np.sort(weights)[-count - 1 :]
    # Weights that are nearly alike, or that take few values, have no tail to fit.
    if largest[-1] < 1.2 * largest[0] or len(np.unique(largest)) < count / 2:
        return 0.0
    with np.errstate(all="ignore"):
        shape = float(array_stats.psislw(-np.log(np.maximum(weights, 1e-300)))[1])
    return shape if largest[-1] >= 2 * largest[0] else min(shape, _HEAVIEST_TAIL)
