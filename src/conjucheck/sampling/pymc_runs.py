"""Run one of PyMC's samplers on a problem's model, on the user's own, or on a wrong one."""

from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.core.abilities import HasModel, HasTransform, faults_of, require
from conjucheck.core.draws import Draws
from conjucheck.core.faults import FOR_ANY_FAMILY, WARM_UP_LEFT_IN, Fault
from conjucheck.core.problem import Problem, require_problem
from conjucheck.core.variables import join, split
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import draws_in
from conjucheck.sampling.option_table import WITHOUT_WARM_UP
from conjucheck.sampling.registry import EXTRA_SAMPLERS
from conjucheck.sampling.settings import Fit, RunSettings


def faults_to_run(problem: Problem) -> dict[str, Fault]:
    """Return the faults that can be run on purpose on this problem, by name."""
    return {fault.name: fault for fault in (*faults_of(problem), *FOR_ANY_FAMILY) if fault.build}


def validate_fault(problem: Problem, sampler: str, settings: RunSettings) -> None:
    """Raise `InputError` unless the fault that the settings name can be run."""
    known = faults_to_run(problem)
    if not isinstance(settings.fault, str) or settings.fault not in known:
        raise InputError(f"There is no fault {settings.fault!r}. Choose from {listing(known, 20)}.")
    fault = known[settings.fault]
    needs = fault.needs
    if settings.model is not None:
        needs = "the built-in model"
    elif settings.chains < fault.least_chains:
        needs = "two or more chains"
    elif fault is WARM_UP_LEFT_IN and sampler in (*WITHOUT_WARM_UP, *EXTRA_SAMPLERS):
        needs = "a sampler that returns its warm-up, such as 'pymc'"
    if needs:
        raise InputError(f"The fault {fault.name!r} needs {needs}.")


def fit(problem: Problem, sampler: str, settings: RunSettings) -> Fit:
    """Sample, with the model or the fault that the settings name."""
    from conjucheck.sampling.pymc.refit import refit
    from conjucheck.sampling.pymc.samplers import SAMPLERS

    if settings.model is not None:
        return SAMPLERS[sampler](settings.model, settings)
    if not settings.fault:
        return refit(
            require(problem, HasModel).model(), problem.posterior.variables, sampler, settings
        )
    fitter, build = (
        _Fitter(problem, sampler, settings),
        faults_to_run(problem)[settings.fault].build,
    )
    assert build
    values = build(fitter)
    # The sampler's counts are true of the draws only where they are one whole run.
    whole = draws_in(fitter.fits[0].data, Selection(problem.posterior.variables))
    draws = replace(whole, values=values) if whole.values.shape == values.shape else Draws(values)
    return Fit(draws, sum(each.sampling_seconds for each in fitter.fits), fitter.fits[0].tune)


class _Fitter:
    """What a fault is handed to run itself with: see `conjucheck.core.faults.Fitter`."""

    def __init__(self, problem: Problem, sampler: str, settings: RunSettings) -> None:
        self._problem, self._sampler, self._settings = (
            problem,
            sampler,
            replace(settings, fault=None),
        )
        self.chains, self.fits = settings.chains, list[Fit]()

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
        from conjucheck.sampling.pymc.distortion import distorted

        own = self._problem if problem is None else require_problem(problem)
        model = (
            None
            if jacobian == power == 1
            else distorted(require(own, HasModel).model(), jacobian, power)
        )
        options = {
            **self._settings.options,
            **({"discard_tuned_samples": False} if warm_up else {}),
        }
        settings = replace(
            self._settings, chains=chains or self.chains, model=model, options=options
        )
        self.fits.append(fit(own, self._sampler, settings))
        data, variables = self.fits[-1].data, own.posterior.variables
        groups = [data.warmup_posterior.to_dataset(), data] if warm_up else [data]
        values = np.concatenate(
            [draws_in(group, Selection(variables)).values for group in groups], axis=1
        )
        if not offset:
            return values
        points = require(own, HasTransform).unconstrain(split(values, variables))
        points[..., 0] += offset * points[..., 0].std()
        return join(require(own, HasTransform).constrain(points), variables)
