"""Make lattices finer until two in a row agree, by the trapezoid rule.

On a smooth density that rule converges geometrically, so the difference from the last lattice is
far more than the error of the new one.
"""

from collections.abc import Callable, Sequence
from itertools import count, product

import numpy as np

from conjucheck.analytic.lattice.flood import Flooded, OversizeError, flood
from conjucheck.analytic.lattice.grid import Grid
from conjucheck.analytic.lattice.integrand import Integrand, Nodes
from conjucheck.analytic.lattice.modes import Mode
from conjucheck.analytic.lattice.rule import Rule
from conjucheck.analytic.lattice.tables import Lattice
from conjucheck.base.arrays import Floats, Indices

# With a looser tolerance, the second lattice is then just fine enough for a normal density.
_FIRST_STEP, _LOOSE_FIRST_STEP = 1.0, 1.1
# Each axis is refined by the first factor, or by another if it is among the coarsest.
_LEAST_GAIN, _SMALL_GAIN, _MOST_GAIN = 1.12, 1.2, 1.42
_SAFETY = 2


class Unsettled(Exception):
    """The lattices grew too large before they agreed. `error` is how near they came."""

    def __init__(self, error: float) -> None:
        self.error = error


def standardised(
    integrand: Integrand, orders: Indices, centres: Floats, scales: Floats
) -> Callable[[Nodes], Floats]:
    """Return a function of nodes: the mean of each column and of its square, if those exist."""

    @np.errstate(all="ignore")
    def functions(nodes: Nodes) -> Floats:
        means, variances = integrand.moments(nodes)
        shifts = (means - centres) / scales
        squares = shifts**2 + variances / scales**2
        return np.hstack([shifts[:, orders >= 1], squares[:, orders >= 2]])

    return functions


def refine(
    whole: Integrand,
    modes: Sequence[Mode],
    grids: Sequence[Grid],
    orders: Indices,
    tolerance: float,
    slowness: float,
    most: int,
    most_parity: float,
) -> tuple[Rule, float]:
    """Return a rule whose figures are within the tolerance, and its estimated error.

    Where the density has breaks, `slowness` is the ratio of a lattice's error to that of every
    other one of its nodes. `most` limits the number of nodes. Every other node must give the
    integral to `most_parity`, so that interpolation is fine enough.
    """
    rng = np.random.default_rng(0)
    size = len(whole.space.names)
    steps = np.full((len(modes), size), _FIRST_STEP if tolerance < 1e-5 else _LOOSE_FIRST_STEP)
    seeds = [mode.seeds for mode in modes]
    centres, scales = modes[0].tails.centres, modes[0].tails.scales
    depth = 6 - np.log(tolerance)
    earlier = None
    error = earlier_parity = np.inf
    for stage in count():
        functions = standardised(whole, orders, centres, scales)

        def log_tilt(nodes: Nodes, functions: Callable[[Nodes], Floats] = functions) -> Floats:
            return np.log(np.nan_to_num(np.abs(functions(nodes))).max(axis=1, initial=1))

        floods = []
        for mode, grid, own_steps, own_seeds in zip(modes, grids, steps, seeds, strict=True):
            spaced = grid.spaced(own_steps, (0.5 * stage + rng.uniform(-0.1, 0.1, size)) % 1)
            try:
                floods.append(
                    flood(
                        mode.integrand.nodes, spaced, own_seeds, log_tilt, depth, most // len(modes)
                    )
                )
            except OversizeError:
                raise Unsettled(error) from None
        rule = Rule(whole, list(map(Lattice, floods)), orders)
        parities = np.array([_parities(each, rule.log_integral) for each in floods])
        parity = float(parities.max(axis=1).sum())
        cut_off = sum(_cut_off(each, rule.log_integral) for each in floods)
        if not len(whole.space.continuous):
            error = cut_off
        elif earlier:
            difference = _SAFETY * _difference(earlier, rule, scales)
            error = max(difference, slowness * max(parity, earlier_parity / 4)) + cut_off
        if error <= tolerance and parity <= most_parity:
            break
        if stage > 2 and rule.hidden > 10 * tolerance:  # no finer lattice would help
            return rule, 0.0
        if cut_off > tolerance / 4:
            depth += 1 + np.log(4 * cut_off / tolerance)
        gain = _MOST_GAIN if error > 20 * tolerance or parity > most_parity else _SMALL_GAIN
        is_coarsest = parities >= np.minimum(parities.max(axis=1, keepdims=True) / 10, most_parity)
        steps /= np.where(is_coarsest & (parities > 1e-7 * tolerance), gain, _LEAST_GAIN)
        seeds = [
            np.vstack([mode.seeds, each.nodes.points[~each.on_edge]])
            for mode, each in zip(modes, floods, strict=True)
        ]
        means, variances = rule.moments
        centres = np.where(orders >= 1, means, centres)
        scales = np.where((orders >= 2) & (variances > 0), np.sqrt(np.abs(variances)), scales)
        earlier, earlier_parity = rule, parity
    return rule, error


@np.errstate(all="ignore")
def _difference(first: Rule, second: Rule, scales: Floats) -> float:
    """Return the largest change of the log integral, of a mean in sd, or of an sd."""
    (mean, variance), (other_mean, other_variance) = first.moments, second.moments
    has_sd = (second.orders >= 2) & (other_variance > 0)
    shifts = np.abs(mean - other_mean) / np.where(has_sd, np.sqrt(other_variance), scales)
    ratios = np.abs(np.log(variance / other_variance)) / 2
    changes = np.r_[
        abs(first.log_integral - second.log_integral), shifts[second.orders >= 1], ratios[has_sd]
    ]
    return float(np.nan_to_num(changes, nan=np.inf).max())


def _parities(flooded: Flooded, log_integral: float) -> Floats:
    """Return for each axis how much the integral changes if every other node is left out."""
    weights = np.exp(flooded.log_masses - log_integral)
    choices = ((0,) if is_fixed else (0, 1) for is_fixed in flooded.grid.is_discrete)
    patterns = np.array(list(product(*choices)))
    sums = np.abs(weights @ (1 - 2 * (flooded.places @ patterns.T % 2)))
    return (sums[:, None] * patterns).max(axis=0)


def _cut_off(flooded: Flooded, log_integral: float) -> float:
    """Estimate what lies beyond the edge. A discrete tail can go on for as long as it has come."""
    edge = flooded.on_edge
    lengths = np.abs(flooded.places[edge][:, flooded.grid.is_discrete]).max(axis=1, initial=1)
    return float(np.exp(flooded.importance[edge] - log_integral) @ np.maximum(lengths, 1))
