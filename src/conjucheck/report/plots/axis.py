"""The axis on which a parameter is drawn: linear, unless its density peaks at an edge."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from conjucheck.base.arrays import Floats
from conjucheck.core.posterior import Marginals, Posterior, discrete_columns

# matplotlib cannot place ticks much closer to an edge than this.
_TINY = 1e-200
_NEARLY_ONE = 1 - 1e-14


class Axis(NamedTuple):
    """matplotlib's name of the scale, the map to a place along it and back, and its two ends."""

    scale: str
    place: Callable[[Floats], Floats]
    value: Callable[[Floats], Floats]
    low: float
    high: float

    def grid(self, count: int) -> Floats:
        """Return evenly spaced values from end to end."""
        first, last = self.place(np.array([self.low, self.high]))
        return self.value(np.linspace(first, last, count))

    def heights(self, masses: Floats, edges: Floats) -> Floats:
        """Return the density along the axis, given the mass between each pair of edges."""
        return masses / np.diff(self.place(edges))


def column(posterior: Posterior, index: int) -> tuple[Marginals | None, bool]:
    """Return one column's distribution, if it is known, and whether it is discrete."""
    is_discrete = bool(discrete_columns(posterior.variables)[index])
    return posterior.marginals.take(np.array([index])) if posterior.is_known else None, is_discrete


def axis_for_draws(values: Floats, may_bend: bool = True) -> Axis:
    """Return an axis for draws alone. It is logarithmic if they crowd toward 0."""
    least, low, middle, high, most = np.quantile(values, [0.001, 0.02, 0.5, 0.98, 0.999])
    if may_bend and least > _TINY and high - middle > 2 * (middle - low):
        return Axis("log", np.log, np.exp, least / 1.2, most * 1.2)
    margin = max(0.05 * (most - least), 1e-9 * abs(most), 1e-300)
    return Axis("linear", np.asarray, np.asarray, least - margin, most + margin)


def axis_for(dist: Marginals, values: Floats | None = None, may_bend: bool = True) -> Axis:
    """Return an axis for one column that is wide enough for both its draws and its distribution."""
    heavy = not np.isfinite(dist.excess_kurtosis[0])
    levels = np.array([0, 1e-3, 0.02, 0.5, 0.98, 1 - 1e-3, 1])[:, None]
    least, *quantiles, most = dist.quantile(levels)[:, 0]
    with np.errstate(all="ignore"):
        heights = dist.log_density(np.array(quantiles)[:, None])[:, 0]
    axis = Axis("linear", np.asarray, np.asarray, least, most)
    if may_bend and (least, most) == (0, 1) and heights[4] >= heights[3] > heights[2] + 1e-9:
        axis = Axis("logit", logit, expit, 1 - _NEARLY_ONE, _NEARLY_ONE)
    elif may_bend and least >= 0 and heights[0] >= heights[1] - 1e-3 > heights[2]:
        axis = Axis("log", np.log, np.exp, max(least, _TINY), min(most, 1 / _TINY))
    ends = np.array(quantiles)[[1, 3] if heavy and axis.scale == "linear" else [0, 4]]
    if values is not None:
        ends = np.append(ends, np.quantile(values, [0.02, 0.98]))
    ends = axis.place(np.clip(ends, axis.low, axis.high))
    # With a tiny shape, even the outer quantiles can lie within one rounding step.
    margin = max(0.12 * np.ptp(ends), 1e-9 * np.abs(ends).max(), 1e-300)
    low, high = axis.value(np.array([ends.min() - margin, ends.max() + margin]))
    return axis._replace(low=max(low, axis.low), high=min(high, axis.high))
