"""The distribution of the number of ``m`` future answers that fall in one category."""

import numpy as np
from scipy import special

from conjucheck.analytic.distributions import logit_beta
from conjucheck.analytic.numerics.special import log_ratio
from conjucheck.base.arrays import Floats, blocks

# Below the precision of a sum near 1.
_NEGLIGIBLE = 1e-17
# So that rounding does not decide where a CDF lands exactly on its target, as flat priors make it.
_TIE = 1e-11
# Fits a processor's cache.
_BATCH = 200_000
# Up to this many counts in all, adding them up is quicker than finding those that matter.
_FEW_COUNTS = 20_000
# The probabilities in a run of this length follow from its first, before rounding can build up.
_RUN = 64


def pmf(a: Floats, b: Floats, m: int, k: Floats) -> Floats:
    """Return the probability of ``k``."""
    return np.exp(_log_pmf(a, b, m, k))


def _log_pmf(a: Floats, b: Floats, m: int, k: Floats) -> Floats:
    """Take likelihood times prior over posterior at one share."""
    hits, misses = a + k, b + (m - k)
    logit = log_ratio(hits, misses)
    log_likelihood = logit_beta.log_density(k + 1, m - k + 1, logit) - np.log(m + 1)
    log_likelihood -= special.log_expit(logit) + special.log_expit(-logit)
    log_prior = logit_beta.log_density(a, b, logit)
    return log_likelihood + log_prior - logit_beta.log_density(hits, misses, logit)


def equal_tailed(a: Floats, b: Floats, m: int, prob: float) -> tuple[Floats, Floats]:
    """Return the smallest counts at which each CDF reaches either tail, and the mass they span."""
    tail = (1 - prob) / 2
    first, last = np.zeros(len(a)), np.full(len(a), float(m))
    if len(a) * m > _FEW_COUNTS:
        first = np.maximum(np.floor(_bound(a, b, m, _NEGLIGIBLE, -1)), 0)
        last = np.minimum(np.ceil(_bound(a, b, m, tail, 1)), m)
    runs = ((last - first) // _RUN + 1).astype(np.int64)
    targets = np.array([tail * (1 - _TIE), 1 - tail - _TIE])
    ends = np.empty((len(a), 2))
    held = np.empty(len(a))
    cuts = np.flatnonzero(np.diff(np.cumsum(runs * _RUN) // _BATCH)) + 1
    for batch in np.split(np.arange(len(a)), cuts):
        owner = np.repeat(batch, runs[batch])
        starts = np.concatenate([np.arange(first[i], last[i] + 1, _RUN) for i in batch])
        masses = _runs_from(a[owner, None], b[owner, None], m, starts[:, None])
        for index, own in zip(batch, np.split(masses, np.cumsum(runs[batch])[:-1]), strict=True):
            mass = own.ravel()
            low, high = np.searchsorted(np.cumsum(mass), targets)
            ends[index] = low, high
            held[index] = mass[low : high + 1].sum()
    return np.minimum(first[:, None] + ends, last[:, None]), np.minimum(held, 1)


def _runs_from(a: Floats, b: Floats, m: int, starts: Floats) -> Floats:
    """Return a row of probabilities from each start on. Each is a simple multiple of the last."""
    logs = np.zeros((len(starts), _RUN))
    for rows in blocks(len(starts), 8 * _RUN):
        k = np.minimum(starts[rows] + np.arange(_RUN - 1.0), m)
        left = m - k
        ratios = left * (a[rows] + k) / ((k + 1) * (b[rows] + np.maximum(left - 1, 0)))
        with np.errstate(divide="ignore"):  # the ratio past m is 0
            np.cumsum(np.log(ratios), axis=1, out=logs[rows, 1:])
    logs += _log_pmf(a, b, m, starts)
    return np.exp(logs, out=logs)


def _bound(a: Floats, b: Floats, m: int, tail: float, side: int) -> Floats:
    """Return a count with at most ``tail`` beyond it: half for the share, half for the answers."""
    logit = logit_beta.quantile(a, b, -side * special.ndtri(tail / 2))
    expected = m * special.expit(logit)
    depth = -np.log(tail / 2)
    # Bernstein's inequality for the binomial
    return expected + side * (2 * depth / 3 + np.sqrt(2 * depth * expected * special.expit(-logit)))
