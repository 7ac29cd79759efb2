"""What the report of a comparison of two models says."""

from dataclasses import dataclass

from conjucheck.base.documents import Document, document
from conjucheck.base.errors import listing
from conjucheck.report.layout import Entries, Report
from conjucheck.report.reportable import Reportable
from conjucheck.results.judgement import Verdict
from conjucheck.results.records import ModelCheck

_OUTCOMES = {
    True: (Verdict.PASS, "The two have the same posterior."),
    False: (Verdict.FAIL, "The two have different posteriors."),
    None: (Verdict.INCONCLUSIVE, "The two could not be compared."),
}


@dataclass(frozen=True, repr=False)
class ModelReport(Reportable):
    """A `ModelCheck` as the command shows it."""

    check: ModelCheck

    @property
    def verdict(self) -> Verdict:
        """A pass for a match."""
        return _OUTCOMES[self.check.matches][0]

    def to_dict(self) -> Document:
        """Return the document that ``--json`` prints."""
        return document(verdict=self.verdict, **vars(self.check))

    def _report(self, for_page: bool = False) -> Report:
        check = self.check
        alone = listing(check.not_compared)
        entries = [
            ("Look at", listing(check.suspects)),
            ("Why", check.reason),
            ("Compared", listing(check.compared)),
            ("Not judged", alone and f"Only one of the two has {alone}."),
        ]
        return Report(*_OUTCOMES[check.matches], [Entries([each for each in entries if each[1]])])
