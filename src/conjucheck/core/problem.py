"""A model with data whose posterior is known exactly: what every job works on."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, Self

import numpy as np

from conjucheck.core.arrays import Floats, Points
from conjucheck.core.atomic import write_text
from conjucheck.core.documents import SCHEMA, Document, Packed, abridged, json_pieces, plain
from conjucheck.core.errors import InputError, UnsupportedError
from conjucheck.core.faults import Fault
from conjucheck.core.posterior import Marginals, Posterior
from conjucheck.core.records import Cause, Pictures, Question
from conjucheck.core.variables import join, split

if TYPE_CHECKING:
    from pymc import Model

# The classes that a stored problem may name. Defining one adds it; a file never imports any.
FAMILIES: dict[str, type["Problem"]] = {}


class Overview(NamedTuple):
    """What a family adds to the summary of its exact posterior.

    `posterior` names the distribution, as in "Dirichlet(3, 2)". `figures` maps a JSON key to a
    heading and a value for each column. Where `key` is set, the JSON has a list of that name, with
    all that is known of each column.
    """

    title: str
    posterior: str = ""
    figures: Mapping[str, tuple[str, Floats]] = {}
    key: str = ""
    notes: tuple[str, ...] = ()
    pictures: tuple[Pictures, ...] = ()


class StanModel(NamedTuple):
    """A problem as a Stan program.

    Attributes
    ----------
    program : str
        The text of the program.
    data : mapping
        The values of its data block.
    names : mapping
        The program's name for each variable whose own name Stan reserves.

    Examples
    --------
    >>> import conjucheck as cc
    >>> stan = cc.named_problem("wall").stan_model()
    >>> isinstance(stan, StanModel), stan.data["N"], stan.names
    (True, 3, {'upper': 'upper_end'})
    """

    program: str
    data: Mapping[str, object]
    names: Mapping[str, str] = {}


class Problem(ABC):
    """The base class of every family. CONTRIBUTING.md shows how to add one.

    A family must set `posterior` and give its `arguments`. Each further method that it overrides
    opens further jobs to it, and `conjucheck.testing.assert_problem` tests them all.

    Attributes
    ----------
    posterior : Posterior
    log_evidence : float or None
        The log probability of the data under the prior; None under an improper prior.
    prior_marginals : Marginals or None

    Examples
    --------
    >>> import conjucheck as cc
    >>> from scipy import stats
    >>> class NormalMean(cc.Problem):
    ...     def __init__(self, y):
    ...         self.y, size = list(y), len(y) + 1
    ...         self.posterior = cc.Independent({"mu": stats.norm(sum(y) / size, size**-0.5)})
    ...     def arguments(self):
    ...         return {"y": self.y}
    >>> print(cc.compare(NormalMean([1.2, 0.3, 0.8]), "exact", seed=1).verdict)
    pass
    """

    family: ClassVar[str]
    posterior: Posterior
    log_evidence: float | None = None
    prior_marginals: Marginals | None = None

    def __init_subclass__(cls) -> None:
        cls.family = vars(cls).get("family", cls.__name__)
        known = FAMILIES.get(cls.family, cls)
        if known.__module__ == cls.__module__:  # a notebook may define its class again
            FAMILIES[cls.family] = cls

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Problem):
            return NotImplemented
        return self is other or described(self) == described(other)

    def __hash__(self) -> int:
        return hash(json.dumps(described(self), sort_keys=True))

    def __repr__(self) -> str:
        arguments = abridged(self.arguments())
        listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        return f"{self.family}({listed if len(listed) <= 200 else '...'})"

    @abstractmethod
    def arguments(self) -> Mapping[str, object]:
        """Return the numbers, text, arrays and mappings from which `from_arguments` rebuilds it."""

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild a problem. By default, the arguments are the constructor's keywords.

        Parameters
        ----------
        arguments : mapping
            What `arguments` returned, after a round trip through JSON.
        """
        return cls(**arguments)

    def changed(self, **changes: object) -> Self:
        """Return the problem with some of its `arguments` replaced.

        Parameters
        ----------
        **changes
            The new values, by the names that `arguments` gives them.
        """
        return self.from_arguments({**self.arguments(), **changes})

    def to_dict(self) -> Document:
        """Return the problem with all its data, as saved runs store it."""
        return plain(self._entries())

    def _entries(self) -> Mapping[str, object]:
        return {"family": self.family, **self.arguments()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the problem as JSON, for `conjucheck.load_problem` and ``--problem``.

        Parameters
        ----------
        path : path
            The file to write.
        """
        write_text(path, file_pieces(self))

    def to_json(self) -> str:
        """Return the text of the problem's file."""
        return "".join(file_pieces(self))

    def model(self) -> "Model":
        """Return the problem as a new ``pm.Model``.

        Models that differ only in the values of their ``pm.Data`` are compiled once for nutpie.
        """
        self._lacks("PyMC model", "Give your own with model=, or a sampler function")

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""
        self._lacks("Stan program")

    def data(self) -> Mapping[str, np.ndarray]:
        """Return the model's data as a saved run stores them, the observations first."""
        return {}

    @property
    def dim(self) -> int:
        """The number of unconstrained coordinates."""
        self._lacks("unconstrained view")

    def log_density(self, x: Points) -> Points:
        """Return the log posterior of (..., dim) points, Jacobian included, up to a constant.

        Parameters
        ----------
        x : array, shape (..., dim)
            Unconstrained points, from NumPy or JAX.
        """
        self._lacks("unconstrained view")

    def gradient(self, x: Points) -> Points:
        """Return the gradient of `log_density`.

        Parameters
        ----------
        x : array, shape (..., dim)
            Unconstrained points, from NumPy or JAX.
        """
        self._lacks("gradient")

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map (..., dim) points to an array of shape (..., *shape) for each variable.

        Parameters
        ----------
        x : array, shape (..., dim)
            Unconstrained points, from NumPy or JAX.
        """
        self._lacks("unconstrained view")

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Undo `constrain`.

        Parameters
        ----------
        values : mapping
            An array of shape (..., *shape) for each variable, by name.
        """
        self._lacks("unconstrained view")

    def unconstrained_draws(self, size: int, rng: np.random.Generator) -> Floats:
        """Return exact (size, dim) draws. Override it where the variables can underflow.

        Parameters
        ----------
        size : int
            The number of draws.
        rng : Generator
            The source of randomness.
        """
        variables = self.posterior.variables
        return self.unconstrain(split(join(self.posterior.draw(size, rng), variables), variables))

    @property
    def magnitude(self) -> float:
        """The size of the largest terms in a model's log density, which sets its rounding error."""
        return 100 + abs(self.log_evidence or 0)

    def simulate(self, rng: np.random.Generator) -> tuple["Problem", Floats]:
        """Draw the columns from the prior; return a problem with data drawn from them, and them.

        Parameters
        ----------
        rng : Generator
            The source of randomness.
        """
        self._lacks("prior to simulate from", "Use compare or suite")

    def design(self) -> Document:
        """Return what the simulations have in common, as a calibration stores it."""
        return described(self)

    def faults(self, values: Floats | None = None) -> Iterable[Fault]:
        """Return the family's own faults. Given (chain, draw, column) values, also fitted ones.

        Parameters
        ----------
        values : ndarray, shape (chain, draw, column)
            The draws, with a column for each entry of each variable.
        """
        return ()

    def missed_regions(self, values: Floats) -> Iterable[Cause]:
        """Name any known part of the posterior that (chain, draw, column) values never reach.

        Parameters
        ----------
        values : ndarray, shape (chain, draw, column)
            The draws, with a column for each entry of each variable.
        """
        return ()

    def with_prior(self, prior: object) -> "Problem":
        """Return the problem under the prior from ``--prior``.

        Parameters
        ----------
        prior : object
            The new prior, in any form that the constructor takes.
        """
        self._lacks("prior that --prior can set", "Leave it out")

    def questions(self, asked: Mapping[str, Any], ci_prob: float) -> Iterable[Question]:
        """Pose the questions that `conjucheck.ask` was given, by their keywords.

        Parameters
        ----------
        asked : mapping
            The keywords that were given, with their values.
        ci_prob : float
            The probability of each interval.
        """
        self._lacks("questions to ask", "They are for Dirichlet-multinomial counts")

    def facts(self) -> Mapping[str, np.ndarray]:
        """Return the figures that tables show beside each column, such as its count."""
        return {}

    def overview(self) -> Overview:
        """Return what the summary of the exact posterior adds to the moments and intervals."""
        return Overview(self.family)

    def _lacks(self, what: str, remedy: str = "Choose a problem that has one") -> NoReturn:
        raise UnsupportedError(f"This {self.family} problem has no {what}. {remedy}.")


def described(problem: Problem, without: str = "") -> Document:
    """Return a problem as results and baselines store it: with a digest of any large array."""
    return abridged({name: value for name, value in problem._entries().items() if name != without})


def file_pieces(problem: Problem) -> Iterator[str]:
    """Return the text of a problem's file, in pieces of a modest size."""
    arguments = problem.arguments()
    # Never write what cannot be read again. Packed data can, and a trial would copy them twice.
    if not any(isinstance(value, Packed) for value in arguments.values()):
        problem.from_arguments(plain(arguments))
    return json_pieces({"schema": SCHEMA, "family": problem.family, **arguments})


def require_problem(problem: object) -> Problem:
    """Return the problem, or raise `InputError` if it is none."""
    if not isinstance(problem, Problem):
        found = "missing" if problem is None else f"a {type(problem).__name__}"
        raise InputError(
            f"The problem is {found}. Give one such as DirichletMultinomial(counts, prior), or a "
            "mapping from names to SciPy distributions."
        )
    return problem


class Theme(StrEnum):
    """The kinds of difficulty by which named problems are grouped."""

    EASY = "easy"
    SKEW = "skew"
    SCALE = "scale"
    SIZE = "size"
    FUNNEL = "funnel"
    MODES = "modes"
    WALL = "wall"
    MATRIX = "matrix"
    DISCRETE = "discrete"


class NamedProblem(NamedTuple):
    """How to build a problem, what it stresses, and when it is run without being named."""

    build: Callable[[], Problem]
    theme: Theme
    stresses: str
    by_default: bool = False
    on_request: bool = False
