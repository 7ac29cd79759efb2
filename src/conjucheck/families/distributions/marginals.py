"""SciPy's univariate distributions, of either interface, as one vector of marginals."""

import math
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from scipy.special import ndtri_exp

from conjucheck.analytic import Beta
from conjucheck.analytic.distributions.marginals import equal_tailed, shortest, shortest_run
from conjucheck.analytic.numerics.modes import highest_point
from conjucheck.base.arrays import Floats, Indices, Seed, Size
from conjucheck.families.distributions.running_sums import RunningSums, has_formula

# Past this many candidates, the shortest interval of a discrete variable is not given.
_MOST_VALUES = 1_000_000
# A smaller tail may have lost digits as 1 minus the other.
_SMALL_TAIL = 1e-5

type _Method = Callable[[Floats], Floats]


class SciPyMarginals:
    """One distribution whose parameters may be arrays, with its entries on one last axis."""

    def __init__(self, distribution: Any, discrete: bool) -> None:
        self._distribution = own = distribution
        self.discrete = discrete
        classic = hasattr(own, "ppf")
        self._log_density = own.logpmf if discrete else own.logpdf
        self._sf, self._log_sf = (own.sf, own.logsf) if classic else (own.ccdf, own.logccdf)
        self._ppf, self._isf = (own.ppf, own.isf) if classic else (own.icdf, own.iccdf)
        with np.errstate(all="ignore"):
            kurtosis = own.stats("k") if classic else own.moment(4, kind="standardized") - 3
            variance = own.var() if classic else own.variance()
            figures = np.broadcast_arrays(own.mean(), variance, kurtosis, *own.support())
            self.shape: tuple[int, ...] = figures[0].shape
            self._figures = np.array(figures, dtype=float).reshape(5, -1)
            self._columns = np.arange(self._figures.shape[1])
            self._is_whole = False
            self._sums: RunningSums | None = None
            if discrete and not has_formula(own, "cdf") and np.all(self.support[0] % 1 == 0):
                self._is_whole = True
                self._sums = RunningSums(self.log_density, *self.support)
            elif discrete and not hasattr(getattr(own, "dist", None), "xk"):
                self._is_whole = bool(np.all(self._call(self._ppf, np.array([0.5])) % 1 == 0))
            if not discrete and np.isinf(self._figures[3:]).any():
                # Several of SciPy's formulas give a number for a moment that does not exist.
                lacking = np.array([[1], [2], [4]]) * self._tail_exponent() > 0.9995
                self._figures[:3][lacking & np.isfinite(self._figures[:3])] = np.nan

    def _tail_exponent(self) -> Floats:
        """Return e where the far quantiles grow as p ** -e, and 0 where they follow no power."""
        levels = np.array([[0.5], [1e-6], [1e-9], [1e-12]])
        found = np.zeros(len(self._columns))
        for quantile in (self._ppf, self._isf):
            median, *far = self._call(quantile, levels)
            near, further = np.diff(np.log(np.abs(far - median)), axis=0) / math.log(1e3)
            found = np.fmax(found, np.where(np.abs(further - near) < 0.01, further, 0))
        return found

    @property
    def mean(self) -> Floats:
        """The means."""
        return self._figures[0, self._columns]

    @property
    def variance(self) -> Floats:
        """The variances."""
        return self._figures[1, self._columns]

    @property
    def excess_kurtosis(self) -> Floats:
        """The excess kurtoses."""
        return self._figures[2, self._columns]

    @property
    def support(self) -> tuple[Floats, Floats]:
        """The least and the greatest possible values."""
        return self._figures[3, self._columns], self._figures[4, self._columns]

    def take(self, columns: Indices, /) -> "SciPyMarginals":
        """Return the distributions of some of the columns."""
        part = copy(self)
        part._columns = self._columns[columns]
        return part

    def _call(self, method: _Method, x: Floats) -> Floats:
        lead = np.shape(x)[:-1]
        size = self._figures.shape[1]
        whole = np.full((*lead, size), 0.5)
        whole[..., self._columns] = x
        with np.errstate(all="ignore"):
            found = method(whole.reshape((*lead, *self.shape)))
        return np.reshape(found, (*lead, size))[..., self._columns]

    def cdf(self, x: Floats, /) -> Floats:
        """Return the CDF."""
        x = self._floored(x)
        return self._completed(self._tails(x)[0], self._distribution.cdf, x)

    def _tails(self, x: Floats) -> tuple[Floats, Floats] | tuple[None, None]:
        return self._sums.tails(x, self._columns) if self._sums else (None, None)

    def _completed(self, known: Floats | None, method: _Method, x: Floats) -> Floats:
        """Call the method only for what is not `known`, which is NaN there."""
        if known is None:
            return self._call(method, x)
        missing = np.isnan(known)
        if not missing.any():
            return known
        return np.where(missing, self._call(method, np.where(missing, x, np.nan)), known)

    def _floored(self, x: Floats) -> Floats:
        """Keep to whole numbers, between which some of SciPy's discrete CDFs rise or are NaN."""
        return np.floor(x) if self._is_whole else x

    def log_density(self, x: Floats, /) -> Floats:
        """Return the log density, or the log probability of a discrete value."""
        return self._call(self._log_density, x)

    def score(self, x: Floats, /) -> Floats:
        """Return ``ndtri(cdf(x))``, from the smaller tail."""
        x = self._floored(x)
        below, above = self._tails(x)
        if self._sums and has_formula(self._distribution, "sf"):
            above = None  # the formula reaches further into an endless tail
        below = self._log_tail(below, self._distribution.cdf, self._distribution.logcdf, x)
        above = self._log_tail(above, self._sf, self._log_sf, x)
        return np.where(below < above, ndtri_exp(below), -ndtri_exp(above))

    @np.errstate(divide="ignore")
    def _log_tail(self, tail: Floats | None, plain: _Method, log: _Method, x: Floats) -> Floats:
        if tail is None and self.discrete:
            # SciPy may sum for each logarithm even where it has a formula for the tail itself.
            tail = self._call(plain, x)
            tail[tail < _SMALL_TAIL] = np.nan
        return self._completed(None if tail is None else np.log(tail), log, x)

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws, with the columns on a new last axis."""
        own = self._distribution
        rng = np.random.default_rng(seed)
        lead = np.atleast_1d(size).tolist()
        if hasattr(own, "rvs"):
            found = own.rvs((*lead, *self.shape), random_state=rng)
        else:
            found = own.sample(tuple(lead), rng=rng)
        flat = np.asarray(found, dtype=float).reshape(*lead, self._figures.shape[1])
        return flat[..., self._columns]

    def quantile(self, p: Floats, /) -> Floats:
        """Trust SciPy's quantile only where its CDF agrees: ``beta.ppf`` can be far off."""
        p, _ = np.broadcast_arrays(p, self.mean)
        summed = self._sums.quantile(p, self._columns) if self._sums else None
        guess = np.where(p == 0, self.support[0], self._completed(summed, self._ppf, p))
        if self.discrete:
            return guess
        wrong = (p > 0) & (p < 1) & ~(np.abs(self.cdf(guess) - p) < 1e-9)
        if not wrong.any():
            return guess
        # Bisect over all floats, which are in the order of their bits.
        low, high = (np.full(p.shape, sign * np.float64(1e300).view(np.int64)) for sign in (-1, 1))
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            is_below = self.cdf(np.copysign(np.abs(middle).view(np.float64), middle)) < p
            low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
        return np.where(wrong, np.copysign(np.abs(high).view(np.float64), high), guess)

    def eti(self, prob: float, /) -> Floats:
        """Return the ends of the equal-tailed intervals."""
        return equal_tailed(self, prob)

    def hdi(self, prob: float, /) -> Floats:
        """Return the ends of the shortest intervals."""
        if self.discrete:
            return np.array([dist._discrete_hdi(prob) for dist in self._singles()])
        return shortest(self, prob)

    @property
    def mode(self) -> Floats:
        """The highest point of each density, or the most probable value."""
        if not self.discrete:
            return highest_point(self, self.quantile(np.linspace(0, 1, 201)[1:-1, None]))
        listed = (dist._listed(1e-4) for dist in self._singles())
        return np.array(
            [values[masses.argmax()] if len(values) else np.nan for values, masses in listed]
        )

    def _singles(self) -> list["SciPyMarginals"]:
        return [self.take(np.array([at])) for at in range(len(self._columns))]

    def _listed(self, beyond: float) -> tuple[Floats, Floats]:
        """Return a discrete column's values, but for so much mass above, with their masses."""
        first, last = self.quantile(np.array([[1e-12], [1 - beyond]]))[:, 0]
        if not last - first <= _MOST_VALUES / self._figures.shape[1] ** 0.5:
            return np.empty(0), np.empty(0)
        listed = getattr(getattr(self._distribution, "dist", None), "xk", None)
        values = (
            np.arange(first, last + 1) if listed is None else listed - listed[0] + self.support[0]
        )
        return values, np.exp(self.log_density(values[:, None])[:, 0])

    def _discrete_hdi(self, prob: float) -> tuple[float, float]:
        values, masses = self._listed((1 - prob) / 1e4)
        if not len(values):
            return np.nan, np.nan
        return shortest_run(values, self.cdf(values[:, None])[:, 0], masses, prob)


class BetaMarginals(Beta):
    """A vector of our own Beta distributions, able to score and draw."""

    support = 0.0, 1.0

    def score(self, x: Floats, /) -> Floats:
        """Return ``ndtri(cdf(x))``, from the smaller tail."""
        inside = np.clip(x, 0, 1)
        with np.errstate(divide="ignore"):
            return np.asarray(self.normal_score(np.log(inside) - np.log1p(-inside)))

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws, with the columns on a new last axis."""
        shape = (*np.atleast_1d(size).tolist(), np.size(self.a))
        return np.random.default_rng(seed).beta(self.a, self.b, shape)
