"""NumPyro's NUTS, BarkerMH, and its two ensemble samplers."""

from functools import partial

import jax
from numpyro.infer import AIES, ESS, MCMC, NUTS, BarkerMH

from examples.survey.starts import starts, walkers


def _run(kernel, problem, points, draws, seed, tune, fields=(), method="vectorized"):
    with jax.enable_x64(True):
        mcmc = MCMC(
            kernel(potential_fn=lambda x: -problem.log_density(x)),
            num_warmup=tune,
            num_samples=draws,
            num_chains=len(points),
            chain_method=method,
            progress_bar=False,
        )
        # For a single chain, NumPyro takes a start without the axis of chains.
        start = jax.numpy.asarray(points if len(points) > 1 else points[0])
        mcmc.run(jax.random.key(seed), init_params=start, extra_fields=fields)
        found = jax.device_get(mcmc.get_samples(group_by_chain=True))
        return problem.constrain(found) | jax.device_get(mcmc.get_extra_fields())


def nuts(problem, *, draws, chains, seed, tune=1000):
    return _run(NUTS, problem, starts(problem, chains, seed), draws, seed, tune, ("num_steps",))


def barker(problem, *, draws, chains, seed, tune=2000):
    points = starts(problem, chains, seed)
    found = _run(BarkerMH, problem, points, draws, seed, tune, method="sequential")
    return found | {"n_steps": chains * draws}


def affine_invariant(problem, *, draws, chains, seed, tune=1000):
    points = walkers(problem, chains, seed)
    found = _run(AIES, problem, points, draws, seed, tune)
    # Each step evaluates the density at the proposal, and again where the walker stands.
    return found | {"n_steps": 2 * len(points) * draws}


def ensemble_slice(problem, *, draws, chains, seed, tune=500):
    # The default, True, returns the walkers in a new order at every step. A chain is then no
    # walker's path, and its autocorrelation is hidden.
    kernel = partial(ESS, randomize_split=False)
    return _run(kernel, problem, walkers(problem, chains, seed), draws, seed, tune)
