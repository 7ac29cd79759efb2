"""Real runs through PyMC."""

import subprocess
import sys

import numpy as np
import pymc as pm
import pytest

import conjucheck as cc
from conjucheck.sampling.faults import faults_to_run
from conjucheck.sampling.registry import SAMPLERS

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", sorted(set(SAMPLERS) - {"advi", "stan", "exact"}))
def test_each_sampler_passes_the_phone_survey(name, phones):
    draws = 3000 if "metropolis" in name else 1000
    result = cc.compare(phones, name, draws=draws, seed=1, progress=False)
    assert (result.verdict, result.run.sampler) == ("pass", name)
    uses_gradients = name in ("pymc", "nutpie", "hmc", "numpyro", "blackjax", "stanli")
    assert (result.diagnostics.divergences is not None) == uses_gradients
    assert (result.diagnostics.gradients is not None) == uses_gradients
    assert not result.notes  # such as one on statistics that are longer than the draws
    if name == "smc":
        assert result.run.log_evidence == pytest.approx(-17.379389814705, abs=0.3)


def test_advi_fails_with_a_perfect_r_hat(phones):
    result = cc.compare(phones, "advi", seed=1, progress=False)
    assert (result.verdict, result.diagnostics.look_fine) == ("fail", True)


@pytest.mark.parametrize("name", ["pymc", "nutpie", "metropolis"])
def test_the_seed_decides_the_draws(name, phones):
    first, again, other = (
        cc.compare(phones, name, draws=30, tune=30, chains=2, seed=seed).draws for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("counts", [[5e9, 1e9, 1e9, 1e9], [0, 0, 0, 0], [20, 10, 0, 0]])
@pytest.mark.parametrize("name", ["pymc", "nutpie"])
def test_huge_zero_and_no_counts_are_ordinary(name, counts):
    assert cc.compare(cc.DirichletMultinomial(counts), name, draws=500, seed=1).verdict == "pass"


@pytest.mark.parametrize("name", ["pymc", "nutpie"])
def test_options_reach_the_sampler(name, phones):
    def gradients(**options):
        return cc.compare(phones, name, draws=200, seed=1, **options).diagnostics.gradients

    assert gradients(target_accept=0.99) > 1.5 * gradients()


@pytest.mark.parametrize("fault", faults_to_run(cc.named_problem("phones")))
def test_each_fault_is_caught_and_named(fault, phones):
    # These need a model of their own, which PyMC's NUTS compiles sooner than nutpie.
    own_model = fault.startswith(("jacobian", "too", "warm"))
    result = cc.compare(phones, "pymc" if own_model else "nutpie", fault=fault, draws=2500, seed=1)
    assert result.verdict == "fail"
    assert fault in [cause.name for cause in result.causes]


def test_a_refit_starts_from_its_own_data():
    near, far = (cc.ParetoUniform([top, 0.1], shape=3, scale=0.1) for top in (1, 1e6))
    for problem in near, far:
        assert cc.compare(problem, "nutpie", draws=3000, seed=1, progress=False).verdict == "pass"


@pytest.mark.parametrize("initval", [3, "support_point"])
def test_smc_starts_from_the_prior_whatever_the_initval(initval):
    with pm.Model() as model:
        upper = pm.Pareto("upper", 3, 1.9, initval=initval)
        pm.Uniform("y", 0, upper, observed=[1.1, 0.4, 2.0])
    wall = cc.ParetoUniform([1.1, 0.4, 2.0], shape=3, scale=1.9)
    result = cc.compare(wall, "smc", model=model, chains=2, seed=1, progress=False)
    assert result.verdict == "pass"
    assert "no initval of 'upper'" in result.notes[0]
    assert model.rvs_to_initial_values[upper] == initval


def test_blackjax_runs_in_double_precision_after_jax_has_started():
    script = (
        "import jax, pymc.sampling.jax, os\n"
        "del os.environ['XLA_FLAGS']\n"
        "jax.config.update('jax_enable_x64', False)\n"
        "assert jax.device_count() == 1\n"
        "import conjucheck as cc\n"
        "print(cc.compare(cc.named_problem('huge'), 'blackjax', chains=2, seed=1).verdict)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "pass\n"
