"""Answers to questions about the posterior, as users meet them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from conjucheck.core.documents import document
from conjucheck.core.records import Answer
from conjucheck.report.layout import Entries, Grid, Part, Report, Reportable
from conjucheck.report.wording import figure, signed


@dataclass(frozen=True, repr=False)
class Answers(Reportable):
    """What `ask` returns. Index it by position, or by a question's text."""

    answers: tuple[Answer, ...]

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, key: int | str) -> Answer:
        if isinstance(key, str):
            return {answer.question: answer for answer in self.answers}[key]
        return self.answers[key]

    def to_dict(self) -> dict[str, Any]:
        """Return the answers as plain data."""
        return document(answers=self.answers)

    def _report(self, roomy: bool = False) -> Report:
        return Report("", "Exact answers", answer_parts(self.answers, roomy))


def answer_parts(answers: Sequence[Answer], roomy: bool) -> list[Part]:
    """Return the table of answers, if there are any, and their notes."""
    if not answers:
        return []
    shown = answers[: 1000 if roomy else 80]
    sampled = any(not math.isnan(answer.sampled) for answer in shown)
    headings = ("", "exact", "sampled", "MCSE", "error in MCSE")[: 5 if sampled else 2]
    notes = [("Note", note) for note in dict.fromkeys(a.note for a in shown if a.note)]
    if len(shown) < len(answers):
        notes.append(("Shown", f"{len(shown)} of {len(answers):,} answers; --json has them all"))
    return [Grid(headings, [_cells(answer)[: len(headings)] for answer in shown]), Entries(notes)]


def _cells(answer: Answer) -> list[str]:
    exact, error = answer.exact, answer.sampled - answer.exact
    return [
        answer.question,
        f"{exact:,}" if isinstance(exact, int) else figure(exact, digits=8),
        figure(answer.sampled, answer.mcse),
        f"{answer.mcse:.1e}" if answer.mcse > 0 else "-",
        signed(error / answer.mcse) if answer.mcse > 0 else "-",
    ]
