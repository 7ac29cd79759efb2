"""The statistical tests: averages of simple functions of the normal scores."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import chdtri, gammaincinv, ndtr, ndtri, rel_entr

from conjucheck.base.arrays import Floats, Series, blocks
from conjucheck.checks.budget import SHARES, SPREAD_OF_ONE
from conjucheck.checks.longrun import Averages, Function, Spectra
from conjucheck.checks.mixing import (
    NO_ALLOWANCE,
    Allowance,
    Mixing,
    find_bottleneck,
    is_stratified,
    still_columns,
)
from conjucheck.checks.multiplicity import find_multiplicity
from conjucheck.checks.pairs import products_of, strongest_pairs
from conjucheck.checks.wording import RADIUS
from conjucheck.core.findings import Kind
from conjucheck.core.posterior import Scores

# About the smallest tail in which 4 x 1000 draws leave enough to count.
_FAR_TAIL = 0.01
# NUTS's squares have an autocorrelation time below the first figure. The second keeps the false
# alarms of the benchmark's sticky chains within their share.
_BRISK_TIME, _MOST_DISCOUNT = 2.5, 1.5
# A shift of this many standard errors is no accident, so the other tests are taken about it.
_PLAIN_SHIFT = 4
# In standard errors. Even alone, so small an error has a corrected p-value above 1.
_UNREMARKABLE = 2
# The slowest motion is this quantile over the series; their maximum would be mostly noise.
_SLOW_QUANTILE = 0.9
# Single crossings are noisy, so a bottleneck sets the pace only if it is this much slower.
_BOTTLENECK_MARGIN = 2
# Of a variance. Only slow chains err by more, and theirs is no chi-squared.
_SMALL_EXCESS = 0.12


@dataclass(frozen=True, eq=False)
class Tests:
    """One test applied to several quantities.

    Attributes
    ----------
    averages : Averages
        Of the tested function, whose exact mean and variance are `expected` and `exact_variance`.
    errors : ndarray
        The test statistics.
    p_values : ndarray
        Corrected for the whole battery.
    title : str
        What tells this test from others of its kind.
    """

    kind: Kind
    names: tuple[str, ...]
    averages: Averages
    errors: Floats
    p_values: Floats
    exact_variance: float
    expected: float = 0.0
    title: str = ""

    def uncertainty(self, level: float) -> Floats:
        """Return the half-widths of the confidence intervals with this two-sided p-value."""
        return self.averages.critical(level) * self.averages.error(self.exact_variance)


@dataclass(frozen=True, eq=False)
class Battery:
    """All tests on one run. `location`, `spread` and `tails` have one for each variable."""

    location: Tests
    spread: Tests
    overall_spread: Tests
    tails: tuple[Tests, ...]
    """Below and above the interval, and then below and above the 1% quantiles."""
    others: tuple[Tests, ...]
    mixing: Mixing

    @property
    def tests(self) -> tuple[Tests, ...]:
        """Every test."""
        return self.location, self.spread, self.overall_spread, *self.tails, *self.others


def run_battery(
    values: Floats,
    scores: Scores,
    labels: tuple[str, ...],
    ci_prob: float,
    inflation: float,
    allowance: Allowance = NO_ALLOWANCE,
) -> Battery:
    """Test that the scores are standard normal, and the joint ones independent."""
    count, multiplicity = len(labels), find_multiplicity(values, scores.marginal)
    every = np.concatenate([scores.marginal, scores.joint])
    location, spread = (Spectra.of(every, f, multiplicity) for f in (None, _excess_square))
    # A slow motion may be plain in one quantity and lie hidden under fast noise in another.
    own_times = np.maximum(location.averages().time, spread.averages().time)
    slowest = max(1.0, float(np.quantile(own_times, _SLOW_QUANTILE)))
    # Every other variable may depend on where one that never moves happens to stand.
    if len(still_columns(values, scores.marginal)):
        slowest = values.shape[1]
    narrow = find_bottleneck(every)
    if narrow and narrow.time > _BOTTLENECK_MARGIN * slowest:
        slowest = narrow.time
    elif not (narrow and narrow.time > slowest / _BOTTLENECK_MARGIN > 1):
        narrow = None
    is_even = is_stratified(scores.marginal)
    mixing = Mixing(slowest, multiplicity, narrow, inflation, allowance, is_even)
    shifts = mixing.estimate(location)
    # A shift must not be reported as a wrong spread, or two shifts as a dependence.
    centre = shifts.mean * (np.abs(shifts.mean) > _PLAIN_SHIFT * shifts.error(1))
    joint = scores.joint
    if centre.any():
        every -= centre.astype(np.float32)[:, None, None]
        spread, joint = Spectra.of(every, _excess_square, multiplicity), every[count:].copy()
    # Variables that may depend on each other give their average a larger variance, never a smaller.
    pooled = every[count:] if len(joint) else every
    squares, dimension = _sum_of_squares(pooled), len(pooled)
    del every, pooled  # half the size of the draws or more
    excess, own, rest = mixing.estimate(spread), slice(count), slice(count, None)
    # With two categories, the second is 1 minus the first, so it is no further test.
    distinct = 1 if count == 2 and len(joint) == 1 and not scores.marginal_only else count
    overall = mixing.averages(squares, lambda total: total / np.float32(dimension) - np.float32(1))
    own_spread = _t_tests(Kind.SPREAD, labels, excess.part(own), 2, distinct)
    overall_spread = _t_tests(Kind.OVERALL_SPREAD, ("all together",), overall, 2 / dimension)
    if distinct == 1:
        own_spread, overall_spread = (
            replace(tests, p_values=tests.averages.p_value(tests.errors) / SPREAD_OF_ONE)
            for tests in (own_spread, overall_spread)
        )
    return Battery(
        location=_t_tests(Kind.LOCATION, labels, shifts.part(own), 1, distinct),
        spread=own_spread,
        overall_spread=overall_spread,
        tails=tuple(
            _tail_tests(scores.marginal, labels, mass, upper, excess.part(own), mixing)
            for mass in ((1 - ci_prob) / 2, _FAR_TAIL)
            for upper in (False, True)
        ),
        others=(
            *_shape_tests(scores.marginal, labels, excess.part(own), mixing),
            *_joint_tests(scores, joint, shifts.part(rest), excess.part(rest), mixing),
            *_dependence_tests(joint, scores, mixing),
        ),
        mixing=mixing,
    )


def _excess_square(scores: Series) -> Series:
    return scores * scores - np.float32(1)


def _sum_of_squares(scores: Series) -> Series:
    return np.einsum("qcd,qcd->cd", scores, scores)[None]


def _t_tests(
    kind: Kind,
    names: tuple[str, ...],
    averages: Averages,
    exact_variance: float,
    among: float | None = None,
    title: str = "",
) -> Tests:
    if kind in (Kind.SPREAD, Kind.OVERALL_SPREAD, Kind.JOINT_SPREAD):
        errors = spread_errors(averages, exact_variance)
    else:
        errors = averages.mean / averages.error(exact_variance)
    p_values = averages.p_value(errors) * (among or len(names)) / SHARES[kind]
    return Tests(kind, names, averages, errors, p_values, exact_variance, title=title)


def spread_errors(excess: Averages, exact_variance: float) -> Floats:
    """Return the test statistics of mean squares less 1.

    Wide draws must not excuse themselves by their own variance, and the cube root takes out the
    skew of a chi-squared. Both matter only for small errors.
    """
    ratio = np.clip(1 + excess.mean, 1 - _SMALL_EXCESS, 1 + _SMALL_EXCESS)
    rescaled = replace(excess, variance=excess.variance / np.maximum(ratio, 1) ** 2)
    errors = excess.mean / rescaled.error(exact_variance) / np.cbrt(ratio)
    return _allow_for_unseen_stays(errors, excess)


def _allow_for_unseen_stays(errors: Floats, averages: Averages) -> Floats:
    """Discount a shortfall of far draws in a sticky chain.

    Such a chain makes up for many short visits to a tail with a rare long stay. A run without one
    is too narrow and also underrates its error.
    """
    stickiness = np.minimum(np.maximum(averages.time / _BRISK_TIME, 1), _MOST_DISCOUNT)
    return np.where(errors < 0, errors / np.sqrt(stickiness), errors)


def _screened(
    scores: Series,
    function: Function,
    expected: float,
    variance: float,
    usual: Averages,
    run: Mixing,
) -> Averages:
    """Average a bounded function, taking it to mix no better than the `usual` one does.

    A tail that is seldom visited says little about its own stickiness, and the squares say more.
    The function's own spectrum can only widen the error bar, so it is left out where the average
    is unremarkable even without it.
    """
    pieces = (function(scores[rows]) for rows in blocks(len(scores), scores[0].size))
    mean = np.concatenate(
        [piece.reshape(len(piece), -1).mean(axis=1, dtype=np.float32) for piece in pieces],
        dtype=float,
    )
    time, dof, seen = np.maximum(usual.time, 1), usual.dof.copy(), np.full(len(mean), variance)
    rows = np.flatnonzero(
        np.abs(mean - expected) > _UNREMARKABLE * np.sqrt(time * variance / usual.size)
    )
    if len(rows):
        own = run.averages(scores[rows], function)
        varies = own.variance > 0
        time[rows] = np.maximum(time[rows], own.time * varies)
        dof[rows], seen[rows] = (
            np.where(varies, np.minimum(own.dof, dof[rows]), dof[rows]),
            own.variance,
        )
    return Averages(mean, seen, time, dof, usual.size)


def _tail_tests(
    scores: Series, labels: tuple[str, ...], mass: float, upper: bool, spread: Averages, run: Mixing
) -> Tests:
    """Compare a tail's share of the draws with its exact mass, as a binomial of effective draws."""
    edge = np.float32(ndtri(mass))
    variance = mass * (1 - mass)
    seen = _screened(
        scores, lambda z: z > -edge if upper else z < edge, mass, variance, spread, run
    )
    effective = seen.size / seen.time
    excess = seen.mean - mass
    share = mass + np.sign(excess) * np.maximum(np.abs(excess) - 0.5 / effective, 0)
    deviance = 2 * effective * (rel_entr(share, mass) + rel_entr(1 - share, 1 - mass))
    # Long stays make the upper side heavier than a binomial's, so there the run's variance counts.
    errors = np.where(
        excess < 0,
        -np.sqrt(np.maximum(deviance, 0)),
        (share - mass) / seen.error(variance),
    )
    errors = _allow_for_unseen_stays(errors, seen)
    side = f"above the exact {100 * (1 - mass):g}%" if upper else f"below the exact {100 * mass:g}%"
    p_values = seen.p_value(errors) * 4 * len(labels) / SHARES[Kind.TAIL]
    return Tests(Kind.TAIL, labels, seen, errors, p_values, variance, mass, f"{side} quantile")


