"""Answer questions exactly and, given draws, by the draws too."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from conjucheck.checks.estimates import mean_of, quantile_of, sd_of
from conjucheck.core.errors import InputError
from conjucheck.core.levels import CI_PROB, validate_levels
from conjucheck.core.posterior import Floats
from conjucheck.core.records import Answer
from conjucheck.families.dirichlet.problem import DirichletMultinomial, require_problem
from conjucheck.families.dirichlet.questions import Question, Questions
from conjucheck.jobs.checking import shares_from
from conjucheck.report.answers import Answers

type Pair = tuple[str, Any]


def ask(
    problem: DirichletMultinomial,
    draws: Any = None,
    *,
    groups: Mapping[str, Sequence[str]] | None = None,
    largest: bool = False,
    exceeds: Pair | Sequence[Pair] = (),
    difference: Pair | Sequence[Pair] = (),
    ratio: Pair | Sequence[Pair] = (),
    predict: Any = None,
    against_shares: Any = None,
    against_prior: Any = None,
    prior_sizes: Sequence[float] = (),
    weights: bool = False,
    ci_prob: float = CI_PROB,
) -> Answers:
    """Answer questions about the posterior exactly, beside the draws' estimates if there are any.

    Parameters
    ----------
    problem : DirichletMultinomial
    draws : optional
        Anything that `check` takes, such as ``result.draws``.
    groups : mapping, optional
        Named sums of categories. Each is summarised, and may be named in the pairs below.
    largest : bool
        The probability that each category is the largest.
    exceeds : pair or list of pairs
        The probability that a share exceeds another, or a number.
    difference, ratio : pair or list of pairs
        Their mean, sd and interval.
    predict : int or counts
        Each category's count in so many more answers, or the probability of these very counts.
    against_shares, against_prior : optional
        The Bayes factor of the problem's prior over fixed shares, or over another prior.
    prior_sizes : sequence of float
        The posterior if the prior were worth so many answers.
    weights : bool
        Each posterior mean as a weighted average of prior mean and observed share.
    ci_prob : float, default 0.95

    Returns
    -------
    Answers
        Each has `question`, `exact`, `sampled` and `mcse`.

    Examples
    --------
    >>> poll = DirichletMultinomial({"Bush": 727, "Dukakis": 583, "Other": 137})
    >>> round(ask(poll, exceeds=("Bush", "Dukakis"))["P(Bush > Dukakis)"].exact, 8)
    0.99996566
    """
    require_problem(problem)
    validate_levels(ci_prob=ci_prob)
    posing = Questions(problem, groups or {}, ci_prob)
    questions = [*posing.sums(), *(posing.largest() if largest else ())]
    for pose, pairs in (
        (posing.exceeds, exceeds),
        (posing.difference, difference),
        (posing.ratio, ratio),
    ):
        questions += [question for pair in _pairs(pairs) for question in pose(*pair)]
    if predict is not None:
        many: Any = predict
        questions += (posing.next_answers if isinstance(predict, Number) else posing.next_counts)(
            many
        )
    questions += () if against_shares is None else posing.against_shares(against_shares)
    questions += () if against_prior is None else posing.against_prior(against_prior)
    questions += [*posing.prior_sizes(prior_sizes), *(posing.weights() if weights else ())]
    values = None if draws is None else shares_from(draws, problem).values
    return Answers(tuple(_answer(question, values) for question in questions))


def _pairs(given: Any) -> Iterator[Pair]:
    for pair in [given] if len(given) and isinstance(given[0], str) else given:
        if isinstance(pair, str) or not isinstance(pair, Sequence) or len(pair) != 2:
            raise InputError(f"{pair!r} is not a pair. Give two names, such as ('yes', 'no').")
        yield pair[0], pair[1]


def _answer(question: Question, values: Floats | None) -> Answer:
    if values is None or question.series is None or not np.isfinite(values).all():
        return Answer(question.text, question.exact, note=question.note)
    with np.errstate(all="ignore"):
        series = np.asarray(question.series(values), dtype=float)
        if question.statistic == "sd":
            estimate = sd_of(series)
        elif question.statistic == "probability":
            estimate = mean_of(series, question.exact * (1 - question.exact))
        elif question.statistic == "mean":
            estimate = mean_of(series)
        else:
            estimate = quantile_of(series, question.statistic)
    return Answer(question.text, question.exact, *estimate, note=question.note)
