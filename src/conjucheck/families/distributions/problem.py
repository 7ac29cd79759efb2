"""Named scalar variables, each with an exact SciPy distribution."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import optimize, stats
from scipy.special import ndtri_exp

from conjucheck.core.errors import InputError
from conjucheck.core.posterior import MAX_SCORE, Floats, Scores, locate
from conjucheck.core.records import Finding
from conjucheck.core.rounding import Rounding, held_noise, noise_for, score_between


class ScalarTarget:
    """Exact marginals only: how the variables depend on each other is unknown, so not judged."""

    def __init__(self, distributions: Mapping[str, Any]) -> None:
        if not distributions:
            raise InputError("No variables to check. Give {name: scipy.stats distribution}.")
        self.labels = tuple(distributions)
        self.marginals = ScalarMarginals([_law(*entry) for entry in distributions.items()])

    def flaws(self, values: Floats) -> list[Finding]:
        """Say where the draws leave the support by more than their rounding explains."""
        outside = np.empty(values.shape, dtype=bool)
        for index, law in enumerate(self.marginals.laws):
            column = values[:, :, index]
            slack = Rounding.of(column[:, :, None]).step(column) / 2
            outside[:, :, index] = (column + slack < law.low) | (column - slack > law.high)
        return locate(outside, "Values outside the support", values, self.labels)

    def scores(self, values: Floats) -> Scores:
        """Score each variable; rounded values get a score from the interval they stand for."""
        chains, draws, count = values.shape
        marginal, steps = np.empty((count, chains, draws), dtype=np.float32), np.empty(count)
        rng = noise_for(values)
        for index, law in enumerate(self.marginals.laws):
            column = values[:, :, index].reshape(1, -1)
            rounding = Rounding.of(column.T)
            low, high = rounding.cells(column)
            # The doubles next to a bound can hold real mass, which half a step would round away.
            low = np.where(column >= law.high, np.minimum(low, np.nextafter(column, -np.inf)), low)
            high = np.where(column <= law.low, np.maximum(high, np.nextafter(column, np.inf)), high)
            ends = law.score(np.concatenate([low, high])).reshape(2, chains, draws)
            noise = partial(held_noise, values[:, :, index], rng=rng)
            marginal[index] = score_between(ends[0], ends[1], noise)
            steps[index] = rounding.step(np.atleast_1d(law.quantile(0.5)))[0] / law.scale
        return Scores(marginal, marginal[:0], (), steps, marginal_only=self.labels)


class _Law:
    """One continuous distribution, from either of SciPy's two interfaces."""

    def __init__(self, distribution: Any) -> None:
        frozen = hasattr(distribution, "ppf")
        self.cdf, self.log_density = distribution.cdf, distribution.logpdf
        self._log_cdf = distribution.logcdf
        self._log_sf = distribution.logsf if frozen else distribution.logccdf
        self._guess = distribution.ppf if frozen else distribution.icdf
        self.low, self.high = distribution.support()
        self.mean = distribution.mean()
        self.variance = distribution.var() if frozen else distribution.variance()
        self.excess_kurtosis = (
            distribution.stats("k") if frozen else distribution.moment(4, kind="standardized") - 3
        )

    @cached_property
    def scale(self) -> float:
        if np.isfinite(self.variance):
            return float(np.sqrt(self.variance))
        return (self.quantile(0.84) - self.quantile(0.16)) / 2

    def score(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            below, above = self._log_cdf(x), self._log_sf(x)
        scores = np.where(below < above, ndtri_exp(below), -ndtri_exp(above))
        return np.clip(scores, -MAX_SCORE, MAX_SCORE)

    def quantile(self, p: float) -> float:
        """Trust SciPy's quantile only where its CDF agrees: ``beta.ppf`` can be far off."""
        guess = float(self._guess(p))
        if not 0 < p < 1 or abs(self.cdf(guess) - p) < 1e-9:
            return guess
        low, high = np.clip([self.low, self.high], -1e300, 1e300)
        return optimize.brentq(lambda x: self.cdf(x) - p, low, high, xtol=1e-320, maxiter=5000)

    def hdi(self, prob: float) -> list[float]:
        def ends(start: float) -> list[float]:
            return [self.quantile(start), self.quantile(min(start + prob, 1))]

        def width(start: float) -> float:
            return float(np.diff(ends(start))[0])

        def imbalance(start: float) -> float:
            return float(np.diff(self.log_density(ends(start)))[0])

        starts = (1 - prob) * np.concatenate(
            [[0, 1e-9], np.linspace(0, 1, 21)[1:-1], [1 - 1e-9, 1]]
        )
        best = int(np.argmin([width(start) for start in starts]))
        before, after = starts[max(best - 1, 1)], starts[min(best + 1, len(starts) - 2)]
        if imbalance(before) > 0 > imbalance(after):
            return ends(optimize.brentq(imbalance, before, after, xtol=1e-14))
        return ends(starts[best])


def _law(name: str, distribution: Any) -> _Law:
    frozen = isinstance(getattr(distribution, "dist", None), stats.rv_continuous)
    modern = any(
        kind.__name__ in ("ContinuousDistribution", "Mixture")
        for kind in type(distribution).__mro__
    )
    if not (frozen or modern):
        raise InputError(
            f"The exact answer for {name!r} is a {type(distribution).__name__}. Give a continuous "
            "SciPy distribution with its parameters, such as scipy.stats.norm(1.2, 0.3)."
        )
    law = _Law(distribution)
    if np.ndim(law.mean) or np.isnan(law.low):
        raise InputError(f"The distribution of {name!r} needs one valid number for each parameter.")
    return law


class ScalarMarginals:
    """Several distributions that answer as one vectorised distribution."""

    def __init__(self, laws: list[_Law]) -> None:
        self.laws = laws
        self.mean, self.variance, self.excess_kurtosis = np.array(
            [[law.mean, law.variance, law.excess_kurtosis] for law in laws], dtype=float
        ).T

    def cdf(self, x: Any, /) -> Floats:
        """Return the CDF; the last axis of `x` runs over the variables."""
        return self._each("cdf", x)

    def log_density(self, x: Any, /) -> Floats:
        """Return the log density; the last axis of `x` runs over the variables."""
        return self._each("log_density", x)

    def quantile(self, p: Any, /) -> Floats:
        """Return quantiles; the last axis of `p` runs over the variables."""
        return np.vectorize(_Law.quantile, otypes=[float])(np.array(self.laws), p)

    def eti(self, prob: float, /) -> Floats:
        """Return the ends of the equal-tailed intervals."""
        return self.quantile([[(1 - prob) / 2], [(1 + prob) / 2]]).T

    def hdi(self, prob: float, /) -> Floats:
        """Return the ends of the shortest intervals."""
        return np.array([law.hdi(prob) for law in self.laws])

    def _each(self, method: str, x: Any) -> Floats:
        points, _ = np.broadcast_arrays(x, self.mean)
        results = [getattr(law, method)(points[..., i]) for i, law in enumerate(self.laws)]
        return np.stack(results, axis=-1)
