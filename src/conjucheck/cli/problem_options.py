"""The options that say what the problem is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from typer import Option

from conjucheck.analytic import Dirichlet
from conjucheck.cli import parsing
from conjucheck.core.errors import InputError, listing
from conjucheck.families.dirichlet.named import named_problem
from conjucheck.families.dirichlet.problem import DirichletMultinomial
from conjucheck.files import Counts, read_counts

ProblemName = Annotated[
    str | None, Option("--problem", metavar="NAME", help="A problem from `conjucheck problems`.")
]
_READING_OPTIONS = ("column", "count_column", "skip_rows", "encoding")


@dataclass(frozen=True)
class Posed:
    """A problem, what was assumed in reading it, and whether its categories' order is certain."""

    problem: DirichletMultinomial
    notes: tuple[str, ...] = ()
    ordered: bool = True


@dataclass(frozen=True)
class ProblemOptions:
    """Counts and a prior."""

    counts: Annotated[
        str | None, Option(metavar="LIST", help="180,230,62 or iPhone=180,Android=230.")
    ] = None
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Counts or answers: CSV, TSV or xlsx.")
    ] = None
    column: Annotated[
        str | None, Option(metavar="NAME", help="The column of --data with the labels or answers.")
    ] = None
    count_column: Annotated[
        str | None,
        Option(metavar="NAME", help="The column with the counts, or none for one answer a row."),
    ] = None
    skip_rows: Annotated[
        str | None,
        Option(metavar="N", help="Leave out the file's first N lines, or a range such as 2-3."),
    ] = None
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="The file's encoding if not UTF-8, such as windows-1252."),
    ] = None
    prior: Annotated[
        str | None,
        Option(help="A number, a list, name=value pairs, flat (the default) or jeffreys."),
    ] = None
    prior_mean: Annotated[
        str | None, Option(metavar="LIST", help="The prior's shares, with --prior-size.")
    ] = None
    prior_size: Annotated[float | None, Option(help="How many answers the prior is worth.")] = None

    @property
    def given(self) -> bool:
        """Whether any of the options was used."""
        return self != ProblemOptions()

    def split_for_draws(self) -> tuple[Self, dict[str, str]]:
        """Set apart the options for `read_draws`: ``--skip-rows`` and ``--encoding``.

        They describe ``--data`` where that is given, and otherwise the files of draws.
        """
        given = {"skip_rows": self.skip_rows, "encoding": self.encoding}
        if self.data is not None:
            return self, {}
        reading = {name: value for name, value in given.items() if value is not None}
        return replace(self, skip_rows=None, encoding=None), reading

    def pose(self, name: str | None) -> Posed:
        """Return the problem from exactly one of `name`, ``--counts`` and ``--data``."""
        sources = {"--problem": name, "--counts": self.counts, "--data": self.data}
        if len(used := [option for option, value in sources.items() if value is not None]) != 1:
            found = f"{' and '.join(used)} each give a problem" if used else "There is no problem"
            raise InputError(f"{found}. Give one of --counts 180,230, --data FILE, --problem NAME.")
        reading = {name: getattr(self, name) for name in _READING_OPTIONS}
        for field, value in reading.items():
            if value is not None and self.data is None:
                option = field.replace("_", "-")
                raise InputError(f"--{option} says how to read a file. Give the file with --data.")
        prior = self._prior()
        if name is not None:
            named = named_problem(name)
            counts = dict(zip(named.labels, named.counts.tolist(), strict=True))
            return Posed(named if prior is None else DirichletMultinomial(counts, prior))
        prior = 1 if prior is None else prior
        if self.counts is not None:
            return Posed(DirichletMultinomial(parsing.numbers(self.counts, "--counts"), prior))
        assert self.data
        read = read_counts(self.data, **reading)
        try:
            return _from_file(read, prior)
        except InputError as error:
            raise InputError(f"{self.data}: {error}") from error

    def _prior(self) -> Any:
        if self.prior_mean is None and self.prior_size is None:
            return None if self.prior is None else parsing.prior(self.prior, "--prior")
        if self.prior is not None or self.prior_mean is None or self.prior_size is None:
            raise InputError("Give either --prior, or both --prior-mean and --prior-size.")
        mean = parsing.numbers(self.prior_mean, "--prior-mean")
        alpha = Dirichlet.from_mean(mean, self.prior_size).alpha.tolist()
        return dict(zip(mean, alpha, strict=True)) if isinstance(mean, dict) else alpha


def _from_file(read: Counts, prior: Any) -> Posed:
    counts, notes = dict(zip(read.labels, read.values, strict=True)), read.notes
    if isinstance(prior, Mapping):
        counts = _spelt_as(counts, prior)
        if not set(counts) <= set(prior):
            unknown = listing(label for label in counts if label not in prior)
            raise InputError(f"The prior has no value for {unknown}. Name every category in it.")
        if absent := [label for label in prior if label not in counts]:
            notes += (f"{listing(absent)}: in the prior but not in the file, so counted 0.",)
        # Where file and prior each give an order, and they differ, neither can be relied on.
        agree = not read.ordered or list(counts) == [label for label in prior if label in counts]
        order = prior if agree else [*counts, *absent]
        counts = {label: counts.get(label, 0) for label in order}
        return Posed(DirichletMultinomial(counts, prior), notes, agree)
    if isinstance(prior, list) and len(set(prior)) > 1 and not read.ordered:
        raise InputError(
            f"The answers come in no order, so the prior {listing(prior)} cannot be matched to "
            f"{listing(counts)}. Name each value, as in --prior {next(iter(counts))}={prior[0]},..."
        )
    return Posed(DirichletMultinomial(counts, prior), notes, read.ordered)


def _spelt_as(counts: dict[str, int], labels: Mapping[str, Any]) -> dict[str, int]:
    """Use the prior's spelling for labels that differ from it only in letter case."""
    spelling = {label.casefold(): label for label in labels}
    if len(spelling) < len(labels) or len({label.casefold() for label in counts}) < len(counts):
        return counts
    return {spelling.get(label.casefold(), label): count for label, count in counts.items()}
