"""The options that ask questions about the posterior."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from conjucheck.cli import parsing
from conjucheck.cli.problem_options import Posed
from conjucheck.core.draws import Draws
from conjucheck.core.errors import InputError
from conjucheck.core.records import Answer


@dataclass(frozen=True)
class QuestionOptions:
    """What `conjucheck.ask` takes."""

    group: Annotated[
        list[str] | None,
        Option(metavar="NAME=A+B", help="A sum of categories; other questions may name it."),
    ] = None
    largest: Annotated[bool, Option("--largest", help="P(each category is the largest).")] = False
    exceeds: Annotated[
        list[str] | None, Option(metavar="A,B", help="P(A > B); B is a name or a share.")
    ] = None
    difference: Annotated[list[str] | None, Option(metavar="A,B", help="Summarise A - B.")] = None
    ratio: Annotated[list[str] | None, Option(metavar="A,B", help="Summarise A / B.")] = None
    predict: Annotated[
        str | None, Option(metavar="M|LIST", help="Predict M more answers, or P(these counts).")
    ] = None
    against_shares: Annotated[
        str | None, Option(metavar="LIST", help="The Bayes factor against fixed shares.")
    ] = None
    against_prior: Annotated[
        str | None, Option(metavar="PRIOR", help="The Bayes factor against another prior.")
    ] = None
    prior_sizes: Annotated[
        str | None, Option(metavar="LIST", help="The posterior at other prior sample sizes.")
    ] = None
    weights: Annotated[
        bool, Option("--weights", help="Each mean as a weighted average of prior and data.")
    ] = False

    def answer(
        self, posed: Posed, ci_prob: float, draws: Draws | None = None
    ) -> tuple[Answer, ...]:
        """Return the answers to whatever was asked."""
        if self == QuestionOptions():
            return ()
        from conjucheck.jobs.asking import ask

        labels = posed.problem.posterior.labels
        groups = _groups(self.group or [], labels)
        sizes = parsing.items(self.prior_sizes or "")
        return ask(
            posed.problem,
            draws,
            groups=groups,
            largest=self.largest,
            exceeds=[_bar(text, {*labels, *groups}) for text in self.exceeds or ()],
            difference=[parsing.pair(text, "--difference") for text in self.difference or ()],
            ratio=[parsing.pair(text, "--ratio") for text in self.ratio or ()],
            predict=_by_category(self.predict, "--predict", posed),
            against_shares=_by_category(self.against_shares, "--against-shares", posed),
            against_prior=_by_category(self.against_prior, "--against-prior", posed),
            prior_sizes=[parsing.number(size, "--prior-sizes") for size in sizes],
            weights=self.weights,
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
    is_threshold = second not in names and second.lstrip("-.")[:1].isdigit()
    return first, parsing.number(second, "--exceeds") if is_threshold else second


def _by_category(text: str | None, option: str, posed: Posed) -> Any:
    values = None if text is None else parsing.prior(text, option)
    if isinstance(values, list) and len(set(values)) > 1 and posed.unordered:
        raise InputError(
            f"The categories' order is not settled. Give {option} as name=value pairs."
        )
    return values
