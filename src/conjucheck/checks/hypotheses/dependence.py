"""Dependence that the battery's pairs cannot show: along combinations, and under rounding."""

import math
from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats, Series, blocks
from conjucheck.base.errors import listing
from conjucheck.base.rounding import noise_for
from conjucheck.base.vocabulary import ON_SCORES, describe_spread, spoken
from conjucheck.checks.hypotheses.battery import PLAIN_SHIFT, Battery
from conjucheck.checks.hypotheses.budget import SHARES, Ranked, spread_divergence
from conjucheck.checks.hypotheses.pairs import BLOCK, products_of, strongest_pairs
from conjucheck.checks.worth.longrun import excess_square
from conjucheck.checks.worth.mixing import Mixing
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import CoarseScores, Scores

# Among fewer scores, whatever adds up shows in some pair. Past the second figure, the cost of the
# narrowest direction would no longer be linear.
_FEWEST_SCORES, _MOST_SCORES = 6, 2000
_POWER_STEPS = 12
# The effective number of draws is itself an estimate, so this share of it is relied on.
_RELIED_ON = 0.8

# Twice as many exact draws widen an error bar by at most 22%. Their number has these limits.
_FEWEST_DRAWS, _MOST_VALUES = 2000, 20_000_000
# In sd. Rounding can give scores heavy tails, under which averages are far from normal.
_FARTHEST = 3


def combinations(scores: Scores, battery: Battery) -> list[Ranked]:
    """Find dependence that is too weak to show in any pair of scores, but adds up over many.

    Independent scores have a variance of 1 along every direction. Three directions are tried: their
    sum, and those in which the draws vary most and least.
    """
    factor = _factor(scores)
    found = []
    for run in _runs(scores):
        joint = scores.joint[run]
        mixing = battery.mixing
        where = f", with {spoken(scores.joint_names[run.start])}" if len(scores.runs) > 1 else ""
        for name, (p_value, variance) in {
            "the sum of all parameters": _along(np.ones(len(joint)), joint, mixing),
            "the direction in which the draws vary most": _widest(joint, mixing),
            "the direction in which the draws vary least": _narrowest(joint, battery, factor),
        }.items():
            ratio = math.sqrt(variance)
            text = describe_spread(ratio) + ON_SCORES
            corrected = min(p_value * factor, 1.0)
            finding = Finding.about(
                Kind.COMBINATION, name + where, corrected, text, ratio - 1, Unit.SCORE
            )
            found.append(Ranked(float(spread_divergence(variance - 1)) / 2, finding))
    return found


def _along(direction: Floats | Series, joint: Series, mixing: Mixing) -> tuple[float, float]:
    """Return the p-value of the variance along a direction that was chosen beforehand, and it."""
    series = _projected(direction, joint)
    mean = mixing.averages(series)
    if abs(mean.mean[0]) > PLAIN_SHIFT * mean.error(1)[0]:  # a shift is not a wrong spread
        series -= series.mean()
    excess = mixing.averages(series, excess_square)
    return float(excess.p_value(excess.spread_statistic(2))[0]), max(1 + float(excess.mean[0]), 0)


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
    length = max(int(0.475 * draws), 1)
    half = max(chains // 2, 1)
    first = joint[:, :half, :length].reshape(count, -1)
    first = np.clip(first - first.mean(axis=1, keepdims=True), -4, 4)
    direction: Series = np.random.default_rng(0).standard_normal(len(first), dtype=np.float32)
    for _ in range(_POWER_STEPS):
        direction = first @ (direction @ first)
        direction /= max(float(np.linalg.norm(direction)), 1e-30)
    return _along(direction, joint[:, -half:, -length:], mixing)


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
    of at most exp(-n t^2 / 2), by the concentration of a Gaussian matrix's singular values.
    """
    from scipy.linalg import eigh
    from scipy.linalg.lapack import dpotrf

    count = len(joint)
    size = joint[0].size
    effective = _effective_size(battery)
    unremarkable = _unremarkable(count, effective, factor)
    if unremarkable <= 0:
        return 1.0, 1.0
    flat = joint.reshape(count, size)
    moments = np.zeros((count, count))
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


def against_rounded(coarse: CoarseScores, sets: int, mixing: Mixing) -> Ranked:
    """Compare the scores, their sizes and their products; `sets` such tests share the rate.

    The reference is exact draws that were rounded in the same way. Rounding then distorts both
    alike, however coarse it is, so what differs is the sampler's doing.
    """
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
        names += [spoken(pair.quantity(coarse.names)) for pair in pairs]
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


def _differences(seen: Series, reference: Series, mixing: Mixing, among: int) -> Floats:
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


def not_judged(scores: Scores, battery: Battery) -> tuple[str, ...]:
    """Say which dependence the checks did not look at."""
    blurred = {label for each in scores.coarse for label in each.labels}
    count = len(scores.marginal)
    alone = [label for label in scores.marginal_only if label not in blurred]
    found = []
    if count > 1 and len(alone) == count:
        found.append(
            "Dependence between the variables was not judged, only each one's marginal "
            "distribution."
        )
    elif scores.groups or len(scores.coarse) > 1:
        found.append(
            "Dependence was judged within each multivariate distribution, not between them."
        )
    if 0 < len(alone) < count:
        found.append(f"Dependence that involves {listing(alone, 4)} was not judged.")
    if scores.coarse:
        found.append("The draws are coarsely rounded, which hides any finer dependence.")
    sizes = [*(scores.groups or [len(scores.joint)]), *(len(each.seen) for each in scores.coarse)]
    if max(sizes) > BLOCK:
        found.append(f"Dependence between single pairs was judged only within blocks of {BLOCK}.")
    factor = _factor(scores)
    effective = _effective_size(battery)
    if any(_unremarkable(run.stop - run.start, effective, factor) <= 0 for run in _runs(scores)):
        found.append(
            "There are too many parameters for this run to show a combination of them that varies "
            "too little, other than their sum."
        )
    return tuple(found)
