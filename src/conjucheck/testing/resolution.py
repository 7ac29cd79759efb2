"""How long the runs must be to rule out errors of a given size."""

import math

import numpy as np
from scipy.special import ndtri

from conjucheck.base.errors import InputError
from conjucheck.checks.verdict.margins import CONFIDENCE
from conjucheck.core.problem import Problem
from conjucheck.jobs.result import Result
from conjucheck.results.judgement import Verdict

_HALF_WIDTH = float(ndtri((1 + CONFIDENCE) / 2))
# The share of a correct sampler's runs of the planned length that still leave some error open.
_UNLUCKY = 0.05
# An interval that is wider than this, in sd, says too little to plan by.
_WIDEST = 2


class RunLengths:
    """Plans the draws per chain of each run. `most` is the longest that the budget allows."""

    def __init__(
        self, problem: Problem, resolution: float, first: int, most: int, chains: int
    ) -> None:
        self.next = first
        self._resolution = resolution
        self._most = most
        kurtoses = problem.posterior.marginals.excess_kurtosis
        # Antithetic chains can beat independent draws for a mean, but not for an sd.
        variance = (np.max(kurtoses, where=np.isfinite(kurtoses), initial=0) + 2) / 4
        least = variance * (_HALF_WIDTH / resolution) ** 2 / chains
        if least > self._most:
            raise InputError(
                self._out_of_reach("Even independent draws would need at least", least)
            )

    def is_reached(self, result: Result) -> bool:
        """Tell whether the run rules out every error of the size of the resolution."""
        return all(each.bound <= self._resolution for each in result.errors)

    def plan(self, result: Result) -> None:
        """Set the next length from a run that was not accepted, or raise if none would do."""
        __tracebackhide__ = True
        widest = max((each.high - each.low for each in result.errors), default=math.inf)
        doubled = min(2 * self.next, self._most)
        if not widest < _WIDEST:
            self.next = doubled
            return
        luck = -ndtri(_UNLUCKY / 2 / len(result.errors))
        reach = widest / 2 * (1 + luck / _HALF_WIDTH)
        needed = math.ceil(self.next * (reach / self._resolution) ** 2)
        if result.verdict == Verdict.FAIL:
            if needed > 2 * self.next:  # a fail is confirmed sooner by short runs
                self.next = doubled
        elif needed > self._most:
            raise AssertionError(self._out_of_reach("This sampler would need about", needed))
        else:
            self.next = min(max(needed, math.ceil(1.5 * self.next)), self._most)

    def _out_of_reach(self, who: str, needed: float) -> str:
        return (
            f"The budget cannot reach a resolution of {self._resolution:g}. {who} {needed:,.0f} "
            f"draws per chain, and the longest run may have {self._most:,}. Raise max_draws, "
            "max_runs or chains, or choose a larger resolution."
        )
