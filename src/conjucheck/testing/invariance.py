"""Assert that a transition leaves the exact posterior unchanged."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, whole
from conjucheck.base.seeds import seed_for_test
from conjucheck.checks.transitions import Travel, drift, least_travel
from conjucheck.core.abilities import HasTransform, require
from conjucheck.core.draws import Draws, Reliability
from conjucheck.core.findings import Kind
from conjucheck.core.levels import Levels
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join
from conjucheck.jobs.judging import judge_draws
from conjucheck.jobs.problems import Posed, as_problem
from conjucheck.jobs.result import Result
from conjucheck.sampling.registry import validate_size
from conjucheck.sampling.running import crash_as_error
from conjucheck.testing.stages import MAX_RUNS, STAGE_LEVEL, Stage, settle, spread_is_settled

type State = Floats | dict[str, Floats]
type Kernel = Callable[[Any, np.random.Generator], object]

_INDEPENDENT = "Only the marginals are known, so the starts were drawn with independent variables."
# The starts are exact, so end points that have barely left them would pass for any kernel. From
# half the way to a fresh draw, what they show can be scaled up to the kernel's limit.
_LEAST_TRAVEL = 0.5
_AMPLE_TRAVEL = 0.75
# A dropped Jacobian moves the phone survey by 0.12 sd, which must not be accepted.
_LARGEST_SHIFT = 0.1
_SHIFT_LEVEL = 0.02
# Travel is measured on half the starts, in a direction found on the other half.
_FEWEST_STARTS = 8


def assert_invariant(
    kernel: Kernel,
    problem: Posed,
    *,
    unconstrained: bool = False,
    batched: bool = False,
    steps: int = 10,
    starts: int = 4000,
    seed: int | None = None,
    max_runs: int = MAX_RUNS,
) -> Result:
    """Raise `AssertionError` unless a transition keeps exact draws exact.

    Many chains start from exact draws and take a few steps. Their end points are independent, so
    neither warm-up nor slow mixing comes into it. The kernel is accepted once the distribution to
    which it converges is shown to be within 0.1 sd of the exact one in every mean, and 5% in the
    overall sd. Until then, each run has more steps or more starts than the one before. A
    kernel that hardly moves in some direction is reported.

    Parameters
    ----------
    kernel : callable
        ``kernel(point, rng)`` returns the next point, given a NumPy generator.
    problem : Problem, model or mapping
        The starts for a mapping have independent variables.
    unconstrained : bool, default False
        Whether a point is in the coordinates of ``problem.log_density``. Otherwise it is the
        variable's array or, for several variables, a dict of them.
    batched : bool, default False
        Whether the kernel takes all points at once, along a first axis: (start, dim).
    steps, starts : int, default 10 and 4000
        The length and the number of the chains in the first run.
    seed, max_runs
        As in `assert_sampler`.

    Returns
    -------
    Result
        Its draws are the end points. Its bounds are about the distribution that the kernel
        converges to.

    Examples
    --------
    >>> import conjucheck as cc
    >>> problem = cc.DirichletMultinomial([3, 2, 1])
    >>> def kernel(x, rng):
    ...     proposal = x + rng.normal(size=x.shape)
    ...     gain = problem.log_density(proposal) - problem.log_density(x)
    ...     return proposal if np.log(rng.random()) < gain else x
    >>> _ = assert_invariant(kernel, problem, unconstrained=True, steps=3)
    """
    __tracebackhide__ = True
    known = as_problem(problem)
    posterior = known.posterior
    validate_size(len(posterior.labels), whole("starts", starts, _FEWEST_STARTS, 10**7), 1)
    steps = whole("steps", steps, 1, 10**6)
    main_seed = seed_for_test(seed)
    most_growth = 2 ** (whole("max_runs", max_runs, 1, MAX_RUNS) - 1)
    longer = more = 1

    def run(_: int, seed: int) -> Stage:
        __tracebackhide__ = True
        nonlocal longer, more
        walk = steps * longer
        count = starts * more
        walker = _Walker(kernel, np.random.default_rng(seed), walk, main_seed, batched)
        first, last = _starts_and_ends(known, walker, count, unconstrained)
        pulls = []
        travel = Travel(1.0, "")
        if np.isfinite(last).all() and not posterior.flaws(last[None]):
            # As chains of one draw each, so that no two share the noise within a rounding step.
            pair = posterior.scores(first[:, None]), posterior.scores(last[:, None])
            travel = least_travel(*pair, posterior.labels)
            pulls.append(drift(*pair, posterior.labels))
            still = np.allclose(first, last, rtol=1e-12, atol=1e-300)
            _require_travel(travel, still, walk, most_growth // longer, main_seed)
        # The pairs and the end points each get half the false-alarm rate.
        pulls = [pull for pull in pulls if pull.p_value <= STAGE_LEVEL / 2]
        ends = Draws(last[None], reliability=Reliability(is_independent=True))
        if posterior.log_density(first[:1]) is None:
            ends = ends.noting(_INDEPENDENT)
        levels = Levels(false_alarm=STAGE_LEVEL / 2)
        result = judge_draws(ends, known, levels, known=pulls, shown=travel.share)
        # Longer walks teach more than more walks do, until the starts are forgotten.
        factor = min(_steps_needed(travel.share), most_growth // longer)
        longer *= factor
        if factor == 1:
            more *= 2
        size = f"{count:,} starts x {walk:,} steps"
        return Stage(result, size, _is_precise(result, travel.share))

    return settle(run, main_seed, max_runs, "Raise steps or starts")


def _starts_and_ends(
    problem: Problem, walker: "_Walker", count: int, unconstrained: bool
) -> tuple[Floats, Floats]:
    """Return (start, column) exact draws, and where the kernel takes them."""
    variables = problem.posterior.variables
    if not unconstrained:
        draws = problem.posterior.draw(count, walker.rng)
        return join(draws, variables), join(walker(draws), variables)
    constrain = require(problem, HasTransform).constrain
    points = problem.unconstrained_draws(count, walker.rng)
    return join(constrain(points), variables), join(constrain(walker(points)), variables)


def _steps_needed(travel: float) -> int:
    """Return how many times as long a walk must be, if its correlation falls geometrically."""
    if travel >= _AMPLE_TRAVEL:
        return 1
    return math.ceil(math.log1p(-_AMPLE_TRAVEL) / math.log1p(-travel))


def _is_precise(result: Result, travel: float) -> bool:
    """Tell whether the kernel's own limit is pinned down, of which the ends show only a share."""
    if result.battery is None or travel < _LEAST_TRAVEL:
        return False
    battery = result.battery
    centres = [t for t in battery.tests if t.kind in (Kind.LOCATION, Kind.JOINT_LOCATION)]
    reach = max(np.max(np.abs(t.averages.mean) + t.uncertainty(_SHIFT_LEVEL)) for t in centres)
    return float(reach) < _LARGEST_SHIFT * travel and spread_is_settled(battery, travel)


