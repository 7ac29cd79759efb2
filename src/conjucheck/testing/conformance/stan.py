"""The Stan program must give the posterior. The package stanli runs it without a compiler."""

import re
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.documents import plain
from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.core.abilities import HasDensity, HasStanModel, require
from conjucheck.core.problem import Problem
from conjucheck.jobs.checking import check
from conjucheck.results.judgement import Verdict
from conjucheck.testing.conformance.densities import differences, discrepancy, log_determinant
from conjucheck.testing.conformance.draws import LEVEL, chain_length

type _Interpreted = Any  # a stanli.Model

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
# Each point costs two calls of Stan for each of its coordinates.
_FEWEST_POINTS = 4
_MOST_POINTS = 64
_MOST_CALLS = 4000
# So many that they seldom all miss the same mode, which would be blamed on the program.
_CHAINS = 16


def check_stan_model(problem: Problem, rng: np.random.Generator) -> str:
    """Compare densities if the program's parameters are the problem's variables, or else sample."""
    stan = require(problem, HasStanModel).stan_model()
    names = {each.name: each.name for each in problem.posterior.variables} | dict(stan.names)
    words = set(re.findall(r"\w+", _COMMENT.sub(" ", stan.program)))
    if missing := [name for name in (*names.values(), *stan.data) if name not in words]:
        return f"the program never mentions {listing(missing)}."
    if not find_spec("stanli"):
        raise UnsupportedError("stanli is not installed.")
    try:
        model = import_module("stanli").Model(stan_code=stan.program, data=plain(stan.data))
    except RuntimeError as error:
        if str(error).startswith("stanli") and "unsupported" in str(error):
            # The program is valid, but stanli lacks a little of the language.
            raise UnsupportedError(str(error)) from error
        return f"Stan cannot load the program with its data: {error}"
    try:
        gaps = _density_gaps(problem, model, names, rng)
    except (UnsupportedError, ValueError, RuntimeError):
        # There is no view, or the program has other parameters, or another support.
        return _check_by_sampling(problem, model, names, rng)
    if gap := discrepancy(problem, gaps):
        return f"its log density differs from the exact one by {gap:.3g}."
    return ""


def _density_gaps(
    problem: Problem, model: _Interpreted, names: dict[str, str], rng: np.random.Generator
) -> Floats:
    """Return Stan's log density minus the problem's, both in the problem's coordinates."""
    view = require(problem, HasDensity)
    count = np.clip(_MOST_CALLS // (2 * view.dim), _FEWEST_POINTS, _MOST_POINTS)
    points = problem.unconstrained_draws(4 * _MOST_POINTS, rng)
    spread = np.minimum(points.std(axis=0), 1)
    with np.errstate(all="ignore"):  # Stan gets the values, which may have underflowed
        lost = np.abs(view.unconstrain(view.constrain(points)) - points)
    points = points[np.all(lost < 1e-9 * spread, axis=1)][:count]
    if len(points) < _FEWEST_POINTS or model.n_unconstrained != view.dim:
        raise UnsupportedError("The densities cannot be compared.")

    def in_stan(rows: Floats) -> Floats:
        values = ({names[name]: own for name, own in view.constrain(x).items()} for x in rows)
        return np.array([model.unconstrain(each) for each in values])

    found = np.array([model.log_prob_grad(point)[0] for point in in_stan(points)])
    log_jacobians = [log_determinant(differences(in_stan, point, spread)) for point in points]
    return found + log_jacobians - view.log_density(points)


def _check_by_sampling(
    problem: Problem, model: _Interpreted, names: dict[str, str], rng: np.random.Generator
) -> str:
    length = chain_length(problem.posterior) // 2
    seed = int(rng.integers(2**31))
    try:
        fit = model.sample(chains=_CHAINS, samples=length, delta=0.95, seed=seed, refresh=0)
    except RuntimeError as error:
        return f"Stan cannot sample the program: {error}"
    for each in problem.posterior.variables:
        if fit.variables.get(names[each.name]) != each.shape:
            return f"the program's draws have no {names[each.name]!r} of the shape {each.shape}."
    draws = {ours: fit.draws(theirs) for ours, theirs in names.items()}
    result = check(draws, problem, false_alarm=LEVEL)
    if result.verdict == Verdict.INCONCLUSIVE:
        raise UnsupportedError("Stan's draws say too little.")
    if result.verdict == Verdict.FAIL:
        return f"Stan's draws do not pass.\n{result}"
    return ""
