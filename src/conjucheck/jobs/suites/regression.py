"""Compare a suite with its baseline.

A run near the edge of what its sampler can do passes with some seeds and fails with others, so one
worse run proves nothing. It is repeated with a seed that did better in the baseline, where an
unchanged set-up gives its old result again. A fail is also repeated with fresh seeds, to compare
how often it comes, and is excused only if the baseline has one like it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

from scipy.stats import fisher_exact

from conjucheck.base.documents import abridged
from conjucheck.base.seeds import derive_seed
from conjucheck.results.suites import (
    ERROR,
    SKIPPED,
    VERDICTS,
    BaselineComparison,
    Change,
    Key,
    SuiteRecord,
    SuiteRun,
    by_cell,
    worst,
)

type Runs = Sequence[SuiteRun]

# Between seeds, the log of ESS per gradient varies with the adapted step size and with the estimate
# of ESS itself. These give about three sd of the difference between two runs.
_ADAPTATION_NOISE, _ESTIMATE_NOISE = 0.3, 14.0
# The promise in docs/test.md: how often an unchanged set-up may report a regression.
_FALSE_REGRESSIONS = 0.01
# Enough that a run which fails on one seed in ten fails on half of them only 0.5% of the time.
_FEWEST_FRESH_SEEDS = 8
# Errors in exact sd. A fail within the first cannot excuse one beyond the second. The gap keeps
# apart two runs that differ only by their seeds, as benchmarks/suites.py measures.
_MILD_ERROR, _GROSS_ERROR = 1.0, 3.0
_REMEDY = "If the set-up has always failed on some seeds, make the baseline with --repeats 20."


def changed_problems(baseline: SuiteRecord, problems: Mapping[str, object]) -> list[str]:
    """Return the names that the baseline has for another model, or for other data."""
    shared = [name for name in problems if name in baseline.problems]
    # Earlier releases stored large data whole.
    return [name for name in shared if abridged(baseline.problems[name]) != problems[name]]


def counterparts(
    baseline: SuiteRecord, problems: Mapping[str, object]
) -> dict[Key, list[SuiteRun]]:
    """Return the baseline's runs, without those whose problem now has other data."""
    other = changed_problems(baseline, problems)
    return by_cell(run for run in (*baseline.runs, *baseline.repeats) if run.problem not in other)


def seeds_to_settle(old: Runs, new: SuiteRun) -> list[int]:
    """Return the seeds for repeating a worse run: one of the baseline's, then any fresh ones."""
    better = _better(_judged(old), new)
    if better is None or new.verdict == SKIPPED:
        return []
    fresh = max(len(old), _FEWEST_FRESH_SEEDS) if new.verdict == "fail" else 0
    return [better.seed, *(derive_seed(new.seed, "fresh", n) for n in range(fresh))]


def compare_with(baseline: SuiteRecord, current: SuiteRecord, settling: Runs) -> BaselineComparison:
    """List what changed; `settling` are the runs made with `seeds_to_settle`."""
    settings = {name: value for name, value in current.settings.items() if name != "repeats"}
    changed = changed_problems(baseline, current.problems)
    text = "The model or its data are not the baseline's, so the runs were not compared."
    notices = [
        Change(run.problem, run.sampler, "changed", text)
        for run in current.runs
        if run.problem in changed
    ]
    return BaselineComparison(
        (
            *notices,
            *_changes(counterparts(baseline, current.problems), current.runs, by_cell(settling)),
        ),
        _differences(baseline.versions, current.versions),
        _differences({"options": {}, "tolerance": None, **baseline.settings}, settings),
    )


def _changes(
    before: dict[Key, list[SuiteRun]], runs: Runs, settling: Mapping[Key, Runs]
) -> Iterator[Change]:
    for new in runs:
        key = new.problem, new.sampler
        old = before.pop(key, [])
        again = settling.get(key, [])
        if change := _change(old, new, again, _FALSE_REGRESSIONS / len(runs)):
            yield Change(*key, *change)
    for key in before:
        yield Change(*key, "missing", "It is in the baseline, but was not run now.")


