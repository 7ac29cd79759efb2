import functools
import inspect

import numpy as np
import pymc as pm
import pytest

import conjucheck as cc
from conjucheck.sampling.option_table import OPTIONS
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
        ("pymc", {"init": "fast"}, "'adapt_diag'"),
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


def test_every_listed_option_is_named_in_the_installed_library():
    import blackjax
    import cmdstanpy
    import numpyro.infer
    import nutpie
    from pymc.sampling.jax import sample_jax_nuts
    from pymc.variational import Inference, opvi

    def named(*functions):
        return {name for each in functions for name in inspect.signature(each).parameters}

    def step(method):
        return named(pm.sample, *(each.__init__ for each in method.__mro__[:-1]))

    def nutpie_has(name):
        try:
            nutpie._lib.PyNutsSettings.Diag(1).update({name: None})
        except (TypeError, ValueError):  # a known name with a bad value
            return True
        except AttributeError:
            return False
        return True

    known = {
        "pymc": step(pm.NUTS),
        "nutpie": {*filter(nutpie_has, OPTIONS["nutpie"]), "max_treedepth"}
        | named(pm.sample, nutpie.sample),
        "hmc": step(pm.HamiltonianMC),
        "metropolis": step(pm.Metropolis),
        "demetropolisz": step(pm.DEMetropolisZ),
        "slice": step(pm.Slice),
        "smc": named(pm.sample_smc, pm.smc.IMH, pm.smc.IMH.__base__),
        "advi": named(pm.fit, Inference.fit, opvi.ObjectiveFunction.step_function),
        "numpyro": named(sample_jax_nuts, numpyro.infer.NUTS),
        "blackjax": named(
            sample_jax_nuts, blackjax.window_adaptation, blackjax.nuts.differentiable
        ),
        "stan": named(cmdstanpy.CmdStanModel.sample) | {"cores"},
        "exact": set(),
    }
    unknown = {(name, option) for name in OPTIONS for option in OPTIONS[name].keys() - known[name]}
    assert {option for _, option in unknown} == {"nuts"}, unknown  # taken through **kwargs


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
