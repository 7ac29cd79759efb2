"""The multivariate normal and t distributions, judged jointly."""

from dataclasses import replace

import numpy as np
from scipy import linalg, special, stats

from conjucheck.core.arrays import MAX_SCORE, Floats
from conjucheck.core.errors import InputError
from conjucheck.core.posterior import Scores, Seed, Size
from conjucheck.core.rounding import Rounding
from conjucheck.core.variables import Variable
from conjucheck.families.distributions.marginals import SciPyMarginals
from conjucheck.families.univariate import Univariate

# Rounding to this many conditional sd adds 1e-4 to a variance, which no allowed run can show.
_COARSE = 0.03


class Elliptical(Univariate):
    """A multivariate t with this centre and scale matrix; with infinite `df`, a normal."""

    def __init__(self, variable: Variable, centre: Floats, scale: Floats, df: float) -> None:
        try:
            self._root = linalg.cholesky(scale, lower=True)
        except linalg.LinAlgError:
            raise InputError(
                f"The covariance of {variable.name!r} is singular. Leave out the entries that "
                "follow from the others."
            ) from None
        self._centre, self._df = centre, df
        self._joint = stats.multivariate_t(centre, scale, df)
        sd = np.sqrt(np.diag(scale))
        dist = stats.norm(centre, sd) if np.isinf(df) else stats.t(df, centre, sd)
        super().__init__(variable, SciPyMarginals(dist, discrete=False), independent=False)

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws, with the entries on a new last axis."""
        rng, lead = np.random.default_rng(seed), np.atleast_1d(size).tolist()
        white = rng.standard_normal((*lead, len(self._centre)))
        if np.isfinite(self._df):
            white /= np.sqrt(rng.chisquare(self._df, (*lead, 1)) / self._df)
        return self._centre + white @ self._root.T

    def log_density(self, columns: Floats, /) -> Floats:
        """Return the log density at (..., column) points."""
        rows = columns.reshape(-1, len(self._centre))
        return np.reshape(self._joint.logpdf(rows), columns.shape[:-1])

    def scores(self, values: Floats) -> Scores:
        """Score each entry, and each one given those before it."""
        scores = super().scores(values)
        inverse = linalg.solve_triangular(self._root, np.eye(len(self._root)), lower=True)
        steps = Rounding.of(values).step(np.abs(self._centre) + np.linalg.norm(self._root, axis=1))
        if np.max(np.abs(inverse) @ steps) > _COARSE:
            return scores
        white = np.clip(
            np.moveaxis((values - self._centre) @ inverse.T, 2, 0), -MAX_SCORE, MAX_SCORE
        )
        if np.isfinite(self._df):
            # Given the entries before it, each is a t with one more degree of freedom.
            df = self._df + np.arange(len(white))[:, None, None]
            before = np.cumsum(np.square(white), axis=0) - np.square(white)
            t = white * np.sqrt(df / (self._df + before))
            tail = special.ndtri(special.stdtr(df, -np.abs(t)))
            white = np.clip(-np.sign(t) * tail, -MAX_SCORE, MAX_SCORE)
        first, *later = self.labels
        names = (first, *(f"{label} given the entries before it" for label in later))
        return replace(scores, joint=white.astype(np.float32), joint_names=names, marginal_only=())
