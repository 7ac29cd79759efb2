"""The PyMC model and the unconstrained view must have the exact posterior's density."""

from collections.abc import Callable
from typing import cast

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.core.abilities import (
    HasDensity,
    HasGradient,
    HasModel,
    magnitude_of,
    require,
)
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join, split
from conjucheck.jobs.own_model import compare_densities

_POINTS = 8


def check_model(problem: Problem, _: np.random.Generator) -> str:
    """Compare the model's density with the posterior's. They must differ by the evidence."""
    model = require(problem, HasModel).model()
    found, log_evidence, error = compare_densities(model, problem, None)
    if found.matches is None:
        raise UnsupportedError(found.reason)
    if not found.matches:
        return f"its log density differs from the exact one by {found.discrepancy:.3g}."
    stated = problem.log_evidence
    if stated is not None and not abs(stated - log_evidence) <= error + 1e-6 * abs(stated):
        return f"log_evidence is {stated:.10g}, but the model implies {log_evidence:.10g}."
    return ""


def check_log_density(problem: Problem, rng: np.random.Generator) -> str:
    """Compare it with the posterior's, by a numerical Jacobian of ``constrain``."""
    view = require(problem, HasDensity)
    posterior = problem.posterior
    points, spread = _points(problem, rng)

    def columns(x: Floats) -> Floats:
        return join(view.constrain(x), posterior.variables)

    if not np.allclose(view.unconstrain(view.constrain(points)), points, rtol=1e-6, atol=1e-9):
        return "unconstrain does not undo constrain."
    exact = posterior.log_density(columns(points))
    if exact is None:
        raise UnsupportedError("The joint density is not known.")
    log_jacobians = []
    for point in points:
        slopes = differences(columns, point, spread)[:, _free(problem, columns(point))]
        if slopes.shape[1] != len(point):
            return f"dim is {len(point)}, but the variables have {slopes.shape[1]} free entries."
        log_jacobians.append(log_determinant(slopes))
    found = np.array([view.log_density(point) for point in points])
    if gap := discrepancy(problem, found - log_jacobians - exact):
        return f"it differs by {gap:.3g} from the exact one with the Jacobian of constrain."
    return ""


def check_gradient(problem: Problem, rng: np.random.Generator) -> str:
    """Integrate it by Simpson's rule, a short way toward other exact points."""
    view = cast(HasGradient, problem)  # a member that it lacks raises `UnsupportedError`
    gradient = view.gradient
    points, _ = _points(problem, rng)
    moves = np.roll(points, 1, axis=0) - points
    moves *= 0.02 / np.maximum(np.abs(moves).max(axis=1, keepdims=True), 1)
    slopes = [gradient(points + side * moves) * moves for side in (-1, 0, 1)]
    rise = (slopes[0] + 4 * slopes[1] + slopes[2]).sum(axis=1) / 3
    exact = view.log_density(points + moves) - view.log_density(points - moves)
    inside = np.isfinite(exact)  # a step may cross a wall
    allowed = 1e-4 * np.abs(slopes[1]).sum(axis=1).max() + 1e-14 * magnitude_of(problem)
    if not (inside.any() and np.all((np.abs(rise - exact) <= allowed)[inside])):
        return f"it gives rises of {rise[:3]} where log_density rises by {exact[:3]}."
    return ""


def differences(function: Callable[[Floats], Floats], point: Floats, spread: Floats) -> Floats:
    """Return central differences: the Jacobian matrix, up to the steps that `spread` fixes."""
    moves = np.diag(1e-4 * spread)
    return function(point + moves) - function(point - moves)


def log_determinant(matrix: Floats) -> float:
    """Return the log of the absolute determinant, for columns of very different sizes."""
    scale = np.abs(matrix).max(axis=0)
    return np.linalg.slogdet(matrix / scale)[1] + np.log(scale).sum()


def discrepancy(problem: Problem, gaps: Floats) -> float:
    """Return how far the gaps between two log densities vary, or 0 if rounding explains it."""
    allowed = 1e-4 * require(problem, HasDensity).dim + 1e-14 * magnitude_of(problem)
    return 0 if np.ptp(gaps) < allowed else np.ptp(gaps)


def _points(problem: Problem, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return exact unconstrained points that are far from underflow, and their spread."""
    points = problem.unconstrained_draws(40 * _POINTS, rng)
    values = join(cast(HasDensity, problem).constrain(points), problem.posterior.variables)
    usable = np.argsort(-np.nan_to_num(np.abs(values).min(axis=1)), kind="stable")
    return points[usable[:_POINTS]], np.minimum(points.std(axis=0), 1)


def _free(problem: Problem, columns: Floats) -> np.ndarray:
    """Mark all columns but the largest share of each simplex, which follows from the others."""
    variables = problem.posterior.variables
    named = split(columns, variables)
    free = split(np.ones(len(columns)), variables)
    for each in variables:
        if each.simplex:
            np.put_along_axis(free[each.name], named[each.name].argmax(-1, keepdims=True), 0, -1)
    return join(free, variables) > 0
