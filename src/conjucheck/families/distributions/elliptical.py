"""The multivariate normal and t distributions, judged jointly."""

from dataclasses import replace

import numpy as np
from scipy import linalg, special, stats

from conjucheck.base.arrays import MAX_SCORE, Floats, Indices, Seed, Series, Size
from conjucheck.base.errors import InputError
from conjucheck.base.rounding import Rounding
from conjucheck.core.findings import Finding
from conjucheck.core.posterior import CoarseScores, Scores, locate
from conjucheck.core.variables import Variable
from conjucheck.families.distributions.marginals import SciPyMarginals
from conjucheck.families.univariate import Univariate

# Rounding to this many conditional sd adds 1e-4 to a variance, which no allowed run can show.
_COARSE = 0.03
# An entry follows from the others if they leave it this share of its variance.
_DETERMINED = 1e-12
# In sd: well above what that share leaves, and what arithmetic in float32 does.
_PLANE_SLACK = 1e-4


class Elliptical(Univariate):
    """A multivariate t with this centre and scale matrix; with infinite `df`, a normal.

    Under a singular matrix, some entries are free, and the rest must follow from them.
    """

    def __init__(self, variable: Variable, centre: Floats, scale: Floats, df: float) -> None:
        for what, values in (("mean", centre), ("covariance", scale)):
            if not np.isfinite(values).all():
                raise InputError(
                    f"The {what} of {variable.name!r} holds {values[~np.isfinite(values)][0]}. "
                    "Give finite numbers."
                )
        self._centre = np.array(centre)
        self._df = df
        self._sd = np.sqrt(np.diag(scale))
        if not self._sd.all():
            raise InputError(
                f"{variable.labels[self._sd.argmin()]} has no spread under the covariance of "
                f"{variable.name!r}. Leave constants out."
            )
        self._free = _free_entries(scale / np.outer(self._sd, self._sd))
        self.is_singular = len(self._free) < len(centre)
        root = linalg.cholesky(scale[np.ix_(self._free, self._free)], lower=True)
        self._whitener = linalg.solve_triangular(root, np.eye(len(root)), lower=True)
        self._root = scale[:, self._free] @ self._whitener.T
        self._root[self._free] = root
        super().__init__(variable, self._marginals(centre, self._sd), independent=False)

    def _marginals(self, centre: Floats, sd: Floats) -> SciPyMarginals:
        dist = stats.norm(centre, sd) if np.isinf(self._df) else stats.t(self._df, centre, sd)
        return SciPyMarginals(dist, discrete=False)

    def difference_of(self, first: int, second: int) -> SciPyMarginals | None:
        """Return the distribution of one entry less another, unless that never varies."""
        sd = np.linalg.norm(self._root[[first]] - self._root[second], axis=1)
        return self._marginals(self._centre[[first]] - self._centre[second], sd) if sd else None

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws, with the entries on a new last axis."""
        rng = np.random.default_rng(seed)
        lead = np.atleast_1d(size).tolist()
        white = rng.standard_normal((*lead, len(self._free)))
        if np.isfinite(self._df):
            white /= np.sqrt(rng.chisquare(self._df, (*lead, 1)) / self._df)
        return self._centre + white @ self._root.T

    def log_density(self, columns: Floats, /) -> Floats:
        """Return the log density of the free entries of (..., column) points."""
        rank = len(self._free)
        white = self._white(columns).reshape(-1, rank)
        standard = stats.multivariate_t.logpdf(white, np.zeros(rank), df=self._df)
        return np.reshape(standard, columns.shape[:-1]) + np.log(np.diag(self._whitener)).sum()

    def flaws(self, values: Floats) -> list[Finding]:
        """Say where the draws leave a singular distribution's plane."""
        if not self.is_singular:
            return []
        misses = values - self._centre - self._white(values) @ self._root.T
        leeway = Rounding.of(values).step(values)
        leeway += _PLANE_SLACK * np.maximum(self._sd, np.abs(values - self._centre))
        leeway += leeway[..., self._free] @ np.abs(self._root @ self._whitener).T
        what = "Values that do not follow from the others, as the singular covariance requires"
        return locate(np.abs(misses) > leeway, what, values, self.labels)

    def scores(self, values: Floats) -> Scores:
        """Score each entry, and each free one given those before it."""
        alone = super().scores(values)
        joint = self._joint_scores(values)
        first, *later = (self.labels[at] for at in self._free)
        names = (first, *(f"{label} given the entries before it" for label in later))
        rounding = Rounding.of(values)
        steps = rounding.step(np.abs(self._centre) + self._sd)[self._free]
        if np.max(np.abs(self._whitener) @ steps) <= _COARSE:
            return replace(alone, joint=joint, joint_names=names, marginal_only=())
        if not later:
            return alone

        def rounded_alike(size: int, rng: np.random.Generator) -> Series:
            return self._joint_scores(rounding.apply(self.draw((1, size), rng)))

        return replace(alone, coarse=(CoarseScores(self.labels, names, joint, rounded_alike),))

    def _white(self, points: Floats) -> Floats:
        return (points - self._centre)[..., self._free] @ self._whitener.T

    def _joint_scores(self, values: Floats) -> Series:
        white = np.clip(np.moveaxis(self._white(values), 2, 0), -MAX_SCORE, MAX_SCORE)
        if np.isfinite(self._df):
            # Given the entries before it, each is a t with one more degree of freedom.
            df = self._df + np.arange(len(white))[:, None, None]
            before = np.cumsum(np.square(white), axis=0) - np.square(white)
            t = white * np.sqrt(df / (self._df + before))
            tail = special.ndtri(special.stdtr(df, -np.abs(t)))
            white = np.clip(-np.sign(t) * tail, -MAX_SCORE, MAX_SCORE)
        return white.astype(np.float32, order="C")


def _free_entries(correlation: Floats) -> Indices:
    """Return entries that determine the rest, by a Cholesky decomposition with pivots."""
    _, pivots, rank, _ = linalg.lapack.dpstrf(correlation, tol=_DETERMINED)
    return np.sort(pivots[:rank] - 1)
