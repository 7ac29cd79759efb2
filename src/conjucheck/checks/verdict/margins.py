"""Errors of the raw means, variances and quartiles, and how large they could be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from conjucheck.base.arrays import MAX_SCORE, Floats, Indices, Series, blocks
from conjucheck.base.labels import Labels
from conjucheck.base.rounding import Rounding
from conjucheck.checks.worth.longrun import Averages
from conjucheck.checks.worth.mixing import Mixing
from conjucheck.core.findings import Unit
from conjucheck.core.posterior import Marginals, Posterior, Scores, discrete_columns
from conjucheck.results.judgement import Bounds, ErrorEstimate

# One minus the default false-alarm rate.
CONFIDENCE = 0.999

_LEVELS = np.array([0.25, 0.5, 0.75])
# A normal distribution's IQR, in sd.
_NORMAL_IQR = 1.349
# The slope of the quantile function is taken over so much probability on either side.
_WINDOW = 0.05


@dataclass(frozen=True, eq=False)
class Moment:
    """Each column's mean or variance, in exact units.

    An average has an error bar only if its terms have a variance, so the mean needs a second moment
    and the variance a fourth. Where the column is not `raw`, its normal scores stand in for it.
    """

    averages: Averages
    error: Floats
    raw: NDArray[np.bool_]

    @property
    def interval(self) -> Floats:
        """The lower and the upper ends of the confidence intervals."""
        reach = self.averages.critical(1 - CONFIDENCE) * self.error
        return np.stack([self.averages.mean - reach, self.averages.mean + reach])

    def outside(self, low: Floats, high: Floats) -> Floats:
        """Return the p-values of the hypotheses that each lies between these limits."""
        excess = np.maximum(np.maximum(self.averages.mean - high, low - self.averages.mean), 0)
        return self.averages.p_value(excess / self.error)


@dataclass(frozen=True, eq=False)
class Margins:
    """Each column's errors.

    Attributes
    ----------
    shift, mean_error : ndarray
        The error of the mean and its MCSE, in exact sd; NaN where the column has no sd.
    variance, variance_error : ndarray
        The variance about the draws' own mean and its MCSE, as fractions of the exact variance.
    hidden : ndarray
        The error that rounding could hide in either figure: half a step.
    shown : float
        The share of any error that the draws show.
    quartiles : float or None
        A bound that exists under any tails, where the others do not.
    robust : Quartiles or None
        The errors of the columns whose tails are too heavy for those of an sd.
    """

    labels: Labels
    location: Moment
    squares: Moment
    shift: Floats
    variance: Floats
    hidden: Floats
    shown: float
    quartiles: float | None
    robust: "Quartiles | None"

    @property
    def mean_error(self) -> Floats:
        """The MCSE of each raw mean."""
        return np.where(self.location.raw, self.location.error, np.nan)

    @property
    def variance_error(self) -> Floats:
        """The MCSE of each raw variance."""
        return np.where(self.squares.raw, self.squares.error, np.nan)

    @cached_property
    def _table(self) -> Floats:
        """The estimate and the ends of its interval, of shape (statistic, 3, column)."""
        mean, variance = (
            np.vstack([each.averages.mean, each.interval]) for each in (self.location, self.squares)
        )
        both = np.stack([mean, np.sqrt(np.maximum(variance, 0)) - 1]) / self.shown
        return both + np.outer([0, -1, 1], self.hidden)

    @property
    def bounds(self) -> Bounds:
        """The largest error that any column could have.

        That covers the worst true error whenever its own column's interval does, so it needs no
        correction for multiplicity.
        """
        mean, sd = np.abs(self._table).max(axis=(1, 2)).tolist()
        return Bounds(
            mean if self.location.raw.all() and mean < np.inf else None,
            sd if self.squares.raw.all() and sd < np.inf else None,
            CONFIDENCE,
            self.quartiles,
        )

    @cached_property
    def errors(self) -> tuple[ErrorEstimate, ...]:
        """The estimated errors of each column's mean, of each one's sd, and any `robust` ones."""
        kinds = ("mean", Unit.SD, self.location), ("sd", Unit.SD_FRACTION, self.squares)
        return tuple(
            ErrorEstimate(label, statistic, error, low, high, unit if raw else Unit.SCORE)
            for (statistic, unit, moment), rows in zip(kinds, self._table, strict=True)
            for label, raw, (error, low, high) in zip(
                self.labels, moment.raw, rows.T.tolist(), strict=True
            )
        ) + (self.robust.errors(self.shown) if self.robust else ())

    def beyond(self, tolerance: float) -> Floats:
        """Return, for each of the `errors`, the p-value of its being within the tolerance."""
        limit = tolerance + self.hidden
        variances = np.maximum(1 - limit, 0) ** 2, (1 + limit) ** 2
        found = np.append(self.location.outside(-limit, limit), self.squares.outside(*variances))
        return np.append(found, self.robust.beyond(tolerance)) if self.robust else found


def standardise(values: Floats, exact: Marginals) -> Series:
    """Return (variable, chain, draw) values in exact sd from the exact mean, or 0 without an sd."""
    has_sd = _has_sd(exact)
    centre = np.where(has_sd, exact.mean, 0)
    scale = np.where(has_sd, np.sqrt(exact.variance), np.inf)
    standard = np.empty((values.shape[2], *values.shape[:2]), dtype=np.float32)
    for part in range(len(values)) if len(values) < values.shape[1] else [slice(None)]:
        scaled = np.clip((values[part] - centre) / scale, -MAX_SCORE, MAX_SCORE)
        standard[:, part] = np.moveaxis(scaled, -1, 0)
    return standard


def _has_sd(exact: Marginals) -> NDArray[np.bool_]:
    """Tell where there is a variance, and more than rounding leaves of that of a certain value."""
    return np.isfinite(exact.variance) & (np.sqrt(exact.variance) > 1e-15 * np.abs(exact.mean))


def measure_margins(
    values: Floats, posterior: Posterior, scores: Scores, mixing: Mixing, shown: float
) -> Margins:
    """Estimate the error of each column's mean and variance."""
    exact = posterior.marginals
    standard = standardise(values, exact)
    # A value that is nearly certain may be the only one drawn, and then shows no error of its own.
    is_certain = np.ptp(standard, axis=(1, 2)) == 0
    is_certain[is_certain] = np.ptp(scores.marginal[is_certain], axis=(1, 2)) > 0
    has_sd = _has_sd(exact) & ~is_certain
    has_kurtosis = has_sd & np.isfinite(exact.excess_kurtosis)
    clipped = np.maximum(standard.max(axis=(1, 2)), -standard.min(axis=(1, 2))) >= MAX_SCORE
    own = standard.var(axis=(1, 2), dtype=float) if not has_kurtosis.all() else None
    standard[~has_sd] = scores.marginal[~has_sd]
    location = mixing.averages(standard)
    standard[~has_kurtosis] = scores.marginal[~has_kurtosis]
    squares = mixing.averages(standard, lambda x: np.square(x - x.mean((1, 2), keepdims=True)))
    # A fair coin's squares never vary, yet a shift still changes its sd: hence the floor.
    square_variance = np.where(has_kurtosis, np.maximum(exact.excess_kurtosis + 2, 0.1), 2)
    bessel = squares.size / max(squares.size - 1, 1)  # as ArviZ gives a variance
    figures = [location.mean, bessel * (squares.mean if own is None else own)]
    shift, variance = np.where(has_sd & ~clipped, figures, np.nan)
    return Margins(
        posterior.labels,
        Moment(location, location.error(1), has_sd),
        Moment(squares, squares.error(square_variance), has_kurtosis),
        shift,
        variance,
        hidden=scores.rounding / 2,
        shown=shown,
        quartiles=None if has_kurtosis.all() else min(1.0, _quartile_bound(scores, mixing) / shown),
        robust=_measure_quartiles(values, posterior, np.flatnonzero(~has_kurtosis), mixing),
    )


