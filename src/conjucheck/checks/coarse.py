"""Dependence under coarse rounding, judged beside exact draws that were rounded in the same way.

Rounding then distorts both alike, however coarse it is, so what differs is the sampler's doing.
"""

from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Series
from conjucheck.base.rounding import noise_for
from conjucheck.base.vocabulary import spoken
from conjucheck.checks.budget import SHARES
from conjucheck.checks.findings import Ranked
from conjucheck.checks.mixing import Mixing
from conjucheck.checks.pairs import products_of, strongest_pairs
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import CoarseScores

# Twice as many exact draws widen an error bar by at most 22%. Their number has these limits.
_FEWEST_DRAWS, _MOST_VALUES = 2000, 20_000_000
# In sd. Rounding can give scores heavy tails, under which averages are far from normal.
_FARTHEST = 3


def against_rounded(coarse: CoarseScores, sets: int, mixing: Mixing) -> Ranked:
    """Compare the scores, their sizes and their products; `sets` such tests share the rate."""
    count = len(coarse.seen)
    size = max(min(2 * coarse.seen[0].size, _MOST_VALUES // count), _FEWEST_DRAWS)
    reference = coarse.rounded_alike(size, noise_for(coarse.seen))
    low, centre, high = np.quantile(reference, [0.16, 0.5, 0.84], axis=2, keepdims=True)
    scale = np.maximum((high - low) / 2, 1)
    seen, exact = (
        np.clip((scores - centre) / scale, -_FARTHEST, _FARTHEST).astype(np.float32)
        for scores in (coarse.seen, reference)
    )
    tested = [_differences(_with_squares(seen), _with_squares(exact), mixing, 2 * count)]
    names = [spoken(name) for name in coarse.names] * 2
    pairs, looked_at = strongest_pairs(seen, exact)
    if pairs:
        products = products_of(seen, pairs), products_of(exact, pairs)
        tested.append(_differences(*products, mixing, looked_at))
        names += [spoken(pair.name(coarse.names)) for pair in pairs]
    p_values, effects, errors = np.concatenate(tested, axis=1)
    index = int(np.lexsort((-np.abs(errors), p_values))[0])
    p_value = min(float(p_values[index]) * 2 * sets / SHARES[Kind.ROUNDED_DEPENDENCE], 1.0)
    text = (
        f"{names[index]}: the parameters depend on each other otherwise than in exact draws with "
        f"the same rounding ({abs(errors[index]):,.1f} MCSE)"
    )
    effect = float(effects[index])
    finding = Finding(Kind.ROUNDED_DEPENDENCE, names[index], p_value, text, effect, Unit.SCORE)
    return Ranked(effect**2 / 10, finding)


def _with_squares(scores: Series) -> Series:
    return np.concatenate([scores, np.square(scores)])


def _differences(seen: Series, reference: Series, mixing: Mixing, among: int) -> np.ndarray:
    """Return the corrected p-values, the differences in sd, and the differences in MCSE."""
    averages = mixing.averages(seen)
    expected = reference.mean(axis=(1, 2), dtype=float)
    variance = np.maximum(reference.var(axis=(1, 2), dtype=float), 1e-3)
    # A series that never varies gives no error bar, but may do so only because it was clipped.
    usual = np.where(averages.variance > 0, averages.time, mixing.least_time(averages.size))
    averages = replace(averages, time=usual, dof=np.maximum(averages.dof, averages.dof.max()))
    error = np.hypot(averages.error(variance), np.sqrt(variance / reference[0].size))
    difference = averages.mean - expected
    errors = difference / error
    return np.stack([averages.p_value(errors) * among, difference / np.sqrt(variance), errors])
