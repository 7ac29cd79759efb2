"""Errors of the median and of the interquartile range (IQR), which exist under any tails.

Normal scores would understate them, because a heavy tail's scores hardly grow with its width.
"""

from dataclasses import dataclass

import numpy as np

from conjucheck.base.arrays import Floats, Indices, blocks
from conjucheck.base.labels import Labels
from conjucheck.base.rounding import Rounding
from conjucheck.checks.longrun import Averages
from conjucheck.checks.mixing import Mixing
from conjucheck.core.findings import Unit
from conjucheck.core.posterior import Posterior, discrete_columns
from conjucheck.results.judgement import ErrorEstimate

_LEVELS = np.array([0.25, 0.5, 0.75])
# A normal distribution's IQR, in sd.
_NORMAL_IQR = 1.349
# The slope of the quantile function is taken over so much probability on either side.
_WINDOW = 0.05


@dataclass(frozen=True, eq=False)
class Quartiles:
    """Arrays over the errors of the medians, followed by those of the IQRs.

    `averages` is of their influence functions, and `hidden` is what rounding could add to each.
    """

    labels: Labels
    estimates: Floats
    averages: Averages
    hidden: Floats

    def errors(self, confidence: float, shown: float) -> tuple[ErrorEstimate, ...]:
        """Return the estimates with their intervals, if the draws show this share of any error."""
        reach = self.averages.critical(1 - confidence) * self._standard_errors / shown + self.hidden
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


def measure_quartiles(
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
