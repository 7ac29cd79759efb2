"""Turn the keywords of `conjucheck.ask` into questions about a list or a table of counts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np

from conjucheck.analytic import Dirichlet
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels
from conjucheck.core.questions import Pictures, Question, option, pairs_in
from conjucheck.families.dirichlet import comparisons, question_pictures, row_questions
from conjucheck.families.dirichlet.shares import Row, Shares

_FOR_GROUPS = ("best", "category", "against_same")


def posed(
    priors: Sequence[Dirichlet],
    counts: np.ndarray,
    groups: Labels,
    asked: Mapping[str, Any],
    ci_prob: float,
) -> Iterator[Question]:
    """Yield the questions that were asked. A single list of counts has one prior and no groups."""
    for name in _FOR_GROUPS:
        if name in asked and len(groups) < (1 if name == "category" else 2):
            raise InputError(
                f"{option(name)} compares groups, and these counts have only one row. Give a "
                "table with two or more groups, as with --data FILE --column NAME --by GROUP."
            )
    table = zip(groups or [""], priors, np.atleast_2d(counts), strict=True)
    rows = [Row(*each, start=at * counts.shape[-1]) for at, each in enumerate(table)]
    shares = Shares(rows, asked.get("groups", {}), asked.get("category", asked.get("best")))

    def for_each(ask: Callable[..., Iterable[Question]], *given: object) -> Iterator[Question]:
        for row in rows:
            for question in ask(row, *given):
                yield _in_group(question, row.group) if groups else question

    yield from for_each(row_questions.sums, shares.sums, ci_prob)
    if "largest" in asked:
        yield from for_each(row_questions.largest)
    if "best" in asked:
        yield from comparisons.best(shares, asked["best"])
    for first, second in pairs_in(asked.get("exceeds", ())):
        bar = shares.find(second) if isinstance(second, str) else second
        yield comparisons.exceeds(shares.find(first), bar)
    for name in ("difference", "ratio"):
        for first, second in pairs_in(asked.get(name, ())):
            yield from comparisons.contrast(name, shares.find(first), shares.find(second), ci_prob)
    if "category" in asked and not shares.category_was_used:
        raise InputError(
            f"{option('category')} says which share to compare between two groups. Name the "
            "groups with --exceeds, --difference or --ratio, or leave it out."
        )
    future = asked.get("predict")
    if isinstance(future, Number):
        pictures = question_pictures.predictive(rows, asked["predict"], ci_prob)
        yield from _illustrated(for_each(row_questions.next_answers, future, ci_prob), pictures)
    elif future is not None:
        yield from for_each(row_questions.next_counts, future)
    if "against_shares" in asked:
        yield from for_each(row_questions.against_shares, asked["against_shares"])
    if "against_prior" in asked:
        yield from for_each(row_questions.against_prior, asked["against_prior"])
    if "against_same" in asked:
        yield from comparisons.against_same(rows)
    if sizes := np.ravel(np.array(asked.get("prior_sizes", ()), dtype=object)).tolist():
        pictures = question_pictures.sensitivity(rows, sizes, ci_prob)
        yield from _illustrated(for_each(row_questions.prior_sizes, sizes, ci_prob), pictures)
    if "weights" in asked:
        yield from for_each(row_questions.weights)


def _in_group(question: Question, group: str) -> Question:
    row = f"{group}: {question.place.row}" if question.place.row else group
    place = replace(question.place, row=row)
    return replace(question, text=f"{group}: {question.text}", place=place)


def _illustrated(questions: Iterable[Question], pictures: Pictures) -> list[Question]:
    first, *rest = questions
    return [replace(first, pictures=pictures), *rest]
