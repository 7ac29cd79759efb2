"""Error against number of draws."""

import numpy as np

from conjucheck.core.arrays import Floats, Series
from conjucheck.report.plots.canvas import EXACT, PRIOR, SAMPLED, WIDE, Picture, legend, single


def plot_convergence(scores: Series) -> Picture:
    """Draw the error of the mean over stretches of n draws, beside that of independent draws.

    Independent exact draws have independent standard normal scores, so those stand in for them.
    """
    lengths = np.unique(np.geomspace(1, scores[0].size, 30).astype(int))
    independent = np.random.default_rng(0).standard_normal(scores.shape, dtype=np.float32)
    figure, axes = single(WIDE, 3.4)
    axes.loglog(lengths, _errors(scores, lengths), "o-", ms=3.5, color=SAMPLED, label="these draws")
    axes.loglog(
        lengths, _errors(independent, lengths), "--", color=PRIOR, label="independent draws"
    )
    axes.loglog(lengths, lengths**-0.5, ":", color=EXACT, label="1/√n")
    axes.set(xlabel="number of draws, n", ylabel="typical error of a mean, in sd")
    legend(figure)
    return figure


def _errors(scores: Series, lengths: np.ndarray) -> Floats:
    """Return the root mean square, over variables and all whole stretches of each length."""
    totals = np.pad(scores.reshape(len(scores), -1).cumsum(axis=1, dtype=float), ((0, 0), (1, 0)))
    return np.array([np.sqrt(np.mean(np.diff(totals[:, ::n]) ** 2)) / n for n in lengths])
