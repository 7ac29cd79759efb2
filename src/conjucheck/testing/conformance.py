"""Assert that a family is consistent with itself. Every built-in one passes this."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np
from scipy.special import kolmogorov, ndtr

from conjucheck.base.arrays import Floats
from conjucheck.base.documents import as_json
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.abilities import (
    HasDensity,
    HasGradient,
    HasModel,
    Simulates,
    exact_points,
    magnitude_of,
    require,
)
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join, split
from conjucheck.families.registry import as_problem, stored_problem
from conjucheck.jobs.checking import check
from conjucheck.jobs.own_model import compare_densities
from conjucheck.results.judgement import Verdict

# The seed is fixed, and each statistical check fails a right family about this often.
_LEVEL, _MOST_MCSE = 1e-6, 6
# Sizes that find a mean 0.05 sd off, in about a second.
_DRAWS, _MOST_VALUES, _POINTS, _SIMULATIONS = 5000, 1_000_000, 8, 100


def assert_problem(problem: Problem | Mapping[str, object], *, seed: int = 0) -> tuple[str, ...]:
    """Raise `AssertionError` unless all that a problem offers agrees with its exact posterior.

    Exact draws must score as independent normals and have the stated moments and intervals. The
    PyMC model, `log_density`, `gradient`, `log_evidence` and `simulate` must agree with the
    posterior, and the problem must come back from JSON unchanged.

    Parameters
    ----------
    problem : Problem or mapping
        An instance of the family to test.
    seed : int, default 0
        The seed of the exact draws and the simulations.

    Returns
    -------
    tuple of str
        The parts that were tested. A part that the family does not offer is left out.

    Examples
    --------
    >>> import conjucheck as cc
    >>> assert_problem(cc.named_problem("births"))
    ('draws', 'model', 'log_density', 'gradient', 'simulate', 'JSON')
    """
    __tracebackhide__ = True
    known, tested = as_problem(problem), []
    for name, test in _PARTS.items():
        with suppress(UnsupportedError):
            if complaint := test(known, np.random.default_rng(seed)):
                raise AssertionError(f"{known.family}, {name}: {complaint}")
            tested.append(name)
    return tuple(tested)


def _draws(problem: Problem, rng: np.random.Generator) -> str:
    posterior = problem.posterior
    length = max(min(_DRAWS, _MOST_VALUES // len(posterior.labels)), 500)
    result = check(posterior.draw((4, length), rng), problem, false_alarm=_LEVEL)
    if result.verdict != Verdict.PASS:
        return f"its own exact draws do not pass.\n{result}"
    # The verdict rests on the scores, and the figures in reports on the marginals. Under heavy
    # tails, errors of moments are too far from normal to count.
    light = np.repeat(posterior.marginals.excess_kurtosis < length / 10, 6)
    for row, is_light in zip(result.rows, light, strict=True):
        if abs(row.error) > _MOST_MCSE and (is_light or row.statistic.startswith("eti")):
            return (
                f"the {row.statistic} of {row.quantity} is given as {row.exact:.6g}, but exact "
                f"draws have {row.sampled:.6g}."
            )
    return ""


def _model(problem: Problem, _: np.random.Generator) -> str:
    found, log_evidence, error = compare_densities(
        require(problem, HasModel).model(), problem, None
    )
    if found.matches is None:
        raise UnsupportedError(found.reason)
    if not found.matches:
        return f"its log density differs from the exact one by {found.discrepancy:.3g}."
    stated = problem.log_evidence
    if stated is not None and not abs(stated - log_evidence) <= error + 1e-6 * abs(stated):
        return f"log_evidence is {stated:.10g}, but the model implies {log_evidence:.10g}."
    return ""


def _points(problem: Problem, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return exact unconstrained points that are far from underflow, and their spread."""
    points = exact_points(problem, 40 * _POINTS, rng)
    values = join(require(problem, HasDensity).constrain(points), problem.posterior.variables)
    usable = np.argsort(-np.nan_to_num(np.abs(values).min(axis=1)), kind="stable")
    return points[usable[:_POINTS]], np.minimum(points.std(axis=0), 1)


