"""The result of a suite, as users meet it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from conjucheck.base.documents import Document, document, plain
from conjucheck.core.problem import Problem
from conjucheck.report import plots
from conjucheck.report.layout import Report
from conjucheck.report.reportable import Reportable
from conjucheck.report.suite import suite_report
from conjucheck.results.judgement import Judged
from conjucheck.results.suites import ERROR, SKIPPED, BaselineComparison, SuiteRecord, SuiteRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_VERDICT_OF_CHANGE = {"regression": "fail", "unsettled": "inconclusive"}


@dataclass(frozen=True, eq=False, repr=False)
class SuiteResult(Reportable, Judged):
    """Verdicts for problems by samplers. Printing it gives the matrix and each run's figures.

    It is true only if its verdict is a pass.

    Attributes
    ----------
    verdict : str
        "fail" if any run failed, else "error" if any crashed, else "inconclusive" unless all
        passed or were excused. Against a baseline, only crashes and what changed count.
    runs : tuple of SuiteRun
    baseline : BaselineComparison or None
    problems : mapping
        The problems that were run, by name. The JSON has only a digest of large data.
    """

    record: SuiteRecord
    baseline: BaselineComparison | None = None
    problems: Mapping[str, Problem] = field(default_factory=dict)

    @property
    def runs(self) -> tuple[SuiteRun, ...]:
        """A run for each problem and sampler, in the order asked for: the worst of its repeats."""
        return self.record.runs

    @property
    def verdict(self) -> str:
        """The overall status."""
        found = {run.verdict for run in (*self.runs, *self.record.repeats) if not run.excused}
        if self.baseline and found != {SKIPPED}:
            changed = {_VERDICT_OF_CHANGE.get(each.kind, "pass") for each in self.baseline.changes}
            found = changed | (found & {ERROR})
        worst = next((verdict for verdict in ("fail", ERROR) if verdict in found), "inconclusive")
        return "pass" if found <= {"pass"} and not self.record.interrupted else worst

    def to_dataframe(self) -> "DataFrame":
        """Return a row for each run."""
        import pandas as pd

        return pd.DataFrame([asdict(run) for run in self.runs])

    def to_dict(self) -> Document:
        """Return the document that ``--json`` prints, which serves as a baseline."""
        return document(verdict=self.verdict, **plain(self.record), baseline=self.baseline)

    def plot(self) -> "Figure":
        """Return the matrix of verdicts as a matplotlib figure."""
        return plots.plot_matrix(self.runs)

    def _report(self, for_page: bool = False) -> Report:
        return suite_report(self.verdict, self.record, self.baseline, for_page)
