"""ArviZ's rank R-hat and bulk ESS, for many variables at once."""

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri

from conjucheck.base.arrays import Floats, blocks
from conjucheck.core.draws import Draws
from conjucheck.results.records import Diagnostics

# ArviZ needs four draws in each half of a chain.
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
            with np.errstate(divide="ignore", invalid="ignore"):
                scores = _rank_scores(_split(draws.values, columns), table)
                ess[columns] = array_stats.ess(scores, method="identity")
                if chains > 1:
                    r_hat[columns] = array_stats.rhat(scores, method="identity")
                    scores = _split(draws.values, columns)
                    scores -= np.median(scores, axis=(1, 2), keepdims=True)
                    scores = _rank_scores(np.abs(scores, out=scores), table)
                    tails = array_stats.rhat(scores, method="identity")
                    r_hat[columns] = np.fmax(r_hat[columns], tails)
            del scores  # long chains leave no room for two blocks
    return Diagnostics(
        tuple(r_hat.tolist()), tuple(ess.tolist()), draws.divergences, draws.gradients
    )


def _split(values: Floats, columns: np.ndarray) -> Floats:
    """Return a copy of some variables, as (variable, half of a chain, draw)."""
    block, half = np.moveaxis(values[:, :, columns], 2, 0), values.shape[1] // 2
    return np.ascontiguousarray(np.concatenate([block[:, :, :half], block[:, :, -half:]], axis=1))


def _rank_scores(block: Floats, table: Floats) -> Floats:
    """Overwrite each variable's draws with the scores of their ranks, and return the block."""
    for row in block.reshape(len(block), -1):
        order = row.argsort()
        row.sort()
        starts = np.flatnonzero(np.concatenate([[True], row[1:] != row[:-1], [True]]))
        scores = table[starts[:-1] + starts[1:] - 1]
        row[order] = scores if len(scores) == len(row) else np.repeat(scores, np.diff(starts))
    return block
