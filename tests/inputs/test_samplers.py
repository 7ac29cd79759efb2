"""Real samplers' own objects, given straight to check."""

import subprocess
import sys

import emcee
import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck.checks.worth.weights import resampled
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import draws_in
from conjucheck.jobs.checking import draws_for

VARIABLES = [cc.Variable("mu"), cc.Variable("b", {"k": ("1", "2")})]


def ensemble(steps=6, **options):
    sampler = emcee.EnsembleSampler(8, 3, lambda _: 0.0, **options)
    sampler.run_mcmc(np.random.default_rng(1).normal(size=(8, 3)), steps)
    return sampler


def test_emcee_puts_its_steps_first():
    sampler = ensemble()
    draws = draws_in(sampler, Selection(VARIABLES, discard=2))
    assert np.array_equal(draws.values, sampler.get_chain(discard=2).swapaxes(0, 1))
    assert not draws.bare
    assert "taken as 'mu', 'b[1]', 'b[2]'" in draws.notes[0]


@pytest.mark.parametrize(
    ("names", "var_name"), [({"b": [0, 1], "mu": 2}, None), (None, {"mu": "V3", "b": ["V1", "V2"]})]
)
def test_emcees_parameters_by_name(names, var_name):
    sampler = ensemble(parameter_names=names)
    draws = draws_in(sampler, Selection(VARIABLES, var_name))
    assert np.array_equal(draws.values, sampler.get_chain().swapaxes(0, 1)[..., [2, 0, 1]])


def test_emcees_file_of_an_unfinished_run(tmp_path):
    backend = emcee.backends.HDFBackend(tmp_path / "run.h5", name="first")
    ensemble(backend=backend)
    backend.grow(10, None)
    draws = draws_for(tmp_path / "run.h5", Selection(VARIABLES))
    assert np.array_equal(draws.values, backend.get_chain().swapaxes(0, 1))
    ensemble(backend=emcee.backends.HDFBackend(tmp_path / "run.h5", name="second"))
    with pytest.raises(cc.InputError, match="several runs of emcee"):
        draws_for(tmp_path / "run.h5", Selection(VARIABLES))


def test_a_sampler_that_has_not_run():
    with pytest.raises(cc.InputError, match="no draws yet"):
        draws_in(emcee.EnsembleSampler(8, 3, lambda _: 0.0), Selection(VARIABLES))


@pytest.mark.slow
def test_numpyro():
    import jax
    import numpyro
    from numpyro import distributions, infer

    def model():
        numpyro.sample("mu", distributions.Normal())
        with numpyro.plate("k", 2):
            numpyro.sample("b", distributions.Normal(3))

    mcmc = infer.MCMC(
        infer.NUTS(model),
        num_warmup=200,
        num_samples=500,
        num_chains=2,
        chain_method="vectorized",
        progress_bar=False,
    )
    mcmc.run(jax.random.key(1))
    result = cc.check(mcmc, {"mu": stats.norm(), "b": stats.norm([3, 3])})
    assert (result.verdict, result.draws.shape) == ("pass", (2, 500, 3))
    assert result.diagnostics.divergences == 0
    assert cc.check(mcmc, {"mu": stats.norm(0.5)}).verdict == "fail"


@pytest.mark.slow
def test_numpyro_imported_after_arviz():
    script = """
import arviz_base
from numpyro.infer import MCMC, NUTS
import conjucheck, jax, numpyro, scipy.stats

def model():
    numpyro.sample("mu", numpyro.distributions.Normal())

mcmc = MCMC(NUTS(model), num_warmup=100, num_samples=100, progress_bar=False)
mcmc.run(jax.random.key(1))
print(conjucheck.check(mcmc, {"mu": scipy.stats.norm()}).draws.shape)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "(1, 100, 1)\n"


def test_dynamic_nested_sampling():
    dynesty = pytest.importorskip("dynesty")
    sampler = dynesty.DynamicNestedSampler(
        lambda x: -(x @ x) / 2, lambda u: 20 * u - 10, 2, rstate=np.random.default_rng(1)
    )
    sampler.run_nested(
        nlive_init=50, nlive_batch=400, maxbatch=3, n_effective=1e9, print_progress=False
    )
    found, wanted = sampler.results, Selection([cc.Variable("x", {"k": ("1", "2")})])
    draws = draws_in(sampler, wanted)
    assert np.array_equal(draws.values[0], found.samples)
    assert np.array_equal(draws.log_weights[0], found.logwt)
    assert "nested sampling" in resampled(draws).notes[-1]
    assert cc.check(found, {"x": stats.multivariate_normal([0, 0])})
    assert cc.check(found, {"x": stats.multivariate_normal([0, 0], 1.5)}).verdict == "fail"


@pytest.mark.parametrize("flat", [True, False])
def test_weights_from_emcees_own_chain(flat):
    sampler = ensemble()
    weights = sampler.get_chain(flat=flat)[..., 0]
    draws = draws_in(sampler, Selection(VARIABLES, log_weights=weights))
    assert np.array_equal(draws.log_weights, draws.values[..., 0])
