"""A model with data whose posterior is known exactly: what every job works on."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.atomic import write_text
from conjucheck.base.documents import SCHEMA, Document, Packed, abridged, json_pieces, plain
from conjucheck.base.errors import InputError, UnsupportedError, listing
from conjucheck.core.posterior import Marginals, Posterior
from conjucheck.core.variables import join, split

# Users' classes that a stored problem may name. Defining one adds it; a file never imports any.
FAMILIES: dict[str, type["Problem"]] = {}
# In a stored problem, these always stand for the classes that families.registry lists.
RESERVED_FAMILIES = (
    "DirichletMixture",
    "DirichletMultinomial",
    "Distributions",
    "GammaPoisson",
    "HierarchicalNormal",
    "LinearRegression",
    "NormalWishart",
    "ParetoUniform",
    "PoissonChangePoint",
    "SolvedModel",
    "UnsolvedModel",
)

_OWN_PACKAGES = "conjucheck.families.", "conjucheck.solving.", "conjucheck.conditional."

# What a problem lacks without each member of an ability.
_ABILITIES = {
    "model": "PyMC model",
    "stan_model": "Stan program",
    "dim": "unconstrained view",
    "log_density": "unconstrained view",
    "constrain": "unconstrained view",
    "unconstrain": "unconstrained view",
    "faults": "faults of its own",
    "missed_regions": "regions that samplers miss",
    "gradient": "gradient",
    "simulate": "prior to simulate from",
    "with_prior": "prior that --prior can set",
    "questions": "questions of its own",
}
_REMEDIES = {
    "model": "Give your own with model=, or a sampler function",
    "simulate": "Use compare or suite",
    "with_prior": "Leave it out",
}


class Problem(ABC):
    """The base class of every family. CONTRIBUTING.md shows how to add one.

    A family must set `posterior` and give its `arguments`. Nothing may change those once it is
    built. Each further ability, such as ``model`` or ``simulate``, opens further jobs to it:
    ``help(conjucheck.abilities)`` lists them.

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
        if cls.__module__.startswith(_OWN_PACKAGES):
            return
        if cls.family in RESERVED_FAMILIES:
            cls.family = f"user.{cls.family}"
        known = FAMILIES.get(cls.family, cls)
        if known.__module__ == cls.__module__:  # a notebook may define its class again
            FAMILIES[cls.family] = cls

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Problem):
            return NotImplemented
        return self is other or _same(self._compared_by(), other._compared_by())

    def __hash__(self) -> int:
        return hash((self.family, self.posterior.labels))

    def _compared_by(self) -> object:
        """Return what tells this problem from all others."""
        return entries_of(self)

    def _summary(self) -> Mapping[str, object]:
        """Return what results and baselines record of this problem."""
        return entries_of(self)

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
        return plain(self._family_and_arguments())

    def _family_and_arguments(self) -> Mapping[str, object]:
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

    def unconstrained_draws(self, size: int, rng: np.random.Generator) -> Floats:
        """Return exact (size, dim) points. Override it where the variables can underflow.

        Parameters
        ----------
        size : int
            The number of points.
        rng : Generator
            The source of randomness.
        """
        unconstrain = self.unconstrain  # type: ignore[attr-defined]
        variables = self.posterior.variables
        return unconstrain(split(join(self.posterior.draw(size, rng), variables), variables))

    if not TYPE_CHECKING:  # so that a type checker still finds misspelt names

        def __getattr__(self, name):
            # An error inside a property also ends here, and must stay what it is.
            if name in _ABILITIES and not hasattr(type(self), name):
                raise lacking(self, name)
            return object.__getattribute__(self, name)


class _LackingError(UnsupportedError, AttributeError):
    """A suite skips a run that raises this, and `hasattr` takes it for a no."""


def lacking(problem: Problem, member: str) -> UnsupportedError:
    """Return the error for a problem that has no such method."""
    what = _ABILITIES[member]
    remedy = _REMEDIES.get(member, "Choose a problem that has one")
    return _LackingError(f"This {problem.family} problem has no {what}. {remedy}.")


def _same(first: object, second: object) -> bool:
    """Compare arguments by value, whatever holds them, and exactly wherever they are numbers."""
    first, second = (each.array if isinstance(each, Packed) else each for each in (first, second))
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        ours = {str(key): value for key, value in first.items()}  # JSON has no other keys
        theirs = {str(key): value for key, value in second.items()}
        return ours.keys() == theirs.keys() and all(_same(ours[key], theirs[key]) for key in ours)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    for one, other in ((first, second), (second, first)):
        if hasattr(one, "equals"):  # pandas and xarray, whose labels count too
            return type(one) is type(other) and bool(one.equals(other))
    with suppress(ValueError, TypeError):  # ragged, or not numbers
        left, right = np.asarray(first), np.asarray(second)
        if left.dtype.kind in "biuf" and right.dtype.kind in "biuf":
            return np.array_equal(left, right, equal_nan=True)
    is_number = isinstance(first, float) or isinstance(second, float)  # JSON has no infinity
    return not is_number and bool(plain(first) == plain(second))


def entries_of(problem: Problem) -> Mapping[str, object]:
    """Return what `to_dict` does, but leave large arrays as they are where that is possible."""
    if type(problem).to_dict is Problem.to_dict:
        return problem._family_and_arguments()
    return problem.to_dict()


def described(problem: Problem, without: str = "") -> Document:
    """Return a problem as results and baselines store it: with a digest of any large array."""
    return abridged({name: value for name, value in problem._summary().items() if name != without})


def file_pieces(problem: Problem) -> Iterator[str]:
    """Return the text of a problem's file, in pieces of a modest size."""
    arguments = problem.arguments()
    # Never write what cannot be read again. Packed data can, and a trial would copy them twice.
    if not any(isinstance(value, Packed) for value in arguments.values()):
        written = plain(arguments)
        altered = [name for name in arguments if not _same(written[name], arguments[name])]
        again = problem.from_arguments(written).arguments()
        if lost := [name for name in altered if not _same(again.get(name), arguments[name])]:
            raise InputError(
                f"This {problem.family} problem would not come back whole from JSON, which has no "
                f"table and no number that is not finite. Let arguments() give {listing(lost)} as "
                "finite numbers, text, lists or mappings."
            )
    return json_pieces({"schema": SCHEMA, "family": problem.family, **entries_of(problem)})


def require_problem(problem: object) -> Problem:
    """Return the problem, or raise `InputError` if it is none."""
    if isinstance(problem, Problem):
        return problem
    if isinstance(problem, Mapping) or hasattr(problem, "free_RVs"):
        raise InputError("This takes no mapping or model. Give cc.exact(yours).problem instead.")
    found = "missing" if problem is None else f"a {type(problem).__name__}"
    raise InputError(
        f"The problem is {found}. Give one such as DirichletMultinomial(counts, prior), a "
        "model, or a mapping from names to SciPy distributions."
    )
