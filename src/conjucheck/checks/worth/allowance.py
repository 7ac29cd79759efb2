"""Signs that draws were made in a way whose whole error they cannot show.

Particles share ancestors, rounding hides which are copies, and a proposal may never have reached
its largest weights. A fail must hold under the worst that such a sign leaves possible.
"""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import chdtr, chdtrc, ndtr, ndtri, stdtrit

from conjucheck.base.arrays import Floats, Indices, Series
from conjucheck.checks.worth.mixing import LEAST_ESS, NO_ALLOWANCE, Allowance, Mixing, Ties
from conjucheck.core.draws import Reliability
from conjucheck.core.posterior import Scores

# Copies and mirror images are sought in so many columns, which keeps the cost small.
_COLUMNS = 8
# The level to which a main test works. Independent draws look mirrored or rough this seldom, which
# then only costs them some power.
_LEVEL = 3e-4
# In standard errors, for the largest of the correlations at all lags.
_CLEAR_ECHO = 7

# Moved particles have at least this factor on their variance, times a power of their clumping.
# Both were set on tempered samplers in 1 to 10 dimensions, with 1 to 10 moves at each stage.
_KINSHIP = 2.5
_CLUMPING_POWER = 3
_WAVES = 48
_CLUMPED_SCORES = 32
# A value with fewer draws says little of its cell, and fewer cells say little of their roughness.
_LEAST_COUNT = 5
_FEWEST_CELLS = 7
# A draw is taken to have at most so many copies, and the second figure where little points to any.
_MOST_COPIES, _MOST_UNSEEN_COPIES = 100, 25
# The misfit of all cells but the worst is about this share of that of as many random cells.
_TRIMMED = 0.6
# One cell is blamed if the roughness falls by this factor without it.
_ONE_WRONG_VALUE = 4
# A correlation between neighbours of so many standard errors is no accident.
_CLEAR_LINK = 4.5
# In autocorrelation times.
_SOON = 20


