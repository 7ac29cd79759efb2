"""Allowances for resampled particles, whose kin may have moved apart or may look like ties."""

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri, stdtrit

from conjucheck.checks.mixing import LEAST_ESS, NO_ALLOWANCE, Allowance, Mixing
from conjucheck.checks.multiplicity import Ties
from conjucheck.core.arrays import Floats, Indices, Series
from conjucheck.core.posterior import Scores

# Copies are sought in so many of the least rounded columns, which keeps the cost small.
_COLUMNS = 8
# Moved particles have at least this factor on their variance, times this power of their clumping.
# Both were set on tempered samplers in 1 to 10 dimensions, with 1 to 10 moves at each stage.
_KINSHIP, _CLUMPING_POWER = 3.0, 3
_WAVES, _CLUMPED_SCORES = 48, 32
# A value with fewer draws says little of its cell, and fewer cells say little of their roughness.
_LEAST_COUNT, _FEWEST_CELLS = 5, 7
# Where copies cannot be counted, a draw is taken to have at most so many.
_MOST_COPIES = 100
# The level to which a main test works, and that at which roughness is beyond doubt.
_LEVEL = 3e-4
# A correlation between neighbours of so many standard errors is no accident.
_CLEAR_LINK = 4.5


def for_kin(values: Floats, scores: Scores, mixing: Mixing) -> Allowance:
    """Allow for shared ancestors and, among many copies, for the volumes of nested sampling."""
    if mixing.multiplicity is None and not _has_distant_copies(values, scores):
        return NO_ALLOWANCE
    series = scores.joint if len(scores.joint) else scores.marginal
    inflation = _KINSHIP
    if len(scores.joint):
        inflation *= max(_clumping(series) / mixing.slowest, 1) ** _CLUMPING_POWER
    if mixing.multiplicity is not None:
        inflation = max(inflation, 1 + len(series))
    return Allowance(
        "But draws recur out of sequence, as resampled particles do, and particles share more of "
        "their error than their copies show. More particles would settle it.",
        inflation=inflation,
    )


def _has_distant_copies(values: Floats, scores: Scores) -> bool:
    """Tell whether more whole draws recur out of sequence than rounding explains."""
    finest = np.argsort(scores.rounding)[:_COLUMNS]
    mixers = np.random.default_rng(0).random(len(finest))
    keys = sum(values[:, :, at] * mixer for at, mixer in zip(finest, mixers, strict=True))
    # Chains may start at one point, so their first draws are left out.
    chains, draws = np.nonzero(np.diff(keys))
    keys = np.asarray(keys)[chains, draws + 1]
    if np.diff(np.sort(keys)).all():
        return False
    order = keys.argsort()
    ties = np.flatnonzero(np.diff(keys[order]) == 0)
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


def for_ties(values: Floats, scores: Scores, mixing: Mixing, is_weighted: bool) -> Allowance:
    """Count copies by how rough the histogram is, where every value is tied with many others."""
    chains, draws, _ = values.shape
    misfits, dofs = [], []
    for column in np.argsort(scores.rounding)[:_COLUMNS]:
        own = values[:, :, column].ravel()
        distinct, ranks = np.unique(own, return_inverse=True)
        if len(distinct) > own.size / (_LEAST_COUNT - 1):
            return NO_ALLOWANCE
        if not is_weighted and _is_chain(ranks):
            return NO_ALLOWANCE
        misfit, dof = _roughness(own, scores.marginal[column].ravel())
        misfits.append(misfit)
        dofs.append(dof)
    doubt = (
        "But every value is tied with many others, so they could be resampled particles whose "
        "copies cannot be told from ties. If they are not, more draws would give a fail."
    )
    most = min(chains * draws / LEAST_ESS, _MOST_COPIES)
    if not any(dofs):
        # Separate chains would show their copies by disagreeing.
        return Allowance(doubt, least_time=most, is_evident=False) if chains == 1 else NO_ALLOWANCE
    copies = sum(misfits) / sum(dofs)
    # Columns repeat each other, and cells differ in their copies.
    dof = sum(dofs) / np.sqrt(np.count_nonzero(dofs)) / 1.5
    at_most = copies * (stdtrit(dof, _LEVEL / 2) / ndtri(_LEVEL / 2)) ** 2
    is_evident = chdtrc(dof, copies * dof / mixing.slowest) < _LEVEL
    return Allowance(doubt, least_time=min(float(at_most), most), is_evident=bool(is_evident))


def _is_chain(ranks: Indices) -> bool:
    """Tell whether neighbours are related, as they are not among shuffled particles."""
    centred = ranks - ranks.mean()
    sizes = np.abs(centred) - np.abs(centred).mean()
    limit = _CLEAR_LINK / np.sqrt(len(ranks))
    return any(abs(own[1:] @ own[:-1]) > limit * (own @ own) for own in (centred, sizes))


def _roughness(values: Floats, scores: Series) -> tuple[float, int]:
    """Return the chi-squared of the values' counts about a smooth error, and its freedom.

    A wrong centre or spread is such an error, and so is not taken for copies.
    """
    _, counts, low, high = Ties.of(values, scores)
    low, high = ndtr(low), ndtr(high)
    usable = (counts >= _LEAST_COUNT) & (high > low)
    if usable.sum() < _FEWEST_CELLS:
        return 0.0, 0
    counts, low, high = counts[usable], low[usable], high[usable]
    masses = (high - low) * (counts + 1) / (counts - 1)
    logs, places = np.log(counts / masses), ndtri(np.clip((low + high) / 2, 1e-300, 1 - 1e-16))
    smooth = np.polynomial.Polynomial.fit(places, logs, 2, w=np.sqrt(counts))(places)
    return float(counts @ (logs - smooth) ** 2), len(counts) - 3
