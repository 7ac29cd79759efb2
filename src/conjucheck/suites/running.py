"""Run a suite."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from conjucheck.documents import plain
from conjucheck.errors import InputError, MissingExtraError, listing
from conjucheck.levels import FALSE_ALARM, validate_levels
from conjucheck.limits import TIMEOUT
from conjucheck.problems.dirichlet_multinomial import DirichletMultinomial, require_problem
from conjucheck.problems.named import DEFAULT_PROBLEMS, named_problem
from conjucheck.report.problem import describe
from conjucheck.report.suite_result import SuiteResult
from conjucheck.samplers import registry
from conjucheck.samplers.registry import Sampler
from conjucheck.samplers.sampling import library_versions
from conjucheck.seeds import derive_seed, settle_seed
from conjucheck.suite_records import ERROR, SKIPPED, SuiteRecord, SuiteRun
from conjucheck.suites.baseline import read_baseline
from conjucheck.suites.cell import Cell
from conjucheck.suites.regression import compare_with, counterparts, key, worsening
from conjucheck.workers.dispatch import dispatch, validate_dispatch
from conjucheck.workers.progress import counting
from conjucheck.workers.sandbox import Failure


def suite(
    samplers: Sampler | Iterable[Sampler] | Mapping[str, Sampler] = registry.REFIT_SAMPLER,
    problems: str | Iterable[str] | Mapping[str, DirichletMultinomial] = DEFAULT_PROBLEMS,
    *,
    draws: int = 1000,
    chains: int = 4,
    tune: int | None = None,
    seed: int | None = None,
    false_alarm: float = FALSE_ALARM,
    baseline: SuiteResult | str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    timeout: float = TIMEOUT,
    progress: bool = True,
) -> SuiteResult:
    """Run every problem with every sampler. Ctrl-C returns the runs that finished.

    Parameters
    ----------
    samplers : name, callable, list of them, or mapping from names to them, default "nutpie"
    problems : name, list of names, or mapping from names to problems
        By default, all named problems but "wide-1000".
    draws, chains, tune, seed
        As in `compare`. Each run's seed derives from `seed` and its two names.
    false_alarm : float, default 0.001
        Over the whole matrix.
    baseline : path or SuiteResult, optional
        An earlier result. The verdict is then a fail only for a regression.
    jobs : int, optional
        Local processes; by default one for each core, up to 8.
    executor : concurrent.futures.Executor, optional
        Used instead of local processes, such as Dask's ``client.get_executor()``.
    timeout : float, default 300
        Seconds for each run, compilation included.
    progress : bool, default True

    Returns
    -------
    SuiteResult

    Examples
    --------
    >>> result = suite("exact", ["tiny", "huge"], seed=1, jobs=1, progress=False)
    >>> [(run.problem, run.verdict) for run in result.runs]
    [('tiny', 'pass'), ('huge', 'pass')]
    """
    validate_levels(false_alarm)
    validate_dispatch(jobs, timeout)
    named_samplers, named_problems = _samplers(samplers), _problems(problems)
    for problem in named_problems.values():
        registry.validate_size(len(problem.labels), draws, chains, tune)
    seed = settle_seed(seed)
    settings = {"draws": draws, "chains": chains, "tune": tune, "false_alarm": false_alarm}
    share = max(false_alarm / (len(named_samplers) * len(named_problems)), 1e-12)
    each = settings | {"false_alarm": share}
    cells = [
        Cell(title, name, derive_seed(seed, title, name), problem, sampler, each)
        for name, sampler in named_samplers.items()
        for title, problem in named_problems.items()
    ]
    described = {title: plain(describe(problem)) for title, problem in named_problems.items()}
    earlier = None if baseline is None else _baseline(baseline)
    before = counterparts(earlier, described) if earlier else {}
    if earlier and not any((cell.problem_name, cell.sampler_name) in before for cell in cells):
        raise InputError(
            f"The baseline has none of these runs. It has {listing(before, 4)}: "
            "name the same problems and samplers."
        )
    runner = _Runner(jobs, executor, timeout, progress)
    runs = runner.run(cells, "Runs")
    suspects = [
        replace(cell, seed=old.seed)
        for cell, run in zip(cells, runs, strict=True)
        if (old := before.get(key(run))) and worsening(old, run) and run.verdict != SKIPPED
    ]
    repeats = {key(run): run for run in runner.run(suspects, "Repeats")}
    record = SuiteRecord(
        runs, seed, plain(settings), described, runner.versions, runner.interrupted
    )
    return SuiteResult(record, compare_with(earlier, record, repeats) if earlier else None)


@dataclass
class _Runner:
    jobs: int | None
    executor: Executor | None
    timeout: float
    progress: bool
    interrupted: bool = False
    versions: dict[str, str] = field(default_factory=lambda: library_versions("exact"))

    def run(self, cells: Sequence[Cell], what: str) -> tuple[SuiteRun, ...]:
        runs = [cell.without_result(SKIPPED, "Interrupted.") for cell in cells]
        if self.interrupted or not cells:
            return tuple(runs)
        outcomes = dispatch(cells, self.jobs, self.executor, self.timeout)
        try:
            with closing(outcomes), counting(what, len(cells), self.progress) as advance:
                for index, outcome in outcomes:
                    if isinstance(outcome, Failure):
                        runs[index] = cells[index].without_result(ERROR, outcome.reason)
                        # A crash after an upgrade is just when the versions matter.
                        self.versions = library_versions(cells[index].sampler) | self.versions
                    else:
                        runs[index], versions = outcome
                        self.versions |= versions
                    advance()
        except KeyboardInterrupt:
            self.interrupted = True
        self.versions = dict(sorted(self.versions.items()))
        return tuple(runs)


def _samplers(given: Any) -> dict[str, Sampler]:
    if isinstance(given, Mapping):
        named = dict(given)
    else:
        named = {}
        for sampler in [given] if isinstance(given, str) or callable(given) else given:
            if named.setdefault(name := registry.name_of(sampler), sampler) != sampler:
                raise InputError(f"Two samplers are called {name!r}. Give a mapping of names.")
    if not named:
        raise InputError("There is no sampler to run. Name at least one.")
    for name, sampler in named.items():
        with suppress(MissingExtraError):  # recorded as skipped where it would have run
            found = registry.resolve(sampler)
            named[name] = found if isinstance(found, str) else sampler
    return named


def _problems(given: Any) -> dict[str, DirichletMultinomial]:
    if isinstance(given, Mapping):
        for problem in given.values():
            require_problem(problem)
        named = dict(given)
    else:
        names = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        named = {str(name).lower(): named_problem(name) for name in names}
    if not named:
        raise InputError("There is no problem to run. Name at least one.")
    return named


def _baseline(given: SuiteResult | str | os.PathLike[str]) -> SuiteRecord:
    return given.record if isinstance(given, SuiteResult) else read_baseline(given)
