"""Say where two models' data are nearly the same, but not quite."""

from collections.abc import Mapping

import numpy as np

from conjucheck.base.arrays import Floats, as_numbers

_MOST_CHANGED = 3


def data_slip(first: Mapping[str, np.ndarray], second: Mapping[str, np.ndarray]) -> str:
    """Describe an array of the first model that lacks, adds or changes a few of the other's."""
    ours, theirs = (
        {name: as_numbers(own).ravel() for name, own in each.items()} for each in (first, second)
    )
    pairs = [(name, other) for name in ours for other in theirs]
    same = [pair for pair in pairs if np.array_equal(ours[pair[0]], theirs[pair[1]])]
    matched = [{pair[side] for pair in same} for side in (0, 1)]
    for name, other in sorted(pairs, key=lambda pair: pair[0] != pair[1]):
        if name in matched[0] or other in matched[1]:
            continue
        own, others = ours[name], theirs[other]
        if len(own) == len(others) > 2 * _MOST_CHANGED:
            changed = np.flatnonzero(~np.isclose(own, others, rtol=1e-9, atol=0))
            if 0 < len(changed) <= _MOST_CHANGED:
                at = changed[0]
                return (
                    f"Value {at + 1:,} of the model's {name}, counting from 1, is {own[at]:.10g} "
                    f"where the other has {others[at]:.10g}."
                )
        elif len(own) != len(others) and _is_part(*sorted((own, others), key=len)):
            return (
                f"The model's {name} has {len(own):,} values where the other has {len(others):,}, "
                "as when an observation is dropped."
            )
    return ""


def _is_part(short: Floats, long: Floats) -> bool:
    """Tell whether leaving a few values out of the longer gives the shorter."""
    if len(long) - len(short) > max(_MOST_CHANGED, len(long) // 10) or len(short) < 2:
        return False
    left = iter(long.tolist())
    return all(value in left for value in short.tolist())
