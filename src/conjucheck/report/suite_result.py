"""The result of a suite, as users meet it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from typing import Any

from conjucheck.core.documents import document
from conjucheck.core.suite_records import (
    ERROR,
    SKIPPED,
    BaselineComparison,
    SuiteRecord,
    SuiteRun,
    by_cell,
)
from conjucheck.report.layout import Entries, Grid, Marked, Part, Pictures, Report, Reportable
from conjucheck.report.wording import figure, percent, short

_SAMPLERS_ACROSS = 4
_VERDICT_OF_CHANGE = {"regression": "fail", "unsettled": "inconclusive"}


@dataclass(frozen=True, eq=False, repr=False)
class SuiteResult(Reportable):
    """Verdicts for problems by samplers. Printing it gives the matrix and each run's figures.

    Attributes
    ----------
    verdict : str
        "fail" if any run failed, else "error" if any crashed, else "inconclusive" unless all
        passed. Against a baseline, only crashes and what changed count.
    runs : tuple of SuiteRun
    baseline : BaselineComparison or None
    """

    record: SuiteRecord
    baseline: BaselineComparison | None = None

    @property
    def runs(self) -> tuple[SuiteRun, ...]:
        """A run for each problem and sampler, in the order asked for: the worst of its repeats."""
        return self.record.runs

    @property
    def verdict(self) -> str:
        """The overall status."""
        found = {run.verdict for run in (*self.runs, *self.record.repeats)}
        if self.baseline and found != {SKIPPED}:
            changed = {_VERDICT_OF_CHANGE.get(each.kind, "pass") for each in self.baseline.changes}
            found = changed | (found & {ERROR})
        worst = next((verdict for verdict in ("fail", ERROR) if verdict in found), "inconclusive")
        return "pass" if found <= {"pass"} and not self.record.interrupted else worst

    def to_dataframe(self) -> Any:
        """Return a row for each run."""
        import pandas as pd

        return pd.DataFrame([vars(run) for run in self.runs])

    def to_dict(self) -> dict[str, Any]:
        """Return the document that ``--json`` prints, which serves as a baseline."""
        return document(verdict=self.verdict, **vars(self.record), baseline=self.baseline)

    def plot(self) -> Any:
        """Return the matrix of verdicts as a matplotlib figure."""
        from conjucheck.report.plots.matrix import plot_matrix

        return plot_matrix(self.runs)

    def _report(self, roomy: bool = False) -> Report:
        title = _tally(self.runs)
        if self.baseline:
            worse = sum(change.kind == "regression" for change in self.baseline.changes)
            title = f"Regressions since the baseline: {worse}. Runs: {title}"
        samplers = list(dict.fromkeys(run.sampler for run in self.runs))
        reading = (
            "Each cell has the verdict, and the worst error of a mean or sd in exact sd. A star "
            "marks a run that is wrong although R-hat, ESS and divergences look fine."
        )
        parts: list[Part] = [
            Entries(list(self._changes())),
            *(self._matrix(some) for some in batched(samplers, _SAMPLERS_ACROSS)),
            Entries(list(self._remarks())),
            Pictures("The matrix", reading, lambda: [self.plot()]),
        ]
        for sampler in samplers:
            parts += _details(sampler, [run for run in self.runs if run.sampler == sampler])
        return Report(self.verdict, title, parts)

    def _matrix(self, samplers: tuple[str, ...]) -> Grid:
        cells = {(run.problem, run.sampler): run for run in self.runs}
        rows: list[list[str | Marked]] = [
            [short(problem), *(_mark(cells[problem, sampler]) for sampler in samplers)]
            for problem in self.record.problems
        ]
        return Grid(["", *(short(name, 14) for name in samplers)], rows, names=len(samplers) + 1)

    def _changes(self) -> Iterator[tuple[str, str]]:
        if self.record.interrupted:
            yield "Interrupted", "The finished runs are kept, and the others skipped."
        if not self.baseline:
            return
        for change in sorted(self.baseline.changes, key=lambda each: each.kind != "regression"):
            yield change.kind.capitalize(), f"{change.problem} by {change.sampler}: {change.text}"
        versions, settings = (
            ", ".join(f"{name} {then} to {now}" for name, (then, now) in changed.items())
            for changed in (self.baseline.versions, self.baseline.settings)
        )
        yield "Versions", versions or "unchanged"
        if settings:
            yield "Settings", settings

    def _remarks(self) -> Iterator[tuple[str, str]]:
        if any(run.silent for run in self.runs):
            yield "*", "wrong, although R-hat, ESS and divergences look fine"
        everything = (*self.runs, *self.record.repeats)
        for (problem, sampler), runs in by_cell(everything).items():
            if len({run.verdict for run in runs}) > 1:
                yield "Seeds", f"{problem} by {sampler}: {_tally(runs)}"
        settings = self.record.settings
        asked = f"{settings['chains']:,} x {settings['draws']:,}"
        got = dict.fromkeys(f"{run.chains:,} x {run.draws:,}" for run in everything if run.chains)
        size = (
            f"{' and '.join(got)} draws ({asked} asked for)" if got else f"{asked} draws asked for"
        )
        size = f"{asked} draws" if list(got) == [asked] else size
        if (repeats := settings.get("repeats", 1)) > 1:
            size += f", the worst of {repeats} repeats"
        size += "".join(f", {name}={value}" for name, value in settings.get("options", {}).items())
        rate = percent(settings["false_alarm"])
        yield "Run", f"{size}, seed {self.record.seed}, false-alarm rate {rate} over all runs"


def _tally(runs: Iterable[SuiteRun]) -> str:
    counts = Counter(run.verdict for run in runs)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())


def _mark(run: SuiteRun) -> Marked:
    text = run.verdict.upper() if run.verdict in ("fail", ERROR) else run.verdict
    return Marked(text + "*" * run.silent, run.verdict)


def _details(sampler: str, runs: list[SuiteRun]) -> list[Part]:
    if all(run.verdict == SKIPPED for run in runs):
        return [Entries([(short(sampler), runs[0].reason)])]
    evidence = any(run.log_evidence is not None for run in runs)
    middle = ("log evidence", "exact") if evidence else ("ESS per gradient", "divergences")
    rows = [
        [
            short(run.problem),
            figure(run.worst_error, digits=2),
            figure(run.ess_per_second, digits=2),
            *(
                (_fixed(run.log_evidence, 2), _fixed(run.exact_log_evidence, 2))
                if evidence
                else (figure(run.ess_per_gradient, digits=2), _fixed(run.divergences, 0))
            ),
            _fixed(run.compile_seconds, 1),
            _fixed(run.sampling_seconds, 2),
        ]
        for run in runs
    ]
    headings = (
        "",
        "worst error, sd",
        "ESS per second",
        *middle,
        "compile seconds",
        "sampling seconds",
    )
    reasons = [
        (short(run.problem), " ".join([run.reason.rstrip(".") + ".", *run.causes]))
        for run in runs
        if run.verdict != "pass"
    ]
    return [Grid(headings, rows, title=sampler), Entries(reasons)]


def _fixed(value: float | None, places: int) -> str:
    if value is None:
        return "-"
    return f"{value:z,.{places}f}" if abs(value) < 1e6 else f"{value:.2e}"
