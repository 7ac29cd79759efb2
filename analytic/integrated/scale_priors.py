"""Priors of a standard deviation, on the unconstrained coordinate that a sampler works in."""

import math
from abc import ABC, abstractmethod

import numpy as np

from conjucheck.analytic.distributions.log_gammas import log_gammas
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI, log_gamma_rest
from conjucheck.base.arrays import Points, library_of
from conjucheck.core.supports import POSITIVE, Between, Support


class ScalePrior(ABC):
    """The coordinate u is the log of the scale or, between two bounds, its logit.

    The methods that take `Points` also take JAX's arrays.
    """

    support: Support = POSITIVE
    bounds = 0.0, math.inf

    @abstractmethod
    def log_density(self, u: Points) -> Points:
        """Return the log density of the coordinate."""

    def gradient(self, u: Points) -> Points:
        """Return the slope of `log_density`, for a prior that a problem can have."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator) -> float:
        """Return one draw of the coordinate, for a proper prior."""
        raise NotImplementedError

    def draw_scale(self, rng: np.random.Generator) -> float:
        """Return one draw of the scale."""
        return float(self.support.constrain(self.draw(rng)))

    def stretch(self, u: Points) -> Points:
        """Return the slope of the scale's logarithm."""
        return 1.0


class PowerOfGamma(ScalePrior):
    """``(scale / unit) ** power`` has a Gamma distribution with this shape and a rate of 1."""

    def __init__(self, shape: float, power: float, unit: float) -> None:
        self._shape = shape
        self._power = power
        self._peak = math.log(unit) + math.log(shape) / power
        self._height = math.log(abs(power)) - float(log_gamma_rest(np.array(shape)))

    def log_density(self, u: Points) -> Points:
        """Return the log density of the coordinate."""
        offset = self._power * (u - self._peak)
        return self._height - self._shape * (library_of(u).expm1(offset) - offset)

    def gradient(self, u: Points) -> Points:
        """Return the slope of `log_density`."""
        return -self._shape * self._power * library_of(u).expm1(self._power * (u - self._peak))

    def draw(self, rng: np.random.Generator) -> float:
        """Return one draw of the coordinate."""
        log_gamma = log_gammas(np.array([self._shape]), 1, rng).item()
        return self._peak + (log_gamma - math.log(self._shape)) / self._power


class HalfCauchy(ScalePrior):
    """The half-Cauchy distribution with this median."""

    def __init__(self, median: float) -> None:
        self._peak = math.log(median)

    def log_density(self, u: Points) -> Points:
        """Return the log density of the coordinate."""
        return math.log(2 / math.pi) - library_of(u).logaddexp(u - self._peak, self._peak - u)

    def gradient(self, u: Points) -> Points:
        """Return the slope of `log_density`."""
        return library_of(u).tanh(self._peak - u)

    def draw(self, rng: np.random.Generator) -> float:
        """Return one draw of the coordinate."""
        return self._peak + math.log(abs(rng.standard_cauchy()))


class LogNormal(ScalePrior):
    """The log of the scale is normal, about the log of this median."""

    def __init__(self, sd: float, median: float) -> None:
        self._peak = math.log(median)
        self._sd = sd

    def log_density(self, u: Points) -> Points:
        """Return the log density of the coordinate."""
        return -(((u - self._peak) / self._sd) ** 2) / 2 - math.log(self._sd) - LOG_ROOT_TWO_PI

    def gradient(self, u: Points) -> Points:
        """Return the slope of `log_density`."""
        return (self._peak - u) / self._sd**2

    def draw(self, rng: np.random.Generator) -> float:
        """Return one draw of the coordinate."""
        return rng.normal(self._peak, self._sd)


class Uniform(ScalePrior):
    """The uniform distribution between two bounds."""

    def __init__(self, low: float, high: float) -> None:
        self.support = Between(low, high)
        self.bounds = low, high
        self._width = high - low

    def log_density(self, u: Points) -> Points:
        """Return the log density of the coordinate."""
        return self.support.log_jacobian(u) - np.log(self._width)

    def gradient(self, u: Points) -> Points:
        """Return the slope of `log_density`."""
        return self.support.gradient(u, 0.0)

    def draw(self, rng: np.random.Generator) -> float:
        """Return one draw of the coordinate."""
        return rng.logistic()

    def stretch(self, u: Points) -> Points:
        """Return the slope of the scale's logarithm."""
        return library_of(u).exp(self.support.log_jacobian(u)) / self.support.constrain(u)


class Reference(ScalePrior):
    """The improper prior that is flat in the log of the scale."""

    def log_density(self, u: Points) -> Points:
        """Return 0."""
        return 0 * u

    def gradient(self, u: Points) -> Points:
        """Return 0."""
        return 0 * u


class Tilted(ScalePrior):
    """What a prior amounts to when the Jacobian of its coordinate is counted `extra` more times."""

    def __init__(self, prior: ScalePrior, extra: float) -> None:
        self._prior = prior
        self._extra = extra
        self.support = prior.support
        self.bounds = prior.bounds

    def log_density(self, u: Points) -> Points:
        """Return the log density of the coordinate, up to a constant."""
        return self._prior.log_density(u) + self._extra * self.support.log_jacobian(u)


# What Stan and PyMC's HalfFlat give a scale that has no prior.
FLAT = Tilted(Reference(), 1)
