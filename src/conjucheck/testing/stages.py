"""Settle doubt with fresh, longer runs (Gandy and Scott, 2020). docs/method.md has the bound."""

from collections.abc import Callable

import numpy as np

from conjucheck.checks.verdict import assess
from conjucheck.errors import whole
from conjucheck.limits import MAX_VALUES
from conjucheck.report.results import Result
from conjucheck.result import Verdict
from conjucheck.seeds import derive_seed

MAX_RUNS = 6
STAGE_LEVEL, FAILS_NEEDED = 0.005, 3
# Chance cannot explain these, whatever the autocorrelation, so one run proves them.
_PROOFS = {"invalid draws", "repeated chain", "wrong model", "wrong summary"}
# A run is accepted once it puts the overall sd within 5% of the exact one, at this two-sided level.
_SPREAD_LIMITS, _SPREAD_LEVEL = (0.95, 1.05), 0.004


def settle(run: Callable[[int, int], Result], seed: int, max_runs: int) -> Result:
    """Call ``run(growth, seed)`` with growth 1, 2, 4, ... until a result is accepted.

    Raises
    ------
    AssertionError
        At the third fail, at a proof of a fault, or when the runs are spent.
    """
    __tracebackhide__ = True
    history, fails = [], 0
    why = "The budget was spent before any run was clearly right. Raise draws, or mend the mixing"
    for stage in range(whole("max_runs", max_runs, 1, MAX_RUNS)):
        result = run(2**stage, derive_seed(seed, "stage", stage))
        if result.verdict == Verdict.PASS and _spread_is_settled(result):
            return result
        chains, draws, _ = result.draws.shape
        outcome = "undecided" if result.verdict == Verdict.PASS else result.verdict
        history.append(f"{chains} x {draws:,} {outcome}")
        fails += result.verdict == Verdict.FAIL
        if fails == FAILS_NEEDED or _is_proved_wrong(result):
            why = "The draws are wrong"
            break
        if 2 * result.draws.size > MAX_VALUES:
            break
    raise AssertionError(f"{why} (seed={seed}).\nRuns: {', '.join(history)}.\n\n{result}")


def _is_proved_wrong(result: Result) -> bool:
    return any(finding.kind in _PROOFS for finding in result.judgement.findings)


def _spread_is_settled(result: Result) -> bool:
    battery = assess(result.draws, result.target).battery
    assert battery
    overall = battery.overall_spread.averages
    reach = overall.critical(_SPREAD_LEVEL) * overall.error(2 / (result.draws.shape[2] - 1))
    low, high = np.square(_SPREAD_LIMITS) - 1
    return bool(low < overall.mean[0] - reach[0] and overall.mean[0] + reach[0] < high)
