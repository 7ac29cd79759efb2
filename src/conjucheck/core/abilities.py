"""What a problem may offer beside its posterior. Each ability opens further jobs to it.

A family declares one by defining its methods. `conjucheck.testing.assert_problem` tests them all.

Examples
--------
>>> import conjucheck as cc
>>> [isinstance(cc.named_problem(name), HasGradient) for name in ("phones", "coal")]
[True, False]
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from conjucheck.base.arrays import Floats, Points
from conjucheck.base.documents import Document
from conjucheck.core.faults import Fault
from conjucheck.core.findings import Cause
from conjucheck.core.problem import Problem, described, lacking
from conjucheck.core.questions import Pictures, Question

if TYPE_CHECKING:
    from pymc import Model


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


CLOSED_FORM = "closed form"
QUADRATURE = "quadrature"


class Setting(NamedTuple):
    """What a report says of its problem. Only a page goes through `priors` and `data`.

    Attributes
    ----------
    title : str
        The kind and the size of the problem, in words that hold for simulated data too.
    basis : str
        How the posterior is known, in a few words such as "closed form".
    likelihood : str
    priors : iterable of str
        A statement for each variable whose prior is known.
    data : iterable of (str, ndarray)
    labels : tuple of str
        The labels of those vectors among the data that have as many entries.
    remark : str
        Sentences on what the rest leaves out.
    """

    title: str
    basis: str = ""
    likelihood: str = ""
    priors: Iterable[str] = ()
    data: Iterable[tuple[str, np.ndarray]] = ()
    labels: tuple[str, ...] = ()
    remark: str = ""


class StanModel(NamedTuple):
    """A Stan program with its data: your own model, or a problem's.

    Attributes
    ----------
    program : str or path
        The text of the program, or its file. ``#include`` looks in that file's folder.
    data : mapping or path, optional
        The values of its data block, or a JSON file of them.
    names : mapping, optional
        The program's name for each variable whose own name Stan reserves.

    Examples
    --------
    >>> import conjucheck as cc
    >>> program = "data {int k;} parameters {real<lower=0> rate;} model {k ~ poisson(rate);}"
    >>> cc.solve(StanModel(program, {"k": 4})).method.split(". ")[0]
    'rate is Gamma(shape 5, rate 1)'
    >>> cc.named_problem("wall").stan_model().names
    {'upper': 'upper_end'}
    """

    # A problem's own has text and a mapping, and only `solve` takes the paths.
    program: Any
    data: Any = None
    names: Mapping[str, str] = {}


@runtime_checkable
class HasModel(Protocol):
    """It can be sampled by PyMC."""

    def model(self) -> "Model":
        """Return a ``pm.Model``. Those that differ only in ``pm.Data`` are compiled once."""


@runtime_checkable
class HasStanModel(Protocol):
    """It can be sampled by Stan, and exported."""

    def stan_model(self) -> StanModel:
        """Return the problem as a Stan program with its data."""


@runtime_checkable
class HasTransform(Protocol):
    """Its variables map to unconstrained points of shape (..., dim), from NumPy or JAX."""

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map points to an array of shape (..., *shape) for each variable."""

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Undo `constrain`."""


@runtime_checkable
class HasDensity(HasTransform, Protocol):
    """It can be sampled by anything that takes a log density."""

    @property
    def dim(self) -> int:
        """The number of unconstrained coordinates."""

    def log_density(self, x: Points) -> Points:
        """Return the log posterior of points, Jacobian included, up to a constant."""


@runtime_checkable
class HasGradient(HasDensity, Protocol):
    """It can be sampled by anything that takes a log density and its gradient."""

    def gradient(self, x: Points) -> Points:
        """Return the gradient of `log_density`."""


@runtime_checkable
class Simulates(Protocol):
    """It can be calibrated."""

    def simulate(self, rng: np.random.Generator) -> tuple[Problem, Floats]:
        """Draw the columns from the prior; return a problem with data drawn from them, and them."""


@runtime_checkable
class HasFaults(Protocol):
    """It knows ways to go wrong, which can be run on purpose and named as causes."""

    def faults(self, values: Floats | None = None) -> Iterable[Fault]:
        """Return the family's own faults. Given (chain, draw, column) values, also fitted ones."""


@runtime_checkable
class HasRegions(Protocol):
    """It knows parts of its posterior that samplers miss."""

    def missed_regions(self, values: Floats) -> Iterable[Cause]:
        """Name any such part that (chain, draw, column) values never reach."""


@runtime_checkable
class Revises(Protocol):
    """Its posterior was found by a search, which a sampler's draws can show to be incomplete."""

    def in_light_of(self, values: Floats) -> Problem:
        """Return the problem, with any mass that these (chain, draw, column) values have found."""


@runtime_checkable
class KnowsItsDraws(Protocol):
    """It can tell whether draws came from its model, by the log densities that they carry."""

    def mismatch(self, values: Floats, log_densities: Floats) -> float | None:
        """Return how far those are from the model's: 0 if they agree, and None if unknown."""


@runtime_checkable
class TakesPrior(Protocol):
    """Its prior can be set by ``--prior``."""

    def with_prior(self, prior: object) -> Problem:
        """Return the problem under a prior in any form that the constructor takes."""


@runtime_checkable
class AnswersQuestions(Protocol):
    """It works in `conjucheck.ask`."""

    def questions(self, asked: Mapping[str, Any], ci_prob: float) -> Iterable[Question]:
        """Pose the questions that were asked, by their keywords."""


def require[Ability](problem: Problem, ability: type[Ability]) -> Ability:
    """Return the problem as one that has the ability, or raise `UnsupportedError`."""
    if isinstance(problem, ability):
        return problem
    members = sorted(name for name in dir(ability) if not name.startswith("_"))
    raise lacking(problem, next(name for name in members if not hasattr(problem, name)))


# The rest are optional methods that have a plain answer for a problem without them.


def faults_of(problem: Problem, values: Floats | None = None) -> Iterable[Fault]:
    """Return the family's own faults."""
    return problem.faults(values) if isinstance(problem, HasFaults) else ()


def magnitude_of(problem: Problem) -> float:
    """Return ``magnitude``: the size of the log density's largest terms, and so of its rounding."""
    return getattr(problem, "magnitude", None) or 100 + abs(problem.log_evidence or 0)


def design_of(problem: Problem) -> Document:
    """Return ``design()``: what the simulations have in common, as a calibration stores it."""
    return _optional(problem, "design") or described(problem)


def data_of(problem: Problem) -> Mapping[str, np.ndarray]:
    """Return ``data()``: the model's data as a saved run stores them, the observations first."""
    return _optional(problem, "data") or {}


def facts_of(problem: Problem) -> Mapping[str, np.ndarray]:
    """Return ``facts()``: the figures that tables show beside each column, such as its count."""
    return _optional(problem, "facts") or {}


def overview_of(problem: Problem) -> Overview:
    """Return ``overview()``: what the exact summary adds to the moments and intervals."""
    return _optional(problem, "overview") or Overview(problem.family)


def setting_of(problem: Problem) -> Setting:
    """Return ``setting()``: the model, the priors and the data, as a report begins with them."""
    found = _optional(problem, "setting")
    if isinstance(found, Setting):
        return found
    return Setting(problem.family, "posterior that its class gives", data=data_of(problem).items())


def solution_of(problem: Problem) -> Mapping[str, object]:
    """Return ``solution()``: the "method" and the "accuracy" of a solved model's posterior."""
    return _optional(problem, "solution") or {}


def _optional(problem: Problem, name: str) -> Any:
    method = getattr(problem, name, None)
    return method() if callable(method) else None
