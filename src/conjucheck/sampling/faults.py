"""Run one of PyMC's samplers wrongly on purpose."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.core.abilities import HasTransform, faults_of
from conjucheck.core.draws import Draws
from conjucheck.core.faults import FOR_ANY_FAMILY, WARM_UP_LEFT_IN, Fault
from conjucheck.core.problem import Problem, require_problem
from conjucheck.core.variables import join, split
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import draws_in
from conjucheck.sampling.registry import SAMPLERS
from conjucheck.sampling.runner import Runner
from conjucheck.sampling.settings import Fit, RunSettings

if TYPE_CHECKING:
    from pymc import Model


def faults_to_run(problem: Problem) -> dict[str, Fault]:
    """Return the faults that can be run on purpose on this problem, by name."""
    return {fault.name: fault for fault in (*faults_of(problem), *FOR_ANY_FAMILY) if fault.build}


def validate_fault(problem: Problem, sampler: str, settings: RunSettings) -> None:
    """Raise `InputError` unless the fault that the settings name can be run."""
    known = faults_to_run(problem)
    if not isinstance(settings.fault, str) or settings.fault not in known:
        raise InputError(f"There is no fault {settings.fault!r}. Choose from {listing(known, 20)}.")
    fault = known[settings.fault]
    entry = SAMPLERS[sampler]
    needs = fault.needs
    if settings.model is not None:
        needs = "the built-in model"
    elif settings.chains < fault.least_chains:
        needs = "two or more chains"
    elif fault is WARM_UP_LEFT_IN and not (entry.warms_up and entry.returns_warm_up):
        needs = "a sampler that returns its warm-up, such as 'pymc'"
    elif fault is WARM_UP_LEFT_IN and settings.tune == 0:
        needs = "tune above 0"
    if needs:
        raise InputError(f"The fault {fault.name!r} needs {needs}.")


def fit_with_fault(problem: Problem, runner: Runner, settings: RunSettings) -> Fit:
    """Sample with the fault that the settings name."""
    build = faults_to_run(problem)[str(settings.fault)].build
    assert build
    fitter = _Fitter(problem, runner, settings, settings.chains)
    values = build(fitter)
    first = fitter.fits[0]
    # The sampler's counts are true of the draws only where they are one whole run.
    whole = draws_in(first.data, Selection(problem.posterior.variables))
    draws = replace(whole, values=values) if whole.values.shape == values.shape else Draws(values)
    return Fit(draws, sum(each.sampling_seconds for each in fitter.fits), first.tune)


@dataclass
class _Fitter:
    """What a fault is handed to run itself with: see `conjucheck.core.faults.Fitter`."""

    problem: Problem
    runner: Runner
    settings: RunSettings
    chains: int
    fits: list[Fit] = field(default_factory=list)

    def __call__(
        self,
        problem: object = None,
        *,
        chains: int | None = None,
        jacobian: float = 1,
        power: float = 1,
        warm_up: bool = False,
        offset: float = 0,
    ) -> Floats:
        own = self.problem if problem is None else require_problem(problem)
        settings = replace(self.settings, chains=chains or self.chains)
        if jacobian != 1 or power != 1:
            settings = replace(settings, model=distorted(settings.model_of(own), jacobian, power))
        if warm_up:
            options = {**settings.options, "discard_tuned_samples": False}
            settings = replace(settings, options=options)
        fit = self.runner.fit(own, settings)
        self.fits.append(fit)
        groups = [fit.data.warmup_posterior.to_dataset(), fit.data] if warm_up else [fit.data]
        wanted = Selection(own.posterior.variables)
        values = np.concatenate([draws_in(group, wanted).values for group in groups], axis=1)
        return _moved(own, values, offset) if offset else values


def _moved(problem: Problem, values: Floats, offset: float) -> Floats:
    """Move one coordinate by so many sd: an unconstrained one, or else a continuous column."""
    variables = problem.posterior.variables
    if isinstance(problem, HasTransform):
        points = problem.unconstrain(split(values, variables))
        points[..., 0] += offset * points[..., 0].std()
        return join(problem.constrain(points), variables)
    is_discrete = [each.discrete for each in variables for _ in range(each.size)]
    column = np.argmin(is_discrete)
    shift = offset * values[..., column].std()
    values[..., column] += np.ceil(shift) if is_discrete[column] else shift
    return values


def distorted(model: "Model", jacobian: float, power: float) -> "Model":
    """Count the transforms' Jacobian so many times, and raise the whole density to a power."""
    import pymc as pm

    from conjucheck.frontends.pymc.starts import copied

    model = copied(model)  # it may be the user's own
    log_jacobian = 0
    for variable in model.free_RVs:
        if transform := model.rvs_to_transforms[variable]:
            inputs = variable.owner.inputs
            log_jacobian += transform.log_jac_det(
                transform.forward(variable, *inputs), *inputs
            ).sum()
    term = (jacobian * power - 1) * log_jacobian
    if power != 1:
        term += (power - 1) * sum(each.sum() for each in model.potentials)
        values = {each: each for each in model.free_RVs}
        values |= {each: model.rvs_to_values[each] for each in model.observed_RVs}
        # The potential replaces the variables by their values, so there is nothing to warn of.
        terms = (pm.logp(each, value, warn_rvs=False).sum() for each, value in values.items())
        term += (power - 1) * sum(terms)
    with model:
        pm.Potential("fault", term)
    return model
