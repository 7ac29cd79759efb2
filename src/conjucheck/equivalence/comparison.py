"""Compare two sides at points from their posteriors, and say where they differ."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.conditional.modes import missed_mode
from conjucheck.conditional.orbits import Flow, Start
from conjucheck.core.density import INVISIBLE
from conjucheck.equivalence.basis import Basis, basis_of
from conjucheck.equivalence.data import data_slip
from conjucheck.equivalence.difference import Difference, Gaps
from conjucheck.equivalence.forms import Case, form_of
from conjucheck.equivalence.pushforward import Pushforward
from conjucheck.equivalence.sides import Side, Values, taken
from conjucheck.equivalence.suspects import dependences
from conjucheck.results.records import ModelCheck
from conjucheck.solving.budget import Budget
from conjucheck.solving.probes import scattered
from conjucheck.solving.section import whole_of

# Returns draws of a side's posterior, as (draw, column) values.
type Sampler = Callable[[], Floats]

MOST_SUSPECTS = 3
# So many typical draws, and as many of the most extreme: in general, where the Jacobian is large,
# and where each point costs an integral.
_PROBES, _FEWER_PROBES, _FEWEST_PROBES = 64, 12, 6
_LARGE = 150
_GUIDES = 1000
# The first probe with so small an error is the one that the others are set beside.
_PRECISE = 1e-7
# So many values of the computed quantities are made again, to find those that are random.
_REPEATS, _REPEATED_VALUES = 2000, 2_000_000


@np.errstate(all="ignore")
def compared(sides: Sequence[Side], samplers: Sequence[Sampler], budget: Budget) -> ModelCheck:
    """Compare the user's model, which is the first side, with the second."""
    rng = np.random.default_rng(0)
    model, other = sides
    draws = samplers[1]()
    typical, extreme = _probes(other, draws)
    around = scattered(whole_of(model.chart), rng)
    starts = around.typical[0], typical[0]
    names = _repeatable(sides, starts)
    basis = basis_of(sides, starts, names)
    if not basis.names:
        raise UnsupportedError(f"{listing(names)} has no slope, so it has no density to compare.")
    for side, points in zip(sides, (around.starts, typical), strict=True):
        _require_no_atoms(side, points, basis.rewritten, rng)
    if basis.lopsided:
        return _lopsided(basis, names)
    count = _probe_count(basis)
    probes = other.values(np.vstack([typical[:count], extreme[:count]]), basis.names)
    with budget:
        first, second = (
            Pushforward(side, basis, role, probes, start, budget)
            for side, role, start in zip(sides, basis.roles, starts, strict=True)
        )
        difference = Difference(first, second)
        gaps = difference(probes)
        is_alike = not _strays(gaps).any()
        differs_far_out = is_alike and _differs_far_out(difference, probes, around.starts)
    if differs_far_out:
        own_draws = samplers[0]()
        further = [
            model.values(x[:count], basis.names)
            for x in (*_probes(model, own_draws), *_other_modes(model, own_draws, rng))
        ]
        further += [other.values(x, basis.names) for x in _other_modes(other, draws, rng)]
        probes = {name: np.vstack([each[name] for each in (probes, *further)]) for name in probes}
    with budget:
        gaps = difference(probes) if differs_far_out else gaps
        for pushforward in (first, second):
            pushforward.require_one_to_one(taken(probes, slice(3)), rng)
        unlike, unknown = _computed_differently(difference, probes, names, rng)
        found = _result(difference, probes, gaps, [n for n in names if n not in unknown], unlike)
    if found.matches and unknown:
        reason = (
            f"They agree on {listing(found.compared)}. But {listing(unknown)} changes in jumps "
            "with parameters that only one has, so it has no density to compare."
        )
        return replace(found, matches=None, reason=reason)
    return found


def _require_no_atoms(
    side: Side, x: Floats, names: Sequence[str], rng: np.random.Generator
) -> None:
    """Refuse a computed quantity that has one value at many different points, but not at all."""
    x = x + 1e-3 * (1 + np.abs(x)) * rng.standard_normal(x.shape) * ~side.chart.is_discrete
    computed = [name for name in names if side.links[name].name not in side.numbers]
    for name, values in side.values(x, computed).items():
        for column in values.T:
            distinct, counts = np.unique(column[np.isfinite(column)], return_counts=True)
            if len(distinct) < 2 or counts.max() < len(x) / 5:
                continue
            # Rounding makes ties as well, but the next value is then very near.
            gaps = np.sort(np.abs(distinct - distinct[counts.argmax()]))
            if gaps[1] > max(1e-7 * gaps[-1], 1e-12 * (1 + np.abs(distinct).min())):
                raise UnsupportedError(
                    f"In {side.title}, {name} has mass at single points, so it has no density to "
                    "compare."
                )


