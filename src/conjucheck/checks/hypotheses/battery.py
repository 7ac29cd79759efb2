"""The statistical tests: averages of simple functions of the normal scores."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import chdtri, gammaincinv, ndtr, ndtri, rel_entr

from conjucheck.base.arrays import Floats, Series, blocks
from conjucheck.base.labels import Labels
from conjucheck.base.vocabulary import RADIUS, Quantity, Radius
from conjucheck.checks.hypotheses.budget import SHARES, SPREAD_OF_ONE
from conjucheck.checks.hypotheses.pairs import products_of, strongest_pairs
from conjucheck.checks.worth.longrun import Averages, Function, Spectra, excess_square
from conjucheck.checks.worth.mixing import (
    Mixing,
)
from conjucheck.core.findings import Kind
from conjucheck.core.posterior import Scores

# About the smallest tail in which 4 x 1000 draws leave enough to count.
_FAR_TAIL = 0.01
# A shift of this many standard errors is no accident, so the other tests are taken about it.
PLAIN_SHIFT = 4
# In standard errors. Even alone, so small an error has a corrected p-value above 1.
_UNREMARKABLE = 2
SPREADS = (Kind.SPREAD, Kind.OVERALL_SPREAD, Kind.JOINT_SPREAD)
_ALL = Quantity("all together", "all parameters together")
_SKEW = Quantity("skew", "skewness")
_KURTOSIS = Quantity("peakedness", "kurtosis")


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
    names: Labels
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


def run_battery(scores: Scores, labels: Labels, mixing: Mixing, ci_prob: float) -> Battery:
    """Test that the scores are standard normal, and the joint ones independent."""
    count = len(labels)
    own, rest = slice(count), slice(count, None)
    shifts = mixing.estimate(mixing.scores)
    joint, squares, excess = _about_their_centres(scores, shifts, mixing)
    # With two categories, the second is 1 minus the first, so it is no further test.
    distinct = 1 if count == 2 and len(joint) == 1 and not scores.marginal_only else count
    dimension = len(joint) or count
    overall = mixing.averages(squares / np.float32(dimension) - np.float32(1))
    own_spread = _t_tests(Kind.SPREAD, labels, excess.part(own), 2, distinct)
    overall_spread = _t_tests(Kind.OVERALL_SPREAD, (_ALL,), overall, 2 / dimension)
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


def _about_their_centres(
    scores: Scores, shifts: Averages, mixing: Mixing
) -> tuple[Series, Series, Averages]:
    """Return the joint scores, their sum of squares, and the excess squares of all scores.

    A shift must not be reported as a wrong spread, or two shifts as a dependence.
    """
    marginal = scores.marginal
    joint = scores.joint
    spread = mixing.squares
    centres = _plain_shifts(shifts)
    if centres.any():
        every = np.concatenate([marginal, joint])
        every -= centres
        spread = Spectra.of(every, excess_square, mixing.multiplicity)
        # As a copy, so that the rest can be freed: it is half the size of the draws or more.
        marginal, joint = every[: len(marginal)], every[len(marginal) :].copy()
    # Variables that may depend on each other give their average a larger variance, never a smaller.
    return joint, _sum_of_squares(joint if len(joint) else marginal), mixing.estimate(spread)


def _plain_shifts(shifts: Averages) -> Series:
    is_plain = np.abs(shifts.mean) > PLAIN_SHIFT * shifts.error(1)
    return (shifts.mean * is_plain).astype(np.float32)[:, None, None]


def _sum_of_squares(scores: Series) -> Series:
    return np.einsum("qcd,qcd->cd", scores, scores)[None]


def _t_tests(
    kind: Kind,
    names: Labels,
    averages: Averages,
    exact_variance: float,
    among: float | None = None,
    title: str = "",
) -> Tests:
    if kind in SPREADS:
        errors = averages.spread_statistic(exact_variance)
    else:
        errors = averages.mean / averages.error(exact_variance)
    p_values = averages.p_value(errors) * (among or len(names)) / SHARES[kind]
    return Tests(kind, names, averages, errors, p_values, exact_variance, title=title)


def _screened(
    scores: Series,
    function: Function,
    expected: float,
    variance: float,
    usual: Averages,
    mixing: Mixing,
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
    time = np.maximum(usual.time, 1)
    dof = usual.dof.copy()
    seen = np.full(len(mean), variance)
    rows = np.flatnonzero(
        np.abs(mean - expected) > _UNREMARKABLE * np.sqrt(time * variance / usual.size)
    )
    if len(rows):
        own = mixing.averages(scores[rows], function)
        varies = own.variance > 0
        time[rows] = np.maximum(time[rows], own.time * varies)
        dof[rows] = np.where(varies, np.minimum(own.dof, dof[rows]), dof[rows])
        seen[rows] = own.variance
    return Averages(mean, seen, time, dof, usual.size)


def _tail_tests(
    scores: Series, labels: Labels, mass: float, upper: bool, spread: Averages, mixing: Mixing
) -> Tests:
    """Compare a tail's share of the draws with its exact mass, as a binomial of effective draws."""
    edge = np.float32(ndtri(mass))
    variance = mass * (1 - mass)
    seen = _screened(
        scores, lambda z: z > -edge if upper else z < edge, mass, variance, spread, mixing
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
    errors = seen.discounted(errors)
    side = f"above the exact {100 * (1 - mass):g}%" if upper else f"below the exact {100 * mass:g}%"
    p_values = seen.p_value(errors) * 4 * len(labels) / SHARES[Kind.TAIL]
    return Tests(Kind.TAIL, labels, seen, errors, p_values, variance, mass, f"{side} quantile")


def _shape_tests(scores: Series, labels: Labels, spread: Averages, mixing: Mixing) -> list[Tests]:
    """Test the characteristic function at 2: it is bounded, and sees skew, humps and holes."""
    cosine_mean, double_mean = np.exp(-2.0), np.exp(-8.0)

    def tests(title: str, function: Function, variance: float) -> Tests:
        seen = _screened(scores, function, 0, variance, spread, mixing)
        return _t_tests(Kind.SHAPE, labels, seen, variance, 2 * len(labels), title)

    cosine_variance = (1 + double_mean) / 2 - cosine_mean**2
    return [
        tests(_SKEW, lambda z: np.sin(2 * z), (1 - double_mean) / 2),
        tests(_KURTOSIS, lambda z: np.cos(2 * z) - np.float32(cosine_mean), cosine_variance),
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
    if len(parts) == 1:
        names = (*scores.directions, RADIUS)
    else:
        firsts = (scores.joint_names[run.start] for run in scores.runs)
        names = (*scores.directions, *(Radius(f"{RADIUS}, with {first}") for first in firsts))
    centres = mixing.averages(series)
    series -= _plain_shifts(centres)
    spreads = mixing.averages(series, excess_square)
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
        names = tuple(pair.quantity(scores.joint_names[run]) for pair in pairs)
        products = products_of(centred[run], pairs)
        tests.append(_t_tests(Kind.DEPENDENCE, names, mixing.averages(products), 1, looked_at))
    return tests