def _quartile_bound(scores: Scores, mixing: Mixing) -> float:
    """Bound the error of the probability below each exact quartile, which always exists."""

    def bound(level: float) -> float:
        below = mixing.averages(scores.marginal, lambda z: z < ndtri(level))
        reach = below.critical(1 - CONFIDENCE) * below.error(level * (1 - level))
        return float(np.max(np.abs(below.mean - level) + reach + scores.rounding / 2))

    return max(map(bound, _LEVELS.tolist()))


@dataclass(frozen=True, eq=False)
class Quartiles:
    """Arrays over the errors of the medians, followed by those of the interquartile ranges (IQR).

    These exist under any tails. Normal scores would understate them, because a heavy tail's scores
    hardly grow with its width.
    `averages` is of their influence functions, and `hidden` is what rounding could add to each.
    """

    labels: Labels
    estimates: Floats
    averages: Averages
    hidden: Floats

    def errors(self, shown: float) -> tuple[ErrorEstimate, ...]:
        """Return the estimates with their intervals, if the draws show this share of any error."""
        reach = self.averages.critical(1 - CONFIDENCE) * self._standard_errors / shown + self.hidden
        kinds = ("median", Unit.ROBUST_SD), ("IQR", Unit.IQR_FRACTION)
        names = [(label, *kind) for kind in kinds for label in self.labels]
        figures = zip((self.estimates / shown).tolist(), reach.tolist(), strict=True)
        return tuple(
            ErrorEstimate(label, statistic, error, error - half, error + half, unit)
            for (label, statistic, unit), (error, half) in zip(names, figures, strict=True)
        )

    def beyond(self, tolerance: float) -> Floats:
        """Return the p-value of each error's being within the tolerance."""
        excess = np.maximum(np.abs(self.estimates) - self.hidden - tolerance, 0)
        return self.averages.p_value(excess / self._standard_errors)

    @property
    def _standard_errors(self) -> Floats:
        return self.averages.error(1e-6)


