"""Chains that repeat each other and so add no information, and a chain that is astray."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import betainc

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.vocabulary import ON_SCORES
from conjucheck.checks.hypotheses.budget import SHARES, Ranked
from conjucheck.checks.worth.longrun import Spectra
from conjucheck.checks.worth.mixing import Mixing
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Scores

# So many moves, each of this many rounding steps, never agree by chance.
_FEWEST_SHARED_MOVES = 12
_FINE_MOVE = 20
# The search for shadows looks at no more than this, so that its cost stays linear.
_COMPARED_VARIABLES, _COMPARED_CHAINS = 8, 256
# Chains with the same random numbers and different starts correlate by more than this.
_SHADOW_CORRELATION = 0.95
# Far draws are cut here, or a warm-up that all chains share would make them look alike.
_FARTHEST_SCORE = 3
# A stray is this many sd off, and so many times further than any other chain; its own error bar
# needs a few degrees of freedom.
_STRAY_SHIFT = 0.5
_STRAY_MARGIN = 8
_STRAY_DOF = 10


def repeated_chains(
    values: Floats, scores: Scores, discrete: NDArray[np.bool_], may_be_stratified: bool
) -> list[Ranked]:
    """Find a chain that copies an earlier one, exactly at any lag or nearly in step.

    The blocks of a stratified sequence run in step because each fills the gaps of the last.
    """
    if len(values) < 2 or values.shape[1] < 2:
        return []
    steps = np.where(discrete, np.inf, scores.rounding)
    if _moves_are_fine(scores.marginal, steps) and (pair := _copy(values)):
        return _repetition(*pair, 0.0, 1.0, "repeats")
    if not may_be_stratified and (shadow := _shadow(scores.marginal)):
        return _repetition(*shadow, "all but repeats")
    return []


def _repetition(
    first: int, second: int, p_value: float, correlation: float, verb: str
) -> list[Ranked]:
    text = f"chain {second} {verb} chain {first}"
    finding = Finding(Kind.REPEATED_CHAIN, "chains", p_value, text, correlation, Unit.CORRELATION)
    return [Ranked(math.inf, finding)]


def _moves_are_fine(scores: Series, steps: Floats) -> bool:
    """Tell whether moves span many steps of the rounding: on a coarse grid, paths meet anyway."""
    finest = np.argsort(steps)[:_COMPARED_VARIABLES]
    moves = np.abs(np.diff(scores[finest, :_COMPARED_CHAINS, :1000]))
    typical = moves.sum(axis=(1, 2)) / np.maximum(np.count_nonzero(moves, axis=(1, 2)), 1)
    choices = np.maximum(typical / np.maximum(steps[finest], 1e-9), 1)
    # The last of several shares follows from the others, so it adds no choice.
    return bool(np.prod(choices[: max(len(choices) - 1, 1)]) >= _FINE_MOVE)


def _copy(values: Floats) -> tuple[int, int] | None:
    """Compare moves, not draws: resampling and swapping share draws between correct chains."""
    chains, _, variables = values.shape
    mixers = np.random.default_rng(0).integers(2**63, size=variables + 1, dtype=np.uint64) | 1
    moves = []
    totals = np.zeros(chains)
    for chain, draws in enumerate(values):
        bits = np.ascontiguousarray(draws).view(np.uint64)
        # Fold the high bits down: values that were float32 have nothing in the low ones.
        row = (bits ^ (bits >> 32)) @ mixers[1:]
        made = (row[:-1] * mixers[0] + row[1:])[row[:-1] != row[1:]]
        distinct, times = np.unique(made, return_counts=True)
        # A move that recurs within a chain comes from coarse rounding, and proves nothing.
        moves.append(distinct[times == 1])
        totals[chain] = len(made)
    every = np.concatenate(moves)
    every.sort()
    if not np.any(every[1:] == every[:-1]):  # the usual case, in a third of the memory
        return None
    owner = np.repeat(np.arange(chains), [len(each) for each in moves])
    _, first, index = np.unique(np.concatenate(moves), return_index=True, return_inverse=True)
    source = owner[first[index]]
    pairs, shared = np.unique((source * chains + owner)[source != owner], return_counts=True)
    copied = pairs[shared >= np.maximum(_FEWEST_SHARED_MOVES, totals[pairs % chains] / 2)]
    return divmod(int(copied[0]), chains) if len(copied) else None


def _shadow(scores: Series) -> tuple[int, int, float, float] | None:
    """Find chains drawn together by the same random numbers, with a p-value over all pairs."""
    some = scores[:_COMPARED_VARIABLES, :_COMPARED_CHAINS].astype(np.float64)
    np.clip(some, -_FARTHEST_SCORE, _FARTHEST_SCORE, out=some)
    some -= some.mean(axis=2, keepdims=True)
    chains = some.shape[1]
    paths = some.transpose(1, 0, 2).reshape(chains, -1)
    products = paths @ paths.T
    spreads = np.add.outer(np.diag(products), np.diag(products)) / 2
    likeness = np.triu(products / np.maximum(spreads, 1e-300), 1)
    first, second = np.unravel_index(likeness.argmax(), likeness.shape)
    correlation = min(float(likeness[first, second]), 1.0)
    if correlation < _SHADOW_CORRELATION:
        return None
    # Slow or oscillating chains have few effective draws, and can run side by side by chance.
    dof = max(_bartlett_size(some[:, [first, second]]) / 2 - 1, 1e-9)
    p_value = betainc(dof / 2, 0.5, 1 - correlation**2) * chains * (chains - 1) / 2
    return int(first), int(second), float(p_value / SHARES[Kind.REPEATED_CHAIN]), correlation


def _bartlett_size(pair: Floats) -> float:
    """Return the effective size behind the correlation of two chains, by Bartlett's formula.

    It is halved by the caller, because the sum below is truncated and estimated from the pair.
    """
    draws = pair.shape[2]
    length = next_fast_len(2 * draws)
    transform = rfft(pair, length)
    cross = np.einsum("ucf,vcf->uvf", transform, transform.conj())
    covariances = irfft(cross, length)[:, :, : draws // 4 + 1]
    squares = np.square(covariances).sum(axis=(0, 1))
    return float(draws * np.trace(covariances[:, :, 0]) ** 2 / (2 * squares.sum() - squares[0]))


def stray_chain(scores: Series, labels: tuple[str, ...], mixing: Mixing) -> list[Ranked]:
    """Find one chain that mixes well around the wrong centre, while all the others are right."""
    variables, chains, _ = scores.shape
    # A chain that has not crossed a bottleneck is in its own mode, and not astray.
    if chains < 3 or mixing.bottleneck:
        return []
    shifts = scores.mean(axis=2)
    variable, chain = np.unravel_index(np.abs(shifts).argmax(), shifts.shape)
    shift = float(shifts[variable, chain])
    others = np.abs(np.delete(shifts, chain, axis=1)).max()
    if abs(shift) < max(_STRAY_SHIFT, _STRAY_MARGIN * others):
        return []
    alone = Spectra.of(scores[variable, chain][None, None]).averages()
    if alone.dof[0] < _STRAY_DOF:
        return []
    p_value = alone.p_value(alone.mean / alone.error(1))[0] * variables * chains
    side = "high" if shift > 0 else "low"
    text = f"chain {chain} lies {abs(shift):,.1f} sd too {side}{ON_SCORES}"
    p_value = float(p_value / SHARES[Kind.STRAY_CHAIN])
    finding = Finding.about(Kind.STRAY_CHAIN, labels[variable], p_value, text, shift, Unit.SCORE)
    return [Ranked(shift**2 / (2 * chains), finding)]
