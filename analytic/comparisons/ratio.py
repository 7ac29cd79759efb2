"""The ratio of two shares."""

import math
from dataclasses import dataclass

import numpy as np

from conjucheck.analytic.comparisons.contrast import Contrast
from conjucheck.analytic.distributions import logit_beta
from conjucheck.base.arrays import Floats


@dataclass(frozen=True)
class Ratio(Contrast):
    """The distribution of one share over another (a beta prime), from `Dirichlet.ratio`.

    Attributes
    ----------
    first, second : float
        The shapes of the two shares. The other categories play no part.

    Examples
    --------
    >>> from conjucheck.analytic import Dirichlet
    >>> ratio = Dirichlet({"a": 3, "b": 2, "c": 9}).ratio("a", "b")
    >>> ratio.mean, ratio.sd
    (3.0, inf)
    >>> round(ratio.cdf(1), 6)
    0.3125
    """

    first: float
    second: float

    @property
    def mean(self) -> float:
        """The mean; infinite unless the second shape is above 1."""
        return self.first / (self.second - 1) if self.second > 1 else math.inf

    @property
    def sd(self) -> float:
        """The standard deviation; infinite unless the second shape is above 2."""
        if self.second <= 2:
            return math.inf
        return math.sqrt(self.mean * (self.mean + 1) / (self.second - 2))

    @property
    def _shapes(self) -> tuple[Floats, Floats]:
        return np.asarray(self.first, dtype=float), np.asarray(self.second, dtype=float)

    def _scores(self, x: Floats) -> Floats:
        # The log of the ratio is the logit of a Beta with the same shapes.
        with np.errstate(divide="ignore"):
            logit = np.log(np.maximum(x, 0.0))
        return logit_beta.normal_score(*self._shapes, logit)

    def _at_scores(self, scores: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(logit_beta.quantile(*self._shapes, scores))
