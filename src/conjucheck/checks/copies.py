"""Chains that repeat each other: their marginals are right, but they add no information."""

import numpy as np

from conjucheck.checks.longrun import Spectra
from conjucheck.result import Finding
from conjucheck.target import Floats, Series

_FEWEST_SHARED_MOVES = 12
_COMPARED_VARIABLES, _COMPARED_CHAINS = 8, 256
# Independent chains lie a mean square of 2 apart.
_SHADOW_DISTANCE, _SHADOW_DOF = 0.1, 10


def repeated_chains(values: Floats, scores: Series) -> list[Finding]:
    """Find a chain that copies an earlier one, exactly at any lag or nearly in step."""
    pair = len(values) > 1 and (_copy(values) or _shadow(scores))
    if not pair:
        return []
    return [Finding("repeated chain", "chains", 0.0, f"chain {pair[1]} repeats chain {pair[0]}")]


def _copy(values: Floats) -> tuple[int, int] | None:
    """Compare moves, not draws: resampling and swapping share draws between correct chains."""
    chains, _, variables = values.shape
    mixers = np.random.default_rng(0).integers(2**63, size=variables + 1, dtype=np.uint64) | 1
    moves, totals = [], np.zeros(chains)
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


def _shadow(scores: Series) -> tuple[int, int] | None:
    """Find chains drawn together by the same random numbers from different starts."""
    some = scores[:_COMPARED_VARIABLES, :_COMPARED_CHAINS].astype(float)
    some -= some.mean(axis=2, keepdims=True)
    paths = some.transpose(1, 0, 2).reshape(some.shape[1], -1)
    products = paths @ paths.T
    spreads = np.add.outer(np.diag(products), np.diag(products)) / 2
    close = np.triu(2 * (spreads - products) < _SHADOW_DISTANCE * spreads, 1)
    if not close.any():
        return None
    first, second = np.argwhere(close)[0]
    # Two slow or strictly alternating chains can run side by side by chance.
    alone = some[:, first : first + 1].astype(np.float32)
    spectra = Spectra.of(alone), Spectra.of(alone, np.square)
    lively = all(np.median(each.averages().dof) >= _SHADOW_DOF for each in spectra)
    return (int(first), int(second)) if lively else None
