"""The runs of one problem by one sampler, and when a suite may pass without them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conjucheck.base.errors import UnsupportedError
from conjucheck.core.problem import Problem
from conjucheck.jobs.checking import compare
from conjucheck.jobs.result import Result
from conjucheck.results.judgement import Verdict
from conjucheck.results.suites import ERROR, SKIPPED, Key, SuiteRun, by_cell
from conjucheck.sampling.registry import SAMPLER_NAMES, on_one_core
from conjucheck.sampling.running import library_versions
from conjucheck.sampling.settings import Sampler
from conjucheck.sampling.workers.dispatch import Workers
from conjucheck.sampling.workers.sandbox import Failure


@dataclass(frozen=True)
class Cell:
    """A run that has yet to happen. Calling it, in any process, gives its record and versions."""

    problem_name: str
    sampler_name: str
    seed: int
    problem: Problem
    sampler: Sampler
    settings: Mapping[str, Any]

    def __call__(self) -> tuple[SuiteRun, Mapping[str, str]]:
        """Sample and check."""
        options: dict[str, Any] = {**on_one_core(self.sampler), **self.settings}
        try:
            result = compare(self.problem, self.sampler, seed=self.seed, progress=False, **options)
        except UnsupportedError as error:
            return self.without_result(SKIPPED, str(error)), {}
        assert result.run
        run = result.run
        found = result.diagnostics
        judgement = result.judgement
        ess = _finite(found.least_ess)
        record = SuiteRun(
            self.problem_name,
            self.sampler_name,
            self.seed,
            str(result.verdict),
            reason=" ".join(judgement.doubts) or judgement.findings[0].text,
            causes=tuple(cause.text for cause in result.causes),
            silent=result.verdict == Verdict.FAIL and found.look_fine,
            p_value=judgement.p_value,
            worst_error=_finite(_worst_error(result)),
            r_hat=_finite(found.worst_r_hat),
            ess=ess,
            divergences=found.divergences,
            ess_per_gradient=ess / found.gradients if ess and found.gradients else None,
            log_evidence=run.log_evidence,
            exact_log_evidence=self.problem.log_evidence,
            ess_per_second=ess / run.sampling_seconds if ess and run.sampling_seconds else None,
            compile_seconds=run.compile_seconds,
            sampling_seconds=run.sampling_seconds,
            chains=result.draws.shape[0],
            draws=result.draws.shape[1],
            not_judged=judgement.not_judged,
        )
        return record, run.versions

    def without_result(self, verdict: str, reason: str) -> SuiteRun:
        """Return the record of a run that crashed, or did not happen."""
        return SuiteRun(self.problem_name, self.sampler_name, self.seed, verdict, reason)


class Batch:
    """Cells and their runs, which stand as skipped until they have finished.

    Ctrl-C ends `run` at any point, and what it has recorded by then is kept.
    """

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.cells = cells
        self.runs = [cell.without_result(SKIPPED, "Interrupted.") for cell in cells]
        self.versions = library_versions("exact")

    def run(self, workers: Workers, title: str) -> None:
        """Run the cells, and record each as it finishes."""
        # Only a named sampler is known to set JAX up in the same way for every run.
        jobs = [
            (cell, cell.sampler_name if cell.sampler in SAMPLER_NAMES else None)
            for cell in self.cells
        ]
        for index, outcome in workers.run(jobs, len(jobs), title):
            cell = self.cells[index]
            if isinstance(outcome, Failure):
                self.runs[index] = cell.without_result(ERROR, outcome.reason)
                if cell.sampler in SAMPLER_NAMES:  # a crash after an upgrade is when these matter
                    self.versions = library_versions(cell.sampler) | self.versions
            else:
                self.runs[index], versions = outcome
                self.versions |= versions


def _worst_error(result: Result) -> float:
    mean, variance = (
        np.array([[row.exact, row.sampled] for row in result.rows if row.statistic == name]).T
        for name in ("mean", "variance")
    )
    sd = np.sqrt(variance)
    with np.errstate(invalid="ignore"):  # a variable without an sd has no error in sd
        errors = np.abs([np.diff(mean, axis=0), np.diff(sd, axis=0)]) / sd[0]
    return float(np.fmax.reduce(errors[..., np.isfinite(sd[0])], axis=None, initial=np.nan))


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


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
