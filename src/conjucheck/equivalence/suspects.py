"""Find the quantities on which a difference of log densities depends."""

from collections.abc import Sequence

import numpy as np

from conjucheck.equivalence.difference import Difference, Gaps
from conjucheck.equivalence.sides import Values, taken

_PAIRS = 4


def dependences(
    difference: Difference, probes: Values, gaps: Gaps, names: Sequence[str]
) -> list[str]:
    """Return the quantities that change the difference when they alone move, the strongest first.

    Each is taken from another probe, among them those at which the difference is largest.
    """
    has_both = np.flatnonzero(np.isfinite(gaps.values))
    if len(names) == 1 or not len(has_both):
        return list(names) if len(names) == 1 else _ruled_out(difference, probes, names)
    count = 1 if difference.is_integrated else _PAIRS
    bases = np.resize(has_both, count)
    strays = gaps.beyond(gaps.take(bases[0]))
    donors = np.resize(has_both[::-1] if len(has_both) <= count else has_both[count:], count)
    donors[: (count + 1) // 2] = np.resize(np.argsort(-strays), (count + 1) // 2)
    before = taken(probes, bases)
    moved = [before | {name: probes[name][donors]} for name in names]
    after = difference({name: np.vstack([each[name] for each in moved]) for name in probes})
    effects = after.beyond(gaps.take(np.tile(bases, len(names)))).reshape(len(names), count)
    strengths = effects.mean(axis=1)
    return [names[at] for at in np.argsort(-strengths, kind="stable") if strengths[at]]


def _ruled_out(difference: Difference, probes: Values, names: Sequence[str]) -> list[str]:
    """Return the quantities that lie outside their bounds in a model, at every probe."""
    found = []
    for name in names:
        for side in (difference.first.side, difference.second.side):
            starts = np.tile(side.density.start, (len(probes[name]), 1))
            if not np.isfinite(side.placed(starts, {name: probes[name]})).all(axis=1).any():
                found.append(name)
    return list(dict.fromkeys(found)) or list(names)
