"""Answer questions exactly and, given draws, by the draws too."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats, slices
from conjucheck.base.documents import Document, document
from conjucheck.base.rounding import Rounding
from conjucheck.checks.worth.longrun import mean_of, quantile_of, sd_of
from conjucheck.checks.worth.weights import resampled
from conjucheck.core.abilities import AnswersQuestions
from conjucheck.core.levels import CI_PROB, validate_levels
from conjucheck.core.problem import Problem
from conjucheck.core.questions import Question
from conjucheck.core.variables import VarName
from conjucheck.inputs.draws.selection import Selection
from conjucheck.jobs.checking import draws_for
from conjucheck.jobs.problems import Posed, as_problem
from conjucheck.report.answers import answer_parts, is_estimate
from conjucheck.report.layout import Report
from conjucheck.report.reportable import Reportable
from conjucheck.results.records import Answer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# With fewer draws beyond a quantile, its Monte Carlo error cannot be told.
_FEWEST_BEYOND = 9
# In sd. Ties on a coarser grid move a probability by about the MCSE of 4000 draws.
_COARSE = 0.05

type Pair = tuple[str, str | float]
type ByCategory = ArrayLike | Mapping[str, float]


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

    def plots(self) -> dict[str, "Figure"]:
        """Return a matplotlib figure, by its title, for each question that has one.

        These are questions about counts: `predict` with a number, `difference`, `ratio`,
        `prior_sizes` and `best`.

        Examples
        --------
        >>> import conjucheck as cc
        >>> list(ask(cc.named_problem("phones"), predict=100).plots())
        ['Predictive distribution of the next 100 answers']
        """
        drawn = (answer.pictures for answer in self.answers if answer.pictures)
        return {each.title: figure for each in drawn for figure in each.draw()}

    def to_dict(self) -> Document:
        """Return the answers as plain data."""
        return document(answers=self.answers)

    def _report(self, for_page: bool = False) -> Report:
        title = "Answers" if any(map(is_estimate, self.answers)) else "Exact answers"
        return Report("", title, answer_parts(self.answers, for_page))


def ask(
    problem: Posed,
    draws: object = None,
    *,
    var_name: VarName = None,
    groups: Mapping[str, Sequence[str]] | None = None,
    largest: bool | str | Sequence[str] = False,
    exceeds: Pair | Sequence[Pair] = (),
    difference: Pair | Sequence[Pair] = (),
    ratio: Pair | Sequence[Pair] = (),
    against: Posed | None = None,
    predict: ByCategory | None = None,
    against_shares: ByCategory | str | None = None,
    against_prior: object = None,
    prior_sizes: Sequence[float] = (),
    weights: bool = False,
    best: str | None = None,
    category: str | None = None,
    against_same: bool = False,
    ci_prob: float = CI_PROB,
) -> Answers:
    """Answer questions about the posterior exactly, beside the draws' estimates if there are any.

    Parameters
    ----------
    problem : Problem, model or mapping
        A model is solved, as by `solve`. Any of them answers `largest`, `exceeds`, `difference`,
        `ratio` and `against`. The other questions are for a `DirichletMultinomial`. For a table of
        counts, the pairs compare groups, and the others are answered for each group.
    draws : optional
        Anything that `check` takes, such as ``result.draws``.
    var_name : str, optional
        As in `check`.
    groups : mapping, optional
        Named sums of categories. Each is summarised, and may be named in the pairs below.
        They have nothing to do with the groups of a table.
    largest : bool, str or list of str
        The probability that each entry is the largest: of its variable, or of those named.
    exceeds : pair or list of pairs
        The probability that an entry exceeds another, or a number. For a table, a pair names
        groups, as in ``("A", "B")``, or cells, as in ``("A:yes", "B:yes")``.
    difference, ratio : pair or list of pairs
        Their interval, and their mean and sd where those are known to exist. The pairs are as for
        `exceeds`.
    against : Problem or model, optional
        The Bayes factor against this other model of the same data. Both need proper priors.
    predict : int or counts
        Each category's count in so many more answers, or the probability of these very counts.
    against_shares : sequence, mapping or str, optional
        The Bayes factor of the problem's prior against these fixed shares. They may be written as
        "equal", as a ratio such as "9:3:3:1", or as fractions such as "a=1/3,b=2/3".
    against_prior : optional
        The Bayes factor of the problem's prior against this other prior.
    prior_sizes : sequence of float
        The posterior if the prior were worth so many answers.
    weights : bool
        Each posterior mean as a weighted average of prior mean and observed share.
    best : str, optional
        For a table, each group's probability of having the largest share of this category, and
        the expected loss of choosing that group.
    category : str, optional
        For a table, the category whose share the pairs compare. By default it is that of `best`,
        or else the first of two categories.
    against_same : bool
        For a table, the Bayes factor for separate shares against the same shares in all groups.
    ci_prob : float, default 0.95
        The probability of the intervals.

    Returns
    -------
    Answers
        Each has `question`, `exact`, `error`, `sampled` and `mcse`. The `error` says how far
        `exact` may be off.

    Examples
    --------
    >>> import conjucheck as cc
    >>> poll = cc.DirichletMultinomial({"Bush": 727, "Dukakis": 583, "Other": 137})
    >>> round(ask(poll, exceeds=("Bush", "Dukakis"))["P(Bush > Dukakis)"].exact, 8)
    0.99996566
    >>> trial = cc.DirichletMultinomial({"A": {"yes": 14, "no": 86}, "B": {"yes": 25, "no": 75}})
    >>> round(ask(trial, best="yes")["P(B has the largest share of yes)"].exact, 3)
    0.974
    >>> schools = cc.named_problem("eight-schools")
    >>> round(ask(schools, exceeds=("mu", 0))[0].exact, 2)
    0.91
    """
    problem = as_problem(problem)
    validate_levels(ci_prob=ci_prob)
    lists = {
        "exceeds": exceeds,
        "difference": difference,
        "ratio": ratio,
        "prior_sizes": prior_sizes,
    }
    single = {"predict": predict, "against_shares": against_shares, "against_prior": against_prior}
    among: object = largest
    if not isinstance(largest, str):
        among = list(largest) if isinstance(largest, Iterable) else bool(largest) or None
    single |= {"groups": groups, "largest": among, "weights": weights or None}
    single |= {"best": best, "category": category, "against_same": against_same or None}
    asked = lists | {name: value for name, value in single.items() if value is not None}
    questions = list(_posed(problem, asked, var_name, ci_prob))
    if against is not None:
        from conjucheck.questions.evidence import against as bayes_factors

        questions += bayes_factors(problem, as_problem(against))
    wanted = Selection(problem.posterior.variables, var_name)
    if draws is None:
        return Answers(tuple(_answer(question, None) for question in questions))
    found = resampled(draws_for(draws, wanted))
    remarks = _on_numbering(found.names), _on_rounding(problem, found.values)
    if remark := " ".join(filter(None, remarks)):
        questions = [replace(each, note=f"{each.note} {remark}".strip()) for each in questions]
    return Answers(tuple(_answer(question, found.values) for question in questions))


@np.errstate(all="ignore")
def _on_rounding(problem: Problem, values: Floats) -> str:
    """Say if the draws have so few digits that their ties can bias an estimate."""
    variables = problem.posterior.variables
    for variable, place in zip(variables, slices([each.size for each in variables]), strict=True):
        own = values[..., place]
        if variable.discrete or not np.isfinite(own).all():
            continue
        steps = Rounding.of(own).step(own.mean(axis=(0, 1)))
        spreads = own.std(axis=(0, 1))
        if np.any((steps > _COARSE * spreads) & (spreads > 0)):
            return "The draws are rounded, so their estimates can be off by more than the MCSE."
    return ""


def _on_numbering(names: Mapping[str, str]) -> str:
    """Say if the draws count entries from another number than the questions do."""
    for ours, theirs in names.items():
        variable, bracket, _ = ours.partition("[")
        if bracket and theirs.startswith(f"{variable}[") and theirs != ours:
            return f"Entries are numbered as in the problem here, so {ours} is the draws' {theirs}."
    return ""


def _posed(
    problem: Problem, asked: dict[str, Any], var_name: VarName, ci_prob: float
) -> Iterator[Question]:
    """Leave the questions to a family that has its own, but for the largest of chosen entries."""
    from conjucheck.questions.entries import Entries
    from conjucheck.questions.posing import largest, posed
    from conjucheck.questions.simulation import Simulation

    entries = Entries(problem, var_name)
    if not isinstance(problem, AnswersQuestions):
        yield from posed(entries, asked, ci_prob)
        return
    if asked.get("largest", True) is not True:
        yield from largest(Simulation(entries), asked.pop("largest"))
    yield from problem.questions(asked, ci_prob)


def _answer(question: Question, values: Floats | None) -> Answer:
    answer = Answer(
        question.text,
        question.exact,
        note=question.note,
        place=question.place,
        pictures=question.pictures,
        error=question.error,
    )
    if values is None or question.series is None:
        return answer
    if not np.isfinite(values).all():
        note = f"{answer.note} Some draws are not finite, so they give no estimate."
        return replace(answer, note=note.strip())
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
            if min(question.statistic, 1 - question.statistic) * series.size < _FEWEST_BEYOND:
                estimate = estimate[0], np.nan
    return replace(answer, sampled=estimate[0], mcse=estimate[1])