@dataclass(frozen=True)
class _Walker:
    """Takes each of many points so many steps."""

    kernel: Kernel
    rng: np.random.Generator
    steps: int
    seed: int
    batched: bool

    def __call__(self, starts: State) -> State:
        if self.batched:
            return self._walk(starts)
        if not isinstance(starts, dict):
            return np.array([self._walk(start) for start in starts])
        rows = zip(*starts.values(), strict=True)
        ends: list[Any] = [self._walk(dict(zip(starts, row, strict=True))) for row in rows]
        return {name: np.array([end[name] for end in ends]) for name in starts}

    def _walk(self, start: State) -> State:
        shape = _shape(start)
        point = _copy(start)
        for _ in range(self.steps):
            with crash_as_error("kernel", self.seed):
                moved = self.kernel(point, self.rng)
            if isinstance(moved, tuple) or _shape(moved) != shape:
                raise InputError(
                    f"The kernel returned {moved!r:.80}. Return only the next point, of shape "
                    f"{shape}."
                )
            point = _copy(moved)
        return point


def _shape(state: Any) -> object:
    if isinstance(state, dict):
        return {name: np.shape(values) for name, values in state.items()}
    return np.shape(state)


def _copy(state: Any) -> State:
    """Hand the kernel arrays of its own, which it may change in place."""
    if isinstance(state, dict):
        return {name: np.array(values, dtype=float) for name, values in state.items()}
    return np.array(state, dtype=float)


def _require_travel(travel: Travel, still: bool, steps: int, growth_left: int, seed: int) -> None:
    """Stop at once if even the longest walk that the budget allows would prove nothing."""
    __tracebackhide__ = True
    if still or 1 - (1 - travel.share) ** growth_left < _LEAST_TRAVEL:
        what = "never moves"
        if not still:
            what = (
                f"hardly moves in the direction of {travel.direction} "
                f"({travel.share:.1%} of the way to a fresh draw)"
            )
        raise AssertionError(
            f"In {steps:,} steps the kernel {what}, so its end points prove nothing (seed={seed}). "
            "Check that it updates every coordinate and returns the new point, or raise steps."
        )
