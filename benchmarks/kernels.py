"""What assert_invariant accepts of right and wrong kernels, and whether its bounds are true."""

from functools import partial

import numpy as np

import conjucheck as cc
from benchmarks.common import is_credibly_above, main, percent, publish, table
from benchmarks.correct import PHONES
from conjucheck.testing import assert_invariant

TINY = cc.named_problem("tiny")
LOPSIDED = cc.DirichletMultinomial([500, 500, 2, 1])


def metropolis(shapes, step, moved=slice(None)):
    """Return a random walk on the log ratios that converges to Dirichlet(shapes)."""

    def log_density(x):
        return x @ shapes[:-1] - shapes.sum() * np.log1p(np.exp(x).sum(axis=-1))

    def kernel(x, rng):
        proposal = x.copy()
        proposal[..., moved] += step * rng.normal(size=x[..., moved].shape)
        accept = np.log(rng.random(x.shape[:-1])) < log_density(proposal) - log_density(x)
        return np.where(accept[..., None], proposal, x)

    return kernel


# The problem, what is added to its shapes, the step size, the steps, and the coordinates moved.
RIGHT = {
    "the manual's kernel": (PHONES, 0, 0.1, 3, slice(None)),
    "a random walk on 3,2,1": (TINY, 0, 1, 10, slice(None)),
}
WRONG = {
    "the manual's kernel, Jacobian dropped": (PHONES, -1, 0.1, 3, slice(None)),
    "the manual's kernel, a quarter of the Jacobian dropped": (PHONES, -0.25, 0.1, 3, slice(None)),
    "500,500,2,1 with steps of 0.05, Jacobian dropped": (LOPSIDED, -1, 0.05, 10, slice(None)),
    "one log ratio never updated": (PHONES, 0, 0.2, 10, slice(2)),
}
_TOO_SMALL_TO_REJECT = "quarter"


def _trial(case, rng):
    """Return whether the kernel was accepted, and if so whether the bounds were true of it."""
    problem, added, step, steps, moved = case
    limit = cc.Dirichlet(problem.posterior.alpha + added)
    kernel, seed = metropolis(limit.alpha, step, moved), int(rng.integers(2**31))
    try:
        result = assert_invariant(
            kernel, problem, unconstrained=True, batched=True, steps=steps, seed=seed
        )
    except AssertionError:
        return False, False
    exact, bounds = problem.posterior, result.judgement.rules_out
    mean, sd = np.abs([limit.mean - exact.mean, limit.sd - exact.sd] / exact.sd).max(axis=1)
    return True, mean <= bounds.mean and sd <= bounds.sd


def measure(repeat, quick):
    """Publish the table, and return the targets that were missed."""
    rows, missed = [], []
    for name, case in (RIGHT | WRONG).items():
        accepted, covered = np.array(repeat(partial(_trial, case), name, 2 if quick else 200)).T
        rows.append([name, len(accepted), percent(accepted), percent(covered[accepted])])
        if _TOO_SMALL_TO_REJECT not in name:
            missed += [name] * bool(is_credibly_above(accepted != (name in RIGHT), 0.01))
        missed += [f"bounds: {name}"] * bool(is_credibly_above(accepted & ~covered, 0.01))
    publish("kernels", table(["Kernel", "Calls", "Accepted", "Bounds true"], rows), quick)
    return missed


if __name__ == "__main__":
    main(__doc__, measure)
