"""Answers to questions about the posterior, as users meet them."""

import math
from collections.abc import Sequence

from conjucheck.core.records import Answer
from conjucheck.report.layout import Entries, Grid, Part
from conjucheck.report.wording import figure, signed


def answer_parts(answers: Sequence[Answer], for_page: bool) -> list[Part]:
    """Return the table of answers, if there are any, and their notes."""
    if not answers:
        return []
    shown = answers[: 1000 if for_page else 80]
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