def _other_modes(side: Side, draws: Floats, rng: np.random.Generator) -> list[Floats]:
    """Return the peak of a mode of real mass that the draws lack, if a search finds one."""
    chart = side.chart
    continuous = np.flatnonzero(~chart.is_discrete)
    x = chart.unconstrain(draws[:: len(draws) // _GUIDES + 1])
    start = Start.at(side.density, x[np.isfinite(x).all(axis=1)])
    start = start.take(np.flatnonzero(np.isfinite(start.logs)))
    if not len(continuous) or len(start.x) < _FEWEST_PROBES:
        return []
    mode = missed_mode(chart, Flow(side.density, continuous, start), start, rng)
    return [mode.x[None]] if mode else []


def _probes(side: Side, draws: Floats) -> tuple[Floats, Floats]:
    """Return the coordinates of typical draws, and of those that reach furthest in any column."""
    rows = np.linspace(0, len(draws) - 1, min(_PROBES, len(draws))).astype(int)
    ends = np.array([draws.argmin(axis=0), draws.argmax(axis=0)]).T
    # Each variable's first entries go first, so that a large one does not crowd out the others.
    places = np.concatenate([np.arange(len(own)) for own in side.chart.columns])
    extremes = list(dict.fromkeys(ends[np.argsort(places, kind="stable")].ravel().tolist()))
    found = [side.chart.unconstrain(draws[own]) for own in (rows, extremes[:_PROBES])]
    typical, extreme = (x[np.isfinite(x).all(axis=1)] for x in found)
    if len(typical) < _FEWEST_PROBES:
        raise UnsupportedError(f"Most of the posterior of {side.title} underflows.")
    return typical, extreme


def _probe_count(basis: Basis) -> int:
    if any(len(role.nuisance) for role in basis.roles):
        return _FEWEST_PROBES
    return _FEWER_PROBES if any(len(role.pivots) > _LARGE for role in basis.roles) else _PROBES


def _repeatable(sides: Sequence[Side], starts: Sequence[Floats]) -> list[str]:
    """Return the shared quantities but for random ones, such as Stan's predictions."""
    names = list(sides[0].links)
    for side, start in zip(sides, starts, strict=True):
        size = sum(len(side.links[name].places) for name in names) + side.density.cost // 10
        count = int(np.clip(_REPEATED_VALUES // size, 8, _REPEATS))
        found = side.values(np.tile(start, (count, 1)), names)
        names = [name for name in names if np.all(found[name] == found[name][0])]
    if not names:
        raise UnsupportedError("All that the two share is random, or cannot be computed.")
    return names


def _strays(gaps: Gaps) -> Floats:
    """Return how far each difference is from that at the most precise point, beyond rounding."""
    has_both = np.isfinite(gaps.values)
    if not has_both.any():
        return np.where(np.isinf(gaps.values) & (gaps.errors < INVISIBLE), np.inf, 0)
    errors = np.where(has_both, np.minimum(gaps.errors, 1e300), np.inf)
    return gaps.beyond(gaps.take(int(np.maximum(errors, _PRECISE).argmin())))


def _differs_far_out(difference: Difference, probes: Values, around: Floats) -> bool:
    """Tell whether the model has a density at some far point where the other has none, or another.

    The other's draws never show mass that only the model has, such as beyond a missing bound.
    """
    model = difference.first
    own = model.locate(taken(probes, slice(_FEWER_PROBES)))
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


def _computed_differently(
    difference: Difference, probes: Values, names: Sequence[str], rng: np.random.Generator
) -> tuple[list[str], list[str]]:
    """Return the other shared quantities that differ, and those that the basis does not fix."""
    names = [name for name in names if name not in probes]
    if not names:
        return [], []
    some = taken(probes, slice(2 * _FEWER_PROBES))
    found, unknown = [], set()
    for side in (difference.first, difference.second):
        x = side.locate(some)
        found.append(side.side.values(np.nan_to_num(x), names))
        for own in found[-1].values():
            own[~np.isfinite(x).all(axis=1)] = np.nan
        if len(nuisance := side.role.nuisance):
            x[:, nuisance] += rng.integers(-2, 3, (len(x), len(nuisance)))
            x = side.locate(some, np.nan_to_num(x))
            is_known = np.isfinite(x).all(axis=1)
            again = side.side.values(x[is_known], names) if is_known.any() else {}
            unknown |= {n for n in again if _differ(again[n], found[-1][n][is_known])}
    unlike = [name for name in names if name not in unknown and _differ(*(f[name] for f in found))]
    return unlike, sorted(unknown)


def _differ(first: Floats, second: Floats) -> bool:
    sizes = np.where(np.isfinite(second), np.abs(second), 0).max(axis=0)
    return bool(np.any(np.abs(first - second) > 1e-6 * sizes + 1e-12))


def _lopsided(basis: Basis, names: Sequence[str]) -> ModelCheck:
    name = basis.lopsided[0]
    reason = (
        f"Given the other variables, {name} can vary in more ways in one of the two, as when it is "
        "a parameter there and is fixed or computed in the other."
    )
    return ModelCheck(False, math.inf, reason, tuple(basis.lopsided[:MOST_SUSPECTS]), tuple(names))


def _left_over(pushforward: Pushforward) -> list[str]:
    """Name the parameters of one side that the shared quantities do not fix."""
    side, role = pushforward.side, pushforward.role
    names = side.chart.names_of(role.nuisance)
    if role.is_tied:
        shared = {link.name for link in side.links.values()}
        owners = side.chart.owners[np.append(role.nuisance, role.pivots)]
        variables = (side.chart.variables[number].name for number in owners)
        names = [name for name in dict.fromkeys(variables) if name not in shared] or names
    return names


def _result(
    difference: Difference, probes: Values, gaps: Gaps, names: Sequence[str], unlike: Sequence[str]
) -> ModelCheck:
    pair = difference.first, difference.second
    own, others = map(_left_over, pair)
    alone = tuple(dict.fromkeys(own + others))
    check = partial(ModelCheck, compared=tuple(names), not_compared=alone)
    strays = _strays(gaps)
    has_both = np.isfinite(gaps.values) & (gaps.errors < INVISIBLE)
    spread = float(np.ptp(gaps.values[has_both])) if has_both.any() else math.nan
    if not strays.any() and not unlike:
        if has_both.sum() < max(_FEWEST_PROBES, len(has_both) / 4):
            reason = "Their log densities have too few digits left to be compared."
            return check(None, spread, reason)
        return check(True, spread)
    sentences: list[str] = []
    suspects = list(unlike)
    if strays.any():
        found = dependences(difference, probes, gaps, list(probes)) or list(probes)
        case = Case(difference, taken(probes, np.flatnonzero(has_both)), gaps.take(has_both), found)
        suspects, sentences = _account(case, gaps.take(strays > 0), alone)
        suspects += unlike
    if unlike:
        sentences.append(
            f"From the same parameters, the two compute {listing(unlike)} differently."
        )
    discrepancy = math.inf if np.isinf(strays).any() else spread
    chosen = tuple(suspects[:MOST_SUSPECTS])
    return check(False, discrepancy, " ".join(sentences), chosen)


def _account(case: Case, gaps: Gaps, nuisance: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the suspects in order, and sentences on how the log densities differ."""
    sides = case.difference.first.side, case.difference.second.side
    suspects = list(case.names)
    sentences = [f"The difference of their log densities depends on {listing(suspects)}."]
    may_be_prior = len(suspects) == 1 and not nuisance
    if np.isinf(gaps.values).any():
        lacking, having = sides if np.isneginf(gaps.values).any() else sides[::-1]
        sentences.append(
            f"The density of {lacking.title} is 0 in a part of the posterior of {having.title}, as "
            "when their bounds differ."
        )
        may_be_prior = False
    elif in_data := data_slip(*(side.density.observations() for side in sides)):
        sentences.append(in_data)
        may_be_prior = False
    elif form := form_of(case):
        sentences.append(form.text)
        suspects.sort(key=lambda name: name != form.name)
        may_be_prior &= bool(form.name)
    if nuisance:
        suspects.insert(MOST_SUSPECTS - 1, nuisance[0])
        sentences.append(f"The cause may also lie in {listing(nuisance)}.")
    for side in sides if may_be_prior else ():
        if statement := side.density.statement(side.links[suspects[0]].name):
            sentences.append(f"Its prior in {side.title} is {statement.rstrip(';.')}.")
    return suspects, sentences
