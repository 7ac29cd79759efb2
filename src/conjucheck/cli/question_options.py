"""The options that ask questions about the posterior."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from conjucheck.base.errors import InputError
from conjucheck.cli import parsing
from conjucheck.cli.problem_options import Posed, ProblemOptions
from conjucheck.core.draws import Draws
from conjucheck.core.problem import Problem
from conjucheck.core.variables import VarName
from conjucheck.families.dirichlet.fixed_shares import parse_shares
from conjucheck.results.records import Answer


@dataclass(frozen=True)
class QuestionOptions:
    """What `conjucheck.ask` takes."""

    group: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=A+B",
            help="Summarise a sum of categories. Other questions may use its name.",
        ),
    ] = None
    largest: Annotated[
        bool,
        Option("--largest", help="Give each entry's probability of being its variable's largest."),
    ] = False
    among: Annotated[
        str | None,
        Option(metavar="LIST", help="Do as --largest does, among these variables or entries."),
    ] = None
    exceeds: Annotated[
        list[str] | None,
        Option(
            metavar="A,B", help="Give the probability that entry A exceeds B, an entry or a number."
        ),
    ] = None
    difference: Annotated[
        list[str] | None,
        Option(
            metavar="A,B", help="Summarise A - B. With --by, A and B are groups or GROUP:CATEGORY."
        ),
    ] = None
    ratio: Annotated[
        list[str] | None,
        Option(
            metavar="A,B", help="Summarise A / B. With --by, A and B are groups or GROUP:CATEGORY."
        ),
    ] = None
    category: Annotated[
        str | None,
        Option(metavar="NAME", help="The category whose share is compared between groups A and B."),
    ] = None
    best: Annotated[
        str | None,
        Option(
            metavar="CATEGORY",
            help="Give each group's probability of having the largest share of this.",
        ),
    ] = None
    predict: Annotated[
        str | None,
        Option(
            metavar="M|LIST",
            help="Predict the next M answers, or give the probability of these counts.",
        ),
    ] = None
    against: Annotated[
        str | None,
        Option(
            metavar="OTHER",
            help="Give the Bayes factor against a --model or a --problem of the same data.",
        ),
    ] = None
    against_shares: Annotated[
        str | None,
        Option(
            metavar="SHARES",
            help="Give the Bayes factor against fixed shares: equal, 3:1 or 3/4,1/4.",
        ),
    ] = None
    against_prior: Annotated[
        str | None, Option(metavar="PRIOR", help="Give the Bayes factor against another prior.")
    ] = None
    against_same: Annotated[
        bool,
        Option(
            "--against-same",
            help="Give the Bayes factor against all groups having the same shares.",
        ),
    ] = False
    prior_sizes: Annotated[
        str | None,
        Option(metavar="LIST", help="Show the posterior at these other prior sample sizes."),
    ] = None
    weights: Annotated[
        bool,
        Option(
            "--weights", help="Show each posterior mean as a weighted average of prior and data."
        ),
    ] = False

    @property
    def _other(self) -> tuple[ProblemOptions, str | None]:
        """The options and the name that pose the model of ``--against``."""
        text = self.against or ""
        if not re.search(r"\.stan(=|$)|:\w+$", text, re.IGNORECASE):
            return ProblemOptions(), text
        return ProblemOptions(model=[text]), None

    @cached_property
    def _rival(self) -> Problem | None:
        source, name = self._other
        return None if self.against is None else source.pose(name).problem

    def files(self) -> list[Path | None]:
        """Return the files that the questions read, which no output may replace."""
        source, name = self._other
        return [] if self.against is None else source.files(name)

    def answer(
        self, posed: Posed, ci_prob: float, draws: Draws | None = None, var_name: VarName = None
    ) -> tuple[Answer, ...]:
        """Return the answers to whatever was asked."""
        if self == QuestionOptions():
            return ()
        from conjucheck.jobs.asking import ask

        labels = getattr(posed.problem, "labels", ())
        rows = getattr(posed.problem, "groups", ())
        groups = _groups(self.group or [], labels)
        # Only a category or a group of counts can have a number for its name.
        names = {*(rows or labels), *groups} if hasattr(posed.problem, "questions") else set()
        if self.largest and self.among is not None:
            raise InputError("--among is a form of --largest. Give only one of them.")
        sizes = parsing.items(self.prior_sizes or "")
        return ask(
            posed.problem,
            draws,
            groups=groups,
            var_name=var_name,
            largest=self.largest if self.among is None else parsing.names(self.among),
            against=self._rival,
            exceeds=[_bar(text, names) for text in self.exceeds or ()],
            difference=[parsing.pair(text, "--difference") for text in self.difference or ()],
            ratio=[parsing.pair(text, "--ratio") for text in self.ratio or ()],
            predict=_by_category(self.predict, "--predict", posed),
            against_shares=_by_category(self.against_shares, "--against-shares", posed),
            against_prior=_by_category(self.against_prior, "--against-prior", posed),
            prior_sizes=[parsing.number(size, "--prior-sizes") for size in sizes],
            weights=self.weights,
            best=self.best,
            category=self.category,
            against_same=self.against_same,
            ci_prob=ci_prob,
        ).answers


def _groups(texts: list[str], labels: tuple[str, ...]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for text in texts:
        name, equals, members = (part.strip() for part in text.partition("="))
        if not (name and equals) or name in groups:
            raise InputError(f"--group is {text!r}. Give a new name and a sum, as in smart=A+B.")
        groups[name] = []
        # A label such as "65+" holds the sign itself, so take the longest label that fits.
        pieces = members.split("+")
        while pieces:
            fitting = (
                n for n in range(len(pieces), 0, -1) if "+".join(pieces[:n]).strip() in labels
            )
            length = next(fitting, 1)
            groups[name].append("+".join(pieces[:length]).strip())
            pieces = pieces[length:]
    return groups


def _bar(text: str, names: set[str]) -> tuple[str, str | float]:
    first, second = parsing.pair(text, "--exceeds")
    is_threshold = second not in names and re.fullmatch(r"[-+]?\.?\d[-+\d.e%]*", second, re.I)
    return first, parsing.number(second, "--exceeds") if is_threshold else second


def _by_category(text: str | None, option: str, posed: Posed) -> Any:
    if text is None:
        return None
    values = parse_shares(text) if option == "--against-shares" else parsing.prior(text, option)
    # The groups of a table may lack an order too, which does not matter here.
    unordered = getattr(posed.problem, "labels", None) in posed.unordered
    if isinstance(values, list) and len(set(values)) > 1 and unordered:
        raise InputError(
            f"The file does not settle the order of the categories, so {option} cannot be a "
            "plain list or ratio. Give it as name=value pairs."
        )
    return values
