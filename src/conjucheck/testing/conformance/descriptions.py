"""What a problem says of itself to reports and files."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from conjucheck.base.documents import as_json, plain
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.abilities import Overview, Simulates, data_of, design_of, require
from conjucheck.core.faults import are_same
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join
from conjucheck.families.registry import stored_problem


def check_data(problem: Problem, rng: np.random.Generator) -> str:
    """They must be arrays, and the first must be what a simulation draws anew."""
    data = _method(problem, "data")()
    if not data:
        raise UnsupportedError("It has no data.")
    for name, values in data.items():
        if not isinstance(values, np.ndarray):
            return f"{name!r} is a {type(values).__name__}, not an array."
    if isinstance(problem, Simulates):
        other, _ = problem.simulate(rng)
        first = next(iter(data))
        is_kept = np.array_equal(data[first], data_of(other)[first])
        if is_kept and not are_same(problem.posterior, other.posterior):
            return f"the observations must come first, but a simulation leaves {first!r} as it is."
    return ""


def check_facts(problem: Problem, _: np.random.Generator) -> str:
    """Each must have a figure for each column."""
    return _check_figures(problem, _method(problem, "facts")())


def check_design(problem: Problem, rng: np.random.Generator) -> str:
    """Require that simulations have it in common."""
    design = as_json(plain(_method(problem, "design")()))
    for _ in range(3):
        other, _ = require(problem, Simulates).simulate(rng)
        if as_json(plain(design_of(other))) != design:
            return "it changes from one simulation to another. Leave out the observations."
    return ""


def check_overview(problem: Problem, _: np.random.Generator) -> str:
    """Its figures must fit the columns, and its pictures must draw."""
    overview = _method(problem, "overview")()
    if not isinstance(overview, Overview):
        return f"it is a {type(overview).__name__}, not an Overview."
    for pictures in overview.pictures:
        pictures.draw()
    return _check_figures(problem, {key: values for key, (_, values) in overview.figures.items()})


def check_json(problem: Problem, _: np.random.Generator) -> str:
    """Require that the problem comes back from its file as it was."""
    try:
        again = stored_problem(json.loads(as_json(problem.to_dict())))
    except InputError as error:
        return f"it cannot be read back: {error}"
    before, after = (
        join(each.posterior.draw(3, 0), each.posterior.variables) for each in (problem, again)
    )
    is_equal = again == problem and again.posterior.labels == problem.posterior.labels
    return "" if is_equal and np.array_equal(before, after) else "it comes back as another problem."


def _method(problem: Problem, name: str) -> Callable[[], Any]:
    """Return an optional method. What it returns is yet to be checked."""
    method = getattr(problem, name, None)
    if not callable(method):
        raise UnsupportedError(f"It has no method {name}.")
    return method


def _check_figures(problem: Problem, figures: Mapping[str, object]) -> str:
    count = len(problem.posterior.labels)
    for name, values in figures.items():
        if not isinstance(values, np.ndarray) or values.shape != (count,):
            return f"{name!r} must be an array of the shape ({count},): a figure for each column."
    return ""
