"""A NumPyro model and its NUTS, tested against the exact posterior.

Run it with ``pytest examples/test_numpyro.py``.
"""

import jax
import numpyro
from numpyro import distributions
from numpyro.infer import MCMC, NUTS

import conjucheck as cc
from conjucheck.testing import assert_sampler


def model(counts, prior):
    theta = numpyro.sample("theta", distributions.Dirichlet(prior))
    numpyro.sample("y", distributions.Multinomial(counts.sum(), theta), obs=counts)


def nuts(problem, *, draws, chains, seed):
    mcmc = MCMC(
        NUTS(model),
        num_warmup=500,
        num_samples=draws,
        num_chains=chains,
        chain_method="vectorized",
        progress_bar=False,
    )
    mcmc.run(jax.random.key(seed), problem.counts, problem.prior.alpha)
    return mcmc.get_samples(group_by_chain=True)


def test_numpyro_is_right():
    assert_sampler(nuts, cc.named_problem("phones"))
