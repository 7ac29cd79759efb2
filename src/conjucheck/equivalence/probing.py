"""The points at which two sides are compared: wherever either posterior has mass."""

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.conditional.modes import missed_mode
from conjucheck.conditional.orbits import Flow, Start
from conjucheck.core.density import INVISIBLE
from conjucheck.equivalence.basis import Basis
from conjucheck.equivalence.difference import Difference
from conjucheck.equivalence.sides import Side, Values, taken

# So many typical draws, and as many of the most extreme: in general, where the Jacobian is large,
# and where each point costs an integral.
_PROBES, FEWER_PROBES, FEWEST_PROBES = 64, 12, 6
_LARGE = 150
_GUIDES = 1000


def probes_of(side: Side, draws: Floats) -> tuple[Floats, Floats]:
    """Return the coordinates of typical draws, and of those that reach furthest in any column."""
    rows = np.linspace(0, len(draws) - 1, min(_PROBES, len(draws))).astype(int)
    ends = np.array([draws.argmin(axis=0), draws.argmax(axis=0)]).T
    # Each variable's first entries go first, so that a large one does not crowd out the others.
    places = np.concatenate([np.arange(len(own)) for own in side.chart.columns])
    extremes = list(dict.fromkeys(ends[np.argsort(places, kind="stable")].ravel().tolist()))
    found = [side.chart.unconstrain(draws[own]) for own in (rows, extremes[:_PROBES])]
    typical, extreme = (x[np.isfinite(x).all(axis=1)] for x in found)
    if len(typical) < FEWEST_PROBES:
        raise UnsupportedError(f"Most of the posterior of {side.title} underflows.")
    return typical, extreme


def probe_count(basis: Basis) -> int:
    """Return how many probes of each kind are affordable."""
    if any(len(role.nuisance) for role in basis.roles):
        return FEWEST_PROBES
    return FEWER_PROBES if any(len(role.pivots) > _LARGE for role in basis.roles) else _PROBES


def differs_far_out(difference: Difference, probes: Values, around: Floats) -> bool:
    """Tell whether the model has a density at some far point where the other has none, or another.

    The other's draws never show mass that only the model has, such as beyond a missing bound.
    """
    model = difference.first
    own = model.locate(taken(probes, slice(FEWER_PROBES)))
    own = own[np.isfinite(own).all(axis=1)]
    stretched = [np.median(own, axis=0) * (1 - size) + size * own for size in (-8, -3, 3, 8)]
    is_discrete = model.side.chart.is_discrete
    few = max(len(around) * _LARGE // max(len(model.role.pivots), _LARGE) // 4, 4)
    x = np.vstack([around[: 4 * few], *(each[:few] for each in stretched)])
    x = np.where(is_discrete, np.rint(x), x)
    x = x[np.isfinite(model.side.density.log_density(x))]
    values = model.side.values(x, list(probes))
    if difference.is_integrated:
        return not np.isfinite(difference.second.at(difference.second.locate(values)).values).all()
    gaps = difference({name: np.vstack([own[:1], values[name]]) for name, own in probes.items()})
    return bool(np.any(gaps.beyond(gaps.take(0)) > INVISIBLE))


def other_modes(side: Side, draws: Floats, rng: np.random.Generator) -> list[Floats]:
    """Return the peak of a mode of real mass that the draws lack, if a search finds one."""
    chart = side.chart
    continuous = np.flatnonzero(~chart.is_discrete)
    x = chart.unconstrain(draws[:: len(draws) // _GUIDES + 1])
    start = Start.at(side.density, x[np.isfinite(x).all(axis=1)])
    start = start.take(np.flatnonzero(np.isfinite(start.logs)))
    if not len(continuous) or len(start.x) < FEWEST_PROBES:
        return []
    mode = missed_mode(chart, Flow(side.density, continuous, start), start, rng)
    return [mode.x[None]] if mode else []
