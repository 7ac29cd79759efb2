"""The prior, as a problem simulates from it, states it and changes it."""

from contextlib import suppress

import numpy as np
from scipy.special import kolmogorov, ndtr

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.abilities import HasModel, Simulates, TakesPrior, require
from conjucheck.core.faults import are_same
from conjucheck.core.problem import Problem
from conjucheck.inputs.draws.selection import Selection
from conjucheck.jobs.checking import draws_for
from conjucheck.testing.conformance.draws import LEVEL

_SIMULATIONS = 100
# So many find a prior that is 0.2 sd off.
_PRIOR_DRAWS = 2000
_ROUNDING = 1e-15


def check_simulate(problem: Problem, rng: np.random.Generator) -> str:
    """Score each truth under the posterior of its own data, which must give standard normals."""
    pairs = (require(problem, Simulates).simulate(rng) for _ in range(_SIMULATIONS))
    levels = ndtr(
        [each.posterior.scores(truth[None, None]).marginal.ravel() for each, truth in pairs]
    )
    if name := _not_uniform(problem, levels, levels):
        return f"the true {name} does not follow the posterior of the data that were drawn from it."
    return ""


def check_prior_marginals(problem: Problem, rng: np.random.Generator) -> str:
    """Draws from the prior must follow them."""
    prior = problem.prior_marginals
    if prior is None:
        raise UnsupportedError("It states no prior.")
    variables = problem.posterior.variables
    count = len(problem.posterior.labels)
    if np.size(prior.mean) != count:
        return f"they have {np.size(prior.mean):,} columns, and the posterior has {count:,}."
    try:
        draws = _from_model(problem, rng)
    except (UnsupportedError, InputError, NotImplementedError):
        simulate = require(problem, Simulates).simulate
        draws = np.array([simulate(rng)[1] for _ in range(_PRIOR_DRAWS)])
    # A tiny share may have been worked out as 1 minus the others.
    is_share = np.repeat([each.simplex for each in variables], [each.size for each in variables])
    step = _ROUNDING * np.where(is_share, 1, np.abs(draws)) + np.finfo(float).tiny
    if name := _not_uniform(problem, prior.cdf(draws - step), prior.cdf(draws + step)):
        return f"draws of {name} from the model's prior do not follow its stated one."
    return ""


def _from_model(problem: Problem, rng: np.random.Generator) -> Floats:
    """Return (draw, column) values from the PyMC model's prior."""
    model = require(problem, HasModel).model()
    if model.potentials:
        raise UnsupportedError("Draws would leave out the model's potentials.")
    import pymc as pm

    found = pm.sample_prior_predictive(
        _PRIOR_DRAWS,
        model,
        var_names=[each.name for each in model.unobserved_RVs],
        random_seed=rng,
        compile_kwargs={"mode": "FAST_COMPILE"},
    )
    return draws_for(found.prior.to_dataset(), Selection(problem.posterior.variables)).values[0]


def _not_uniform(problem: Problem, low: Floats, high: Floats) -> str:
    """Name a column whose levels fail the Kolmogorov-Smirnov test. Each is between two bounds."""
    size, count = low.shape
    steps = np.linspace(0, 1, size + 1)[:, None]
    distances = np.maximum(np.sort(low, axis=0) - steps[:-1], steps[1:] - np.sort(high, axis=0))
    p_values = np.nan_to_num(kolmogorov(distances.max(axis=0) * size**0.5)) * count
    return problem.posterior.labels[p_values.argmin()] if p_values.min() < LEVEL else ""


def check_with_prior(problem: Problem, _: np.random.Generator) -> str:
    """Require that it keeps the data, and gives each of two numbers a posterior of its own."""
    with_prior = require(problem, TakesPrior).with_prior
    own = problem.arguments().get("prior")
    if own is not None and not are_same(with_prior(own).posterior, problem.posterior):
        return "under its own prior, it has another posterior."
    with suppress(InputError, TypeError, ValueError):  # its prior may be no number
        first, second = with_prior(2).posterior, with_prior(3).posterior
        if first.labels != problem.posterior.labels:
            return "under another prior, it has other variables."
        return "the priors 2 and 3 give the same posterior." if are_same(first, second) else ""
    raise UnsupportedError("No other prior is known that it takes.")
