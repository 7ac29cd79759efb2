"""The options that say what the problem is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from typer import Option

from conjucheck.analytic import Dirichlet
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels, positions
from conjucheck.base.limits import SOLVING_TIMEOUT
from conjucheck.cli import parsing
from conjucheck.cli.model_options import ModelReference
from conjucheck.core.abilities import TakesPrior, require
from conjucheck.core.problem import Problem
from conjucheck.families.dirichlet.problem import DirichletMultinomial
from conjucheck.families.registry import PROBLEMS, named_problem
from conjucheck.files import Counts, read_counts
from conjucheck.files.stored.problems import load_problem
from conjucheck.jobs.problems import as_judged

ProblemName = Annotated[
    str | None,
    Option(
        "--problem", metavar="NAME", help="A name from `conjucheck problems`, or a problem file."
    ),
]
_READING_OPTIONS = (
    "column",
    "by",
    "count_column",
    "where",
    "drop",
    "ignore_weights",
    "skip_rows",
    "encoding",
)


@dataclass(frozen=True)
class Posed:
    """A problem, what was assumed in reading it, and the labels whose order is not certain."""

    problem: Problem
    notes: tuple[str, ...] = ()
    unordered: tuple[Labels, ...] = ()


@dataclass(frozen=True)
class ProblemOptions:
    """Counts and a prior, or a model."""

    model: Annotated[
        list[str] | None,
        Option(
            metavar="FILE|NAME", help="Your own model: a Stan program, or module:name in Python."
        ),
    ] = None
    solve_timeout: Annotated[
        float | None, Option(help=f"Seconds allowed for solving it (default: {SOLVING_TIMEOUT:g}).")
    ] = None
    counts: Annotated[
        str | None,
        Option(metavar="LIST", help="The counts, as 180,230,62 or iPhone=180,Android=230."),
    ] = None
    data: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A CSV, TSV or Excel file of counts or answers, or the JSON of a Stan program.",
        ),
    ] = None
    column: Annotated[
        str | None, Option(metavar="NAME", help="The column of --data with the labels or answers.")
    ] = None
    by: Annotated[
        str | None,
        Option(metavar="NAME", help="The column with each row's group, for a table of counts."),
    ] = None
    count_column: Annotated[
        str | None,
        Option(metavar="NAME", help="The column with the counts, or none for one answer a row."),
    ] = None
    where: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=VALUE",
            help="Count only the rows with this value. Repeat it for more values or columns.",
        ),
    ] = None
    drop: Annotated[
        list[str] | None,
        Option(metavar="ANSWER", help="Leave out this answer. Repeat it to leave out several."),
    ] = None
    ignore_weights: Annotated[
        bool,
        Option("--ignore-weights", help="Count without the survey weights that --data has."),
    ] = False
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
        Option(
            help="The Dirichlet prior: a number, a list, name=value pairs, flat "
            "(the default) or jeffreys."
        ),
    ] = None
    prior_mean: Annotated[
        str | None, Option(metavar="LIST", help="The prior's shares, with --prior-size.")
    ] = None
    prior_size: Annotated[float | None, Option(help="How many answers the prior is worth.")] = None

    @property
    def given(self) -> bool:
        """Whether any of the options was used."""
        return self != ProblemOptions()

    def files(self, *names: str | None) -> list[Path | None]:
        """Return the files that `pose` would read for these problems."""
        models = [path for each in self._models() for path in (each.program, each.data)]
        return [
            self.data,
            *models,
            *(Path(name) for name in names if name and is_problem_file(name)),
        ]

    def _models(self) -> list[ModelReference]:
        """Return each ``--model``. Among several, ``--data`` serves the programs that name none."""
        texts = self.model or []
        bare = [ModelReference.of(text, None) for text in texts]
        lacking = [bool(each.program and not each.data) for each in bare]
        takers = lacking if any(lacking) else [True] * len(texts)
        pairs = zip(texts, takers, strict=True)
        return [ModelReference.of(text, self.data if takes else None) for text, takes in pairs]

    @property
    def timeout(self) -> float:
        """The seconds that solving a model may take."""
        return SOLVING_TIMEOUT if self.solve_timeout is None else self.solve_timeout

    def names_two(self, name: str | None) -> bool:
        """Tell whether a ``--model`` stands beside a problem or a second model."""
        others = name is not None or self.counts is not None
        return len(self.model or ()) + others > 1

    def pair(self, name: str | None) -> tuple[Any, Any]:
        """Return the first ``--model``, and the problem or the second model that it should be."""
        models = self._models()
        if not models or len(models) + (name is not None) + (self.counts is not None) != 2:
            raise InputError(
                "Give your model with --model, and what it should agree with: one --problem, "
                "--counts or second --model."
            )
        first, *others = models
        if others:
            self._require_only_models()
            return first.loaded(), others[0].loaded()
        if self.solve_timeout is not None:
            raise InputError("--solve-timeout is for a second --model. Leave it out.")
        return first.loaded(), replace(self, model=None, data=None).pose(name).problem

    def generative(self, name: str | None) -> Any:
        """Return the problem of a calibration, which has no use for a model's solution."""
        if len(self.model or ()) != 1 or name is not None:
            return self.pose(name).problem
        if self.solve_timeout is not None:
            raise InputError("--solve-timeout does not apply to calibrate. Leave it out.")
        self._require_only_models()
        return self._models()[0].loaded()

    def _require_only_models(self) -> None:
        others = replace(self, model=None, data=None, solve_timeout=None)
        if used := [name for name, value in vars(others).items() if value not in (None, [], False)]:
            raise InputError(
                f"--{used[0].replace('_', '-')} does not apply to --model. Leave it out."
            )

    def solved(self) -> dict[str, Problem]:
        """Return the problem of each ``--model``, by the name that a suite gives it."""
        self._require_only_models()
        models = {each.name: each for each in self._models()}
        if len(models) < len(self.model or ()):
            raise InputError(f"Two models have the same name, among {listing(models)}. Rename one.")
        return {name: as_judged(each.loaded(), True, self.timeout) for name, each in models.items()}

    def split_for_draws(self) -> tuple[Self, dict[str, str]]:
        """Set apart the options for `read_draws`: ``--skip-rows`` and ``--encoding``.

        They describe ``--data`` where that is given, and otherwise the files of draws.
        """
        given = {"skip_rows": self.skip_rows, "encoding": self.encoding}
        if self.data is not None and not self.model:
            return self, {}
        reading = {name: value for name, value in given.items() if value is not None}
        return replace(self, skip_rows=None, encoding=None), reading

    def pose(self, name: str | None) -> Posed:
        """Return the problem from just one of `name`, ``--counts``, ``--data`` and ``--model``."""
        if self.model:
            if name is not None or len(self.model) > 1:
                raise InputError(
                    "Give one --model or one --problem. Only compare, check-model and suite take "
                    "several."
                )
            (problem,) = self.solved().values()
            return Posed(problem)
        if self.solve_timeout is not None:
            raise InputError("--solve-timeout is for --model. Leave it out.")
        sources = {"--problem": name, "--counts": self.counts, "--data": self.data}
        if len(used := [option for option, value in sources.items() if value is not None]) != 1:
            found = f"{' and '.join(used)} each give a problem" if used else "There is no problem"
            raise InputError(
                f"{found}. Give one of --counts 180,230, --data FILE, --problem NAME, --model FILE."
            )
        reading = {name: getattr(self, name) for name in _READING_OPTIONS}
        typed = [field for field, value in reading.items() if value not in (None, [], False)]
        if typed and self.data is None:
            option = typed[0].replace("_", "-")
            raise InputError(f"--{option} says how to read a file. Give the file with --data.")
        prior = self._prior()
        if name is not None:
            named = load_problem(name) if is_problem_file(name) else named_problem(name)
            return Posed(named if prior is None else require(named, TakesPrior).with_prior(prior))
        prior = 1 if prior is None else prior
        if self.counts is not None:
            return Posed(DirichletMultinomial(parsing.numbers(self.counts, "--counts"), prior))
        assert self.data
        reading |= {"where": parsing.conditions(self.where or []), "drop": self.drop or ()}
        read = read_counts(self.data, **reading)
        named_only = [*(prior.keys() - read.labels)] if isinstance(prior, Mapping) else []
        if both := positions(self.drop or [], named_only):
            raise InputError(
                f"The prior names {listing(both)}, which --drop leaves out. Take it out of the "
                "prior too."
            )
        try:
            return _from_file(read, prior)
        except InputError as error:
            raise InputError(f"{self.data}: {error}") from error

    def _prior(self) -> parsing.Prior | None:
        if self.prior_mean is None and self.prior_size is None:
            return None if self.prior is None else parsing.prior(self.prior, "--prior")
        if self.prior is not None or self.prior_mean is None or self.prior_size is None:
            raise InputError("Give either --prior, or both --prior-mean and --prior-size.")
        mean = parsing.numbers(self.prior_mean, "--prior-mean")
        alpha = Dirichlet.from_mean(mean, self.prior_size).alpha.tolist()
        return dict(zip(mean, alpha, strict=True)) if isinstance(mean, dict) else alpha


