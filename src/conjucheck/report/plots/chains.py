"""Each chain's path, and how quickly the chains forget where they were."""

from collections.abc import Sequence

import numpy as np
from arviz_stats.base import array_stats
from matplotlib import colormaps

from conjucheck.base.arrays import Floats, Series
from conjucheck.core.posterior import Posterior, discrete_columns
from conjucheck.report.plots.axis import axis_for
from conjucheck.report.plots.canvas import BAND, EXACT, SAMPLED, Picture, legend, panels, positions

_MOST_CHAINS, _MOST_POINTS = 6, 5000


def plot_traces(
    posterior: Posterior, chosen: Sequence[str], draws: Floats, scores: Series
) -> Picture:
    """Draw the chains over the exact 95% interval. Among many, those that are furthest off."""
    own = scores[positions(posterior.labels, chosen)]
    oddness = np.maximum(np.abs(own.mean(axis=2)), np.abs(own).max(axis=2) / 5).max(axis=0)
    chains = np.sort(np.argsort(-oddness)[:_MOST_CHAINS])
    some = f"The {len(chains)} chains that are furthest off, of {len(draws):,}." * (
        len(draws) > len(chains)
    )
    figure, each = panels(posterior.labels, chosen, some)
    for index, axes in each:
        dist = posterior.marginals.take(np.array([index]))
        axes.axhspan(*dist.eti(0.95)[0], color=BAND, label="exact 95% interval")
        for number, chain in enumerate(chains):
            steps = _kept(scores[index, chain])
            # Ever thinner lines, so that a chain does not hide another that it repeats.
            look = {
                "color": colormaps["tab10"](number),
                "linewidth": 0.9 - 0.12 * number,
                "alpha": 0.8,
            }
            axes.plot(steps, draws[chain, steps, index], label=f"chain {chain}", **look)  # type: ignore[arg-type]
        scale = axis_for(dist, may_bend=not discrete_columns(posterior.variables)[index]).scale
        axes.set(xlabel="draw", yscale=scale)
    legend(figure)
    return figure


def _kept(scores: Series) -> np.ndarray:
    """Thin a long chain, but keep its most extreme draws."""
    even = np.arange(0, len(scores), -(-len(scores) // _MOST_POINTS))
    return np.union1d(even, [scores.argmin(), scores.argmax()])


def plot_autocorrelation(scores: Series, labels: Sequence[str], chosen: Sequence[str]) -> Picture:
    """Draw the autocorrelation of the normal scores, averaged over the chains."""
    figure, each = panels(labels, chosen)
    for index, axes in each:
        with np.errstate(all="ignore"):  # a chain that never moves has 1 at every lag
            found = np.nan_to_num(array_stats.autocorr(scores[index].astype(float)), nan=1).mean(0)
        faded = np.flatnonzero(np.abs(found) < 0.05)
        shown = found[
            : min(max(20, 3 * faded[0]) if len(faded) else len(found), len(found) // 2 + 1)
        ]
        noise = 2.58 / np.sqrt(scores[index].size)
        axes.axhspan(-noise, noise, color=BAND, label="99% band of independent draws")
        axes.axhline(0, color=EXACT, linewidth=0.6)
        axes.plot(shown, ".-" if len(shown) < 60 else "-", color=SAMPLED, label="these draws")
        axes.set(
            xlabel="lag, in draws", ylabel="autocorrelation", ylim=(min(shown.min(), 0) - 0.1, 1.05)
        )
        axes.locator_params(axis="x", integer=True, nbins=5)
    legend(figure)
    return figure
