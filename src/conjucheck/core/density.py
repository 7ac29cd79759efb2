"""A user's model, in whatever language, as the solver sees it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import StrEnum
from typing import Protocol

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.core.variables import Variable

type Arrays = Mapping[str, np.ndarray]

# A log density that is this far off at 4 sd moves the mean by about 0.01 sd.
INVISIBLE = 0.05


class Measure(StrEnum):
    """What a likelihood takes its observations as. Only evidences of one kind can be compared."""

    CONTINUOUS = "continuous values"
    CENSORED = "censored values"
    COUNTS = "discrete values"
    SHARES = "counts with a given total"


class Simulator(Protocol):
    """A model that can make its own data."""

    def simulate(self, seed: int) -> tuple[Arrays, Arrays]:
        """Return the free variables and the observed ones by name, drawn from the prior."""

    def given(self, data: Arrays) -> object:
        """Return the model with these observations in place of its own."""

    def log_likelihood(self, data: Arrays, values: Mapping[str, Floats]) -> Floats:
        """Return the log likelihood of the data at each of up to 100 (point, *shape) values."""


class Density(ABC):
    """A log density of unconstrained points, in batches of shape (point, dim).

    Each variable's coordinates follow those of the one before. A discrete value is its own
    coordinate. The Jacobian is included, and the log density is minus infinity wherever the model
    has none.

    Attributes
    ----------
    language : str
    variables : tuple of Variable
        The free variables. Their supports are found from `constrain`, and need not be stated.
    sizes : tuple of int
        The number of coordinates of each.
    start : ndarray, shape (dim,)
        Where the model's own sampler would begin.
    has_gradient : bool
    no_evidence : str
        Why the integral of the density is not the probability of the data, if it is not.
    is_proper : bool
        Whether the posterior is known to exist.
    is_plain : bool
        Whether the model is known to have no branch or mixture, which could make a hole or a spike.
    simplex_power : float
        The Jacobian of a simplex is the product of its shares, times their number to this power.
    cost : int
        Roughly how many numbers one evaluation computes. A cheap density is searched more densely.
    derived : tuple of str
        The names of what the model computes from its variables.
    """

    language: str
    variables: tuple[Variable, ...]
    sizes: tuple[int, ...]
    start: Floats
    has_gradient: bool = True
    no_evidence: str = ""
    is_proper: bool = False
    is_plain: bool = False
    simplex_power: float = 0.0
    cost: int = 1000
    derived: tuple[str, ...] = ()

    @abstractmethod
    def with_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the log density and its gradient, which is 0 for a discrete coordinate."""

    def log_density(self, x: Floats) -> Floats:
        """Return the log density."""
        return self.with_gradient(x)[0]

    @abstractmethod
    def constrain(self, x: Floats) -> Floats:
        """Return the variables' values, in the shape (point, column)."""

    @abstractmethod
    def unconstrain(self, columns: Floats) -> Floats:
        """Undo `constrain`."""

    def as_sampled(self) -> "Density":
        """Return the density in the coordinates of the model's own sampler, if those differ."""
        return self

    def prior_points(self, size: int, rng: np.random.Generator) -> Floats:
        """Return up to so many draws of the prior, if the language can make any."""
        return np.empty((0, len(self.start)))

    def derived_variable(self, name: str) -> Variable:
        """Return the shape and the labels of one of the `derived` quantities."""
        raise KeyError(name)

    def derive(self, x: Floats, names: tuple[str, ...]) -> Mapping[str, Floats]:
        """Return some of the `derived` quantities, each in the shape (point, *shape)."""
        return {}

    def observations(self) -> Arrays:
        """Return the observed values, or all data if the language does not tell them apart."""
        return {}

    def measure_of(self, name: str) -> Measure:
        """Return what an observed variable is taken as."""
        return Measure.CONTINUOUS

    def log_likelihoods(self, x: Floats) -> Mapping[str, Floats]:
        """Return that of each observation, in the shape (point, observation), if they are known."""
        return {}

    def statement(self, name: str) -> str:
        """Return how the model states a variable's distribution, or an empty string."""
        return ""

    def simulator(self) -> Simulator:
        """Return the model as one that makes its own data, or raise `UnsupportedError`."""
        raise UnsupportedError(
            f"A model in {self.language} gives only a density, so no data can be simulated from "
            "it. Calibration takes a PyMC or a NumPyro model."
        )


class Wrapped(Density):
    """The same density as its `source`. A subclass changes a part of it."""

    def __init__(self, source: Density) -> None:
        self.source = source
        for name in Density.__annotations__:
            setattr(self, name, getattr(source, name))

    def with_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the log density and its gradient."""
        return self.source.with_gradient(x)

    def log_density(self, x: Floats) -> Floats:
        """Return the log density."""
        return self.source.log_density(x)

    def prior_points(self, size: int, rng: np.random.Generator) -> Floats:
        """Return draws of the prior."""
        return self.source.prior_points(size, rng)

    def derived_variable(self, name: str) -> Variable:
        """Return a derived quantity's shape and labels."""
        return self.source.derived_variable(name)

    def observations(self) -> Arrays:
        """Return the observed values."""
        return self.source.observations()

    def measure_of(self, name: str) -> Measure:
        """Return what an observed variable is taken as."""
        return self.source.measure_of(name)

    def statement(self, name: str) -> str:
        """Return how the model states a variable's distribution."""
        return self.source.statement(name)
