"""Samplers that are written for one model. Each moves all chains at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from benchmarks.bugs.target import accepted, where

_WARM_UP = 30
# Five regions in a row, each a neighbour of the next.
_BORDERS = np.diff(np.eye(5), axis=0)
_LAPLACIAN = _BORDERS.T @ _BORDERS
_SHAPE, _RATE = 6, 2
_ENTRIES = 4

# Priors alone, whose exact answers are plain. The field is in units of its own scale, which makes
# it independent of the precision.
REGIONS = {
    "precision": stats.gamma(_SHAPE, scale=1 / _RATE),
    "field": stats.multivariate_normal(cov=np.linalg.pinv(_LAPLACIAN), allow_singular=True),
}
PLANE = {"x": stats.multivariate_normal(cov=np.eye(_ENTRIES) - 1 / _ENTRIES, allow_singular=True)}


@dataclass(frozen=True)
class Sweeps:
    """A sweep as a sampler and as a kernel. Its chains start from exact draws."""

    sweep: Callable
    bug: object = None
    unconstrained = False

    def kernel(self, problem):
        return lambda state, rng: self.sweep(problem, state, rng, self.bug)

    def __call__(self, problem, *, draws, chains, seed):
        rng = np.random.default_rng(seed)
        path = [problem.posterior.draw(chains, rng)]
        for _ in range(_WARM_UP + draws):
            path.append(self.sweep(problem, path[-1], rng, self.bug))
        path = path[-draws:]
        if not isinstance(path[0], dict):
            return np.stack(path, axis=1)
        return {name: np.stack([state[name] for state in path], axis=1) for name in path[0]}


def change_point(problem, state, rng, bug=None):
    """The bug tries the indices 0, 1, ... of the change's support in place of its values."""
    counts = problem.counts
    support = np.arange(1, len(counts))
    tried = np.arange(len(support)) if bug else support
    before = np.cumsum([0, *counts])[tried]
    events = np.column_stack([before, counts.sum() - before])
    times = np.column_stack([tried, len(counts) - tried])
    logs = np.log(state["rate"]) @ events.T - state["rate"] @ times.T
    chosen = (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)
    rate = rng.gamma(problem.shape + events[chosen], 1 / (problem.rate + times[chosen]))
    return {"change": tried[chosen], "rate": rate}


def regression(problem, state, rng, bug=None):
    """The bug gives the intercept's prior to the intercept of the centred predictors."""
    X, y, prior = problem.X, problem.y, problem.arguments()["prior"]
    # The rows are the combinations of coefficients that have independent priors about 0.
    combinations = np.eye(X.shape[1])
    if bug:
        combinations[0] = X.mean(axis=0)
    root = combinations / prior["beta"]["parameters"]["scale"]
    variance = state["sigma"][:, None, None] ** 2
    precision = root.T @ root + X.T @ X / variance
    mean = np.linalg.solve(precision, (X.T @ y)[:, None] / variance)
    noise = np.linalg.solve(np.linalg.cholesky(precision).mT, rng.standard_normal(mean.shape))
    beta = (mean + noise)[..., 0]
    # The proposal is exact under a flat prior, so only the half-normal prior is left to test.
    squares = np.square(y - beta @ X.T).sum(axis=1)
    new = np.sqrt(squares / rng.chisquare(len(y) - 1, len(beta)))
    gain = (state["sigma"] ** 2 - new**2) / (2 * prior["sigma"]["parameters"]["scale"] ** 2)
    return {"beta": beta, "sigma": where(accepted(gain, rng), new, state["sigma"])}


def spatial(problem, state, rng, bug=None):
    """The bug leaves out the ICAR density's normalising constant, a power of the precision."""
    count = len(state["precision"])
    steps = rng.standard_normal((count, len(_BORDERS)))
    effects = steps @ np.linalg.pinv(_BORDERS).T / np.sqrt(state["precision"])[:, None]
    roughness = np.square(effects @ _BORDERS.T).sum(axis=1)
    power = 0 if bug else len(_BORDERS) / 2
    precision = rng.gamma(_SHAPE + power, 1 / (_RATE + roughness / 2))
    return {"precision": precision, "field": effects * np.sqrt(precision)[:, None]}


def zero_sum(problem, x, rng, bug=None):
    """The bug scales the whole log density by the share of free entries, not just its constant."""
    step = 1.4 * rng.standard_normal(x.shape)
    new = x + step - step.mean(axis=1, keepdims=True)
    gain = (x**2 - new**2).sum(axis=1) / 2
    share = 1 - 1 / _ENTRIES if bug else 1
    return where(accepted(share * gain, rng), new, x)
