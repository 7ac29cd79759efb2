"""Compare a user's model with the exact posterior, without sampling it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import InputError, listing
from conjucheck.core.abilities import magnitude_of
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Posterior
from conjucheck.core.problem import Problem
from conjucheck.core.variables import Variable, VarName, join, renamed, split, split_names
from conjucheck.frontends.registry import is_pymc
from conjucheck.inputs.draws.matching import aligned
from conjucheck.jobs.model_views import View, view_of
from conjucheck.jobs.problems import AnyModel, Posed, as_problem
from conjucheck.results.records import ModelCheck

# The extremes of so many draws find a lost tail of one part in 10,000.
_TYPICAL = 64
_SEARCHED = 100_000
_SEARCHED_VALUES = 2_000_000
# A log density that is this far off at 4 sd moves the mean by about 0.01 sd.
_INVISIBLE = 0.05


class Comparison(NamedTuple):
    """The check, and where the densities match, their difference: the model's log evidence."""

    check: ModelCheck
    log_evidence: float = np.nan
    error: float = np.nan


def check_model(model: AnyModel, problem: Posed, var_name: VarName = None) -> ModelCheck:
    """Compare a model's log density with the exact one, up to a constant.

    Parameters
    ----------
    model : pm.Model, StanModel, NumPyroModel or DensityModel
        Your own model of the problem, with its data.
    problem : Problem, model or mapping
        As in `check`.
    var_name : str or mapping, optional
        The model's name for the problem's variable, or a mapping from its names to the model's. Of
        two shares, the model may have just the first. A list names the pieces of a vector.

    Returns
    -------
    ModelCheck
        It is true only where the densities match. Its `matches` is None where that cannot be
        judged, and its `reason` then says why: the model has other free variables, its density is
        random, or its precision is too low.

    Examples
    --------
    >>> import conjucheck as cc
    >>> model = cc.DirichletMultinomial([3, 2, 1], prior=2).model()
    >>> check_model(model, cc.DirichletMultinomial([3, 2, 1], prior=1)).matches
    False
    """
    return compare_densities(model, as_problem(problem), var_name).check


def compare_densities(model: AnyModel, problem: Problem, var_name: VarName) -> Comparison:
    """Evaluate both log densities where the posterior's mass lies, tails included."""
    view = view_of(model)
    posterior = problem.posterior
    variables = renamed(posterior.variables, var_name)
    pieces = split_names(posterior.variables, var_name)
    wanted = [name for each in variables for name in pieces.get(each.name, [each.name])]
    if not is_pymc(model) and set(wanted) & (set(view.names) - set(view.free)):
        return Comparison(ModelCheck(None, np.nan, view.obstacle(wanted)))
    places = [_places_by_name(view, each, pieces.get(each.name)) for each in variables]
    points = _probes(posterior)
    reason = view.obstacle([name for own in places for name in own])
    if posterior.log_density(points[:1]) is None:
        reason = "Only the marginals are known, which do not fix a joint density."
    if reason:
        return Comparison(ModelCheck(None, np.nan, reason))
    given: dict[str, Floats] = {}
    held = split(points, variables)
    for each, by_name in zip(variables, places, strict=True):
        flat = held[each.name].reshape(len(points), -1)
        given |= {name: flat[:, own] for name, own in by_name.items()}
        own = np.concatenate(list(by_name.values()), axis=None)
        if own.size < each.size:  # the other share is 1 minus the model's, with the digits it has
            flat[:, own ^ 1] = 1 - flat[:, own]
        held[each.name] = flat.reshape(-1, *each.shape)
    found, precision = view.log_density(given)
    return _compare(problem, join(held, variables), found, np.finfo(precision))


def _places_by_name(
    view: View, variable: Variable, pieces: Sequence[str] | None
) -> dict[str, Indices]:
    """Return the `_places` of the model's variable, or of each that holds a piece of ours."""
    names = view.names
    if pieces is None and variable.name in names:
        return {variable.name: _places(view, variable)}
    if pieces is None:  # Bambi names a variable after each coefficient
        pieces = [", ".join(index) for index in variable.indices]
        pieces = pieces if set(pieces) <= set(names) else [variable.name]
    if missing := [name for name in pieces if name not in names]:
        raise InputError(
            f"The model has no variable {missing[0]!r}. Set var_name to one of {listing(names)}."
        )
    shapes = {name: view.axes_of(name)[0] for name in pieces}
    sizes = [math.prod(shape) for shape in shapes.values()]
    if sum(sizes) != variable.size or variable.symmetric:
        raise InputError(
            f"The model's {listing(pieces)} have {sum(sizes):,} entries, which do not make up "
            f"{variable.name!r}. Name each of {listing(variable.labels)} once, in that order."
        )
    entries = np.split(np.arange(variable.size), np.cumsum(sizes)[:-1])
    return {name: own.reshape(shapes[name]) for name, own in zip(shapes, entries, strict=True)}


