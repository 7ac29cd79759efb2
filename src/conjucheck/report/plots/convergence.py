"""Error against number of draws."""

import numpy as np

from conjucheck.base.arrays import Floats, Series
from conjucheck.report.plots.canvas import EXACT, PRIOR, SAMPLED, WIDE, Picture, legend, single

# An error from fewer stretches of the run than this is too noisy to draw.
_STRETCHES = 5


def plot_convergence(scores: Series) -> Picture:
    """Draw the error of the mean of n draws from all chains, beside that of independent draws.

    Independent exact draws have independent standard normal scores, so those stand in for them.
    """
    steps = np.unique(np.geomspace(1, max(scores.shape[2] // _STRETCHES, 1), 30).astype(int))
    lengths = steps * scores.shape[1]
    independent = np.random.default_rng(0).standard_normal(scores.shape, dtype=np.float32)
    figure, axes = single(WIDE, 3.4)
    axes.loglog(lengths, _errors(scores, steps), "o-", ms=3.5, color=SAMPLED, label="these draws")
    axes.loglog(lengths, _errors(independent, steps), "--", color=PRIOR, label="independent draws")
    axes.loglog(lengths, lengths**-0.5, ":", color=EXACT, label="1/√n")
    axes.set(
        xlabel="number of draws from all chains together, n",
        ylabel="typical error of a mean, in sd",
    )
    legend(figure)
    return figure


def _errors(scores: Series, steps: np.ndarray) -> Floats:
    """Pool the chains, and return the root mean square over parameters and stretches."""
    totals = np.pad(scores.mean(axis=1, dtype=float).cumsum(axis=1), ((0, 0), (1, 0)))
    return np.array([np.sqrt(np.mean((totals[:, n:] - totals[:, :-n]) ** 2)) / n for n in steps])
