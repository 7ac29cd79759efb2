"""A user's model, in whatever language, as the solver sees it."""

from abc import ABC, abstractmethod

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.variables import Variable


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
