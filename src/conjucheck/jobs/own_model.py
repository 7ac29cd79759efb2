"""Compare a user's PyMC model with the exact posterior, without sampling it."""

from typing import Any

import numpy as np

from conjucheck.core.draws import Draws
from conjucheck.core.errors import InputError, listing
from conjucheck.core.posterior import Floats
from conjucheck.core.records import ModelCheck
from conjucheck.families.dirichlet.problem import DirichletMultinomial, require_problem

# The extremes of so many draws find a lost tail of one part in 10,000.
_TYPICAL, _SEARCHED, _SEARCHED_VALUES = 64, 100_000, 2_000_000
# A log density that is this far off at 4 sd moves the mean by about 0.01 sd.
_INVISIBLE = 0.05


def check_model(model: Any, problem: DirichletMultinomial, var_name: str = "theta") -> ModelCheck:
    """Compare a PyMC model's log density with the exact one, up to a constant.

    Parameters
    ----------
    model : pm.Model
    problem : DirichletMultinomial
    var_name : str, default "theta"
        The shares, or for two categories the first share.

    Returns
    -------
    ModelCheck
        Its `matches` is None where that cannot be judged, and its `reason` then says why: the
        model has other free variables, its density is random, or its precision is too low.

    Examples
    --------
    >>> model = DirichletMultinomial([3, 2, 1], prior=2).model()
    >>> check_model(model, DirichletMultinomial([3, 2, 1], prior=1)).matches
    False
    """
    require_problem(problem)
    if not hasattr(model, "free_RVs"):
        raise InputError(f"The model is a {type(model).__name__}. Give a pm.Model.")
    names = [variable.name for variable in (*model.free_RVs, *model.deterministics)]
    if var_name not in names:
        raise InputError(
            f"The model has no variable {var_name!r}. Set var_name to one of {listing(names)}."
        )
    from conjucheck.models import density

    columns = _columns(problem, var_name, *density.columns_of(model, var_name))
    if reason := density.obstacle(model, var_name):
        return ModelCheck(None, np.nan, reason)
    points = _probes(problem)
    held, found = density.log_density(model, var_name, points[:, columns])
    points[:, columns] = held
    if len(columns) == 1:
        points[:, 1 - columns[0]] = 1 - held[:, 0].astype(float)
    return _compare(problem.posterior.alpha, points, found, np.finfo(held.dtype))


def _probes(problem: DirichletMultinomial) -> Floats:
    """Return exact draws, and then those that reach furthest into each variable's tails."""
    count = len(problem.labels)
    draws = problem.posterior.draw(max(min(_SEARCHED, _SEARCHED_VALUES // count), _TYPICAL), seed=0)
    extremes = np.unique([draws.argmin(axis=0), draws.argmax(axis=0)])
    return np.concatenate([draws[:_TYPICAL], draws[extremes]])


def _compare(alpha: Floats, points: Floats, found: Floats, precision: np.finfo[Any]) -> ModelCheck:
    usable = np.all(points > precision.tiny, axis=1)
    if usable.sum() < _TYPICAL / 8:
        return ModelCheck(None, np.nan, f"Most of the posterior underflows in {precision.dtype}.")
    typical, points = np.flatnonzero(usable) < _TYPICAL, points[usable]
    logs, found = np.log(points), found[usable]
    gap = np.nan_to_num(found - logs @ (alpha - 1), nan=np.inf, posinf=np.inf, neginf=np.inf)
    # Both densities are sums of terms as large as n log n, each with its rounding error.
    size = alpha.sum() + len(alpha)
    noise = 100 * precision.eps * (size * np.log(size + 1) + np.abs(logs) @ np.abs(alpha - 1))
    # A model may work out a tiny share as 1 minus the others, which leaves it few digits.
    with np.errstate(over="ignore"):
        cancelled = 4 * precision.eps * ((alpha + 1) / points).sum(axis=1)
    best = int(np.argmin(np.where(np.isfinite(gap), noise + cancelled, np.inf)))
    with np.errstate(invalid="ignore"):
        stray = np.nan_to_num(np.abs(gap - gap[best]), nan=np.inf, posinf=np.inf)
    # A constant that was typed as float32 is off by 6e-8 of itself.
    allowed = 2 * noise + 1e-7 * (1 + np.abs(logs - logs[best]).sum(axis=1))
    digits_left = precision.eps / points.min(axis=1) < 0.01
    differs = stray > allowed
    if np.any(differs & digits_left & (stray > allowed + cancelled + cancelled[best])):
        return ModelCheck(False, float(stray[digits_left].max()))
    discrepancy = float(stray[~differs].max(initial=0))
    if precision.bits < 64 or discrepancy > _INVISIBLE:
        reason = f"In {precision.dtype}, its log density has rounding errors of up to "
        return ModelCheck(
            None, discrepancy, f"{reason}{allowed.max():.1g}, which can hide a fault."
        )
    if (share := np.sum(differs & typical & (stray > _INVISIBLE)) / _TYPICAL) > 0:
        reason = (
            f"Its log density differs from the exact one on about {share:.0%} of the posterior, "
            "but only where a share is so near 0 that rounding could be the cause."
        )
        return ModelCheck(None, float(stray.max()), reason)
    return ModelCheck(True, discrepancy)


def _columns(
    problem: DirichletMultinomial, var_name: str, size: int, labels: tuple[str, ...] | None
) -> list[int]:
    """Return the category that each of the variable's entries stands for."""
    count = len(problem.labels)
    if size != count and (size, count) != (1, 2):
        raise InputError(
            f"The model's {var_name!r} has {size} entries, but the problem has {count} categories. "
            "Set var_name to the variable that holds the shares."
        )
    # Align a row of entry numbers exactly as the draws will be; a complement gets the number 1.
    entries = Draws(np.arange(size, dtype=float)[None, None], labels).aligned(problem.labels)
    return np.argsort(entries.values[0, 0])[:size].tolist()
