"""Questions that compare shares, within one list of counts or between the groups of a table."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from numbers import Real

import numpy as np

from conjucheck.analytic import Beta
from conjucheck.analytic.comparisons.best import best_of
from conjucheck.analytic.comparisons.independent import IndependentDifference, IndependentRatio
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.core.questions import Place, Question, bayes_factor, once
from conjucheck.families.dirichlet import question_pictures
from conjucheck.families.dirichlet.row_questions import summaries
from conjucheck.families.dirichlet.shares import Row, Share, Shares

_CONTRASTS = {
    "difference": ("-", operator.sub, IndependentDifference),
    "ratio": ("/", operator.truediv, IndependentRatio),
}


def exceeds(first: Share, second: Share | float) -> Question:
    """Ask how likely a share is to exceed another, or a threshold."""
    if isinstance(second, Share):
        text = f"P({first.name} > {second.name})"
        if first.row is second.row:
            exact = first.row.posterior.prob_greater(first.members, second.members)
        else:
            exact = float(best_of(_marginals([first, second]))[0][0])
    elif isinstance(second, Real) and 0 <= second <= 1:
        text = f"P({first.name} > {second})"
        exact = float(first.posterior.sf(float(second)))
    else:
        raise InputError(f"The threshold is {second!r}. Give a share from 0 to 1.")

    def series(values: Floats) -> np.ndarray:
        return first.draws(values) > (second.draws(values) if isinstance(second, Share) else second)

    place = Place("Does one share exceed another, or a threshold?", text, "probability", True)
    return Question(text, exact, series, "probability", place=place)


def contrast(kind: str, first: Share, second: Share, ci_prob: float) -> Iterator[Question]:
    """Ask for the "difference" or the "ratio" of two shares."""
    sign, combine, independent = _CONTRASTS[kind]
    if first.row is second.row:
        dist = getattr(first.row.posterior, kind)(first.members, second.members)
    else:
        dist = independent(first.posterior, second.posterior)

    def series(values: Floats) -> Floats:
        return combine(first.draws(values), second.draws(values))

    name = f"{first.name} {sign} {second.name}"
    title = f"The {kind} {name}"
    mean, *rest = summaries(name, dist, series, ci_prob, Place(title))
    yield replace(mean, pictures=question_pictures.contrast(name, dist, kind == "ratio", ci_prob))
    yield from rest
    if first.row.group:
        column = f"P({kind} > {int(kind == 'ratio')})"
        yield replace(exceeds(first, second), place=Place(title, "", column, True))


def best(shares: Shares, category: str) -> Iterator[Question]:
    """Ask how likely each group is to have the largest share, and what choosing it would cost."""
    rivals = shares.of(category, shares.rows)
    marginals = _marginals(rivals)
    label = rivals[0].label
    probabilities, losses = best_of(marginals)
    top = once(lambda values: reduce(np.maximum, (share.draws(values) for share in rivals)))

    def loss(share: Share, values: Floats) -> Floats:
        return top(values) - share.draws(values)

    def wins(share: Share, values: Floats) -> Floats:
        return loss(share, values) == 0

    groups = [row.group for row in shares.rows]
    pictures = question_pictures.rivals(label, groups, marginals, probabilities)
    note = "The expected loss of choosing a group is the mean of the largest share minus its own."
    if not losses.all():
        note += " A loss below 1e-20 is given as 0."
    for index, (group, share) in enumerate(zip(groups, rivals, strict=True)):
        at = partial(Place, f"Which group has the largest share of {label}?", group)
        yield Question(
            f"P({group} has the largest share of {label})",
            float(probabilities[index]),
            partial(wins, share),
            "probability",
            place=at("probability", True),
            pictures=None if index else pictures,
        )
        yield Question(
            f"expected loss in the share of {label} from choosing {group}",
            float(losses[index]),
            partial(loss, share),
            note=note,
            place=at("expected loss"),
        )


def against_same(rows: Sequence[Row]) -> Iterator[Question]:
    """Ask for the Bayes factor for separate shares against the same shares in all groups."""
    if other := next((row for row in rows if row.prior != rows[0].prior), None):
        raise InputError(
            "--against-same (against_same= in Python) needs one prior for all groups, and "
            f"{rows[0].group!r} and {other.group!r} have different priors. Give them the same."
        )
    log_factor = rows[0].prior.log_bayes_factor_of_groups(row.counts for row in rows)
    note = "A Bayes factor above 1 favours separate shares for each group."
    return bayes_factor("the same shares in all groups", log_factor, note)


def _marginals(shares: Sequence[Share]) -> Beta:
    each = [share.posterior for share in shares]
    return Beta(np.array([dist.a for dist in each]), np.array([dist.b for dist in each]))
