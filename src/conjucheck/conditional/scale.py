"""The scale on which each column is judged."""

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.posterior import discrete_columns
from conjucheck.core.supports import interval
from conjucheck.solving.chart import Chart

# In steps of 1. A value that is nearly certain is not magnified beyond this.
_LEAST_DISCRETE_SCALE = 0.25


class Scale:
    """Standardises each column, on a logarithm or a logit if it has bounds."""

    def __init__(self, chart: Chart, guides: Floats) -> None:
        self._chart = chart
        self._support = interval(chart.low, chart.high)
        free = self._free(guides)
        low, median, high = np.nanquantile(free, [0.16, 0.5, 0.84], axis=0)
        reach = np.where(high > low, 2.5 * (high - low), np.inf)
        inner = np.clip(free, median - reach, median + reach)
        self.centre = np.nanmean(inner, axis=0)
        least = np.where(discrete_columns(chart.variables), _LEAST_DISCRETE_SCALE, 0)
        spread = np.maximum(np.nanstd(inner, axis=0), least)
        self.spread = np.where(spread > 1e-15 * np.abs(self.centre), spread, 1)

    def _free(self, x: Floats) -> Floats:
        if not self._chart.tangles:
            return x
        return np.clip(self._support.unconstrain(self._chart.constrain(x)), -1e100, 1e100)

    def __call__(self, x: Floats) -> Floats:
        """Return the scores of points of shape (..., dim)."""
        free = self._free(x.reshape(-1, x.shape[-1])).reshape(*x.shape[:-1], -1)
        return (free - self.centre) / self.spread
