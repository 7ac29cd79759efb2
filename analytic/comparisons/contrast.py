"""What differences and ratios of two shares have in common. All work in normal scores."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjucheck.base.arrays import FloatOrArray, Floats, float_or_array
from conjucheck.inputs.arguments import interval_mass, probabilities, real_array


class Contrast(ABC):
    """The distribution of a difference or a ratio of two shares."""

    @property
    @abstractmethod
    def mean(self) -> float:
        """The mean, or infinity if there is none."""

    @property
    @abstractmethod
    def sd(self) -> float:
        """The standard deviation, or infinity if there is none."""

    @abstractmethod
    def _scores(self, x: Floats) -> Floats:
        """Return ``ndtri(cdf(x))``, from the smaller tail."""

    @abstractmethod
    def _at_scores(self, scores: Floats) -> Floats:
        """Invert `_scores`."""

    def cdf(self, x: ArrayLike) -> FloatOrArray:
        """Return the probability of a value of at most ``x``.

        Parameters
        ----------
        x : float or array_like
            Values of the difference or the ratio.
        """
        return float_or_array(special.ndtr(self._scores(real_array(x, "x"))))

    def quantile(self, p: ArrayLike) -> FloatOrArray:
        """Return the value at which the CDF is ``p``; ``inf`` if it is beyond the floats.

        Parameters
        ----------
        p : float or array_like
            Probabilities from 0 to 1.
        """
        return float_or_array(self._at_scores(special.ndtri(probabilities(p))))

    def eti(self, prob: float = 0.95) -> Floats:
        """Return the equal-tailed interval of mass ``prob``.

        Parameters
        ----------
        prob : float
            The probability that is covered, between 0 and 1.
        """
        score = special.ndtri((1 - interval_mass(prob)) / 2)
        return self._at_scores(np.array([score, -score]))


def one_by_one(function: Callable[[float], float], values: Floats) -> Floats:
    """Apply a function of one number to an array."""
    return np.reshape([function(value) for value in values.flat], values.shape)


def invert_score(
    score_at: Callable[[float], float], score: float, bracket: Floats, tolerance: float
) -> float:
    """Find where a rising function gives `score`, or return an infinity if that is outside."""
    from scipy.optimize import brentq  # slow to import, and rarely needed

    @cache  # brentq asks for the ends again
    def miss(point: float) -> float:
        return float(np.clip(score_at(point), -40, 40)) - score

    low, high = bracket
    if miss(low) >= 0:
        return -math.inf
    if miss(high) <= 0:
        return math.inf
    return brentq(miss, low, high, xtol=tolerance, maxiter=500)