def _log_density(problem: Problem, rng: np.random.Generator) -> str:
    variables, (points, spread) = problem.posterior.variables, _points(problem, rng)

    def columns(x: Floats) -> Floats:
        return join(require(problem, HasDensity).constrain(x), variables)

    if not np.allclose(
        require(problem, HasDensity).unconstrain(require(problem, HasDensity).constrain(points)),
        points,
        rtol=1e-6,
        atol=1e-9,
    ):
        return "unconstrain does not undo constrain."
    if problem.posterior.log_density(columns(points)) is None:
        raise UnsupportedError("The joint density is not known.")
    gaps = []
    for point in points:
        moves = np.diag(1e-4 * spread)
        slopes = (columns(point + moves) - columns(point - moves))[
            :, _free(problem, columns(point))
        ]
        if slopes.shape != moves.shape:
            return f"dim is {len(moves)}, but the variables have {slopes.shape[1]} free entries."
        scale = np.abs(slopes).max(axis=0)
        log_jacobian = np.linalg.slogdet(slopes / scale)[1] + np.log(scale).sum()
        exact = problem.posterior.log_density(columns(point)[None])
        gaps.append(
            require(problem, HasDensity).log_density(point)
            - log_jacobian
            - np.ravel(np.asarray(exact))[0]
        )
    if not np.ptp(gaps) < 1e-4 * require(problem, HasDensity).dim + 1e-14 * magnitude_of(problem):
        return (
            f"it differs by {np.ptp(gaps):.3g} from the exact one with the Jacobian of constrain."
        )
    return ""


def _free(problem: Problem, columns: Floats) -> np.ndarray:
    """Mark all columns but the largest share of each simplex, which follows from the others."""
    variables = problem.posterior.variables
    named, free = split(columns, variables), split(np.ones(len(columns)), variables)
    for each in (variable for variable in variables if variable.simplex):
        np.put_along_axis(free[each.name], named[each.name].argmax(-1, keepdims=True), 0, -1)
    return join(free, variables) > 0


def _gradient(problem: Problem, rng: np.random.Generator) -> str:
    """Integrate it by Simpson's rule, a short way toward other exact points."""
    points, _ = _points(problem, rng)
    moves = np.roll(points, 1, axis=0) - points
    moves *= 0.02 / np.maximum(np.abs(moves).max(axis=1, keepdims=True), 1)
    slopes = [
        require(problem, HasGradient).gradient(points + side * moves) * moves for side in (-1, 0, 1)
    ]
    rise = (slopes[0] + 4 * slopes[1] + slopes[2]).sum(axis=1) / 3
    exact = require(problem, HasDensity).log_density(points + moves) - require(
        problem, HasDensity
    ).log_density(points - moves)
    inside = np.isfinite(exact)  # a step may cross a wall
    allowed = 1e-4 * np.abs(slopes[1]).sum(axis=1).max() + 1e-14 * magnitude_of(problem)
    if not (inside.any() and np.all((np.abs(rise - exact) <= allowed)[inside])):
        return f"it gives rises of {rise[:3]} where log_density rises by {exact[:3]}."
    return ""


def _simulate(problem: Problem, rng: np.random.Generator) -> str:
    """Score each truth under the posterior of its own data, which must give standard normals."""
    pairs = (require(problem, Simulates).simulate(rng) for _ in range(_SIMULATIONS))
    scores = np.array(
        [each.posterior.scores(truth[None, None]).marginal.ravel() for each, truth in pairs]
    )
    evenly = (np.arange(_SIMULATIONS)[:, None] + 0.5) / _SIMULATIONS
    distances = np.abs(np.sort(ndtr(scores), axis=0) - evenly).max(axis=0)
    p_values = kolmogorov(distances * _SIMULATIONS**0.5) * len(distances)
    if p_values.min() < _LEVEL:
        name = problem.posterior.labels[p_values.argmin()]
        return f"the true {name} does not follow the posterior of the data that were drawn from it."
    return ""


def _json(problem: Problem, _: np.random.Generator) -> str:
    try:
        again = stored_problem(json.loads(as_json(problem.to_dict())))
    except InputError as error:
        return f"it cannot be read back: {error}"
    draws = [join(each.posterior.draw(3, 0), each.posterior.variables) for each in (problem, again)]
    same = again == problem and again.posterior.labels == problem.posterior.labels
    return (
        "" if same and np.array_equal(draws[0], draws[1]) else "it comes back as another problem."
    )


_PARTS: dict[str, Callable[[Problem, np.random.Generator], str]] = {
    "draws": _draws,
    "model": _model,
    "log_density": _log_density,
    "gradient": _gradient,
    "simulate": _simulate,
    "JSON": _json,
}