def _places(view: View, variable: Variable) -> Indices:
    """Return, in the shape of the model's variable, the problem's entry that each stands for."""
    shape, axes = view.axes_of(variable.name)
    # Align the entries' numbers exactly as the draws will be; a complement gets a negative one.
    numbers = 2.0 + np.arange(np.prod(shape, dtype=int))
    try:
        whole = replace(variable, symmetric=False, constants=())
        entries = aligned(numbers.reshape(1, 1, *shape), axes, whole).values[0, 0]
    except InputError as error:
        raise InputError(
            f"The model's {variable.name!r} has {len(numbers)} entries, in the shape {shape}. "
            f"{error}"
        ) from None
    return np.argsort(entries)[len(entries) - len(numbers) :].reshape(shape)


def _probes(posterior: Posterior) -> Floats:
    """Return exact draws, and then those that reach furthest into each column's tails."""
    size = max(min(_SEARCHED, _SEARCHED_VALUES // len(posterior.labels)), _TYPICAL)
    draws = join(posterior.draw(size, 0), posterior.variables)
    extremes = np.unique([draws.argmin(axis=0), draws.argmax(axis=0)])
    return np.concatenate([draws[:_TYPICAL], draws[extremes]])


@np.errstate(all="ignore")
def _compare(
    problem: Problem, points: Floats, found: Floats, floats: "np.finfo[np.floating]"
) -> Comparison:
    posterior = problem.posterior
    dist = problem.posterior.marginals
    eps = float(floats.eps)
    sizes = np.abs(points)
    variables = posterior.variables
    is_share, is_discrete = np.repeat(
        [[each.simplex, each.discrete] for each in variables], [each.size for each in variables], 0
    ).T
    exact = np.asarray(posterior.log_density(points))
    usable = np.isfinite(exact) & np.all((sizes > floats.tiny) | is_discrete, axis=1)
    if usable.sum() < _TYPICAL / 8:
        reason = f"Most of the posterior underflows in {floats.dtype}."
        return Comparison(ModelCheck(None, np.nan, reason))
    typical, sizes, exact = np.flatnonzero(usable) < _TYPICAL, sizes[usable], exact[usable]
    gap = np.where(np.isfinite(found[usable]), found[usable] - exact, np.inf)
    noise = 100 * eps * (magnitude_of(problem) + np.abs(exact))
    # A model may work out a tiny share as 1 minus the others, which leaves it few digits. The
    # share's logarithm enters the density about mean ** 2 / variance times.
    shares = np.where(is_share, sizes, np.inf)
    cancelled = 4 * eps * np.nansum((2 + dist.mean**2 / dist.variance) / shares, axis=1)
    best = int(np.argmin(np.where(np.isfinite(gap), noise + cancelled, np.inf)))
    stray = np.nan_to_num(np.abs(gap - gap[best]), nan=np.inf, posinf=np.inf)
    # A constant that was typed as float32 is off by 6e-8 of itself.
    logs = np.log(sizes + is_discrete)
    allowed = 2 * noise + 1e-7 * (
        1 + np.abs(logs - logs[best]).sum(axis=1) + np.abs(exact - exact[best])
    )
    differs = stray > allowed
    digits_left = eps / shares.min(axis=1) < 0.01
    if np.any(digits_left & (stray > allowed + cancelled + cancelled[best])):
        return Comparison(ModelCheck(False, float(stray[digits_left].max())))
    discrepancy = float(stray[~differs].max(initial=0))
    if floats.bits < 64 or discrepancy > _INVISIBLE:
        reason = (
            f"In {floats.dtype}, its log density has rounding errors of up to {allowed.max():.1g}, "
            "which can hide a fault."
        )
        return Comparison(ModelCheck(None, discrepancy, reason))
    if share := np.sum(differs & typical & (stray > _INVISIBLE)) / _TYPICAL:
        reason = (
            f"Its log density differs from the exact one on about {share:.0%} of the posterior, "
            "but only where a share is so near 0 that rounding could be the cause."
        )
        return Comparison(ModelCheck(None, float(stray.max()), reason))
    return Comparison(ModelCheck(True, discrepancy), float(gap[best]), float(allowed[best]))


def model_findings(check: ModelCheck | None) -> list[Finding]:
    """Return a finding if the user's own model, where there is one, has the wrong density."""
    if check is None or check.matches is not False:
        return []
    gap = check.discrepancy
    text = f"its log density differs from the exact one by {gap:.3g}"
    if not gap < math.inf:
        text = "its log density is not finite in a part of the posterior"
    return [Finding.about(Kind.WRONG_MODEL, "the model", 0.0, text, gap, Unit.LOG_DENSITY)]
