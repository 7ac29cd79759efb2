"""Assert that a transition leaves the exact posterior unchanged."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conjucheck.errors import InputError, whole
from conjucheck.problems.dirichlet_multinomial import DirichletMultinomial, require_problem
from conjucheck.report.results import Result
from conjucheck.samplers.checking import check
from conjucheck.samplers.registry import validate_size
from conjucheck.samplers.sampling import crash_as_error
from conjucheck.seeds import seed_for_test
from conjucheck.target import Floats
from conjucheck.testing.stages import MAX_RUNS, STAGE_LEVEL, settle

# The starts are exact, so end points that have barely left them would pass for any kernel.
_LEAST_TRAVEL = 0.2


def assert_invariant(
    kernel: Callable[[Floats, np.random.Generator], Any],
    problem: DirichletMultinomial,
    *,
    unconstrained: bool = False,
    steps: int = 10,
    starts: int = 4000,
    seed: int | None = None,
    max_runs: int = MAX_RUNS,
) -> Result:
    """Raise `AssertionError` unless a transition keeps exact draws exact.

    Many chains start from exact draws and take a few steps. Their end points are independent, so
    neither warm-up nor slow mixing comes into it. A kernel that hardly moves is reported.

    Parameters
    ----------
    kernel : callable
        ``kernel(point, rng)`` returns the next point, given a NumPy generator.
    problem : DirichletMultinomial
    unconstrained : bool, default False
        Whether a point is in the coordinates of ``problem.log_density``, not the shares.
    steps : int, default 10
    starts : int, default 4000
        The number of chains in the first run.
    seed, max_runs
        As in `assert_sampler`.

    Returns
    -------
    Result

    Examples
    --------
    >>> problem = DirichletMultinomial([3, 2, 1])
    >>> def kernel(x, rng):
    ...     proposal = x + rng.normal(size=x.shape)
    ...     gain = problem.log_density(proposal) - problem.log_density(x)
    ...     return proposal if np.log(rng.random()) < gain else x
    >>> _ = assert_invariant(kernel, problem, unconstrained=True, steps=3)
    """
    __tracebackhide__ = True
    require_problem(problem)
    validate_size(len(problem.labels), whole("starts", starts, 1, 10**7), 1)
    steps, main_seed = whole("steps", steps, 1, 10**6), seed_for_test(seed)

    def run(growth: int, seed: int) -> Result:
        __tracebackhide__ = True
        rng = np.random.default_rng(seed)
        logs = problem.posterior.log_draw(starts * growth, rng)
        first = logs[:, :-1] - logs[:, -1:] if unconstrained else np.exp(logs)
        last = np.array([_walk(kernel, point, steps, rng, main_seed) for point in first])
        shares = problem.to_simplex(last) if unconstrained else last
        _require_travel(np.exp(logs), shares, steps, main_seed)
        return check(shares[None], problem, false_alarm=STAGE_LEVEL)

    return settle(run, main_seed, max_runs)


def _walk(kernel: Any, start: Floats, steps: int, rng: np.random.Generator, seed: int) -> Floats:
    point = start.copy()
    for _ in range(steps):
        with crash_as_error("kernel", seed):
            moved = kernel(point, rng)
        if isinstance(moved, tuple) or np.shape(moved) != start.shape:
            raise InputError(
                f"The kernel returned {moved!r:.80}. Return only the next point, of shape "
                f"{start.shape}."
            )
        point = np.array(moved, dtype=float)
    return point


def _require_travel(first: Floats, last: Floats, steps: int, seed: int) -> None:
    """Measure travel by rank, in the share that moved most; 1 means as far as a fresh draw."""
    __tracebackhide__ = True
    travel = 0.0
    for before, after in zip(first.T, last.T, strict=True):
        start, end = np.searchsorted(np.sort(before), [before, after]) / len(before)
        travel = max(travel, float(np.sqrt(6 * np.mean((end - start) ** 2))))
    if travel < _LEAST_TRAVEL:
        still = np.allclose(first, last, rtol=1e-12, atol=1e-300)
        what = "never moves" if still else f"hardly moves ({travel:.1%} of the way to a fresh draw)"
        raise AssertionError(
            f"In {steps} steps the kernel {what}, so its end points prove nothing (seed={seed}). "
            "Check that it returns the new point, or raise steps."
        )
