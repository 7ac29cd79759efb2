"""Set a model beside a problem or a second model, through the variables that they share."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, SamplerError, UnsupportedError, listing
from conjucheck.base.limits import SOLVING_TIMEOUT
from conjucheck.conditional.problem import UnsolvedModel
from conjucheck.core.density import Density
from conjucheck.core.problem import Problem
from conjucheck.core.variables import Variable, VarName, join, renamed, split, split_names
from conjucheck.equivalence.comparison import compared
from conjucheck.equivalence.sides import Link, Side
from conjucheck.frontends.posterior import PosteriorDensity
from conjucheck.frontends.registry import density_of, is_model
from conjucheck.jobs.model_views import Names, places_by_name
from conjucheck.jobs.problems import solved_or_not
from conjucheck.results.records import ModelCheck
from conjucheck.sampling.registry import default_for
from conjucheck.sampling.running import sample
from conjucheck.sampling.settings import RunSettings
from conjucheck.solving.budget import Budget

# Seconds. After these, a short run of the model's own sampler gives the points instead.
_SOLVING = 15
_SHORT_RUN = RunSettings(draws=250, chains=4, tune=400)
# The extremes of so many draws find a lost tail of one part in 10,000.
_SEARCHED, _SEARCHED_VALUES = 100_000, 2_000_000


def compare_models(model: object, other: object, var_name: VarName) -> ModelCheck:
    """Return the check. `other` is a model or a `Problem`."""
    try:
        ours = density_of(model)
        theirs = density_of(other) if is_model(other) else _density_of_problem(other)
        links = _links(ours, theirs, var_name)
        title = "the problem" if isinstance(theirs, PosteriorDensity) else "the other model"
        own_links = {name: Link(name, np.arange(len(link.places))) for name, link in links.items()}
        sides = Side("the model", ours, own_links), Side(title, theirs, links)
        samplers = [
            partial(_draws_of, ours, None),
            partial(_draws_of, theirs, other if isinstance(other, Problem) else None),
        ]
        return compared(sides, samplers, Budget(SOLVING_TIMEOUT, False))
    except (UnsupportedError, SamplerError) as error:
        return ModelCheck(None, math.nan, str(error))


def _density_of_problem(problem: object) -> Density:
    assert isinstance(problem, Problem)
    return problem.view.source if hasattr(problem, "view") else PosteriorDensity(problem)


def _draws_of(density: Density, problem: Problem | None) -> Floats:
    """Return draws of a posterior in its density's columns: exact ones, if it can be solved."""
    problem = problem or solved_or_not(density, _SOLVING, progress=False)
    variables = problem.posterior.variables
    if isinstance(problem, UnsolvedModel):
        values = sample(problem, default_for(problem), _SHORT_RUN)[0].values
        columns = values.reshape(-1, values.shape[2])
    else:
        # A solved model's draws are dearer than a family's.
        most = _SEARCHED // 10 if hasattr(problem, "view") else _SEARCHED
        size = max(min(most, _SEARCHED_VALUES // len(problem.posterior.labels)), 64)
        columns = join(problem.posterior.draw(size, 0), variables)
    return join(split(columns, variables), density.variables)


def _links(ours: Density, theirs: Density, var_name: VarName) -> dict[str, Link]:
    """Return where each of the model's shared variables lies in the other."""
    own = Names(ours)
    named = set(var_name) if isinstance(var_name, Mapping) else set()
    wanted = [name for name in theirs.derived if name in named or name in own.names]
    derived = [] if isinstance(var_name, str | list | tuple) else wanted
    variables = [*theirs.variables, *map(theirs.derived_variable, derived)]
    pieces = split_names(variables, var_name)
    links: dict[str, Link] = {}
    for variable, as_ours in zip(variables, renamed(variables, var_name), strict=True):
        is_named = variable.name in named or (var_name is not None and not named)
        if not (is_named or _has(own.names, as_ours)):
            continue
        try:
            places = places_by_name(own, as_ours, pieces.get(variable.name))
        except InputError:
            # Two computed quantities of one name and of different shapes are not one quantity.
            if is_named or (variable.name not in derived and as_ours.name in own.free):
                raise
            continue
        links |= {name: Link(variable.name, each.ravel()) for name, each in places.items()}
    if not links:
        missing = theirs.variables[0].name
        raise InputError(
            f"The model has no variable {missing!r}, nor any other that both have. Set var_name "
            f"to one of {listing(own.names)}."
        )
    return links


def _has(names: Sequence[str], variable: Variable) -> bool:
    """Tell whether a model has a variable, whole or as one for each entry, as Bambi's do."""
    entries = {", ".join(index) for index in variable.indices}
    return variable.name in names or entries <= set(names)
