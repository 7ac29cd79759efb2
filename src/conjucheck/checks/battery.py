"""The statistical tests: averages of simple functions of the normal scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtr, chdtrc, ndtri, rel_entr

from conjucheck.checks.longrun import Averages, Spectra
from conjucheck.checks.pairs import most_related
from conjucheck.checks.wording import RADIUS, describe_location, describe_radius, describe_spread
from conjucheck.target import Floats, Scores, Series

# Each kind's share of the false-alarm rate. A spread that is slightly wrong everywhere is the
# hardest common fault to see, so it gets most. A tenth is left unspent, because the p-values are
# approximate.
SHARES = {
    "overall spread": 0.45,
    "location": 0.12,
    "spread": 0.06,
    "joint location": 0.05,
    "joint spread": 0.02,
    "tail": 0.08,
    "shape": 0.02,
    "dependence": 0.05,
    "outlier": 0.04,
    "stray chain": 0.01,
}
_FAR_TAIL = 0.01
_BRISK_TIME, _MOST_DISCOUNT = 2.5, 1.5


@dataclass(frozen=True, eq=False)
class Tests:
    """One test applied to several quantities.

    `p_values` are corrected for the whole battery. `describe` puts one effect into words.
    """

    kind: str
    names: tuple[str, ...]
    averages: Averages
    errors: Floats
    p_values: Floats
    describe: Callable[[float], str]
    expected: float = 0.0


@dataclass(frozen=True, eq=False)
class Battery:
    """All tests on one run. In each of the named ones, the variables come first."""

    location: Tests
    spread: Tests
    overall_spread: Tests
    interval_tails: tuple[Tests, Tests]
    others: tuple[Tests, ...]
    slowest: float

    @property
    def tests(self) -> tuple[Tests, ...]:
        """Every test."""
        return self.location, self.spread, self.overall_spread, *self.interval_tails, *self.others


def run_battery(scores: Scores, labels: tuple[str, ...], ci_prob: float) -> Battery:
    """Test that the scores are standard normal, and the joint ones independent."""
    names = labels + scores.joint_names
    every = np.concatenate([scores.marginal, scores.joint])
    location, spread = Spectra.of(every), Spectra.of(every, _excess_square)
    del every  # half the size of the draws or more
    # A slow motion may be plain in one quantity and lie hidden under fast noise in another.
    own_times = np.maximum(location.averages().time, spread.averages().time)
    slowest = max(1.0, float(np.quantile(own_times, 0.9)))
    spread_tests = _t_tests("spread", names, _averages(spread, slowest), 2, describe_spread)
    # Variables that may depend on each other give their average a larger variance, never a smaller.
    pooled = scores.joint if len(scores.joint) else scores.marginal
    squares = np.einsum("qcd,qcd->cd", pooled, pooled)[None]
    overall = _averages(Spectra.of(squares / len(pooled) - 1), slowest)
    tails = [
        _tail_tests(scores.marginal, labels, mass, upper, spread_tests.averages, slowest)
        for mass in ((1 - ci_prob) / 2, _FAR_TAIL)
        for upper in (False, True)
    ]
    return Battery(
        location=_t_tests("location", names, _averages(location, slowest), 1, describe_location),
        spread=spread_tests,
        overall_spread=_t_tests(
            "overall spread", ("all together",), overall, 2 / len(pooled), describe_spread
        ),
        interval_tails=(tails[0], tails[1]),
        others=(
            *tails[2:],
            *_shape_tests(scores.marginal, labels, slowest),
            *_joint_tests(scores, squares, slowest),
        ),
        slowest=slowest,
    )


def _excess_square(scores: Series) -> Series:
    return scores * scores - np.float32(1)


def _t_tests(
    kind: str,
    names: tuple[str, ...],
    averages: Averages,
    exact_variance: float,
    describe: Callable[[float], str],
    among: int | None = None,
) -> Tests:
    errors = averages.mean / averages.error(exact_variance)
    if kind.endswith("spread"):
        errors = _allow_for_unseen_stays(errors, averages)
    p_values = averages.p_value(errors) * (among or len(names)) / SHARES[kind]
    return Tests(kind, names, averages, errors, p_values, describe)


def _allow_for_unseen_stays(errors: Floats, averages: Averages) -> Floats:
    """Discount a shortfall of far draws in a sticky chain.

    Such a chain makes up for many short visits to a tail with a rare long stay. A run without one
    is too narrow and also underrates its error.
    """
    stickiness = np.clip(averages.time / _BRISK_TIME, 1, _MOST_DISCOUNT)
    return np.where(errors < 0, errors / np.sqrt(stickiness), errors)


def _averages(spectra: Spectra, slowest: float) -> Averages:
    """Estimate averages, taking none to mix much better than the slowest motion allows."""
    averages = spectra.averages(slowest)
    return replace(averages, time=np.maximum(averages.time, (slowest - 1) / 2))


def _tail_tests(
    scores: Series, labels: tuple[str, ...], mass: float, upper: bool, spread: Averages, slow: float
) -> Tests:
    """Compare a tail's share of the draws with its exact mass, as a binomial of effective draws."""
    edge = np.float32(ndtri(mass))
    seen = Spectra.of(scores, lambda z: z > -edge if upper else z < edge).averages(slow)
    # A tail that is seldom visited says little about its own stickiness; the squares say more.
    count, visited = len(labels), seen.variance > 0
    time = np.maximum(np.where(visited, seen.time, 1), np.maximum(spread.time[:count], 1))
    dof = np.where(visited, np.minimum(seen.dof, spread.dof[:count]), spread.dof[:count])
    averages = Averages(seen.mean, seen.variance, time, dof, seen.size)
    effective = seen.size / time
    excess = seen.mean - mass
    share = mass + np.sign(excess) * np.maximum(np.abs(excess) - 0.5 / effective, 0)
    deviance = 2 * effective * (rel_entr(share, mass) + rel_entr(1 - share, 1 - mass))
    # Long stays make the upper side heavier than a binomial's, so there the run's variance counts.
    errors = np.where(
        excess < 0,
        -np.sqrt(np.maximum(deviance, 0)),
        (share - mass) / averages.error(mass * (1 - mass)),
    )
    errors = _allow_for_unseen_stays(errors, averages)
    side = f"above the exact {100 * (1 - mass):g}%" if upper else f"below the exact {100 * mass:g}%"
    p_values = averages.p_value(errors) * 4 * count / SHARES["tail"]
    return Tests(
        "tail",
        labels,
        averages,
        errors,
        p_values,
        lambda seen: f"{seen:.2%} of the draws lie {side} quantile",
        expected=mass,
    )


