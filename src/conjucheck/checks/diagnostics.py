"""ArviZ's rank R-hat and bulk ESS, for many variables at once."""

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri

from conjucheck.draws import Draws
from conjucheck.result import Diagnostics
from conjucheck.target import Floats, blocks

_FEWEST_DRAWS = 8


def diagnose(draws: Draws) -> Diagnostics:
    """Return the figures of ``az.rhat`` and ``az.ess``, but NaN for a variable that never moves.

    ArviZ ranks each variable three times, which is most of its cost. Here the ranks are made once
    for each block of variables, and ArviZ does the rest.
    """
    chains, length, count = draws.values.shape
    r_hat, ess = np.full((2, count), np.nan)
    half = length // 2
    if length >= _FEWEST_DRAWS:
        size = 2 * chains * half
        # Normal scores of the ranks 1, 1.5, 2, ..., with Blom's offset.
        table = ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))
        low, high = draws.values.min(axis=(0, 1)), draws.values.max(axis=(0, 1))
        usable = np.flatnonzero(np.isfinite(low) & np.isfinite(high) & (low < high))
        for part in blocks(len(usable), size):
            columns = usable[part]
            block = np.moveaxis(draws.values[:, :, columns], 2, 0)
            split = np.concatenate([block[:, :, :half], block[:, :, -half:]], axis=1)
            bulk = _rank_scores(split, table)
            with np.errstate(divide="ignore", invalid="ignore"):
                ess[columns] = array_stats.ess(bulk, method="identity")
                if chains > 1:
                    folded = np.abs(split - np.median(split, axis=(1, 2), keepdims=True))
                    both = np.stack([bulk, _rank_scores(folded, table)])
                    r_hat[columns] = np.fmax(*array_stats.rhat(both, method="identity"))
    return Diagnostics(
        tuple(r_hat.tolist()), tuple(ess.tolist()), draws.divergences, draws.gradients
    )


def _rank_scores(block: Floats, table: Floats) -> Floats:
    scores = np.empty((len(block), block[0].size))
    for row, values in zip(scores, block.reshape(scores.shape), strict=True):
        order = values.argsort()
        ordered = values[order]
        starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        row[order] = np.repeat(table[starts[:-1] + starts[1:] - 1], np.diff(starts))
    return scores.reshape(block.shape)
