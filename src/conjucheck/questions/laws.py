"""The distribution of one number, with how far each of its figures may be off."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI
from conjucheck.base.arrays import Floats
from conjucheck.core.posterior import Marginals
from conjucheck.core.questions import STANDARD_ERRORS

# The families' own quadratures are right to this.
LEAST_ERROR = 1e-8


class Figure(NamedTuple):
    """A value, and how far it may be off."""

    value: float
    error: float = 0.0


@dataclass(frozen=True)
class Law:
    """`error_at` gives the error of a probability. A moment is None where it is not known.

    `draws` is the number of exact draws on which it rests, if it rests on any.
    """

    cdf: Callable[[float], float]
    inverse: Callable[[float], float]
    error_at: Callable[[float], float]
    mean: Figure | None = None
    sd: Figure | None = None
    draws: int = 0

    @classmethod
    def of_column(cls, dist: Marginals, error: float) -> Self:
        """Return the law of a single column, whose normal scores have this error."""
        sd = math.sqrt(dist.variance[0])
        return cls(
            lambda x: float(dist.cdf(np.array([x], dtype=float))[0]),
            lambda p: float(dist.quantile(np.array([p]))[0]),
            lambda p: error_of_score(p, error),
            sd=Figure(sd, error * sd),
        )

    @classmethod
    def of_draws(cls, values: Floats, blur: float, error: float) -> Self:
        """Return the law of independent draws, of which the share `blur` may be misplaced."""
        ordered = np.sort(values)
        count = len(ordered)
        return cls(
            lambda x: float(ordered.searchsorted(x, "right") / count),
            lambda p: float(np.quantile(ordered, p, method="inverted_cdf")),
            lambda p: error_of_share(p, count) + blur + error_of_score(p, error),
            draws=count,
        )

    def above(self, x: float) -> Figure:
        """Return the probability of a value above `x`."""
        p = min(max(1 - self.cdf(x), 0.0), 1.0)
        return Figure(p, self.error_at(p))

    def quantile(self, p: float) -> Figure:
        """Return a quantile. Its error is infinite if too little is known of that tail."""
        value, error = self.inverse(p), self.error_at(p)
        if not error < min(p, 1 - p):
            return Figure(value, math.inf)
        ends = [self.inverse(p + way) for way in (-error, error)]
        return Figure(value, max(0 if end == value else abs(end - value) for end in ends))


def error_of_score(p: float, error: float) -> float:
    """Return how far an error of normal scores moves a probability. Far tails are known less."""
    return error * (math.exp(-(ndtri(p) ** 2) / 2 - LOG_ROOT_TWO_PI) + 0.01) + LEAST_ERROR


def error_of_share(p: float, count: int) -> float:
    """Return the longer arm of Wilson's interval, which stays true where no draw was seen."""
    weight = STANDARD_ERRORS**2 / count
    half = math.sqrt(weight * p * (1 - p) + weight**2 / 4)
    return (half + weight * abs(p - 0.5)) / (1 + weight)
