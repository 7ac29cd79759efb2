"""BlackJAX's NUTS, MALA and unadjusted MCLMC."""

import inspect

import blackjax
import jax
import jax.numpy as jnp

import conjucheck as cc
from examples.survey.starts import starts


def _run(chain, problem, chains, seed):
    """Call ``chain(key, start)`` for each chain, in double precision."""
    with jax.enable_x64(True):
        keys = jax.random.split(jax.random.key(seed), chains)
        points, stats = jax.lax.map(
            lambda each: chain(*each), (keys, starts(problem, chains, seed))
        )
        return problem.constrain(jax.device_get(points)) | jax.device_get(stats)


def _scan(algorithm, key, state, draws):
    def step(state, key):
        state, info = algorithm.step(key, state)
        return state, (state.position, info)

    return jax.lax.scan(step, state, jax.random.split(key, draws))[1]


def nuts(problem, *, draws, chains, seed, tune=1000):
    def chain(key, start):
        first, second = jax.random.split(key)
        warm_up = blackjax.window_adaptation(blackjax.nuts, problem.log_density)
        (state, tuned), _ = warm_up.run(first, start, num_steps=tune)
        points, info = _scan(blackjax.nuts(problem.log_density, **tuned), second, state, draws)
        return points, {"diverging": info.is_divergent, "n_steps": info.num_integration_steps}

    return _run(chain, problem, chains, seed)


def mala(problem, *, draws, chains, seed, tune=2000):
    """BlackJAX leaves the step size to the user. This aims at the optimal acceptance of 0.574."""
    kernel = blackjax.mala.build_kernel()

    def adapt(carry, step):
        (state, log_size), (number, key) = carry, step
        state, info = kernel(key, state, problem.log_density, jnp.exp(log_size))
        return (state, log_size + (info.acceptance_rate - 0.574) * 4 / (number + 1) ** 0.5), None

    def chain(key, start):
        first, second = jax.random.split(key)
        carry = blackjax.mala.init(start, problem.log_density), -4.0
        steps = jnp.arange(tune), jax.random.split(first, tune)
        (state, log_size), _ = jax.lax.scan(adapt, carry, steps)
        tuned = blackjax.mala(problem.log_density, jnp.exp(log_size))
        return _scan(tuned, second, state, draws)[0], {"n_steps": draws}

    return _run(chain, problem, chains, seed)


def _tune_mclmc(log_density, draws, state, key):
    tune = blackjax.mclmc_find_L_and_step_size
    build = blackjax.mcmc.mclmc.build_kernel
    integrator = blackjax.mcmc.integrators.isokinetic_mclachlan
    # In BlackJAX 1.7 the tuner takes the density. In 1.5 each kernel is built with it.
    if "logdensity_fn" in inspect.signature(tune).parameters:
        return tune(build(integrator=integrator), draws, state, key, logdensity_fn=log_density)

    def kernel(inverse_mass_matrix):
        return build(log_density, inverse_mass_matrix, integrator)

    return tune(kernel, draws, state, key)


def mclmc(problem, *, draws, chains, seed):
    """It has no Metropolis step, so it is biased on purpose: judge it with a tolerance."""
    if problem.dim < 2:
        raise cc.UnsupportedError("MCLMC needs two or more dimensions.")

    def chain(key, start):
        first, second, third = jax.random.split(key, 3)
        state = blackjax.mcmc.mclmc.init(start, problem.log_density, first)
        state, tuned, _ = _tune_mclmc(problem.log_density, draws, state, second)
        algorithm = blackjax.mclmc(problem.log_density, **tuned._asdict())
        # McLachlan's integrator takes two gradients a step.
        return _scan(algorithm, third, state, draws)[0], {"n_steps": 2 * draws}

    return _run(chain, problem, chains, seed)
