"""Compare a user's model with the exact posterior, without sampling it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.abilities import magnitude_of
from conjucheck.core.density import INVISIBLE
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Posterior
from conjucheck.core.problem import Problem
from conjucheck.core.variables import VarName, join, renamed, split, split_names
from conjucheck.frontends.registry import is_model, is_pymc, require_model
from conjucheck.jobs.model_views import places_by_name, view_of
from conjucheck.jobs.problems import AnyModel, Posed, as_problem
from conjucheck.results.records import ModelCheck

# The extremes of so many draws find a lost tail of one part in 10,000.
_TYPICAL = 64
_SEARCHED = 100_000
_SEARCHED_VALUES = 2_000_000


class Comparison(NamedTuple):
    """The check, and where the densities match, their difference: the model's log evidence."""

    check: ModelCheck
    log_evidence: float = np.nan
    error: float = np.nan


def check_model(model: AnyModel, problem: Posed, var_name: VarName = None) -> ModelCheck:
    """Tell whether a model has the posterior of a problem or of a second model, and if not, why.

    The two may be in any languages and parameterisations. They are compared through the variables
    that they share by name, deterministic ones included. The others are integrated out.

    Parameters
    ----------
    model : pm.Model, StanModel, NumPyroModel or DensityModel
        Your own model, with its data.
    problem : Problem, model or mapping
        What it should agree with. A model need not be one that can be solved.
    var_name : str or mapping, optional
        The model's name for the problem's variable, or a mapping from its names to the model's. Of
        two shares, the model may have just the first. A list names the pieces of a vector.

    Returns
    -------
    ModelCheck
        It is true only where the posteriors are the same. Otherwise its `suspects` name the
        variables to look at, and its `reason` describes the difference. Its `matches` is None where
        that cannot be judged, as for a random density or one in float32.

    Examples
    --------
    >>> import conjucheck as cc
    >>> model = cc.DirichletMultinomial([3, 2, 1], prior=2).model()
    >>> found = check_model(model, cc.DirichletMultinomial([3, 2, 1], prior=1))
    >>> found.matches, found.suspects
    (False, ('theta',))
    """
    from conjucheck.jobs.two_models import compare_models

    require_model(model)
    other = problem if is_model(problem) else as_problem(problem)
    direct = _direct(model, other, var_name) if isinstance(other, Problem) else None
    if direct is not None and direct.matches is None:
        return direct
    found = compare_models(model, other, var_name)
    if direct is None:
        return found
    # The direct comparison knows a family's digits best, but sees neither why the two differ, nor
    # any mass that only the model has.
    if found.matches is direct.matches or (
        found.matches is False and found.discrepancy == math.inf
    ):
        return found if direct.matches else replace(found, discrepancy=direct.discrepancy)
    return direct


def require_variables(model: AnyModel, problem: Problem, var_name: VarName) -> None:
    """Raise `InputError` unless the model's draws will hold all of the problem's variables."""
    view = view_of(require_model(model))
    pieces = split_names(problem.posterior.variables, var_name)
    for each in renamed(problem.posterior.variables, var_name):
        places_by_name(view, each, pieces.get(each.name))


def _direct(model: AnyModel, problem: Problem, var_name: VarName) -> ModelCheck | None:
    """Compare a family with a model that has just its variables, or else return None."""
    if hasattr(problem, "view"):
        return None
    variables = renamed(problem.posterior.variables, var_name)
    pieces = split_names(problem.posterior.variables, var_name)
    wanted = [name for each in variables for name in pieces.get(each.name, [each.name])]
    if not is_pymc(model) or set(view_of(model).free) != set(wanted):
        return None
    return replace(compare_densities(model, problem, var_name).check, compared=tuple(wanted))


def compare_densities(model: AnyModel, problem: Problem, var_name: VarName) -> Comparison:
    """Evaluate both log densities where the posterior's mass lies, tails included."""
    view = view_of(model)
    posterior = problem.posterior
    variables = renamed(posterior.variables, var_name)
    pieces = split_names(posterior.variables, var_name)
    wanted = [name for each in variables for name in pieces.get(each.name, [each.name])]
    if not is_pymc(model) and set(wanted) & (set(view.names) - set(view.free)):
        return Comparison(ModelCheck(None, np.nan, view.obstacle(wanted)))
    places = [places_by_name(view, each, pieces.get(each.name)) for each in variables]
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
    if floats.bits < 64 or discrepancy > INVISIBLE:
        reason = (
            f"In {floats.dtype}, its log density has rounding errors of up to {allowed.max():.1g}, "
            "which can hide a fault."
        )
        return Comparison(ModelCheck(None, discrepancy, reason))
    if share := np.sum(differs & typical & (stray > INVISIBLE)) / _TYPICAL:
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
    text = f"its log density differs from the problem's by {gap:.3g}"
    if not gap < math.inf:
        text = "its posterior does not lie where the problem's does"
    elif check.reason and gap < 1e-6:
        text = "it does not agree with the problem"
    text = f"{text}. {check.reason}" if check.reason else text
    return [Finding.about(Kind.WRONG_MODEL, "the model", 0.0, text, gap, Unit.LOG_DENSITY)]