def allowance_for(
    values: Floats, scores: Scores, mixing: Mixing, reliability: Reliability
) -> Allowance:
    """Return the widest of the allowances that the run calls for."""
    if reliability.is_independent:
        return NO_ALLOWANCE
    series = scores.joint if len(scores.joint) else scores.marginal
    found = [
        _for_weights(scores.marginal, reliability),
        _for_kin(values, scores, mixing, reliability.is_weighted),
        _for_ties(values, scores, mixing, reliability.is_weighted),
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
    size = len(distance)
    nearest = int(20 * slowest)
    if nearest >= size:
        return False
    length = next_fast_len(2 * size, real=True)
    covariances = irfft(np.abs(rfft(distance, length)) ** 2, length)[:size]
    return bool(
        covariances[nearest:].max() > _CLEAR_ECHO * covariances[0] * np.sqrt(slowest / size)
    )


def _for_kin(values: Floats, scores: Scores, mixing: Mixing, is_weighted: bool) -> Allowance:
    """Allow for shared ancestors and, among many copies, for the volumes of nested sampling."""
    if mixing.multiplicity is None and not _has_distant_copies(values, scores, mixing.slowest):
        return NO_ALLOWANCE
    inflation = _KINSHIP
    seen = mixing.slowest
    if mixing.multiplicity is not None:
        seen = max(seen, mixing.multiplicity.mean())
        if not is_weighted:
            inflation = max(inflation, 1 + (len(scores.joint) or len(scores.marginal)))
    # Kin that have moved apart show less in the waves, the more dimensions there are.
    power = min(len(scores.joint) - 1, _CLUMPING_POWER)
    if power > 0:
        inflation *= max(_clumping(scores.joint) / seen, 1) ** power
    return Allowance(
        "But draws recur out of sequence, as resampled particles do, and particles share more of "
        "their error than their copies show. More particles would settle it.",
        inflation=inflation,
    )


def _has_distant_copies(values: Floats, scores: Scores, slowest: float) -> bool:
    """Tell whether more whole draws recur far apart than rounding explains."""
    finest = np.argsort(scores.rounding)[:_COLUMNS]
    mixers = np.random.default_rng(0).random(len(finest))
    keys = sum(values[:, :, at] * mixer for at, mixer in zip(finest, mixers, strict=True))
    # Chains may start at one point, so their first draws are left out.
    chains, draws = np.nonzero(np.diff(keys))
    keys = np.asarray(keys)[chains, draws + 1]
    if np.diff(np.sort(keys)).all():
        return False
    order = keys.argsort(kind="stable")
    # A draw that soon comes back, as after a swap, shows in the autocorrelation.
    is_far = np.diff((chains * values.shape[1] + draws)[order]) > _SOON * slowest
    ties = np.flatnonzero((np.diff(keys[order]) == 0) & is_far)
    if not len(ties):
        return False
    # Tied draws' scores are spread over their cell, whose size gives the chance of a tie.
    first, second = (
        ndtr(scores.marginal[finest[:, None], chains[at], draws[at] + 1].astype(float))
        for at in (order[ties], order[ties + 1])
    )
    sides = np.maximum(3 * np.abs(first - second).mean(axis=1), scores.rounding[finest] / 3)
    by_chance = len(keys) ** 2 * _chance_of_a_tie(np.minimum(sides, 1), scores.marginal[finest])
    return len(ties) > 5 * by_chance + 5 * np.sqrt(by_chance)


def _chance_of_a_tie(sides: Floats, scores: Series) -> float:
    """Return the mass of a cell of the finest column, and of the one that says most beside it."""
    first = sides.argmin()
    with np.errstate(all="ignore"):
        correlations = np.atleast_2d(np.corrcoef(scores.reshape(len(scores), -1)))[first]
        # One column may follow from another, as the second of two shares does.
        given = np.where(np.abs(correlations) < 0.9, sides / np.sqrt(1 - correlations**2), 1)
    return float(sides[first] * min(given.min(), 1))


def _clumping(scores: Series) -> float:
    """Return the variance of averages of short waves, over that for independent draws.

    Close kin share the phase of such a wave, even where they have moved apart.
    """
    some = scores[:_CLUMPED_SCORES].reshape(min(len(scores), _CLUMPED_SCORES), -1)
    some = some - some.mean(axis=1, keepdims=True)
    some /= np.maximum(some.std(axis=1, keepdims=True), 1e-6)
    frequencies = np.linspace(2, 3, _WAVES)
    lines = np.random.default_rng(0).standard_normal((_WAVES, len(some)))
    lines *= (frequencies / np.linalg.norm(lines, axis=1))[:, None]
    misses = []
    for line, frequency in zip(lines.astype(np.float32), frequencies, strict=True):
        phases = line @ some
        cosine = np.cos(phases).mean() - np.exp(-(frequency**2) / 2)
        misses.append(cosine**2 + np.sin(phases).mean() ** 2)
    return float(some.shape[1] * np.mean(misses))


def _for_ties(values: Floats, scores: Scores, mixing: Mixing, is_weighted: bool) -> Allowance:
    """Count copies by how rough the histogram is, where every value is tied with many others."""
    chains, draws, _ = values.shape
    order = np.argsort(scores.rounding, kind="stable")
    fits = []
    tried = order if len(order) <= _COLUMNS else np.append(order[:1], order[1 - _COLUMNS :])
    for column in tried:
        own = values[:, :, column].ravel()
        if len(np.unique(own)) > own.size / (_LEAST_COUNT - 1):
            continue
        if not is_weighted and _is_chain(np.unique(own, return_inverse=True)[1]):
            return NO_ALLOWANCE
        ties = Ties.of(own, scores.marginal[column].ravel())
        # Plain copies share their score, and the error bars count them.
        if ties.counts @ (ties.high > ties.low) > own.size / 2:
            fits.append(_roughness(ties))
    misfits, dofs = np.reshape(fits, (-1, 2)).T
    is_whole = len(fits) == len(tried)
    # Without a rough histogram of whole draws, chains that agree with each other are believed.
    if not fits or (chains > 1 and not (is_whole and dofs.any())):
        return NO_ALLOWANCE
    doubt = (
        "But each value is tied with many others, so they could be resampled particles whose "
        "copies cannot be told from ties. If they are not, more draws would give a fail."
    )
    most = _MOST_COPIES if is_whole and dofs.any() else _MOST_UNSEEN_COPIES
    most = min(most, chains * draws / LEAST_ESS)
    if not dofs.any():
        return Allowance(doubt, least_time=most, is_evident=False) if is_whole else NO_ALLOWANCE
    copies = misfits.sum() / dofs.sum()
    # Columns repeat each other, and cells differ in their copies.
    dof = dofs.sum() / np.sqrt(np.count_nonzero(dofs)) / 1.5
    at_most = copies * (stdtrit(dof, _LEVEL / 2) / ndtri(_LEVEL / 2)) ** 2
    is_evident = bool(chdtrc(dof, copies * dof / mixing.slowest) < _LEVEL)
    if not (is_whole or is_evident):
        return NO_ALLOWANCE
    return Allowance(doubt, least_time=min(float(at_most), most), is_evident=is_evident)


def _is_chain(ranks: Indices) -> bool:
    """Tell whether neighbours are related, as they are not among shuffled particles."""
    centred = ranks - ranks.mean()
    sizes = np.abs(centred) - np.abs(centred).mean()
    limit = _CLEAR_LINK / np.sqrt(len(ranks))
    return any(abs(own[1:] @ own[:-1]) > limit * (own @ own) for own in (centred, sizes))


def _roughness(ties: Ties) -> tuple[float, int]:
    """Return the chi-squared of the values' counts about a smooth error, and its freedom.

    A wrong centre or spread is such an error, and so is not taken for copies. Nor is one wrong
    value, since copies make every count rough.
    """
    counts, low, high = ties.counts, ndtr(ties.low), ndtr(ties.high)
    usable = (counts >= _LEAST_COUNT) & (high > low)
    if usable.sum() < _FEWEST_CELLS:
        return 0.0, 0
    counts, low, high = counts[usable], low[usable], high[usable]
    masses = (high - low) * (counts + 1) / (counts - 1)
    logs = np.log(counts / masses)
    places = ndtri(np.clip((low + high) / 2, 1e-300, 1 - 1e-16))
    design = np.vander(places, 3) * np.sqrt(counts)[:, None]
    basis = np.linalg.qr(design)[0]
    targets = logs * np.sqrt(counts)
    residuals = targets - basis @ (basis.T @ targets)
    # What leaving out each cell would take from the sum of squares.
    gains = residuals**2 / np.maximum(1 - np.square(basis).sum(axis=1), 1e-9)
    total = float(residuals @ residuals)
    dof = len(counts) - 3
    trimmed = (total - gains.max()) / _TRIMMED
    if trimmed / (dof - 1) < total / dof / _ONE_WRONG_VALUE:
        return float(max(trimmed, dof - 1)), dof - 1
    return total, dof
