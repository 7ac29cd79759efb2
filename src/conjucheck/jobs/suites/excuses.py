"""Let a suite pass without a problem that it offers, but does not require."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from conjucheck.results.suites import ERROR, SKIPPED, Key, SuiteRun, by_cell
from conjucheck.sampling.registry import SAMPLER_NAMES
from conjucheck.sampling.settings import Sampler


def excusing(
    runs: Sequence[SuiteRun],
    optional: Collection[str],
    samplers: Mapping[str, Sampler],
    before: Mapping[Key, Sequence[SuiteRun]],
) -> list[SuiteRun]:
    """Excuse the runs of an optional problem, where no seed gave draws now or in the baseline."""
    cells = by_cell(runs)

    def is_excused(problem: str, sampler: str) -> bool:
        # A user's function that was written for other problems may crash where ours would skip.
        unable = {SKIPPED} if samplers[sampler] in SAMPLER_NAMES else {SKIPPED, ERROR}
        known = *cells[problem, sampler], *before.get((problem, sampler), ())
        return problem in optional and all(run.verdict in unable for run in known)

    excused = {key for key in cells if is_excused(*key)}
    return [_excused(run) if (run.problem, run.sampler) in excused else run for run in runs]


def _excused(run: SuiteRun) -> SuiteRun:
    reason = run.reason
    if run.verdict == ERROR:
        reason = f"{reason.rstrip('.')}. That counts as an error only if you run it without core."
    return replace(run, verdict=SKIPPED, reason=reason, excused=True)
