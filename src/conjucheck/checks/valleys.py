"""Draws between the modes, where the CDF is so flat that their scores look like any others."""

import math

import numpy as np
from scipy.special import rel_entr

from conjucheck.base.arrays import Floats, Series, blocks
from conjucheck.base.rounding import Rounding
from conjucheck.base.vocabulary import spoken
from conjucheck.checks.battery import Battery
from conjucheck.checks.budget import SHARES
from conjucheck.checks.findings import Ranked
from conjucheck.checks.strays import markov_ladder
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Posterior, Scores, discrete_columns

# The stretch between two of these quantiles is cut into so many equally wide cells.
_LOWER_LEVELS = np.array([1e-5, 0.0005, 0.005, 0.03, 0.12, 0.27, 0.43])
_LEVELS = np.append(_LOWER_LEVELS, 1 - _LOWER_LEVELS[::-1])
_CELLS = 32
# A cell is in a valley if it holds less than this share of the average for its stretch.
_THIN = 0.05
# A CDF's differences say nothing below this.
_LEAST_MASS = 1e-15
# In a valley, values rise this many times as fast with their scores as they do in the middle.
_STEEP, _INNER_SCORE, _SCREENED_DRAWS = 15, 4.3, 4000


def valleys(values: Floats, posterior: Posterior, scores: Scores, battery: Battery) -> list[Ranked]:
    """Find the column that has the most improbable share of its draws in valleys.

    The valleys follow from the exact distribution alone. The draws only spare us the search in
    columns that have none.
    """
    columns = _with_steep_scores(values, scores.marginal)
    if not len(columns):
        return []
    dist, found = posterior.marginals.take(columns), []
    knots = dist.quantile(_LEVELS[:, None])
    with np.errstate(invalid="ignore"):  # a quantile can overflow
        edges = np.linspace(knots[:-1], knots[1:], _CELLS, endpoint=False, axis=1)
        edges = np.vstack([edges.reshape(-1, len(columns)), knots[-1:]])
        masses = np.diff(dist.cdf(edges), axis=0)
    is_exact = discrete_columns(posterior.variables) & (scores.rounding == 0)
    for column, own_edges, own_masses in zip(columns, edges.T, masses.T, strict=True):
        depths = _depths(own_masses)
        if depths.min() < 1:
            own = values[:, :, column]
            ends = (own, own) if is_exact[column] else _before_rounding(own)
            found += _crowding(own, _highest(depths, own_edges, *ends), depths, column, battery)
    return sorted(found, key=lambda each: each.finding.p_value)[:1]


def _with_steep_scores(values: Floats, scores: Series) -> np.ndarray:
    """Return the columns in which some pair of neighbouring draws is far apart for its scores."""
    stride = max(1, scores[0].size // _SCREENED_DRAWS)
    rows, flat = values.reshape(-1, len(scores))[::stride], scores.reshape(len(scores), -1)
    low, high = len(rows) // 4, 3 * len(rows) // 4
    steep = []
    for part in blocks(len(scores), len(rows)):
        x, z = np.sort(rows[:, part].T, axis=1), np.sort(flat[part, ::stride], axis=1)
        with np.errstate(all="ignore"):
            usual = (x[:, high] - x[:, low]) / (z[:, high] - z[:, low])
            is_steep = np.diff(x) > _STEEP * usual[:, None] * (np.diff(z) + 1e-6)
        steep.append((is_steep & (np.abs(z[:, 1:] + z[:, :-1]) < 2 * _INNER_SCORE)).any(axis=1))
    return np.flatnonzero(np.concatenate(steep))


def _depths(masses: Floats) -> Floats:
    """Return for each cell the mass of all cells that are as thin, or 1 outside the valleys."""
    stretches = np.maximum(masses, 0).reshape(-1, _CELLS)
    with np.errstate(invalid="ignore"):
        thickness = (stretches / stretches.mean(axis=1, keepdims=True)).ravel()
    order = thickness.argsort()
    depths = np.empty(len(masses))
    depths[order] = _LEAST_MASS + np.cumsum(stretches.ravel()[order])
    return np.where(thickness < _THIN, depths, 1)


def _before_rounding(values: Floats) -> tuple[Floats, Floats]:
    """Return the interval behind each value, on whatever grid the values may lie."""
    low, high = Rounding.of(values[..., None]).cells(values.reshape(1, -1))
    spacings = np.diff(np.unique(values))
    reach = spacings.min() / 2 if len(spacings) else 0
    low, high = low.reshape(values.shape), high.reshape(values.shape)
    return np.minimum(low, values - reach), np.maximum(high, values + reach)


def _highest(depths: Floats, edges: Floats, low: Floats, high: Floats) -> Floats:
    """Return the depth of the shallowest cell that each interval touches."""
    padded = np.concatenate([[1], depths, [1, 1]])
    first, last = edges.searchsorted(low), edges.searchsorted(high)
    found, wide = padded[first], first < last
    found[wide] = np.maximum.reduceat(padded, np.ravel([first[wide], last[wide] + 1], "F"))[::2]
    return found


def _crowding(
    values: Floats, seen: Floats, depths: Floats, column: int, battery: Battery
) -> list[Ranked]:
    """Test the share of draws in valleys: by Markov's inequality, and by its own error bar."""
    inside = seen < 1
    if not inside.any():
        return []
    counts = markov_ladder(seen.size)
    levels = np.sort(seen, axis=None)[counts - 1]
    by_markov = np.min(levels * seen.size / counts) * len(counts)
    mass, share = depths[depths < 1].max(), battery.mixing.averages(inside[None].astype(np.float32))
    time = max(share.time[0], battery.spread.averages.time[column], 1)
    error = math.sqrt(time * max(share.variance[0], mass) / share.size)
    by_error_bar = share.p_value(np.maximum(share.mean - mass, 0) / error)[0]
    names = battery.location.names
    p_value = min(by_markov, by_error_bar) * 2 * len(names) / SHARES[Kind.VALLEY]
    # Describe the depth at which the draws are most in excess.
    ordered = np.sort(seen[inside])
    excess = rel_entr(np.arange(1, len(ordered) + 1) / seen.size, ordered)
    count, level = int(excess.argmax()) + 1, ordered[excess.argmax()]
    deepest = np.unravel_index(seen.argmin(), seen.shape)
    text = (
        f"{spoken(names[column])}: valleys that hold at most {level:.1g} of the posterior have "
        f"{count:,} of the {seen.size:,} draws, such as {values[deepest]:.4g} at chain "
        f"{deepest[0]}, draw {deepest[1]}"
    )
    size = count / seen.size
    finding = Finding(Kind.VALLEY, names[column], min(p_value, 1.0), text, size, Unit.PROBABILITY)
    return [Ranked(float(excess.max()), finding)]
