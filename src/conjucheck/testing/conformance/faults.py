"""A fault's stated posterior must be wrong, and be the posterior of what the fault runs."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.core.abilities import HasModel, faults_of, magnitude_of
from conjucheck.core.faults import Fault, are_same
from conjucheck.core.posterior import Posterior
from conjucheck.core.problem import FAMILIES, Problem, require_problem
from conjucheck.core.variables import split
from conjucheck.jobs.checking import check
from conjucheck.jobs.own_model import compare_densities
from conjucheck.results.judgement import Verdict
from conjucheck.testing.conformance.draws import CHAINS, LEVEL, exact_values


def check_faults(problem: Problem, rng: np.random.Generator) -> str:
    """Try each fault. They count as tested only if every one that can be run was decided."""
    posterior = problem.posterior
    faults = list(faults_of(problem))
    for fault in (*faults, *faults_of(problem, exact_values(posterior, rng))):
        if fault.posterior is not None and fault.posterior.labels != posterior.labels:
            return f"the posterior of {fault.name!r} has other variables than the problem."
    is_decided = any(fault.posterior is not None and fault.build for fault in faults)
    for fault in faults:
        if fault.posterior is not None and are_same(fault.posterior, posterior):
            return f"the posterior of {fault.name!r} is the true one."
        try:
            if complaint := _check_build(problem, fault, rng):
                return complaint
        except UnsupportedError:
            is_decided = False
    if not is_decided:
        raise UnsupportedError("Not every fault could be compared with what it runs.")
    return ""


def _check_build(problem: Problem, fault: Fault, rng: np.random.Generator) -> str:
    if fault.build is None or fault.needs:
        return ""
    fitter = _ExactFitter(problem, rng)
    values = fault.build(fitter)
    if np.shape(values)[2:] != (len(problem.posterior.labels),):
        return f"{fault.name!r} builds the shape {np.shape(values)}, not (chain, draw, column)."
    if fault.posterior is None:
        return ""
    if _follows(fault.posterior, values, fitter.fits):
        return ""
    return f"what {fault.name!r} runs does not have the posterior that it states."


class _Fit(NamedTuple):
    """What a fault asked of its sampler, and what it got."""

    problem: Problem
    jacobian: float
    power: float
    values: Floats


class _ExactFitter:
    """Stands in for a sampler. It notes a distortion of the density, but draws without it."""

    chains = CHAINS

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self._problem = problem
        self._rng = rng
        self.fits: list[_Fit] = []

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
        if warm_up or offset:
            raise UnsupportedError("Such draws depend on the sampler.")
        own = self._problem if problem is None else require_problem(problem)
        values = exact_values(own.posterior, self._rng, chains or self.chains)
        self.fits.append(_Fit(own, jacobian, power, values.copy()))
        return values


def _follows(posterior: Posterior, values: Floats, fits: list[_Fit]) -> bool:
    """Decide by the density of the model that was run or, failing that, by the draws."""
    if len(fits) == 1 and np.array_equal(values, fits[0].values):
        own, jacobian, power, _ = fits[0]
        if isinstance(own, HasModel):
            from conjucheck.sampling.faults import distorted

            model = own.model()
            if not jacobian == power == 1:
                model = distorted(model, jacobian, power)
            stated = _Stated(posterior, magnitude_of(fits[0].problem))
            matches = compare_densities(model, stated, None).check.matches
            if matches is not None:
                return matches
    if all(fit.jacobian == fit.power == 1 for fit in fits):
        draws = split(values, posterior.variables)
        verdict = check(draws, _Stated(posterior), false_alarm=LEVEL).verdict
        if verdict != Verdict.INCONCLUSIVE:
            return verdict == Verdict.PASS
    raise UnsupportedError("Neither the density nor the draws decide it.")


class _Stated(Problem):
    """A fault's posterior, as a problem to compare with."""

    def __init__(self, posterior: Posterior, magnitude: float | None = None) -> None:
        self.posterior = posterior
        self.magnitude = magnitude

    def arguments(self) -> Mapping[str, object]:
        return {}


del FAMILIES[_Stated.family]  # no file may name it
