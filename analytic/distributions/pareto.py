"""The Pareto distribution: the prior and the posterior of a uniform distribution's upper end."""

import math

import numpy as np
from scipy.special import ndtri_exp

from conjucheck.analytic.distributions.marginals import Continuous
from conjucheck.analytic.numerics.special import log_ratio
from conjucheck.base.arrays import Floats, Indices


class Pareto(Continuous):
    """One distribution, with the probability ``(scale / x) ** shape`` of a value above ``x``."""

    def __init__(self, shape: float, scale: float) -> None:
        self.shape = a = shape
        self.scale = m = scale
        mean = a * m / (a - 1) if a > 1 else np.inf
        variance = (m / (a - 1)) ** 2 * a / (a - 2) if a > 2 else np.inf
        kurtosis = 6 * (a**3 + a**2 - 6 * a - 2) / (a * (a - 3) * (a - 4)) if a > 4 else np.inf
        moments = np.array([mean]), np.array([variance]), np.array([kurtosis])
        self.mode = np.array([m])
        super().__init__(moments, (m, np.inf), (np.zeros(1), np.ones(1)))

    def update(self, y: Floats) -> "Pareto":
        """Return the posterior after observations that are uniform from 0 to the parameter."""
        return Pareto(self.shape + len(y), max(self.scale, float(y.max())))

    def log_evidence(self, y: Floats) -> float:
        """Return the log density of the observations, with this distribution as the prior."""
        after = self.update(y)
        wall = self.shape * math.log(self.scale / after.scale) - len(y) * math.log(after.scale)
        return math.log(self.shape / after.shape) + wall

    def _log_tail(self, x: Floats) -> Floats:
        return -self.shape * log_ratio(x, np.asarray(self.scale))

    def _score(self, x: Floats, columns: Indices) -> Floats:
        return -ndtri_exp(self._log_tail(x))

    def _log_density(self, x: Floats, columns: Indices) -> Floats:
        return np.log(self.shape / x) + self._log_tail(x)

    def _quantile(self, p: Floats, columns: Indices) -> Floats:
        return self.scale * np.exp(-np.log1p(-p) / self.shape)
