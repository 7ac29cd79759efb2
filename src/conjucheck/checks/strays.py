"""Draws and chains so far off that they would inflate their own error bars."""

import numpy as np
from scipy.special import log_ndtr, ndtr

from conjucheck.base.arrays import MAX_SCORE, Indices, Series
from conjucheck.base.vocabulary import spoken
from conjucheck.checks.budget import SHARES
from conjucheck.checks.findings import Ranked
from conjucheck.checks.longrun import Spectra
from conjucheck.checks.mixing import Mixing
from conjucheck.checks.wording import ON_SCORES
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Scores

# Draws within this score, and with a mean square below this, cannot give a p-value under 0.1.
_FAR, _WIDE = 4.5, 2
# A stray is this many sd off, and so many times further than any other chain; its own error bar
# needs a few degrees of freedom.
_STRAY_SHIFT, _STRAY_MARGIN, _STRAY_DOF = 0.5, 8, 10


def markov_ladder(size: int) -> Indices:
    """Return the numbers of most improbable draws to which Markov's inequality is applied."""
    return np.unique(np.rint(np.geomspace(1, size, size.bit_length() // 2 + 1)).astype(int))


def outliers(scores: Scores, labels: tuple[str, ...]) -> list[Ranked]:
    """Find the quantity with the most improbable draws.

    If a share f of the draws lie in a tail of mass p, Markov's inequality bounds the chance of that
    by p / f, under any autocorrelation at all.
    """
    names = labels + scores.joint_names
    size = scores.marginal[0].size
    counts = markov_ladder(size)
    factor = len(counts) * len(names) / SHARES[Kind.OUTLIER]
    worst: list[tuple[float, float, Ranked]] = []
    every = (*scores.marginal, *scores.joint)
    reaches = np.concatenate([np.abs(z).max(axis=(1, 2)) for z in (scores.marginal, scores.joint)])
    # No nearer draw can give a p-value below 1, so most series need no sorting.
    for index in np.flatnonzero(2 * ndtr(-reaches.astype(float)) * factor < 1):
        name, series, reach = names[index], every[index], float(reaches[index])
        if reach < _FAR and np.square(series).mean() < _WIDE:
            continue
        distances = np.sort(np.abs(series), axis=None)[size - counts].astype(float)
        p_value = float(np.min(2 * ndtr(-distances) * size / counts) * factor)
        chain, draw = np.unravel_index(np.abs(series).argmax(), series.shape)
        far = f"{reach:,.1f} sd out{ON_SCORES}" if reach < MAX_SCORE else "impossibly far"
        text = f"chain {chain}, draw {draw} lies {far}"
        size_seen = float(series[chain, draw])
        finding = Finding(
            Kind.OUTLIER, name, p_value, f"{spoken(name)}: {text}", size_seen, Unit.SCORE
        )
        # Where most draws are far out, a shift or a spread describes them better than one draw.
        shares = counts / size
        excess = shares * (np.log(shares / 2) - log_ndtr(-distances)) * (shares < 0.5)
        worst.append((p_value, -reach, Ranked(float(excess.max()), finding)))
    return [min(worst, key=lambda entry: entry[:2])[2]] if worst else []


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
    name = labels[variable]
    side = "high" if shift > 0 else "low"
    text = f"{spoken(name)}: chain {chain} lies {abs(shift):,.1f} sd too {side}{ON_SCORES}"
    p_value = float(p_value / SHARES[Kind.STRAY_CHAIN])
    finding = Finding(Kind.STRAY_CHAIN, name, p_value, text, shift, Unit.SCORE)
    return [Ranked(shift**2 / (2 * chains), finding)]
