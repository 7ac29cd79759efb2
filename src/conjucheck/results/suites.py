"""Frozen records of a suite's runs, and of how they differ from a baseline's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

from conjucheck.results.judgement import Judged

ERROR = "error"
SKIPPED = "skipped"
# From the least alarming to the most.
VERDICTS = (SKIPPED, "pass", "inconclusive", "fail", ERROR)

type Key = tuple[str, str]


@dataclass(frozen=True)
class SuiteRun(Judged):
    """One problem by one sampler, true only for a pass. A figure that the run did not give is None.

    Attributes
    ----------
    verdict : str
        "pass", "fail", "inconclusive", "error" (a crash or a time-out) or "skipped".
    reason : str
        The worst finding, why the run is inconclusive, or what went wrong.
    silent : bool
        The run failed although R-hat, ESS and divergences look fine.
    worst_error : float or None
        The largest error of any variable's mean or sd, in exact sd.
    chains, draws : int or None
        The size that the sampler returned.
    excused : bool
        It was skipped, and that does not keep the suite from passing: the problem is the discrete
        one of "core", which the sampler cannot run.
    """

    problem: str
    sampler: str
    seed: int
    verdict: str
    reason: str = ""
    causes: tuple[str, ...] = ()
    silent: bool = False
    p_value: float | None = None
    worst_error: float | None = None
    r_hat: float | None = None
    ess: float | None = None
    divergences: int | None = None
    ess_per_gradient: float | None = None
    log_evidence: float | None = None
    exact_log_evidence: float | None = None
    ess_per_second: float | None = field(default=None, compare=False)
    compile_seconds: float | None = field(default=None, compare=False)
    sampling_seconds: float | None = field(default=None, compare=False)
    chains: int | None = None
    draws: int | None = None
    not_judged: tuple[str, ...] = ()
    excused: bool = False

    def __post_init__(self) -> None:
        sizes = self.ess, self.ess_per_gradient
        if (
            self.verdict not in VERDICTS
            or (self.worst_error or 0) < 0
            or any(size is not None and size <= 0 for size in sizes)
        ):
            raise ValueError(f"the run of {self.problem!r} by {self.sampler!r}")


def by_cell(runs: Iterable[SuiteRun]) -> dict[Key, list[SuiteRun]]:
    """Group runs by problem and sampler."""
    cells = defaultdict(list)
    for run in runs:
        cells[run.problem, run.sampler].append(run)
    return dict(cells)


def worst(runs: Iterable[SuiteRun]) -> SuiteRun:
    """Return the run with the most alarming verdict and, among those, the largest error."""
    return max(runs, key=lambda run: (VERDICTS.index(run.verdict), run.worst_error or inf))


@dataclass(frozen=True)
class SuiteRecord:
    """All that a suite stores: a run for each problem and sampler, and `repeats` on other seeds."""

    runs: tuple[SuiteRun, ...]
    seed: int
    settings: Mapping[str, Any]
    problems: Mapping[str, Mapping[str, Any]]
    versions: Mapping[str, str]
    interrupted: bool = False
    repeats: tuple[SuiteRun, ...] = ()
    themes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Change:
    """How a run differs from its baseline.

    `kind` is "regression"; "crashed"; "unsettled" (worse, but not shown to be new); "unsteady"
    (worse, but put down to the seed); "improved"; or "missing" (in the baseline, not run now).
    """

    problem: str
    sampler: str
    kind: str
    text: str


@dataclass(frozen=True)
class BaselineComparison:
    """What changed since a baseline. Versions and settings map a name to (then, now)."""

    changes: tuple[Change, ...]
    versions: Mapping[str, tuple[object, object]]
    settings: Mapping[str, tuple[object, object]]
