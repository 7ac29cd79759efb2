"""The chains' paths, their autocorrelation, and the errors of their normal scores."""

from collections.abc import Sequence

import numpy as np
from arviz_stats.base import array_stats
from matplotlib import colormaps
from scipy.special import ndtri

from conjucheck.base.arrays import Floats, Series
from conjucheck.core.posterior import Posterior
from conjucheck.report.plots import canvas
from conjucheck.report.plots.axis import axis_for, axis_for_draws, column
from conjucheck.report.plots.canvas import BAND, EXACT, PRIOR, SAMPLED, WIDE, Picture

_MOST_CHAINS = 6
_MOST_POINTS = 5000
_LEVELS = np.linspace(0.01, 0.99, 99)
# A standardised Brownian bridge stays within this, over those levels, 99% of the time.
_SIMULTANEOUS = 3.6
# An error from fewer stretches of the run than this is too noisy to draw.
_STRETCHES = 5


def plot_traces(
    posterior: Posterior, chosen: Sequence[str], draws: Floats, scores: Series
) -> Picture:
    """Draw the chains over the exact 95% interval. Among many, those that are furthest off."""
    own = scores[canvas.positions(posterior.labels, chosen)]
    oddness = np.maximum(np.abs(own.mean(axis=2)), np.abs(own).max(axis=2) / 5).max(axis=0)
    chains = np.sort(np.argsort(-oddness)[:_MOST_CHAINS])
    some = f"The {len(chains)} chains that are furthest off, of {len(draws):,}."
    figure, each = canvas.panels(posterior.labels, chosen, some if len(chains) < len(draws) else "")
    for index, axes in each:
        dist, is_discrete = column(posterior, index)
        axis = axis_for_draws(draws[:, :, index], may_bend=not is_discrete)
        if dist is not None:
            axis = axis_for(dist, may_bend=not is_discrete)
            axes.axhspan(*dist.eti(0.95)[0], color=BAND, label="exact 95% interval")
        for number, chain in enumerate(chains):
            steps = _kept(scores[index, chain])
            # Ever thinner lines, so that a chain does not hide another that it repeats.
            width = 0.9 - 0.12 * number
            colour = colormaps["tab10"](number)
            path = draws[chain, steps, index]
            axes.plot(steps, path, color=colour, lw=width, alpha=0.8, label=f"chain {chain}")
        axes.set(xlabel="draw", yscale=axis.scale)
    return canvas.legend(figure)


def _kept(scores: Series) -> np.ndarray:
    """Thin a long chain, but keep its most extreme draws."""
    even = np.arange(0, len(scores), -(-len(scores) // _MOST_POINTS))
    return np.union1d(even, [scores.argmin(), scores.argmax()])


def plot_autocorrelation(scores: Series, labels: Sequence[str], chosen: Sequence[str]) -> Picture:
    """Draw the autocorrelation of the normal scores, averaged over the chains."""
    figure, each = canvas.panels(labels, chosen)
    for index, axes in each:
        with np.errstate(all="ignore"):  # a chain that never moves has 1 at every lag
            found = np.nan_to_num(array_stats.autocorr(scores[index].astype(float)), nan=1).mean(0)
        faded = np.flatnonzero(np.abs(found) < 0.05)
        lags = max(20, 3 * faded[0]) if len(faded) else len(found)
        shown = found[: min(lags, len(found) // 2 + 1)]
        noise = 2.58 / np.sqrt(scores[index].size)
        axes.axhspan(-noise, noise, color=BAND, label="99% band of independent draws")
        axes.axhline(0, color=EXACT, linewidth=0.6)
        axes.plot(shown, ".-" if len(shown) < 60 else "-", color=SAMPLED, label="these draws")
        axes.set(xlabel="lag, in draws", ylabel="autocorrelation")
        axes.set_ylim(min(shown.min(), 0) - 0.1, 1.05)
        axes.locator_params(axis="x", integer=True, nbins=5)
    return canvas.legend(figure)


def plot_cdf_error(scores: Series, labels: Sequence[str], chosen: Sequence[str]) -> Picture:
    """Draw a panel for each chosen variable, from its normal scores."""
    figure, each = canvas.panels(labels, chosen)
    for index, axes in each:
        gap, band = cdf_error(scores[index])
        axes.fill_between(_LEVELS, -band, band, color=BAND, label="99% band")
        axes.axhline(0, color=EXACT, linewidth=0.6)
        axes.plot(_LEVELS, gap, color=SAMPLED, label="sampled - exact")
        axes.set(xlim=(0, 1), xlabel="exact CDF")
    return canvas.legend(figure)


def cdf_error(scores: Series) -> tuple[Floats, Floats]:
    """Return the difference of the CDFs, and the band's half-width at each level's own ESS."""
    sampled = np.searchsorted(np.sort(scores, axis=None), ndtri(_LEVELS)) / scores.size
    probes = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    below = (scores < ndtri(probes)[:, None, None]).astype(float)
    ess = np.nan_to_num(array_stats.ess(below, method="mean"), nan=len(scores))
    variance = _LEVELS * (1 - _LEVELS) / np.interp(_LEVELS, probes, ess)
    return sampled - _LEVELS, _SIMULTANEOUS * np.sqrt(variance)


def plot_convergence(scores: Series) -> Picture:
    """Draw the error of the mean of n draws from all chains, beside that of independent draws.

    Independent exact draws have independent standard normal scores, so those stand in for them.
    """
    steps = np.unique(np.geomspace(1, max(scores.shape[2] // _STRETCHES, 1), 30).astype(int))
    lengths = steps * scores.shape[1]
    independent = np.random.default_rng(0).standard_normal(scores.shape, dtype=np.float32)
    figure, axes = canvas.single(WIDE, 3.4)
    axes.loglog(lengths, _errors(scores, steps), "o-", ms=3.5, color=SAMPLED, label="these draws")
    axes.loglog(lengths, _errors(independent, steps), "--", color=PRIOR, label="independent draws")
    axes.loglog(lengths, lengths**-0.5, ":", color=EXACT, label="1/√n")
    axes.set_xlabel("number of draws from all chains together, n")
    axes.set_ylabel("typical error of a mean, in sd")
    return canvas.legend(figure)


def _errors(scores: Series, steps: np.ndarray) -> Floats:
    """Pool the chains, and return the root mean square over parameters and stretches."""
    totals = np.pad(scores.mean(axis=1, dtype=float).cumsum(axis=1), ((0, 0), (1, 0)))
    return np.array([np.sqrt(np.mean((totals[:, n:] - totals[:, :-n]) ** 2)) / n for n in steps])
