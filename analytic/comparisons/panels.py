"""Panels for the integrals that compare independent variables."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from scipy import special

from conjucheck.analytic.distributions import logit_beta
from conjucheck.analytic.numerics.quadrature import nodes_and_weights
from conjucheck.base.arrays import Floats

# Each tail beyond these normal scores holds 2e-28.
SCORES = np.arange(-11.0, 11.5)
# With small shapes a density bends within a few units of logit, between distant quantiles.
BENDS = np.arange(-72.0, 72.5, 3.0)
# A smaller probability would owe too much to the tails that are cut off.
_SMALLEST_RESULT = 1e-15


class Logit:
    """The logit of a Beta, and ascending `marks` that span it. It is smooth between each two."""

    def __init__(self, a: float, b: float, scores: Floats = SCORES, bends: Floats = BENDS) -> None:
        self._shapes = np.asarray(a), np.asarray(b)
        quantiles = logit_beta.quantile(*self._shapes, scores)
        self.marks = np.union1d(quantiles, np.clip(bends, quantiles[0], quantiles[-1]))

    def log_density(self, logit: Floats) -> Floats:
        """Return the log density."""
        return logit_beta.log_density(*self._shapes, logit)

    def score(self, logit: Floats) -> Floats:
        """Return the standard normal value with the same CDF."""
        return logit_beta.normal_score(*self._shapes, logit)


def score_of_mixture(mass: Floats, scores: Floats, certainly_below: float = 0.0) -> float:
    """Add up whichever tail is the smaller, since only that one keeps its digits."""
    below = certainly_below + mass @ special.ndtr(scores)
    above = mass @ special.ndtr(-scores)
    return float(special.ndtri(below) if below < above else -special.ndtri(above))


def panels_of_maximum(
    log_cdfs: Callable[[Floats], Floats],
    log_densities: Callable[[Floats], Floats],
    repeats: Floats,
    edges: Floats,
    tolerance: Callable[[float], float],
    most_halvings: int,
) -> Iterator[tuple[Floats, Floats, Floats, Floats]]:
    """Integrate ``f_i H / F_i`` for each variable, where ``H`` is the product of all CDFs.

    The two functions give a row for each point, and a column for each distinct variable. A panel is
    halved until its error is within `tolerance` of ``H`` at its right end. For each panel, yield
    the integrals, and the nodes, weights and log CDFs that gave them.
    """
    panels = [(left, right, 0) for left, right in pairwise(edges)]
    while panels:
        left, right, halvings = panels.pop()
        ends = np.array([left, right])
        points, weights = nodes_and_weights(ends)
        logs = log_cdfs(points)
        part = weights @ np.exp(log_densities(points) - logs + (logs @ repeats)[:, None])
        # Over all variables the integrand is the derivative of H, which gives a free check.
        before, after = np.exp(log_cdfs(ends) @ repeats)
        error = abs(part @ repeats - (after - before))
        if error <= tolerance(after) or halvings == most_halvings:
            yield part, points, weights, logs
        else:
            middle = (left + right) / 2
            panels += [(left, middle, halvings + 1), (middle, right, halvings + 1)]


def trusted(probabilities: Floats) -> Floats:
    """Return probabilities from quadrature, with 0 for those too small to be trusted."""
    return np.where(probabilities < _SMALLEST_RESULT, 0.0, np.minimum(probabilities, 1.0))


def shared_edges(quantiles: Floats) -> Floats:
    """Return few edges from the last start up, so that no panel spans two whole steps of any row.

    The union of all rows would do too, but then the time would grow with their number squared.
    """
    order = np.argsort(quantiles[:, :-1], axis=None)
    starts = quantiles[:, :-1].ravel()[order]
    earliest_end = np.minimum.accumulate(quantiles[:, 1:].ravel()[order][::-1])[::-1]
    low, high = quantiles[:, 0].max(), quantiles.max()
    edges = [low]
    while (at := np.searchsorted(starts, edges[-1])) < len(starts):
        edges.append(max(earliest_end[at], np.nextafter(edges[-1], np.inf)))
    return np.unique([*edges, high])
