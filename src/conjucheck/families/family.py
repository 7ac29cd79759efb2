"""What the built-in families share."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, wraps
from typing import Any, ClassVar, Self

import numpy as np

from conjucheck.base.arrays import Points
from conjucheck.base.documents import Document
from conjucheck.core.problem import Problem, described
from conjucheck.core.transform import Transform
from conjucheck.inputs.labelled import checked_labels

# Enough of the data to tell problems apart, and few enough to hash at once.
_HASHED = 100


def frozen[Array: np.ndarray](array: Array) -> Array:
    """Make an array of our own read-only."""
    array.flags.writeable = False
    return array


class StoredEntries(dict[str, object]):
    """Observations by label, from a stored problem. Their order holds, whatever the labels say."""


def _freezing(build: Callable[..., None]) -> Callable[..., None]:
    """Return a constructor that freezes the problem, unless a subclass's own has called it."""

    @wraps(build)
    def build_and_freeze(problem: "Family", *args: Any, **kwargs: Any) -> None:
        build(problem, *args, **kwargs)
        problem._is_frozen = type(problem).__init__ is build_and_freeze

    return build_and_freeze


class Family(Problem):
    """A built-in problem. Once it is built, its public attributes cannot change."""

    # The attribute and the argument that hold the observations, if there are any.
    _observed: ClassVar[str] = ""
    _is_frozen = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "__init__" in vars(cls) and cls.__module__.startswith("conjucheck.families."):
            cls.__init__ = _freezing(cls.__init__)  # type: ignore[method-assign]

    def __hash__(self) -> int:
        first_values = (tuple(np.ravel(values)[:_HASHED]) for values in self.data().values())
        return hash((super().__hash__(), *first_values))

    def __setattr__(self, name: str, value: object) -> None:
        self._refuse_change(name)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        self._refuse_change(name)
        super().__delattr__(name)

    def _refuse_change(self, name: str) -> None:
        if self._is_frozen and not name.startswith("_"):
            raise AttributeError(f"A problem cannot change. Make a new one with another {name!r}.")

    def __setstate__(self, state: Mapping[str, object]) -> None:
        # An array comes back writeable from a pickle or a deep copy.
        for name, value in state.items():
            object.__setattr__(
                self, name, frozen(value) if isinstance(value, np.ndarray) else value
            )

    @classmethod
    def from_arguments(cls, arguments: Document) -> Self:
        """Rebuild the problem.

        Parameters
        ----------
        arguments : mapping
            What `arguments` returned, after a round trip through JSON.
        """
        rest = dict(arguments)
        labels = checked_labels(rest.pop("labels"))
        return cls(StoredEntries(zip(labels, rest.pop(cls._observed), strict=True)), **rest)  # type: ignore[call-arg]

    def data(self) -> Mapping[str, np.ndarray]:
        """Return the model's data."""
        return {self._observed: getattr(self, self._observed)} if self._observed else {}

    def design(self) -> Document:
        """Return what simulations have in common: all but the observations."""
        return described(self, without=self._observed)


class Unconstrained(Family):
    """A problem whose variables' supports give it an unconstrained view."""

    # What errors call the coordinates, and the entries of each variable.
    _coordinates: ClassVar[str] = "unconstrained coordinates"
    _nouns: ClassVar[Mapping[str, str]] = {}

    @cached_property
    def _transform(self) -> Transform:
        return Transform(self.posterior.variables, self._coordinates, self._nouns)

    @abstractmethod
    def _log_density(self, parts: Sequence[Points]) -> Points:
        """Return `log_density`, given each variable's coordinates."""

    @abstractmethod
    def _gradient(self, parts: Sequence[Points]) -> Sequence[Points]:
        """Return each variable's part of `gradient`, given its coordinates."""

    @property
    def dim(self) -> int:
        """The number of unconstrained coordinates."""
        return self._transform.dim

    def log_density(self, x: Points) -> Points:
        """Return the log posterior of unconstrained points, Jacobian included, up to a constant.

        Parameters
        ----------
        x : array, shape (..., dim)
            Unconstrained points, from NumPy or JAX.

        Examples
        --------
        >>> import conjucheck as cc
        >>> problem = cc.DirichletMultinomial([3, 1])
        >>> bool(problem.log_density([np.log(2)]) > problem.log_density([0.0]))
        True
        """
        return self._log_density(self._transform.split(x))

    def gradient(self, x: Points) -> Points:
        """Return the gradient of `log_density`.

        Parameters
        ----------
        x : array, shape (..., dim)
            Unconstrained points, from NumPy or JAX.

        Examples
        --------
        >>> import conjucheck as cc
        >>> cc.DirichletMultinomial([3, 1]).gradient([0.0])
        array([1.])
        """
        return self._transform.join(self._gradient(self._transform.split(x)))

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map unconstrained points to an array of shape (..., *shape) for each variable.

        Parameters
        ----------
        x : array, shape (..., dim)
            Unconstrained points, from NumPy or JAX.
        """
        return self._transform.constrain(x)

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Undo `constrain`.

        Parameters
        ----------
        values : mapping
            An array of shape (..., *shape) for each variable, by its name.
        """
        return self._transform.unconstrain(values)
