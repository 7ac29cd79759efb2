"""Student's t distribution: the marginal posterior of a mean whose variance is unknown."""

import numpy as np
from scipy.special import betaln, ndtri, stdtr

from conjucheck.analytic.distributions.marginals import Continuous
from conjucheck.base.arrays import Floats, Indices


class StudentT(Continuous):
    """Shifted and scaled t distributions that share their degrees of freedom."""

    def __init__(self, dof: float, centre: Floats, scale: Floats) -> None:
        self._dof = dof
        mean = centre if dof > 1 else np.full(len(centre), np.nan)
        variance = scale**2 * (dof / (dof - 2) if dof > 2 else np.inf)
        kurtosis = np.full(len(centre), 6 / (dof - 4) if dof > 4 else np.inf)
        super().__init__((mean, variance, kurtosis), rough=(centre, scale))

    @property
    def mode(self) -> Floats:
        """The centres."""
        return self._centre[self._columns]

    def _score(self, x: Floats, columns: Indices) -> Floats:
        t = (x - self._centre[columns]) / self._width[columns]
        return -np.sign(t) * ndtri(stdtr(self._dof, -np.abs(t)))

    def _log_density(self, x: Floats, columns: Indices) -> Floats:
        dof = self._dof
        scale = self._width[columns] * np.sqrt(dof)
        fall = (dof + 1) / 2 * np.log1p(((x - self._centre[columns]) / scale) ** 2)
        return -fall - np.log(scale) - betaln(dof / 2, 0.5)
