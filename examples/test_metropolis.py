"""A hand-written Metropolis sampler, tested without PyMC.

Run it with ``pytest examples/test_metropolis.py``.
"""

import numpy as np
import pytest

from conjucheck.testing import assert_invariant, assert_sampler

WARM_UP = 500


def transition(problem, x, rng):
    """Move each row of `x` one step, with steps scaled to the curvature at the mode."""
    noise = rng.normal(size=(*x.shape[:-1], problem.dim + 1)) / np.sqrt(problem.posterior.alpha)
    proposal = x + 2.4 / np.sqrt(problem.dim) * (noise[..., :-1] - noise[..., -1:])
    gain = problem.log_density(proposal) - problem.log_density(x)
    return np.where((np.log(rng.random(gain.shape)) < gain)[..., None], proposal, x)


def metropolis(problem, *, draws, chains, seed):
    rng = np.random.default_rng(seed)
    path = [np.zeros((chains, problem.dim))]
    for _ in range(WARM_UP + draws):
        path.append(transition(problem, path[-1], rng))
    return problem.to_simplex(np.stack(path[-draws:], axis=1))


@pytest.mark.conjucheck_problems("phones", "binomial", "tiny")
def test_the_sampler_is_right(conjucheck_problem):
    assert_sampler(metropolis, conjucheck_problem, draws=4000)


@pytest.mark.conjucheck_problems("tiny")
def test_the_transition_keeps_the_posterior(conjucheck_problem):
    def kernel(x, rng):
        return transition(conjucheck_problem, x, rng)

    assert_invariant(kernel, conjucheck_problem, unconstrained=True)
