"""Signs that draws were made in a way whose whole error they cannot show.

Particles share ancestors, rounding hides which are copies, and a proposal may never have reached
its largest weights. A fail must hold under the worst that such a sign leaves possible.
"""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import chdtr, chdtrc

from conjucheck.base.arrays import Floats, Series
from conjucheck.checks.mixing import NO_ALLOWANCE, Allowance, Mixing
from conjucheck.checks.particles import for_kin, for_ties
from conjucheck.core.draws import Reliability
from conjucheck.core.posterior import Scores

# Mirror images are sought in so many columns, which keeps the cost small.
_COLUMNS = 8
# Independent draws look mirrored this seldom, which then only costs them some power.
_LEVEL = 3e-4
# In standard errors, for the largest of the correlations at all lags.
_CLEAR_ECHO = 7


def allowance_for(
    values: Floats, scores: Scores, mixing: Mixing, reliability: Reliability
) -> Allowance:
    """Return the widest of the allowances that the run calls for."""
    if reliability.is_independent:
        return NO_ALLOWANCE
    series = scores.joint if len(scores.joint) else scores.marginal
    found = [
        _for_weights(scores.marginal, reliability),
        for_kin(values, scores, mixing, reliability.is_weighted),
        for_ties(values, scores, mixing, reliability.is_weighted),
        _for_mirrors(series, mixing),
    ]
    signs = [each for each in found if each.doubt]
    if not signs:
        return NO_ALLOWANCE
    widest = max(signs, key=lambda each: max(each.inflation * mixing.slowest, each.least_time))
    return Allowance(
        widest.doubt,
        max(each.inflation for each in signs),
        max(each.least_time for each in signs),
        any(each.is_evident for each in signs),
    )


def _for_weights(series: Series, reliability: Reliability) -> Allowance:
    """Take what was never drawn to weigh at least as much as the heaviest draw.

    That holds only where the weights grow outward, for what was never drawn lies further out.
    """
    heavy = series.reshape(len(series), -1)[:, list(reliability.heavy_places)]
    if not heavy.size or np.square(heavy).mean() < 1:
        return NO_ALLOWANCE
    return Allowance(
        "But the weights have a tail, so a large one that was never drawn could explain it. Use "
        "a proposal with heavier tails.",
        least_time=reliability.heaviest,
    )


def _for_mirrors(series: Series, mixing: Mixing) -> Allowance:
    """Allow for antithetic pairs that stand apart, which halve what the draws say of a spread."""
    some = series[:_COLUMNS].reshape(min(len(series), _COLUMNS), -1)
    if not (_is_balanced(some) or _has_echo(some, mixing.slowest)):
        return NO_ALLOWANCE
    return Allowance(
        "But some draws seem to mirror others, as antithetic draws do. More draws would settle it.",
        inflation=2,
    )


def _is_balanced(scores: Series) -> bool:
    """Tell whether odd functions of the scores average far nearer to 0 than chance allows."""
    means = [np.sin(frequency * scores).mean(axis=1) for frequency in (1, 3, 5)]
    levels = chdtr(len(means), 2 * scores.shape[1] * np.square(means).sum(axis=0))
    fishers = -2 * np.log(np.maximum(levels, 1e-30)).sum()
    return bool(chdtrc(2 * len(scores), fishers) < _LEVEL)


def _has_echo(scores: Series, slowest: float) -> bool:
    """Tell whether the draws' distance from the centre repeats itself at some long lag."""
    distance = np.minimum(np.abs(scores), 3).sum(axis=0)
    distance -= distance.mean()
    size, nearest = len(distance), int(20 * slowest)
    if nearest >= size:
        return False
    length = next_fast_len(2 * size, real=True)
    covariances = irfft(np.abs(rfft(distance, length)) ** 2, length)[:size]
    return bool(
        covariances[nearest:].max() > _CLEAR_ECHO * covariances[0] * np.sqrt(slowest / size)
    )
