"""Multinomial counts with a Dirichlet prior."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conjucheck.analytic import Dirichlet, make_prior, parse_counts
from conjucheck.core.errors import InputError
from conjucheck.core.posterior import Floats


@dataclass(frozen=True, init=False, repr=False)
class DirichletMultinomial:
    """Counts, a Dirichlet prior, and the exact posterior that follows.

    Parameters
    ----------
    counts : mapping, sequence or pandas.Series
        A whole number for each of two or more categories. A sequence is labelled "1", "2", ...
    prior : number, sequence, mapping, "flat", "jeffreys" or Dirichlet, default 1
        The prior's concentration parameters. A mapping is matched by label.

    Attributes
    ----------
    labels : tuple of str
    counts : ndarray of int64
    prior, posterior : Dirichlet

    Examples
    --------
    >>> problem = DirichletMultinomial({"yes": 14, "no": 86}, prior=[4, 6])
    >>> problem.posterior.marginal("yes").eti().round(4)
    array([0.1009, 0.2379])
    """

    prior: Dirichlet
    posterior: Dirichlet = field(compare=False)
    _counts: tuple[int, ...]

    def __init__(self, counts: object, prior: object = 1) -> None:
        labels, values = parse_counts(counts)
        belief = make_prior(prior, labels or [str(n) for n in range(1, len(values) + 1)])
        object.__setattr__(self, "prior", belief)
        object.__setattr__(self, "posterior", belief.update(values))
        object.__setattr__(self, "_counts", tuple(values.astype(np.int64).tolist()))

    def __repr__(self) -> str:
        if len(self.labels) > 12:
            return f"<DirichletMultinomial of {len(self.labels)} categories>"
        counts = dict(zip(self.labels, self._counts, strict=True))
        return f"DirichletMultinomial({counts}, prior={self.prior.alpha.tolist()})"

    @property
    def labels(self) -> tuple[str, ...]:
        """The categories' names, in the order of every array."""
        return self.prior.labels

    @property
    def counts(self) -> NDArray[np.int64]:
        """The count of each category."""
        return np.array(self._counts, dtype=np.int64)

    @cached_property
    def log_evidence(self) -> float:
        """The log probability of the counts under the prior, multinomial coefficient included."""
        return self.prior.log_evidence(self._counts)

    def model(self) -> Any:
        """Return the problem as a new ``pm.Model``; the shares are the variable ``theta``.

        Examples
        --------
        >>> DirichletMultinomial([3, 2, 1]).model().free_RVs
        [theta]
        """
        from conjucheck.models.dirichlet_multinomial import dirichlet_multinomial

        return dirichlet_multinomial(self.counts, self.prior.alpha, self.labels)

    @property
    def dim(self) -> int:
        """The number of unconstrained coordinates: one fewer than the categories."""
        return len(self.labels) - 1

    def to_simplex(self, x: ArrayLike) -> Floats:
        """Map unconstrained points (..., dim) to shares (..., category).

        The coordinates are the log ratios of each share to the last one.

        Examples
        --------
        >>> DirichletMultinomial([3, 2, 1]).to_simplex([np.log(2), 0])
        array([0.5 , 0.25, 0.25])
        """
        return np.exp(self._log_shares(x))

    def from_simplex(self, theta: ArrayLike) -> Floats:
        """Map shares (..., category) to unconstrained points (..., dim).

        Examples
        --------
        >>> DirichletMultinomial([3, 1]).from_simplex([0.5, 0.5])
        array([0.])
        """
        logs = np.log(_points(theta, self.dim + 1, "shares"))
        return logs[..., :-1] - logs[..., -1:]

    def log_density(self, x: ArrayLike) -> Any:
        """Return the log posterior of unconstrained points, Jacobian included, up to a constant.

        Examples
        --------
        >>> problem = DirichletMultinomial([3, 1])
        >>> bool(problem.log_density([np.log(2)]) > problem.log_density([0.0]))
        True
        """
        return (self._log_shares(x) - self._log_mean) @ self.posterior.alpha

    def gradient(self, x: ArrayLike) -> Floats:
        """Return the gradient of `log_density`.

        Examples
        --------
        >>> DirichletMultinomial([3, 1]).gradient([0.0])
        array([1.])
        """
        expected = self.posterior.concentration * self.to_simplex(x)
        return (self.posterior.alpha - expected)[..., :-1]

    @cached_property
    def _log_mean(self) -> Floats:
        return np.log(self.posterior.mean)

    def _log_shares(self, x: ArrayLike) -> Floats:
        points = _points(x, self.dim, "unconstrained coordinates")
        logits = np.concatenate([points, np.zeros((*points.shape[:-1], 1))], axis=-1)
        return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def _points(values: ArrayLike, size: int, what: str) -> Floats:
    points = np.atleast_1d(np.asarray(values, dtype=float))
    if points.shape[-1] != size:
        raise InputError(f"The points have shape {points.shape}. Give {size} {what} for each.")
    return points


def require_problem(problem: object) -> None:
    """Raise `InputError` unless this is a problem that can be sampled."""
    if not isinstance(problem, DirichletMultinomial):
        raise InputError(f"The problem is a {type(problem).__name__}. Give a DirichletMultinomial.")
