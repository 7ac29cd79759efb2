"""Pool many independent fits, to find a bias too small for any one of them."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import stdtr, stdtrit

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.vocabulary import (
    ON_SCORES,
    Quantity,
    Radius,
    describe_location,
    describe_radius,
    describe_spread,
)
from conjucheck.checks.hypotheses.battery import SPREADS
from conjucheck.checks.verdict.assessment import Workings
from conjucheck.checks.verdict.margins import CONFIDENCE, standardise
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Marginals
from conjucheck.results.judgement import Bounds
from conjucheck.results.records import PooledEffect

# A figure that a fit shows, and its variance, by kind and quantity.
type Effects = dict[tuple[str, str], tuple[float, float]]

# The pooled tests get most of the false-alarm rate. The single fits' p-values are used far out in
# their tails, so their share is kept small.
_POOLED_SHARE = 0.7
SINGLE_SHARE = 0.1
_TOWARD_PRIOR = Quantity("toward the prior", "the direction of the prior mean")
_LOCATION_SCATTER, _SPREAD_SCATTER = "location scatter", "spread scatter"
_TAIL_NAMES = ("lower tails", "upper tails", "far lower tails", "far upper tails")
# With this many degrees of freedom, there are many independent chains or each is at least 25
# autocorrelation times long, so the parts that `_squared_bias` multiplies are independent.
_LEAST_DOF = 20


@dataclass(frozen=True)
class Contribution:
    """What one fit adds to the pool. For a correct sampler, every effect has expectation 0.

    `tested` is in normal scores, which have light tails. `raw` is about the variables' own means
    and variances, of which the bounds must be true.
    """

    tested: Effects = field(default_factory=dict)
    raw: Effects = field(default_factory=dict)
    dof: float = 0.0


def contribution_of(
    values: Floats, exact: Marginals, prior: Marginals | None, workings: Workings
) -> Contribution:
    """Return the averages that mean the same in every fit."""
    battery, margins = workings.battery, workings.margins
    labels = battery.location.names
    tail_names = iter(_TAIL_NAMES)
    named = battery.location, battery.spread, battery.overall_spread
    tested: Effects = {}
    for tests in battery.tests:
        bias = tests.averages.mean - tests.expected
        variance = np.square(tests.averages.error(0))
        if tests.kind in (Kind.TAIL, Kind.SHAPE):
            name = next(tail_names) if tests.kind == Kind.TAIL else tests.title
            tested[tests.kind, name] = bias.mean(), variance.mean() / len(labels)
        # The joint scores and their pairs are not the same ones in every fit.
        elif tests in named or isinstance(tests.names[-1], Radius):
            tested |= _named(tests.kind, tests.names, bias, variance)
    raw: Effects = {}
    location, spread = battery.location.averages, battery.spread.averages
    if values.shape[1] > 1:
        scores = workings.scores.marginal
        standard = standardise(values, exact)
        tested |= _named(_LOCATION_SCATTER, labels, *_squared_bias(scores, location.error(0)))
        tested |= _named(_SPREAD_SCATTER, labels, *_squared_bias(scores**2 - 1, spread.error(0)))
        raw |= _named(_LOCATION_SCATTER, labels, *_squared_bias(standard, margins.mean_error))
        raw |= _named(
            _SPREAD_SCATTER, labels, *_squared_bias(standard**2 - 1, margins.variance_error)
        )
    if prior is not None:
        # Weighing the prior wrongly moves each fit its own way, which cancels under the labels.
        pull = np.nan_to_num(
            (prior.mean - exact.mean) / np.sqrt(exact.variance), posinf=0, neginf=0
        )
        unit = pull / (np.linalg.norm(pull) or 1)
        tested[Kind.JOINT_LOCATION, _TOWARD_PRIOR] = (
            unit @ location.mean,
            unit**2 @ location.error(0) ** 2,
        )
    dof = np.minimum(location.dof, spread.dof).min()
    return Contribution(tested, raw, min(float(dof), 2 * _LEAST_DOF))


def _named(kind: str, names: tuple[str, ...], figures: Floats, variances: Floats) -> Effects:
    return {(kind, name): (a, b) for name, a, b in zip(names, figures, variances, strict=True)}


def _squared_bias(series: Series, error: Floats) -> tuple[Floats, Floats]:
    """Estimate the square of each series' expectation without bias, and give its variance.

    Errors whose sign depends on the data cancel in an average over fits. The product of two
    independent parts' means keeps them. The parts share neither chains nor time, so it is enough
    that the chains are independent or that they mix.
    """
    _, chains, draws = series.shape
    length = max(int(0.475 * draws), 1)  # leaves a gap between the early and the late draws
    early, late = series[:, :, :length].mean(axis=2), series[:, :, -length:].mean(axis=2)
    if chains == 1:
        return (early * late)[:, 0].astype(float), (error**2 * draws / length) ** 2
    first, last = slice(chains // 2), slice(chains // 2, None)
    products = [
        early[:, one].mean(axis=1) * late[:, other].mean(axis=1)
        for one, other in ((first, last), (last, first))
    ]
    return np.mean(products, axis=0, dtype=float), (2 * error**2 * draws / length) ** 2 / 2


class Pool:
    """Running sums of the fits' effects.

    The fits are independent, so their scatter gives the error, whatever each one's
    autocorrelation. Their own error estimates serve as a floor.
    """

    def __init__(self) -> None:
        self._tested: dict[tuple[str, str], Floats] = {}
        self._raw: dict[tuple[str, str], Floats] = {}
        self._fits = 0
        self._dof = 0.0

    def add(self, fit: Contribution) -> None:
        """Take in one fit."""
        for sums, effects in ((self._tested, fit.tested), (self._raw, fit.raw)):
            for name, (bias, variance) in effects.items():
                sums[name] = sums.get(name, 0) + np.array([1, bias, bias**2, variance])
        self._fits += 1
        self._dof += fit.dof

    @property
    def judges_scatter(self) -> bool:
        """Whether the fits are long enough for their parts to be independent."""
        return self._fits > 1 and bool(self._raw) and self._dof >= _LEAST_DOF * self._fits

    def effects(self) -> list[tuple[float, PooledEffect]]:
        """Return each pooled effect after its p-value, corrected for them all, smallest first."""
        found = []
        for (kind, name), sums in self._tested.items():
            bias, mcse, dof = _average(sums)
            scatter = kind in (_LOCATION_SCATTER, _SPREAD_SCATTER)
            if mcse > 0 and (self.judges_scatter or not scatter):
                # A squared bias cannot be too low.
                tail = stdtr(dof, -bias / mcse) if scatter else 2 * stdtr(dof, -abs(bias) / mcse)
                effect = PooledEffect(kind, name, bias, mcse, bias / mcse)
                found.append((min(float(tail * len(self._tested)), 1.0), effect))
        return sorted(found, key=lambda entry: (entry[0], -abs(entry[1].error)))

    def resolution(self) -> float:
        """Return the largest average shift or error of spread, in scores, that could be unseen."""
        shift, excess = (_largest(self._tested, kind) for kind in (Kind.LOCATION, Kind.SPREAD))
        return max(shift, _sd_error(excess))

    def bounds(self) -> Bounds | None:
        """Bound the root mean square, over fits, of any variable's error in mean and in sd."""
        if not self.judges_scatter:
            return None
        squared_shift = _largest(self._raw, _LOCATION_SCATTER)
        # The squares were taken about the exact mean, so a shift is part of them.
        sd = _sd_error(_largest(self._raw, _SPREAD_SCATTER) ** 0.5 + squared_shift)
        mean = squared_shift**0.5
        return Bounds(mean if mean < np.inf else None, sd if sd < np.inf else None, CONFIDENCE)


