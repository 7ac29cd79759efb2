"""Integrate a density of up to four coordinates to a stated accuracy, or say what prevents that."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from conjucheck.analytic.lattice.climbing import Climbers
from conjucheck.analytic.lattice.grid import grid_for, is_correlated
from conjucheck.analytic.lattice.integrand import Integrand, Nodes
from conjucheck.analytic.lattice.kinks import find_breaks
from conjucheck.analytic.lattice.modes import Mode, divided, explored, that_matter
from conjucheck.analytic.lattice.panels import Panels
from conjucheck.analytic.lattice.patch import Patch, Point
from conjucheck.analytic.lattice.refinement import Unsettled, refine, standardised
from conjucheck.analytic.lattice.rule import Rule
from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import UnsupportedError, listing

MOST_COORDINATES = 4
_MOST_NODES = 1_000_000
# The nodes' details, as float64: 0.8 GB.
_MOST_VALUES = 100_000_000
# In sd from each peak.
_FIRST_EDGES = np.array([0.7, 2.1, 3.6, 5.5, 8, 16])
# How much of the error of every other node remains, with kinks at stalls and with other breaks.
_STALLED, _ROUGH = 1 / 16, 1.0
_PARITIES = (4e-3, 1e-6)


class Integral(NamedTuple):
    """A rule, its estimated error, the number of its peaks, and whether `Tails.is_unsure`."""

    rule: Rule
    error: float
    peaks: int
    is_unsure: bool = False


def tolerance_for(coordinates: int) -> float:
    """Return the error that is allowed in a mean or an sd, in sd, and in the log integral."""
    return 1e-6 if coordinates <= 2 else 1e-4


def integrate(integrand: Integrand, peaks: Climbers, hints: Floats) -> Integral:
    """Return a rule that covers all the peaks. Any discrete coordinates must come first.

    With a single coordinate, the `hints` become nodes. With more, they call for finer lattices.
    """
    space = integrand.space
    tolerance = tolerance_for(len(space.names))
    peaks = that_matter(peaks)
    if space.is_discrete.tolist() == [False]:
        modes = [explored(integrand, peaks)]
        rule, error = _on_panels(modes[0], peaks, hints)
    else:
        modes = divided(integrand, peaks)
        rule, error = _on_lattices(integrand, modes, tolerance, _PARITIES[len(hints) > 0])
    if not error <= tolerance:
        raise _unsettled(space.names, error, tolerance)
    error += max(mode.noise + mode.tails.lost for mode in modes) + _rounding(integrand, rule)
    if not error <= tolerance:
        raise _too_noisy(space.names, error, tolerance)
    count = 1 if space.is_discrete.any() else len(peaks.points)
    return Integral(rule, error, count, any(mode.tails.is_unsure for mode in modes))


def single(integrand: Integrand, names: Sequence[str]) -> Integral:
    """Return the rule of no coordinates, which has one node. The columns have these names."""
    nodes = integrand.nodes(np.empty((1, 0)))
    error = float(nodes.noise[0])
    if not (error <= tolerance_for(0) and np.isfinite(nodes.heights[0])):
        raise _too_noisy(names, error, tolerance_for(0))
    centres = np.nan_to_num(integrand.moments(nodes)[0][0], posinf=0, neginf=0)
    exists = [integrand.log_sizes(nodes, centres, order)[0] < np.inf for order in (4, 2, 1)]
    return Integral(
        Rule(integrand, [cast(Patch, Point(nodes))], np.select(exists, [4, 2, 1], 0)), error, 1
    )


def _orders(modes: list[Mode]) -> Indices:
    return np.array([mode.tails.orders for mode in modes]).min(axis=0)


def _on_panels(mode: Mode, peaks: Climbers, hints: Floats) -> tuple[Rule, float]:
    about_peaks = peaks.points + peaks.frames[:, 0] * np.append(-_FIRST_EDGES, _FIRST_EDGES)
    low, high = about_peaks.min(), about_peaks.max()
    outer = mode.seeds[(mode.seeds < low) | (mode.seeds > high)]
    tails = mode.tails
    functions = standardised(mode.integrand, tails.orders, tails.centres, tails.scales)

    def evaluate(points: Floats) -> Nodes:
        nodes = mode.integrand.nodes(points)
        return nodes._replace(noise=nodes.noise + mode.noise)

    panels = Panels(evaluate, np.union1d(about_peaks, np.append(outer, hints)), functions, 1e-9)
    return Rule(mode.integrand, [panels], tails.orders), panels.error


def _on_lattices(
    integrand: Integrand, modes: list[Mode], tolerance: float, most_parity: float
) -> tuple[Rule, float]:
    space = integrand.space
    breaks = [find_breaks(mode.integrand, mode.peak, mode.noise) for mode in modes]
    rough = sorted({axis for each in breaks for axis in each.rough})
    has_kinks = any(len(own) for each in breaks for own in each.kinks)
    slowness = _ROUGH if rough else _STALLED if has_kinks else 0
    width = integrand.nodes(modes[0].peak.points).details.size
    most = min(_MOST_NODES, _MOST_VALUES // max(width, 1))
    preferred = [is_correlated(mode.peak, space) for mode in modes]
    # A correlation at the peak may fade in the tails, or appear only there.
    attempts = [
        (preferred, most // 4),
        ([not each for each in preferred], most // 4),
        (preferred, most),
    ]
    least = np.inf
    for shears, limit in attempts if len(space.continuous) > 1 and not rough else attempts[:1]:
        grids = [
            grid_for(mode.peak, mode.tails, own.kinks, space, is_sheared)
            for mode, own, is_sheared in zip(modes, breaks, shears, strict=True)
        ]
        try:
            return refine(
                integrand, modes, grids, _orders(modes), tolerance / 2, slowness, limit, most_parity
            )
        except Unsettled as unsettled:
            least = min(least, unsettled.error)
    if rough:
        raise UnsupportedError(
            "The density has a wall, a jump or kinks along "
            f"{listing(space.names[at] for at in rough)} that no lattice can follow, so its "
            f"integral cannot be made right to {tolerance:g}."
        )
    raise _unsettled(space.names, least, tolerance)


def _too_noisy(names: Sequence[str], error: float, tolerance: float) -> UnsupportedError:
    size = f"errors of up to {error:.1g}" if error < 1 else "errors"
    return UnsupportedError(
        f"The density of {listing(names)} cannot be integrated to {tolerance:g}. It has {size} "
        "from rounding, from an irregular shape, or from a tail that floats cannot follow. "
        "Centring and scaling the data, or tighter priors, may help."
    )


def _unsettled(names: tuple[str, ...], error: float, tolerance: float) -> UnsupportedError:
    reached = f" Its error was still {error:.1g}." if tolerance < error < 1 else ""
    return UnsupportedError(
        f"The integral over {listing(names)} did not settle to {tolerance:g} within the limit on "
        f"nodes.{reached} The posterior has a funnel, a curved ridge, a wall or a very long tail."
    )


@np.errstate(all="ignore")
def _rounding(integrand: Integrand, rule: Rule) -> float:
    """Return how far the nodes' noise could move the integral, a mean or an sd."""
    means, variances = rule.moments
    has_sd = (rule.orders >= 2) & (variances > 0)
    noisy = np.flatnonzero(rule.weights * rule.nodes.noise > 1e-30)
    if not len(noisy):
        return rule.hidden
    functions = standardised(integrand, 2 * has_sd, means, np.sqrt(variances))
    weights = rule.weights[noisy] * rule.nodes.noise[noisy]
    leverage = weights @ np.nan_to_num(np.abs(functions(rule.nodes.take(noisy))))
    return float(leverage.max(initial=weights.sum())) + rule.hidden