def _shape_tests(scores: Series, labels: tuple[str, ...], slowest: float) -> list[Tests]:
    """Test the characteristic function at 2: it is bounded, and sees skew, humps and holes."""
    cosine_mean, double_mean = np.exp(-2.0), np.exp(-8.0)
    functions: list[tuple[Callable[[Series], Series], float]] = [
        (lambda z: np.sin(2 * z), (1 - double_mean) / 2),
        (lambda z: np.cos(2 * z) - np.float32(cosine_mean), (1 + double_mean) / 2 - cosine_mean**2),
    ]
    return [
        _t_tests(
            "shape",
            labels,
            _averages(Spectra.of(scores, function), slowest),
            variance,
            lambda _: "the distribution has the wrong shape",
            among=2 * len(labels),
        )
        for function, variance in functions
    ]


def _joint_tests(scores: Scores, squares: Series, slowest: float) -> list[Tests]:
    size = len(scores.joint)
    if size < 2:
        return []
    lower, upper = chdtr(size, squares), chdtrc(size, squares)
    radius = np.where(lower < upper, ndtri(lower), -ndtri(upper))
    along = [np.tensordot(np.float32(unit), scores.joint, 1) for unit in scores.directions.values()]
    series = np.stack([*along, np.clip(radius[0], -40, 40)]).astype(np.float32)
    names = (*scores.directions, RADIUS)
    location = _averages(Spectra.of(series), slowest)
    spread = _averages(Spectra.of(series, _excess_square), slowest)
    wordings = (slice(-1), describe_location), (slice(-1, None), describe_radius)
    return [
        *(
            _t_tests("joint location", names[rows], location.part(rows), 1, describe, len(names))
            for rows, describe in wordings
            if names[rows]
        ),
        _t_tests("joint spread", names, spread, 2, describe_spread),
        _dependence_tests(scores, slowest),
    ]


def _dependence_tests(scores: Scores, slowest: float) -> Tests:
    """Test the products of the most related pairs of joint scores."""
    names, products, looked_at = most_related(scores.joint, scores.joint_names)
    return _t_tests(
        "dependence",
        names,
        _averages(Spectra.of(products), slowest),
        1,
        lambda product: f"they should be independent, but correlate by {product:+.2f}",
        among=looked_at,
    )
