"""The three kinds of prior. Each meets the data, draws from itself, and says what it is."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from conjucheck.analytic.conjugate.regression import (
    ConjugateRegression,
    IndependentRegression,
    Reduced,
    Regression,
)
from conjucheck.analytic.integrated.scale_priors import (
    FLAT,
    PowerOfGamma,
    Reference,
    ScalePrior,
    Tilted,
)
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, UnsupportedError, listing
from conjucheck.base.labels import Labels
from conjucheck.base.limits import MIN_PRIOR
from conjucheck.families.family import frozen
from conjucheck.families.independent_priors import read_priors
from conjucheck.families.statements import law, numbers, scipy_laws
from conjucheck.inputs import data as _data

_PROPER = "or give a proper prior, such as {'beta': stats.norm(0, 10), 'sigma': stats.expon()}."


@dataclass(frozen=True)
class NormalInverseGamma:
    """The conjugate prior of a `LinearRegression`.

    The variance sigma² is inverse gamma. Given it, the coefficients are normal, with the covariance
    matrix ``sigma² * covariance``.

    Parameters
    ----------
    mean : number, sequence or mapping
        The prior mean of each coefficient.
    covariance : number, sequence or matrix
        A number or a sequence gives the diagonal.
    shape, scale : float
        The parameters of the variance's prior, as in ``scipy.stats.invgamma``.

    Examples
    --------
    >>> import conjucheck as cc
    >>> prior = NormalInverseGamma(mean=0, covariance=4, shape=2, scale=1)
    >>> cc.LinearRegression([1, 1, 1], [2, 3, 1.5], prior).posterior.marginals.mean[0].round(6)
    np.float64(2.0)
    """

    mean: Any
    covariance: Any
    shape: float
    scale: float


type Update = Callable[[Reduced], Regression]


class RegressionPrior(Protocol):
    """What a regression needs of its prior."""

    kind: str
    # What the regression's log likelihood lacks of the coefficients' prior; None if it is improper.
    log_constant: float | None

    def stored(self) -> object:
        """Return the prior as `read_prior` takes it back from JSON."""

    def statements(self) -> list[str]:
        """Return the prior as a report states it."""

    def update(self, data: Reduced, jacobians: float = 0) -> Regression:
        """Return the regression on these data, with so many extra Jacobians of sigma."""

    def draw(self, rng: np.random.Generator) -> Floats:
        """Return one draw of the coefficients and sigma."""

    def flattened(self) -> dict[str, Update]:
        """Return what makes the regression if some priors are flat, by the names of those."""


def read_prior(given: object, labels: Labels) -> RegressionPrior:
    """Validate any of the three forms of prior."""
    if isinstance(given, Mapping) and set(given) == {"mean", "covariance", "shape", "scale"}:
        given = NormalInverseGamma(**given)
    if isinstance(given, NormalInverseGamma):
        return _Conjugate(given, labels)
    if isinstance(given, Mapping):
        return _Independent(given, labels)
    if isinstance(given, str) and given.strip().lower() == "reference":
        return _Reference(labels)
    raise InputError(
        f"The prior is {given!r:.40}. Give 'reference', a NormalInverseGamma, or a mapping such as "
        "{'beta': stats.norm(0, 10), 'sigma': stats.halfnorm(scale=5)}."
    )


def _tilted(prior: ScalePrior, jacobians: float) -> ScalePrior:
    return Tilted(prior, jacobians) if jacobians else prior


class _Reference:
    kind = "reference"
    log_constant: float | None = None

    def __init__(self, labels: Labels) -> None:
        self._labels = labels

    def stored(self) -> object:
        return self.kind

    def statements(self) -> list[str]:
        return ["flat in beta and in the log of sigma"]

    def update(self, data: Reduced, jacobians: float = 0) -> Regression:
        count = len(self._labels)
        if data.rows <= count + max(jacobians, 0):
            raise InputError(
                f"The posterior is improper: the reference prior needs more rows than predictors, "
                f"and there are {data.rows:,} and {count:,}. Use fewer predictors, {_PROPER}"
            )
        if data.rank < count:
            null = np.linalg.svd(data.unit_root).Vh[-1]
            names = listing(self._labels[at] for at in np.flatnonzero(np.abs(null) > 1e-6))
            raise InputError(
                f"The predictors {names} are collinear, so the posterior is improper under the "
                f"reference prior. Leave one of them out, {_PROPER}"
            )
        if data.is_rounding(abs(data.triangle[-1, -1])):
            raise InputError(
                "The predictors fit y exactly, but for rounding, so the posterior of sigma is "
                "improper under the reference prior. Use data with noise, subtract any large "
                "offset from them, or give a NormalInverseGamma prior."
            )
        prior = _tilted(Reference(), jacobians)
        return ConjugateRegression(data, data.rows - count, prior, -jacobians / 2, 0)

    def draw(self, rng: np.random.Generator) -> Floats:
        raise UnsupportedError(
            "The reference prior is improper, so no data can be simulated from it. Give the "
            "regression a proper prior."
        )

    def flattened(self) -> dict[str, Update]:
        return {"beta and sigma": lambda data: self.update(data, 1)}


class _Conjugate:
    kind = "conjugate"

    def __init__(self, given: NormalInverseGamma, labels: Labels) -> None:
        self._labels = labels
        self._mean = _data.for_each(given.mean, labels, "prior mean", "coefficient")
        self._covariance = frozen(
            _data.positive_definite(given.covariance, labels, "prior covariance")
        )
        self._shape = _data.number(given.shape, "The prior's shape", MIN_PRIOR, 1e8)
        self._scale = _data.number(given.scale, "The prior's scale")
        self._factor = np.linalg.cholesky(self._covariance)
        self.log_constant: float | None = -float(np.log(np.diag(self._factor)).sum())
        self._sigma = PowerOfGamma(self._shape, -2, math.sqrt(self._scale))

    def stored(self) -> object:
        variance = {"shape": self._shape, "scale": self._scale}
        return {"mean": self._mean, "covariance": self._covariance, **variance}

    def statements(self) -> list[str]:
        covariance = f"sigma² * {numbers(self._covariance)}"
        return [
            f"sigma² ~ {law('InverseGamma', shape=self._shape, scale=self._scale)}",
            f"beta ~ Normal(mean {numbers(self._mean)}, covariance {covariance})",
        ]

    def update(self, data: Reduced, jacobians: float = 0) -> Regression:
        root = np.linalg.inv(self._factor.T).T
        both = data.stacked(np.column_stack([root, root @ self._mean]))
        prior = _tilted(self._sigma, jacobians)
        return ConjugateRegression(both, data.rows, prior, self._shape - jacobians / 2, self._scale)

    def draw(self, rng: np.random.Generator) -> Floats:
        sigma = self._sigma.draw_scale(rng)
        spread = self._factor @ rng.standard_normal(len(self._mean))
        return np.append(self._mean + sigma * spread, sigma)

    def flattened(self) -> dict[str, Update]:
        return _Reference(self._labels).flattened()


class _Independent:
    kind = "independent"
    log_constant: float | None = 0.0

    def __init__(self, given: Mapping[str, object], labels: Labels) -> None:
        self._labels = labels
        self._priors = read_priors(given, "beta", "sigma", labels)

    def stored(self) -> object:
        return self._priors.stored("beta", "sigma")

    def statements(self) -> list[str]:
        return scipy_laws(self._priors.stored("beta", "sigma"))

    def update(self, data: Reduced, jacobians: float = 0) -> Regression:
        mean, sd, sigma, _ = self._priors
        return IndependentRegression(data, mean, sd, _tilted(sigma, jacobians))

    def draw(self, rng: np.random.Generator) -> Floats:
        mean, sd, sigma, _ = self._priors
        return np.append(rng.normal(mean, sd), sigma.draw_scale(rng))

    def flattened(self) -> dict[str, Update]:
        mean, sd, *_ = self._priors
        only_sigma: dict[str, Update] = {
            "sigma": lambda data: IndependentRegression(data, mean, sd, FLAT)
        }
        return only_sigma | _Reference(self._labels).flattened()