def _change(old: Runs, new: SuiteRun, again: Runs, level: float) -> tuple[str, str] | None:
    """Return the kind and the description of what happened to one problem and sampler."""
    if new.excused:
        return None
    judged = _judged(old)
    gravest = worst([new, *again])
    better = _better(judged, new)
    if better is not None and (proof := _proof(judged, better, new, again, level)):
        fell = new.verdict in ("fail", ERROR) or _has_slowed(better, new)
        return "regression" if fell else "unsettled", f"{_describe(better, new)} {proof}"
    if gravest.verdict == ERROR:
        if any(run.verdict == ERROR for run in old):
            return "crashed", f"It crashed in the baseline too. {gravest.reason}"
        return "crashed", gravest.reason
    if not judged:
        if new.verdict != "pass" and not (old and new.verdict == SKIPPED):
            return "unsettled", f"The verdict is {new.verdict}, and the baseline has none."
    elif new.verdict == SKIPPED:
        return "unsettled", f"{worst(judged).verdict} became skipped. {new.reason}"
    elif gravest.verdict == "fail" and (better is not None or not _like(gravest, judged)):
        frequency = _frequency(gravest, judged, [new, *again])
        if _like(gravest, judged) and any(run.verdict != "fail" for run in again):
            return "unsteady", f"It fails on some seeds. {frequency}"
        before = worst(judged) if better is None else better
        return "unsettled", f"{_describe(before, gravest)} {frequency} {_REMEDY}"
    elif better is not None:
        return "unsteady", f"{_describe(better, new)} With the baseline's seed, it is as it was."
    if old and new.verdict == "pass" and all(run.verdict != "pass" for run in old):
        return "improved", f"{worst(old).verdict} became pass."
    return None


def _proof(old: Runs, better: SuiteRun, new: SuiteRun, again: Runs, level: float) -> str | None:
    """Return what shows that a worse run is not down to its seed, if anything does."""
    fresh = [run for run in again if run.seed != better.seed]
    replays = [run for run in again if run.seed == better.seed and _is_worse(better, run)]
    if new.verdict != "fail":
        return "The same happens with the baseline's seed." if replays else None
    then, now = len(_like(new, old)), len(_like(new, fresh))
    table = [[now, len(fresh) - now], [then, len(old) - then]]
    # The replay is an independent run once an upgrade has changed the stream of random numbers.
    replayed = not then and _like(new, replays) and 2 * now >= len(fresh)
    if replayed or fisher_exact(table, alternative="greater").pvalue <= level:
        return _frequency(new, old, [new, *again])
    return None


def _judged(runs: Runs) -> list[SuiteRun]:
    return [run for run in runs if run.verdict not in (ERROR, SKIPPED)]


def _better(old: Runs, new: SuiteRun) -> SuiteRun | None:
    """Return one of the baseline's runs that did better than the new one, if most did."""
    better = [run for run in old if _is_worse(run, new)]
    return better[0] if 2 * len(better) >= len(old) > 0 else None


def _like(run: SuiteRun, others: Runs) -> list[SuiteRun]:
    """Return those of the others that did at least as badly."""
    return [other for other in others if not _is_worse(other, run)]


def _is_worse(old: SuiteRun, new: SuiteRun) -> bool:
    if old.verdict == new.verdict == "fail":
        # Draws that are not even valid have no error.
        then, now = (run.worst_error or math.inf for run in (old, new))
        return then < _MILD_ERROR and now > _GROSS_ERROR
    return VERDICTS.index(new.verdict) > VERDICTS.index(old.verdict) or _has_slowed(old, new)


def _has_slowed(old: SuiteRun, new: SuiteRun) -> bool:
    if not (old.verdict == "pass" and old.ess and old.ess_per_gradient and new.ess_per_gradient):
        return False
    noise = math.hypot(_ADAPTATION_NOISE, _ESTIMATE_NOISE / math.sqrt(old.ess))
    return math.log(old.ess_per_gradient / new.ess_per_gradient) > noise


def _describe(old: SuiteRun, new: SuiteRun) -> str:
    if new.verdict != "fail" and _has_slowed(old, new):
        return (
            f"ESS per gradient fell from {old.ess_per_gradient:.2g} to {new.ess_per_gradient:.2g}."
        )
    became = "a far worse fail" if old.verdict == new.verdict else new.verdict
    return f"{old.verdict} became {became}. {new.reason.rstrip('.')}."


def _frequency(run: SuiteRun, old: Runs, new: Runs) -> str:
    now, then = (f"{len(_like(run, runs))} of {len(runs)}" for runs in (new, old))
    return f"Runs that fail like this: {now} now, and {then} in the baseline."


def _differences(
    then: Mapping[str, object], now: Mapping[str, object]
) -> dict[str, tuple[object, object]]:
    return {name: (then[name], now[name]) for name in now if then.get(name, now[name]) != now[name]}
