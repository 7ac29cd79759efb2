"""Every fault on offer runs, or is refused before sampling."""

import numpy as np
import pytest
import xarray as xr

import conjucheck as cc
from conjucheck.families.registry import PROBLEMS
from conjucheck.sampling.faults import faults_to_run, fit_with_fault, validate_fault
from conjucheck.sampling.runner import Runner
from conjucheck.sampling.settings import Fit, RunSettings


def exact_fit(problem, settings):
    """Stand in for a sampler. The model is built, but not compiled."""
    settings.model_of(problem)
    variables = problem.posterior.variables
    draws = problem.posterior.draw((settings.chains, settings.draws), settings.seed)
    named = draws if isinstance(draws, dict) else {variables[0].name: draws}
    data = xr.Dataset(
        {each.name: (("chain", "draw", *each.dims), named[each.name]) for each in variables}
    )
    return Fit(xr.DataTree.from_dict({"posterior": data, "warmup_posterior": data}), 0)


EXACT = Runner(exact_fit, lambda given: {})


@pytest.mark.parametrize("name", [name for name in PROBLEMS if not PROBLEMS[name].on_request])
def test_each_fault_runs_or_says_what_it_needs(name):
    problem = cc.named_problem(name)
    for fault in faults_to_run(problem).values():
        settings = RunSettings(200, 2, seed=1, fault=fault.name)
        if fault.needs:
            with pytest.raises(cc.InputError, match="needs"):
                validate_fault(problem, "pymc", settings)
        else:
            validate_fault(problem, "pymc", settings)
            values = fit_with_fault(problem, EXACT, settings).data.values
            assert np.isfinite(values).all(), fault.name
            assert values.shape[::2] == (2, len(problem.posterior.labels)), fault.name


@pytest.mark.slow
def test_a_stray_chain_is_named_on_a_discrete_problem():
    coal = cc.named_problem("coal")
    result = cc.compare(coal, "metropolis", fault="stray-chain", draws=3000, seed=1, progress=False)
    assert result.verdict == "fail"
    assert "stray-chain" in [cause.name for cause in result.causes]


def test_no_warm_up_cannot_be_left_in(phones):
    with pytest.raises(cc.InputError, match="needs tune above 0"):
        cc.compare(phones, fault="warm-up-left-in", tune=0)
