"""Initial values and settings of the warm-up that a sampler would pass over."""

import json

import numpy as np
import pytest

import conjucheck as cc
from conjucheck.core.abilities import StanModel
from conjucheck.sampling import stan_runs
from conjucheck.sampling.options import validate_named
from conjucheck.sampling.settings import RunSettings
from conjucheck.sampling.starting_values import for_stan

RENAMING = StanModel("", {}, {"upper": "upper_end"})


@pytest.mark.parametrize(
    ("inits", "words"),
    [
        ({"uper": 3}, "no parameter 'uper'"),
        ([{"upper": 3}, {"uper": 3}], "no parameter 'uper'"),
        ([{"upper": 3}], "a list of 1, and chains is 2"),
        ([1, 2], "Give a dict"),
        (["no-such-file.json"] * 2, "cannot be read"),
        ({"upper": 3, "upper_end": 4}, "Give it once"),
    ],
)
def test_stan_refuses_inits_that_it_would_ignore(inits, words):
    with pytest.raises(cc.InputError, match=words):
        for_stan(inits, RENAMING, ["upper_end"], chains=2)


def test_inits_reach_stan_under_its_own_names(tmp_path):
    file = tmp_path / "start.json"
    file.write_text(json.dumps({"upper": 4}))
    found = for_stan(({"upper_end": 3}, file), RENAMING, ["upper_end"], chains=2)
    assert found == [{"upper_end": 3}, {"upper_end": 4}]
    with pytest.raises(cc.InputError, match=r"no parameter 'upper'.*'relative_end'"):
        for_stan([str(file)], RENAMING, ["relative_end"], chains=1)


@pytest.mark.parametrize(
    ("name", "variable", "parameter"),
    [
        ("wall", "upper", "relative_end"),
        ("eight-schools", "theta", "z"),
        ("coal", "change", "rate"),
    ],
)
def test_a_variable_that_the_stan_program_only_derives_has_no_start(name, variable, parameter):
    try:
        stan_runs.cmdstan_folder()
    except cc.UnsupportedError:
        pytest.skip("CmdStan is not installed.")
    settings = RunSettings(10, 2, options={"inits": {variable: 3}})
    with pytest.raises(cc.InputError, match=f"no parameter '{variable}'.*'{parameter}'"):
        validate_named(cc.named_problem(name), "stan", settings)


@pytest.mark.parametrize(
    ("tune", "options", "words"),
    [
        (0, {"adapt_delta": 0.9}, "tune is 0"),
        (0, {"adapt_init_phase": 0}, "tune is 0"),
        (0, {"adapt_metric_window": 5}, "tune is 0"),
        (0, {"adapt_step_size": 0}, "tune is 0"),
        (19, {"metric": "dense_e"}, "estimates no metric"),
        (None, {"metric": "unit_e", "adapt_metric_window": 5}, "'unit_e'"),
        (None, {"metric": "unit_e", "inv_metric": [1, 1, 1]}, "'unit_e'"),
        (129, {"adapt_step_size": 30}, "take 130 steps"),
    ],
)
def test_stan_refuses_adaptation_that_cannot_happen(tune, options, words, phones):
    with pytest.raises(cc.InputError, match=words):
        validate_named(phones, "stan", RunSettings(10, 2, tune, options=options))


@pytest.mark.parametrize(
    ("sampler", "tune", "options"),
    [
        ("stan", 0, {"step_size": 0.1, "metric": "unit_e", "max_treedepth": 5}),
        ("stan", 0, {"metric": "dense_e", "inv_metric": np.eye(3)}),
        ("stan", 130, {"adapt_step_size": 30, "metric": "dense_e"}),
        ("hmc", 0, {"adapt_step_size": False, "step_scale": 0.1}),
        ("numpyro", 0, {"dense_mass": True, "inverse_mass_matrix": np.eye(3)}),
    ],
)
def test_options_that_still_act_are_accepted(sampler, tune, options, phones):
    validate_named(phones, sampler, RunSettings(10, 2, tune, options=options))


@pytest.mark.parametrize(
    ("sampler", "options", "words"),
    [
        ("pymc", {"initvals": {"m": 1}}, "no parameter 'm'"),
        ("nutpie", {"initvals": {"theta": np.zeros(8)}}, "no parameter 'theta'"),
        ("slice", {"initvals": [None, {"y": np.zeros(8)}]}, "no parameter 'y'"),
        ("numpyro", {"initvals": [{"mu": 1}]}, "a list of 1"),
        ("advi", {"start": {"theta": np.zeros(8)}}, "no parameter 'theta'"),
        ("advi", {"start_sigma": {"tau": 1}}, r"no parameter 'tau'.*'tau_log__'"),
        ("smc", {"start": {"tau": np.ones(10)}}, r"no parameter 'tau'.*'tau_log__'"),
    ],
)
def test_pymc_refuses_starts_that_it_would_ignore(sampler, options, words):
    settings = RunSettings(10, 2, options=options)
    with pytest.raises(cc.InputError, match=words):
        validate_named(cc.named_problem("eight-schools"), sampler, settings)


def test_pymc_takes_a_start_by_either_name_or_by_the_variable():
    problem = cc.named_problem("eight-schools")
    model = problem.model()
    options = {"initvals": [{"tau": 1}, {"tau_log__": 0, model["mu"]: 1}]}
    validate_named(problem, "pymc", RunSettings(10, 2, model=model, options=options))
