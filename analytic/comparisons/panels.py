"""Edges for quadrature over the logits of independent Beta variables."""

import numpy as np

from conjucheck.analytic.distributions import logit_beta
from conjucheck.base.arrays import Floats

# Each tail beyond these normal scores holds 2e-28.
SCORES = np.arange(-11.0, 11.5)
# With small shapes a density bends within a few units of logit, between distant quantiles.
BENDS = np.arange(-72.0, 72.5, 3.0)
# A smaller result would owe too much to the tails that are cut off.
SMALLEST_RESULT = 1e-15


def marks(a: float, b: float) -> Floats:
    """Return ascending logits that span a Beta, which is smooth between each two."""
    quantiles = logit_beta.quantile(np.asarray(a), np.asarray(b), SCORES)
    return np.union1d(quantiles, np.clip(BENDS, quantiles[0], quantiles[-1]))


def shared_edges(quantiles: Floats, low: float) -> Floats:
    """Return few edges from `low` up, such that no panel spans two whole steps of any row.

    The union of all rows would do too, but then the time would grow with their number squared.
    """
    order = np.argsort(quantiles[:, :-1], axis=None)
    starts = quantiles[:, :-1].ravel()[order]
    earliest_end = np.minimum.accumulate(quantiles[:, 1:].ravel()[order][::-1])[::-1]
    edges, high = [low], quantiles.max()
    while (at := np.searchsorted(starts, edges[-1])) < len(starts):
        edges.append(max(earliest_end[at], np.nextafter(edges[-1], np.inf)))
    return np.union1d([*edges, high], np.clip(BENDS, low, high))
