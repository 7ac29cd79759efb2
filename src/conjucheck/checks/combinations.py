"""Dependence that is too weak to show in any pair of joint scores, but adds up over many.

Independent scores have a variance of 1 along every direction. Three directions are tried: their
sum, and those in which the draws vary most and least.
"""

import math

import numpy as np

from conjucheck.base.arrays import Floats, Series, blocks
from conjucheck.base.vocabulary import spoken
from conjucheck.checks.battery import Battery, spread_errors
from conjucheck.checks.budget import SHARES
from conjucheck.checks.findings import Ranked, spread_divergence
from conjucheck.checks.mixing import Mixing
from conjucheck.checks.wording import ON_SCORES, describe_spread
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Scores

# Among fewer scores, whatever adds up shows in some pair. Past the second figure, the cost of the
# narrowest direction would no longer be linear.
_FEWEST_SCORES, _MOST_SCORES = 6, 2000
_POWER_STEPS = 12
# The effective number of draws is itself an estimate, so this share of it is relied on.
_RELIED_ON = 0.8


def combinations(scores: Scores, battery: Battery) -> list[Ranked]:
    """Test each run of joint scores along the three directions."""
    factor, found = _factor(scores), []
    for run in _runs(scores):
        joint, mixing = scores.joint[run], battery.mixing
        where = f", with {spoken(scores.joint_names[run.start])}" if len(scores.runs) > 1 else ""
        for name, (p_value, variance) in {
            "the sum of all parameters": _along(np.ones(len(joint)), joint, mixing),
            "the direction in which the draws vary most": _widest(joint, mixing),
            "the direction in which the draws vary least": _narrowest(joint, battery, factor),
        }.items():
            ratio = math.sqrt(variance)
            text = f"{name}{where}: {describe_spread(ratio)}{ON_SCORES}"
            corrected = min(p_value * factor, 1.0)
            finding = Finding(
                Kind.COMBINATION, name + where, corrected, text, ratio - 1, Unit.SCORE
            )
            found.append(Ranked(float(spread_divergence(variance - 1)) / 2, finding))
    return found


def _along(direction: Floats | Series, joint: Series, mixing: Mixing) -> tuple[float, float]:
    """Return the p-value of the variance along a direction that was chosen beforehand, and it."""
    series = _projected(direction, joint)
    mean = mixing.averages(series)
    if abs(mean.mean[0]) > 4 * mean.error(1)[0]:  # a shift is not a wrong spread
        series -= series.mean()
    excess = mixing.averages(series, lambda z: z * z - np.float32(1))
    return float(excess.p_value(spread_errors(excess, 2))[0]), max(1 + float(excess.mean[0]), 0)


def _projected(direction: Floats | Series, joint: Series) -> Series:
    unit = direction / max(float(np.linalg.norm(direction)), 1e-30)
    return np.tensordot(unit.astype(np.float32), joint, 1)[None]


def _widest(joint: Series, mixing: Mixing) -> tuple[float, float]:
    """Find the direction in one part of the run, and test it in another.

    The parts share neither chains nor time. Copies of a draw could still be in both.
    """
    count, chains, draws = joint.shape
    if mixing.multiplicity is not None or mixing.allowance.doubt or draws < 2:
        return 1.0, 1.0
    length, half = max(int(0.475 * draws), 1), max(chains // 2, 1)
    first = joint[:, :half, :length].reshape(count, -1)
    first = np.clip(first - first.mean(axis=1, keepdims=True), -4, 4)
    direction: Series = np.random.default_rng(0).standard_normal(len(first), dtype=np.float32)
    for _ in range(_POWER_STEPS):
        direction = first @ (direction @ first)
        direction /= max(float(np.linalg.norm(direction)), 1e-30)
    return _along(direction, joint[:, -half:, -length:], mixing)


def misses_narrow_directions(scores: Scores, battery: Battery) -> bool:
    """Tell whether the run is too short, for its number of scores, to show the narrowest one."""
    counts = [run.stop - run.start for run in _runs(scores)]
    factor, effective = _factor(scores), _effective_size(battery)
    return any(_unremarkable(count, effective, factor) <= 0 for count in counts)


def _runs(scores: Scores) -> list[slice]:
    return [run for run in scores.runs if run.stop - run.start >= _FEWEST_SCORES]


def _factor(scores: Scores) -> float:
    return 3 * len(_runs(scores)) / SHARES[Kind.COMBINATION]


def _effective_size(battery: Battery) -> float:
    squares = battery.spread.averages
    return _RELIED_ON * squares.size / max(float(np.median(squares.time)), battery.mixing.slowest)


def _unremarkable(count: int, effective: float, factor: float) -> float:
    """Return the least sd in any direction that has a corrected p-value of 1."""
    if count > _MOST_SCORES:
        return 0
    return 1 - (math.sqrt(count) + math.sqrt(2 * math.log(factor))) / math.sqrt(effective)


def _narrowest(joint: Series, battery: Battery, factor: float) -> tuple[float, float]:
    """Test the least eigenvalue of the scores' second moments.

    For d scores and n independent draws, its root falls t below 1 - sqrt(d / n) with a probability
    of at most exp(-n t^2 / 2) (Davidson and Szarek, 2001).
    """
    from scipy.linalg import eigh
    from scipy.linalg.lapack import dpotrf

    count, size = len(joint), joint[0].size
    effective = _effective_size(battery)
    unremarkable = _unremarkable(count, effective, factor)
    if unremarkable <= 0:
        return 1.0, 1.0
    flat, moments = joint.reshape(count, size), np.zeros((count, count))
    for part in blocks(size, min(count, 50)):
        moments += flat[:, part] @ flat[:, part].T
    moments /= size
    if not dpotrf(moments - unremarkable**2 * np.eye(count))[1]:
        return 1.0, 1.0
    variances, directions = eigh(moments, subset_by_index=(0, 0))
    variance = max(float(variances[0]), 0)
    # One slow direction among many hardly shows in any single score.
    own = battery.mixing.averages(_projected(directions[:, 0], joint))
    effective = min(effective, _RELIED_ON * size / float(own.time[0]))
    shortfall = max(1 - math.sqrt(count / effective) - math.sqrt(variance), 0)
    return math.exp(-effective * shortfall**2 / 2), variance
