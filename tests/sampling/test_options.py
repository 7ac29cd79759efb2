import functools
import subprocess
import sys

import numpy as np
import pymc as pm
import pytest

import conjucheck as cc
from conjucheck.sampling import stan_runs
from conjucheck.sampling.options import validate_named
from conjucheck.sampling.registry import SAMPLER_NAMES, on_one_core
from conjucheck.sampling.running import sample, validate_run
from conjucheck.sampling.settings import RunSettings
from tests import samplers_under_test as mine


@pytest.mark.parametrize(
    ("sampler", "options", "words"),
    [
        ("pymc", {"target_acept": 0.99}, "Did you mean 'target_accept'"),
        ("pymc", {"nuts": {"target_acept": 0.99}}, "Did you mean 'target_accept'"),
        ("pymc", {"nuts": {"target_accept": 0.9}, "target_accept": 0.9}, "Give it once"),
        ("pymc", {"adaptation": "low_rank"}, "It is an option of 'nutpie'"),
        ("pymc", {"n_init": 100}, "does nothing unless 'init' is 'advi'"),
        ("pymc", {"step": object(), "init": "map"}, "own 'step'.* no option 'init'"),
        ("pymc", {"target_accept": 0.9, "adapt_step_size": False}, "does nothing"),
        ("pymc", {"target_accept": 95}, "between 0 and 1"),
        ("pymc", {"target_accept": "nan"}, "between 0 and 1"),
        ("pymc", {"max_treedepth": 2.5}, "whole number"),
        ("pymc", {"cores": True}, "whole number"),
        ("pymc", {"adapt_step_size": "no"}, "True or False"),
        ("pymc", {"init": "fast"}, "cannot run with init='fast'.*Unknown initializer"),
        ("pymc", {"step_scale": 0}, "above 0"),
        ("pymc", {"scaling": [1, 1, 1], "init": "map"}, "own 'scaling'.* no option 'init'"),
        ("pymc", {"integrator": "two-stage"}, "no option 'integrator'"),  # PyMC would drop it
        ("pymc", {"initvals": 3}, "Give a dict"),
        ("smc", {"treshold": 0.3}, "Did you mean 'threshold'"),
        ("advi", {"obj_nmc": 3}, "Did you mean 'obj_n_mc'"),
        ("nutpie", {"max_depth": 3}, "Did you mean 'maxdepth'"),
        ("nutpie", {"step_size_jitter": 3}, "from 0 to 1"),
        ("nutpie", {"num_tune": 3}, "no option 'num_tune'"),
        ("hmc", {"init": "map"}, "no option 'init'"),
        ("hmc", {"backend": "jax"}, "no option 'backend'"),
        ("metropolis", {"target_accept": 0.3}, "no option 'target_accept'"),
        ("metropolis", {"scaling": [1, -1, 1]}, "numbers above 0"),
        ("slice", {"step": object()}, "replaces 'slice'"),
        ("nutpie", {"adaptation": "lowrank"}, "'low_rank'"),
        ("nutpie", {"mass_matrix_gamma": 0.1}, "unless 'adaptation' is 'low_rank'"),
        ("nutpie", {"maxdepth": 5, "max_treedepth": 6}, "same option"),
        ("numpyro", {"max_treedepth": 5}, "Did you mean 'max_tree_depth'"),
        ("blackjax", {"cores": 2}, "no option 'cores'"),
        ("pymc", {"init": "advi", "initvals": {}}, "finds its own starts"),
        ("pymc", {"init": "map", "initvals": [{}] * 4}, "only the first"),
        ("pymc", {"tune": 0, "nuts": {"target_accept": 0.9}}, "'target_accept' acts only during"),
        ("pymc", {"tune": 0, "early_max_treedepth": 3}, "tune is 0"),
        ("hmc", {"tune": 0, "adapt_step_size": True}, "tune is 0"),
        ("metropolis", {"tune": 0, "tune_interval": 10}, "tune is 0"),
        ("nutpie", {"tune": 0, "adaptation": "low_rank"}, "tune is 0"),
        ("numpyro", {"tune": 0, "dense_mass": True}, "tune is 0"),
        ("blackjax", {"tune": 0}, "without a warm-up"),
        ("smc", {"tune": 10}, "no warm-up"),
        ("advi", {"tune": 0}, "no warm-up"),
        ("exact", {"tune": 10}, "no warm-up"),
        ("exact", {"cores": 1}, "takes no options"),
        (mine.right, {"tune": 10}, "no option 'tune'"),
        (mine.scaled, {"sdd": 0.8}, "Did you mean 'sd'"),
        (mine.scaled, {}, "missing a required .*'sd'"),
    ],
)
def test_an_option_that_would_do_nothing_or_crash_is_refused(sampler, options, words, phones):
    with pytest.raises(cc.InputError, match=words):
        cc.compare(phones, sampler, **options)


