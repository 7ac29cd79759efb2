"""Test the ranks of true values among the draws of many fits: simulation-based calibration.

A sampler that ignores the data has uniform ranks in all but the log likelihood.
"""

import numpy as np
from scipy.special import chdtr, chdtrc, kolmogorov, ndtr, ndtri

from conjucheck.base.arrays import Floats
from conjucheck.base.labels import Labels
from conjucheck.base.vocabulary import LOG_LIKELIHOOD, ON_SCORES, describe_location
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.results.records import PooledEffect

# The shares of the false-alarm rate: of the log likelihood, and of each kind of test.
_OF_LIKELIHOOD = 0.3
_OF_KINDS = {Kind.LOCATION: 0.45, Kind.SPREAD: 0.45, Kind.SHAPE: 0.1}


def uniform_ranks(truth: Floats, draws: Floats, rng: np.random.Generator) -> Floats:
    """Return each true value's place among (draw, column) values, from 0 to 1.

    It is exactly uniform for independent and correct draws, however few, and under ties too.
    """
    below, level = (draws < truth).sum(axis=0), (draws == truth).sum(axis=0)
    return (below + (level + 1) * rng.random(len(truth))) / (len(draws) + 1)


def rank_effects(ranks: Floats, labels: Labels) -> list[tuple[float, PooledEffect]]:
    """Return each effect after its corrected p-value, smallest first.

    `ranks` has a row for each fit, and the log likelihood's after the columns with these labels.
    A bias has the sign of the draws' error, which is the opposite of the truth's.
    """
    count = len(ranks)
    if not count:
        return []
    scores = ndtri(np.clip(ranks, 1e-12, 1 - 1e-12))
    shifts, squares = -scores.mean(axis=0), np.square(scores).sum(axis=0)
    steps = np.arange(1, count + 1)[:, None] / count - np.sort(ranks, axis=0)
    distances = np.maximum(steps, 1 / count - steps).max(axis=0)
    # The bias, its standard error and its p-value. Kolmogorov's limit errs on the safe side.
    tests = {
        Kind.LOCATION: (shifts, count**-0.5, 2 * ndtr(-np.abs(shifts) * count**0.5)),
        Kind.SPREAD: (
            1 - squares / count,
            (2 / count) ** 0.5,
            2 * np.minimum(chdtr(count, squares), chdtrc(count, squares)),
        ),
        Kind.SHAPE: (distances, count**-0.5 / 2, kolmogorov(distances * count**0.5)),
    }
    shares = np.append(np.full(len(labels), (1 - _OF_LIKELIHOOD) / len(labels)), _OF_LIKELIHOOD)
    found = []
    for kind, (biases, error, p_values) in tests.items():
        corrected = (p_values / shares / _OF_KINDS[kind]).tolist()
        for name, bias, p_value in zip((*labels, LOG_LIKELIHOOD), biases, corrected, strict=True):
            found.append((p_value, PooledEffect(kind, name, float(bias), error, bias / error)))
    found.sort(key=lambda entry: entry[0])
    return [(min(p_value, 1.0), effect) for p_value, effect in found]


def resolution(fits: int, columns: int, false_alarm: float) -> float:
    """Return the average shift, in sd, that so many fits catch half of the time."""
    level = false_alarm * _OF_KINDS[Kind.LOCATION] * (1 - _OF_LIKELIHOOD) / columns
    return float(-ndtri(level / 2) / np.sqrt(max(fits, 1e-9)))


def rank_finding(p_value: float, effect: PooledEffect) -> Finding:
    """Put an effect into words."""
    if effect.kind == Kind.LOCATION:
        words = f"on average {describe_location(effect.bias)}{ON_SCORES}"
    elif effect.kind == Kind.SPREAD and effect.bias < 0:
        words = "the true value too often lies outside the draws, which are too narrow or misplaced"
    elif effect.kind == Kind.SPREAD:
        words = "the true value too often lies in the middle of the draws, which are too wide"
    else:
        words = "the ranks of the true values are not uniform"
    text = f"{words} ({abs(effect.error):,.1f} MCSE)"
    kind = Kind(f"pooled {effect.kind}")
    return Finding.about(kind, effect.quantity, p_value, text, effect.bias, Unit.SCORE)
