"""A fault that R-hat misses: emcee 3.1.6's snooker move gives too narrow a posterior.

Run it with ``python examples/emcee_snooker.py``.
"""

import emcee
import numpy as np

import conjucheck as cc

WALKERS, WARM_UP = 32, 500


def with_move(move):
    """Return a sampler in conjucheck's form. The walkers are its chains."""

    def sample(problem, *, draws, chains, seed):
        ensemble = emcee.EnsembleSampler(
            chains, problem.dim, problem.log_density, moves=move, vectorize=True
        )
        start = np.random.default_rng(seed).normal(scale=0.3, size=(chains, problem.dim))
        state = emcee.State(start, random_state=np.random.RandomState(seed).get_state())
        ensemble.run_mcmc(state, WARM_UP + draws)
        return problem.to_simplex(ensemble.get_chain(discard=WARM_UP).swapaxes(0, 1))

    return sample


def run(move):
    sampler = with_move(move)
    return cc.compare(cc.named_problem("phones"), sampler, chains=WALKERS, draws=8000, seed=1)


if __name__ == "__main__":
    for move in (emcee.moves.StretchMove(), emcee.moves.DESnookerMove()):
        print(f"== {type(move).__name__}\n{run(move)}\n")