def _shape_tests(
    scores: Series, labels: tuple[str, ...], spread: Averages, mixing: Mixing
) -> list[Tests]:
    """Test the characteristic function at 2: it is bounded, and sees skew, humps and holes."""
    cosine_mean, double_mean = np.exp(-2.0), np.exp(-8.0)
    functions: dict[str, tuple[Function, float]] = {
        "skew": (lambda z: np.sin(2 * z), (1 - double_mean) / 2),
        "peakedness": (
            lambda z: np.cos(2 * z) - np.float32(cosine_mean),
            (1 + double_mean) / 2 - cosine_mean**2,
        ),
    }
    return [
        _t_tests(
            Kind.SHAPE,
            labels,
            _screened(scores, f, 0, variance, spread, mixing),
            variance,
            2 * len(labels),
            title,
        )
        for title, (f, variance) in functions.items()
    ]


def _joint_tests(
    scores: Scores, centred: Series, shifts: Averages, excess: Averages, mixing: Mixing
) -> list[Tests]:
    """Test each joint score, their sums along the named directions, and their radius."""
    size = len(scores.joint)
    if size < 2:
        return []
    along = [np.tensordot(np.float32(unit), scores.joint, 1) for unit in scores.directions.values()]
    parts = [centred[run] for run in scores.runs]
    radii = [np.interp(_sum_of_squares(part)[0], *_chi_squared_scores(len(part))) for part in parts]
    series = np.stack([*along, *radii], dtype=np.float32)
    firsts = [f", with {scores.joint_names[run.start]}" * (len(parts) > 1) for run in scores.runs]
    names = (*scores.directions, *(RADIUS + first for first in firsts))
    centres = mixing.averages(series)
    plain = np.abs(centres.mean) > _PLAIN_SHIFT * centres.error(1)
    series -= (centres.mean * plain).astype(np.float32)[:, None, None]
    spreads = mixing.averages(series, _excess_square)
    # Single joint scores mostly repeat the variables' own tests, so they get a fifth of the share.
    few, many = len(names) / 0.8, size / 0.2
    return [
        _t_tests(Kind.JOINT_LOCATION, names, centres, 1, few),
        _t_tests(Kind.JOINT_LOCATION, scores.joint_names, shifts, 1, many),
        _t_tests(Kind.JOINT_SPREAD, names, spreads, 2, few),
        _t_tests(Kind.JOINT_SPREAD, scores.joint_names, excess, 2, many),
    ]


@lru_cache(maxsize=16)
def _chi_squared_scores(dof: int) -> tuple[Floats, Floats]:
    """Return a table from chi-squared values to normal scores, good to 1e-5."""
    scores = np.linspace(-8, 8, 4001)
    lower, upper = 2 * gammaincinv(dof / 2, ndtr(scores)), chdtri(dof, ndtr(-scores))
    return np.where(scores < 0, lower, upper), scores


def _dependence_tests(centred: Series, scores: Scores, mixing: Mixing) -> list[Tests]:
    """Test the products of the most related pairs of joint scores."""
    runs = [run for run in scores.runs if run.stop - run.start > 1]
    found = [strongest_pairs(centred[run]) for run in runs]
    looked_at = sum(count for _, count in found)
    tests = []
    for run, (pairs, _) in zip(runs, found, strict=True):
        names = tuple(pair.name(scores.joint_names[run]) for pair in pairs)
        products = products_of(centred[run], pairs)
        tests.append(_t_tests(Kind.DEPENDENCE, names, mixing.averages(products), 1, looked_at))
    return tests
