"""The sampled CDF minus the exact one."""

from collections.abc import Sequence

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri

from conjucheck.base.arrays import Floats, Series
from conjucheck.report.plots.canvas import BAND, EXACT, SAMPLED, Picture, legend, panels

_LEVELS = np.linspace(0.01, 0.99, 99)
# A standardised Brownian bridge stays within this, over those levels, 99% of the time.
_SIMULTANEOUS = 3.6


def plot_cdf_error(scores: Series, labels: Sequence[str], chosen: Sequence[str]) -> Picture:
    """Draw a panel for each chosen variable, from its normal scores."""
    figure, each = panels(labels, chosen)
    for index, axes in each:
        gap, band = cdf_error(scores[index])
        axes.fill_between(_LEVELS, -band, band, color=BAND, label="99% band")
        axes.axhline(0, color=EXACT, linewidth=0.6)
        axes.plot(_LEVELS, gap, color=SAMPLED, label="sampled - exact")
        axes.set(xlim=(0, 1), xlabel="exact CDF")
    legend(figure)
    return figure


def cdf_error(scores: Series) -> tuple[Floats, Floats]:
    """Return the difference of the CDFs, and the band's half-width at each level's own ESS."""
    sampled = np.searchsorted(np.sort(scores, axis=None), ndtri(_LEVELS)) / scores.size
    probes = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    below = (scores < ndtri(probes)[:, None, None]).astype(float)
    ess = np.nan_to_num(array_stats.ess(below, method="mean"), nan=len(scores))
    variance = _LEVELS * (1 - _LEVELS) / np.interp(_LEVELS, probes, ess)
    return sampled - _LEVELS, _SIMULTANEOUS * np.sqrt(variance)
