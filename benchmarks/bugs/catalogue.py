"""Each bug, as a sampler and as a transition kernel."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

import conjucheck as cc
from benchmarks.bugs import gibbs
from benchmarks.bugs import gradient_kernels as by_gradient
from benchmarks.bugs import plain_kernels as plain
from benchmarks.bugs.target import target_of
from conjucheck.jobs.problems import as_problem

PROBLEMS = ("phones", "tiny", "cement", "eight-schools", "two-modes", "wall", "covariance")
_WARM_UP = 30


class TwoBits(cc.Problem):
    """Two fair coins. No named problem has two discrete parameters."""

    def __init__(self):
        self.posterior = cc.Independent({"bits": stats.bernoulli([0.5, 0.5])})

    def arguments(self):
        return {}


# For bugs in a model or an update that no named problem has.
OWN_PROBLEMS = {"two bits": TwoBits(), "regions": gibbs.REGIONS, "plane": gibbs.PLANE}


def problem_of(name):
    return as_problem(OWN_PROBLEMS[name]) if name in OWN_PROBLEMS else cc.named_problem(name)


@dataclass(frozen=True)
class Chain:
    """A kernel in unconstrained space. Its chains start from exact draws, with an ideal metric."""

    step: Callable
    bug: object = None
    unconstrained = True

    def _target(self, problem):
        return target_of(problem, self.step.__module__ == by_gradient.__name__)

    def kernel(self, problem):
        target = self._target(problem)

        @np.errstate(all="ignore")
        def kernel(x, rng):
            return target.outward(self.step(target, target.inward(x), rng, self.bug))

        return kernel

    @np.errstate(all="ignore")
    def __call__(self, problem, *, draws, chains, seed):
        target, rng, path = self._target(problem), np.random.default_rng(seed), []
        if self.step in (plain.stretch, plain.snooker):
            chains += -chains % plain.ensemble_size(problem.dim)
        z = target.inward(problem.unconstrained_draws(chains, rng))
        for _ in range(_WARM_UP + draws):
            path.append(z := self.step(target, z, rng, self.bug))
        return problem.constrain(target.outward(np.stack(path[_WARM_UP:], axis=1)))


@dataclass(frozen=True)
class Wishart:
    """Direct draws of the conjugate posterior.

    Both bugs start from the prior's scale where its inverse belongs. "inverted" then inverts the
    sum, as is right for an inverse, and "added" takes the sum for the new scale.
    """

    bug: object = None
    unconstrained = False

    def _draw(self, problem, size, rng):
        x, count = problem.x, len(problem.x)
        total, gap = problem.size + count, x.mean(axis=0) - problem.mean
        scatter = np.linalg.inv(problem.scatter) if self.bug else problem.scatter
        scatter = (
            scatter + (count - 1) * np.cov(x.T) + problem.size * count / total * np.outer(gap, gap)
        )
        scale = scatter if self.bug == "added" else np.linalg.inv(scatter)
        precision = stats.wishart(problem.dof + count, scale).rvs(size, rng)
        noise = rng.standard_normal((*precision.shape[:-1], 1))
        spread = np.linalg.solve(np.linalg.cholesky(total * precision).mT, noise)[..., 0]
        return {"mu": problem.mean + count / total * gap + spread, "precision": precision}

    def kernel(self, problem):
        return lambda state, rng: self._draw(problem, len(state["mu"]), rng)

    def __call__(self, problem, *, draws, chains, seed):
        return self._draw(problem, (chains, draws), np.random.default_rng(seed))


@dataclass(frozen=True)
class Flips:
    """Metropolis on bits, from (0, 0). The bug proposes every flip, and fair coins accept them."""

    bug: object = None
    unconstrained = False

    def kernel(self, problem):
        return lambda bits, rng: np.abs(bits - (rng.random(bits.shape) < (1 if self.bug else 0.8)))

    def __call__(self, problem, *, draws, chains, seed):
        flips = np.random.default_rng(seed).random((chains, draws, 2)) < (1 if self.bug else 0.8)
        return flips.cumsum(axis=1) % 2


def _pair(step, bug=True, twin=None, problems=PROBLEMS):
    return Chain(step, bug), Chain(step, twin), problems


def _sweeps(sweep, *problems):
    return gibbs.Sweeps(sweep, True), gibbs.Sweeps(sweep), problems


# The bug, its twin, and the problems on which both can run.
BUGS = {
    "NUTS: no U-turn check within a subtree": _pair(by_gradient.nuts, "u-turn"),
    "NUTS: the new subtree always wins": _pair(by_gradient.nuts, "always wins"),
    "NUTS: weights summed only on acceptance": _pair(by_gradient.nuts, "weights"),
    "HMC: the mass matrix's factor transposed": _pair(by_gradient.hmc, "transposed"),
    "HMC: a partial refresh without its root": _pair(by_gradient.persistent_hmc),
    "HMC: a full momentum step at the end": _pair(by_gradient.hmc, "full kick", "small steps"),
    "HMC: a NaN energy is accepted": _pair(by_gradient.hmc, "nan"),
    "HMC: one acceptance uniform for all chains": _pair(by_gradient.hmc, "shared"),
    "MALA: the proposal ratio upside down": _pair(by_gradient.mala),
    "Metropolis: redrawn until inside the support": _pair(plain.metropolis),
    "Gibbs: a block keeps a stale density": _pair(plain.blocked_metropolis),
    "Stretch move: the exponent off by one": _pair(plain.stretch, "exponent"),
    "Stretch move: partners from the same half": _pair(plain.stretch, "own half"),
    "Snooker move: a root too many": _pair(plain.snooker),
    "Slice: a lopsided first bracket": _pair(plain.stepping_slice),
    "Slice: doubling without the acceptance test": _pair(plain.doubling_slice),
    "Cholesky factor: a wrong Jacobian": _pair(by_gradient.hmc, "jacobian", None, ("covariance",)),
    "Wishart: the scale taken for its inverse": (Wishart("inverted"), Wishart(), ("covariance",)),
    "Wishart: the scatter added to the scale": (Wishart("added"), Wishart(), ("covariance",)),
    "Binary Metropolis keeps the parity": (Flips(True), Flips(), ("two bits",)),
    "Discrete Gibbs: an index taken for a value": _sweeps(gibbs.change_point, "coal", "no-change"),
    "Regression: the prior on a centred intercept": _sweeps(gibbs.regression, "cement"),
    "ICAR: no normalising constant": _sweeps(gibbs.spatial, "regions"),
    "Zero-sum normal: the density tempered": _sweeps(gibbs.zero_sum, "plane"),
}