def test_a_wrapper_or_partial_may_add_options(phones):
    @functools.wraps(mine.right)
    def wrapper(problem, *, sd, **settings):
        return mine.scaled(problem, sd=sd, **settings)

    for sampler in (wrapper, functools.partial(mine.scaled, sd=1)):
        assert cc.compare(phones, sampler, seed=1, sd=0.8).verdict == "fail"


@pytest.mark.parametrize("name", SAMPLER_NAMES)
def test_the_options_for_one_core_are_accepted(name, phones, monkeypatch):
    monkeypatch.setattr("cmdstanpy.cmdstan_path", lambda: "cmdstan")  # nothing is run
    assert validate_run(phones, name, RunSettings(10, 2, options=on_one_core(name))) == name


@pytest.mark.parametrize(
    ("sampler", "options"),
    [
        ("pymc", {"Emax": 0.5, "t0": 2.5, "jitter_max_retries": 0, "progressbar": "split"}),
        ("nutpie", {"max_treedepth": 5, "step_size_jitter": 0, "window_switch_freq": 40}),
        ("smc", {"kernel": pm.smc.MH, "correlation_threshold": 0.1, "cores": None}),
        ("advi", {"n": 10, "obj_n_mc": 2, "obj_optimizer": pm.adam}),
        ("numpyro", {"target_accept": 0.9, "max_tree_depth": (5, 6), "dense_mass": True}),
        ("blackjax", {"max_num_doublings": 5, "is_mass_matrix_diagonal": False}),
        ("stan", {"adapt_delta": 0.9, "max_treedepth": 5, "inits": 0, "cores": 2}),
    ],
)
def test_the_samplers_own_options_are_accepted(sampler, options, phones):
    validate_named(phones, sampler, RunSettings(10, 2, options=options))


def test_a_crash_is_not_blamed_on_options_that_a_short_run_can_use(phones):
    def callback(trace, draw):
        if draw.draw_idx > 120:
            raise ValueError("late")

    with pytest.raises(cc.SamplerError, match="late"):
        cc.compare(phones, "metropolis", chains=1, callback=callback, progress=False)


def test_a_suite_refuses_bad_options_without_loading_pymc():
    script = (
        "import sys, conjucheck as cc\n"
        "try:\n"
        "    cc.suite('pymc', 'tiny', jobs=1, init='fast')\n"
        "except cc.InputError as error:\n"
        "    print('Unknown initializer' in str(error), 'pymc' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True False\n"


@pytest.mark.parametrize("name", ["scaling", "potential"])
def test_a_metric_reaches_pymcs_nuts(name, phones):
    heavy = pm.step_methods.hmc.quadpotential.QuadPotentialDiag(np.full(3, 1e-18))
    options = {name: [1e18] * 3 if name == "scaling" else heavy, "max_treedepth": 2}
    draws, run = sample(phones, "pymc", RunSettings(20, 1, tune=0, seed=1, options=options))
    assert 0 < np.ptp(draws.values, axis=1).max() < 1e-6
    assert run.sampler == "pymc"


@pytest.mark.slow
@pytest.mark.parametrize("metric", [[1e-18] * 3, (1e-18 * np.eye(3)).tolist()])
def test_a_metric_reaches_stan(metric, phones):
    try:
        stan_runs.cmdstan_folder()
    except cc.UnsupportedError:
        pytest.skip("CmdStan is not installed.")
    options = {"inv_metric": metric, "max_treedepth": 2}
    draws, _ = sample(phones, "stan", RunSettings(20, 2, tune=0, seed=1, options=options))
    assert 0 < np.ptp(draws.values, axis=1).max() < 1e-6


@pytest.mark.parametrize(
    ("name", "options", "steps"),
    [
        ("pymc", {"nuts": {"max_treedepth": 1}, "early_max_treedepth": 1}, 1),
        ("nutpie", {"maxdepth": 1}, 1),
        ("hmc", {"path_length": 1e3, "max_steps": 2}, 2),
    ],
)
def test_a_limit_on_the_trajectory_reaches_the_sampler(name, options, steps, phones):
    draws, _ = sample(phones, name, RunSettings(20, 1, tune=30, seed=1, options=options))
    assert draws.gradients == 20 * steps


@pytest.mark.parametrize("name", ["metropolis", "demetropolisz"])
def test_a_proposal_scale_reaches_the_sampler(name, phones):
    options = {"scaling": 1e-9}
    draws, _ = sample(phones, name, RunSettings(20, 1, tune=0, seed=1, options=options))
    assert 0 < np.ptp(draws.values, axis=1).max() < 1e-6
