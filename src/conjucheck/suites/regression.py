"""Compare a suite with its baseline.

A run near the edge of what its sampler can do passes with some seeds and fails with others. So a
run that looks worse is repeated with the seed it had in the baseline: an unchanged set-up then
repeats its old result exactly, and only a changed one can be worse twice.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from conjucheck.suite_records import (
    ERROR,
    SKIPPED,
    BaselineComparison,
    Change,
    SuiteRecord,
    SuiteRun,
)

type Key = tuple[str, str]

# Between seeds, the log of ESS a gradient varies with the adapted step size and with the estimate
# of ESS itself. These give about three sd of the difference between two runs.
_ADAPTATION_NOISE, _ESTIMATE_NOISE = 0.3, 14.0


def key(run: SuiteRun) -> Key:
    """Return what identifies a run in a suite."""
    return run.problem, run.sampler


def counterparts(baseline: SuiteRecord, problems: Mapping[str, Any]) -> dict[Key, SuiteRun]:
    """Return the baseline's runs, without those whose problem now has other data."""
    return {
        key(run): run
        for run in baseline.runs
        if run.problem not in problems
        or baseline.problems.get(run.problem) == problems[run.problem]
    }


def worsening(old: SuiteRun, new: SuiteRun) -> tuple[str, str] | None:
    """Return the kind and the description of a change for the worse."""
    if old.verdict != "pass":
        return None
    if new.verdict in ("fail", ERROR):
        return "regression", f"pass became {new.verdict}. {new.reason}"
    if old.ess_per_gradient and new.ess_per_gradient and old.ess:
        noise = math.hypot(_ADAPTATION_NOISE, _ESTIMATE_NOISE / math.sqrt(old.ess))
        if math.log(old.ess_per_gradient / new.ess_per_gradient) > noise:
            fall = f"{old.ess_per_gradient:.2g} to {new.ess_per_gradient:.2g}"
            return "regression", f"ESS a gradient fell from {fall}."
    if new.verdict != "pass":
        return "unsettled", f"pass became {new.verdict}. {new.reason}"
    return None


def compare_with(
    baseline: SuiteRecord, current: SuiteRecord, repeats: Mapping[Key, SuiteRun]
) -> BaselineComparison:
    """List what changed; `repeats` are the runs made again with the baseline's seeds."""
    return BaselineComparison(
        tuple(_changes(counterparts(baseline, current.problems), current, repeats)),
        _differences(baseline.versions, current.versions),
        _differences(baseline.settings, current.settings),
    )


def _changes(
    before: dict[Key, SuiteRun], current: SuiteRecord, repeats: Mapping[Key, SuiteRun]
) -> Iterator[Change]:
    for new in current.runs:
        old = before.pop(key(new), None)
        if old is None or old.verdict == SKIPPED:
            if new.verdict in ("fail", ERROR):
                yield Change(*key(new), "unsettled", f"{new.verdict}, and not in the baseline.")
        elif worse := worsening(old, new):
            again = worsening(old, repeats.get(key(new), new))
            if again is None:
                yield Change(*key(new), "unsteady", f"{worse[1]} Not so with the baseline's seed.")
            else:
                yield Change(*key(new), worse[0] if worse[0] == again[0] else "unsettled", worse[1])
        elif new.verdict == "pass" and old.verdict != "pass":
            yield Change(*key(new), "improved", f"{old.verdict} became pass.")
    for old in before.values():
        yield Change(*key(old), "missing", "in the baseline, but not run now.")


def _differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {name: (then[name], now[name]) for name in now if then.get(name, now[name]) != now[name]}
