"""Settle doubt with fresh, longer runs, as R's mcunit does. docs/measured.md has the bound."""

from collections.abc import Callable
from typing import NamedTuple

from conjucheck.base.errors import whole
from conjucheck.base.limits import MAX_VALUES
from conjucheck.base.seeds import derive_seed
from conjucheck.checks.hypotheses.battery import Battery
from conjucheck.core.findings import Kind
from conjucheck.jobs.result import Result
from conjucheck.results.judgement import Verdict

# With these, a correct sampler raises less than once in 100,000 calls: see benchmarks.assertions.
MAX_RUNS = 6
STAGE_LEVEL = 0.005
FAILS_NEEDED = 3
# The p-values of these hold under any autocorrelation, so one run can prove them.
_PROOFS = {
    Kind.INVALID_DRAWS,
    Kind.WRONG_MODEL,
    Kind.WRONG_SUMMARY,
    Kind.REPEATED_CHAIN,
    Kind.OUTLIER,
}
# The lowest false-alarm rate that a user may ask for.
_PROVEN = 1e-12
# A run is accepted once it puts the overall sd within 5% of the exact one, at this two-sided level.
_SD_TOLERANCE = 0.05
_SPREAD_LEVEL = 0.004


class Stage(NamedTuple):
    """One run, its size in words, and whether it is precise enough to accept if it passed."""

    result: Result
    size: str
    precise: bool


def settle(run: Callable[[int, int], Stage], seed: int, max_runs: int, remedy: str) -> Result:
    """Call ``run(growth, seed)`` with growth 1, 2, 4, ... until a result is accepted.

    Raises
    ------
    AssertionError
        At the third fail, at a proof of a fault, or when the runs are spent.
    """
    __tracebackhide__ = True
    history = []
    failed = []
    for stage in range(whole("max_runs", max_runs, 1, MAX_RUNS)):
        result, size, precise = run(2**stage, derive_seed(seed, "stage", stage))
        if result.verdict == Verdict.PASS and precise:
            return result
        outcome = "undecided" if result.verdict == Verdict.PASS else result.verdict
        history.append(f"{size} {outcome}")
        if result.verdict == Verdict.FAIL:
            failed.append(result)
        proven = any(f.kind in _PROOFS and f.p_value <= _PROVEN for f in result.judgement.findings)
        if proven or len(failed) == FAILS_NEEDED or 2 * result.draws.size > MAX_VALUES:
            break
    # More draws are no remedy for draws that failed twice, or failed in the longest run.
    if len(failed) > 1 or result.verdict == Verdict.FAIL:
        why = "The draws are wrong"
        result = failed[-1]
    else:
        why = f"The budget was spent before any run was clearly right. {remedy}"
    raise AssertionError(f"{why} (seed={seed}).\nRuns: {', '.join(history)}.\n\n{result}")


def spread_is_settled(battery: Battery, shown: float = 1.0) -> bool:
    """Tell whether the overall sd is right, given that the draws show this share of any error."""
    overall = battery.overall_spread
    reach = overall.uncertainty(_SPREAD_LEVEL)[0]
    excess = overall.averages.mean[0]
    low, high = (1 - _SD_TOLERANCE) ** 2 - 1, (1 + _SD_TOLERANCE) ** 2 - 1
    return bool(shown * low < excess - reach and excess + reach < shown * high)