def _average(sums: Floats) -> tuple[float, float, float]:
    count = sums[0]
    bias, square, variance = sums[1:] / count
    if count < 2:
        return float(bias), np.nan, np.nan
    spread = np.maximum((square - bias**2) * count / (count - 1), variance)
    return float(bias), float(np.sqrt(spread / count)), float(count - 1)


def _largest(pool: dict[tuple[str, str], Floats], kind: str) -> float:
    averages = [_average(sums) for (each, _), sums in pool.items() if each == kind]
    reach = [abs(bias) + stdtrit(dof, (1 + CONFIDENCE) / 2) * mcse for bias, mcse, dof in averages]
    return float(np.max(np.nan_to_num(reach, nan=np.inf, posinf=np.inf))) if reach else np.inf


def _sd_error(variance_error: float) -> float:
    return 1 - (1 - variance_error) ** 0.5 if variance_error < 1 else variance_error


def pooled_finding(p_value: float, effect: PooledEffect) -> Finding:
    """Put a pooled effect into words."""
    size = effect.bias
    if effect.kind == Kind.JOINT_LOCATION and isinstance(effect.quantity, Radius):
        words = f"on average {describe_radius(size)}"
    elif effect.kind in (Kind.LOCATION, Kind.JOINT_LOCATION):
        words = f"on average {describe_location(size)}{ON_SCORES}"
    elif effect.kind in SPREADS:
        size = max(1 + size, 0) ** 0.5 - 1
        words = f"on average {describe_spread(1 + size)}{ON_SCORES}"
    elif effect.kind == _LOCATION_SCATTER:
        size = max(size, 0) ** 0.5
        words = f"a typical fit lies {size:.2g} sd off, to one side or the other"
    elif effect.kind == _SPREAD_SCATTER:
        size = max(size, 0) ** 0.5 / 2
        words = f"a typical fit's spread is {size:.1%} off, too wide or too narrow"
    else:
        words = f"on average off by {size:+.2g}"
    text = f"{words} ({abs(effect.error):,.1f} MCSE)"
    unit = Unit.PROBABILITY if effect.kind == Kind.TAIL else Unit.SCORE
    corrected = min(p_value / _POOLED_SHARE, 1.0)
    return Finding.about(
        Kind(f"pooled {effect.kind}"), effect.quantity, corrected, text, size, unit
    )