def is_problem_file(name: str) -> bool:
    """Tell the path of a saved problem from a problem's name."""
    return name.lower() not in PROBLEMS and (Path(name).is_file() or Path(name).suffix == ".json")


def _from_file(read: Counts, prior: parsing.Prior) -> Posed:
    labels = list(read.labels)
    notes = read.notes
    ordered = read.ordered
    rows = [dict(zip(labels, row, strict=True)) for row in read.rows or [read.values]]
    if isinstance(prior, Mapping):
        named = list(prior)
        found = positions(labels, named)
        if unknown := [label for label in labels if label not in found]:
            raise InputError(
                f"The prior has no value for {listing(unknown)}. Name every category in it."
            )
        rows = [{named[found[label]]: count for label, count in row.items()} for row in rows]
        if absent := [label for label in named if label not in rows[0]]:
            notes += (
                f"The prior names {listing(absent)}, which the file lacks, so it was counted 0.",
            )
        # Where file and prior each give an order, and they differ, neither can be relied on.
        ordered = not ordered or list(rows[0]) == [label for label in named if label in rows[0]]
        labels = named if ordered else [*rows[0], *absent]
    elif isinstance(prior, list) and len(set(prior)) > 1 and not ordered:
        raise InputError(
            f"The answers come in no order, so the prior {listing(prior)} cannot be matched to "
            f"{listing(labels)}. Name each value, as in --prior {labels[0]}={prior[0]},..."
        )
    rows = [{label: row.get(label, 0) for label in labels} for row in rows]
    counts = dict(zip(read.groups, rows, strict=True)) if read.groups else rows[0]
    unordered: list[Labels] = []
    if not ordered:
        unordered.append(tuple(labels))
    if not read.groups_ordered:
        unordered.append(read.groups)
    return Posed(DirichletMultinomial(counts, prior), notes, tuple(unordered))