def _measure_quartiles(
    values: Floats, posterior: Posterior, columns: Indices, mixing: Mixing
) -> Quartiles | None:
    """Estimate the errors of those of the columns whose quartiles move smoothly."""
    columns = columns[~discrete_columns(posterior.variables)[columns]]
    if not len(columns):
        return None
    exact = posterior.marginals.take(columns).quantile(_LEVELS[:, None])
    iqr = exact[2] - exact[0]
    usable = (iqr > 0) & (iqr < np.inf)
    if not usable.any():
        return None
    columns, exact, iqr = columns[usable], exact[:, usable], iqr[usable]
    own = np.moveaxis(values[:, :, columns], 2, 0)
    levels = _LEVELS + np.array([[-_WINDOW], [0], [_WINDOW]])
    below, seen, above = np.quantile(own, levels, axis=(1, 2))
    slopes = np.clip((above - below) / (2 * _WINDOW) / iqr, 0, 1e6)[:, :, None, None]
    influence = np.empty((2, *own.shape), dtype=np.float32)
    for part in blocks(len(own), own[0].size):
        low, middle, high = slopes[:, part] * (own[part] > seen[:, part, None, None])
        influence[:, part] = _NORMAL_IQR * middle, high - low
    errors = (seen - exact) / iqr
    halves = Rounding.of(values[:, :, columns]).step(seen) / 2 / iqr
    return Quartiles(
        tuple(posterior.labels[column] for column in columns),
        np.append(_NORMAL_IQR * errors[1], errors[2] - errors[0]),
        mixing.averages(influence.reshape(-1, *own.shape[1:])),
        np.append(_NORMAL_IQR * halves[1], halves[0] + halves[2]),
    )
