"""Test that the residuals average 0, and put what fails into words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.labels import Labels
from conjucheck.base.vocabulary import Quantity, spoken
from conjucheck.checks.hypotheses.pairs import products_of, strongest_pairs
from conjucheck.checks.worth.mixing import Mixing
from conjucheck.conditional.residuals import Residuals
from conjucheck.conditional.sweep import AXES, Sweep
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import discrete_columns
from conjucheck.solving.chart import Chart

# Each test's share of the false-alarm rate. Outliers and repeated chains have a little of the rest.
_OF_COLUMNS = {Kind.LOCATION: 0.33, Kind.SPREAD: 0.08, Kind.SHAPE: 0.06, Kind.TAIL: 0.02}
_OF_GIVEN = {Kind.JOINT_LOCATION: 0.05, Kind.JOINT_SPREAD: 0.03}
_OF_AXES = {Kind.JOINT_LOCATION: 0.02, Kind.JOINT_SPREAD: 0.02}
_OF_LEVEL = {Kind.OVERALL_SPREAD: 0.3}
_OF_PAIRS, _OF_DISCRETE_PAIRS = 0.04, 0.02
_KEPT_PAIRS = 8
# How far each function can be moved by a unit of blur.
_SENSITIVITIES = 1, 2, 5, 5
# Each half is tested along axes that the other half chose, so their errors can agree.
_AXIS_INFLATION = 2
# Users know their variables and not our functions of them, which lead only where clearly worse.
_DERIVED_WEIGHT = 0.6
_ALL = Quantity("all together", "all parameters together")


class Averaged(NamedTuple):
    """One function's mean residual for several quantities, with p-values corrected for all tests.

    `statistics` are the means, less what rounding could explain, in MCSE.
    """

    kind: Kind
    names: Labels
    means: Floats
    errors: Floats
    statistics: Floats
    p_values: Floats


@dataclass(frozen=True, eq=False)
class Tester:
    """`slack` is the bias that the draws' digits could cause in the mean of a score."""

    mixing: Mixing
    shape: tuple[int, int]
    slack: float

    def of_sweep(self, chart: Chart, sweep: Sweep) -> Iterator[Averaged]:
        """Test the columns, with their centres and their spreads first, and then the rest."""
        yield from self._each(sweep.columns, chart.labels, _OF_COLUMNS)
        if sweep.flow is None:
            return
        yield from self._each(sweep.level, (_ALL,), _OF_LEVEL)
        if chart.dim > 1:
            names = chart.space_of(np.flatnonzero(~chart.is_discrete)).names
            given = (
                Quantity(name, f"{spoken(name)}, given the other parameters") for name in names
            )
            yield from self._each(sweep.given, tuple(given), _OF_GIVEN)
            axes = tuple(_axis(at, names, own) for at, own in enumerate(sweep.directions.T))
            yield from self._each(sweep.axes, axes, _OF_AXES, _AXIS_INFLATION)

    def of_pairs(self, labels: Labels, before: Series, after: Series) -> Iterator[Averaged]:
        """Test the products of scores that an exact move changes most."""
        pairs, looked_at = strongest_pairs(before, after)
        if pairs:
            changes = products_of(before, pairs) - products_of(after, pairs)
            names = tuple(
                Quantity(f"{labels[first.score]} and {labels[second.score]}")
                for first, second in pairs
            )
            floor = np.full(len(pairs), 1e-4)
            yield self._test(Kind.DEPENDENCE, names, changes, floor, 2, looked_at / _OF_PAIRS)

    def of_discrete_pairs(self, chart: Chart, sweep: Sweep, scores: Series) -> Iterator[Averaged]:
        """Test each discrete column's residuals times the other columns' scores, which are held."""
        discrete = np.flatnonzero(discrete_columns(chart.variables))
        if not len(discrete) or len(scores) < 2:
            return
        series, floors = sweep.columns.steadied(0)
        series, floors = series[discrete], floors[discrete]
        others = scores.reshape(len(scores), -1)
        strengths = np.abs(series @ others.T) / np.sqrt(floors)[:, None]
        strengths[np.arange(len(discrete)), discrete] = -1
        best = np.argsort(-strengths, axis=None)[: min(_KEPT_PAIRS, strengths.size - len(discrete))]
        rows, columns = np.unravel_index(best, strengths.shape)
        pairs = zip(discrete[rows], columns, strict=True)
        names = tuple(Quantity(f"{chart.labels[i]} and {chart.labels[j]}") for i, j in pairs)
        products = series[rows] * others[columns]
        factor = strengths.size / _OF_DISCRETE_PAIRS
        yield self._test(Kind.DEPENDENCE, names, products, floors[rows], 2, factor)

    def _each(
        self, residuals: Residuals, names: Labels, shares: dict[Kind, float], inflation: float = 1
    ) -> Iterator[Averaged]:
        for function, (kind, share) in enumerate(shares.items()):
            series, floor = residuals.steadied(function)
            sensitivity = _SENSITIVITIES[function]
            yield self._test(
                kind, names, series, inflation * floor, sensitivity, len(names) / share
            )

    def _test(
        self,
        kind: Kind,
        names: Labels,
        series: Series,
        floor: Floats,
        sensitivity: float,
        factor: float,
    ) -> Averaged:
        averages = self.mixing.averages(series.reshape(len(series), *self.shape))
        # A series that never varies has no pace of its own, and takes that of the draws.
        is_still = averages.variance < 1e-6 * floor
        pace = self.mixing.least_time(averages.size)
        averages = replace(
            averages,
            time=np.where(is_still, max(pace, 1), averages.time),
            dof=np.where(is_still, averages.size / self.mixing.slowest / 5 - 1, averages.dof),
        )
        errors = averages.error(floor)
        excess = np.maximum(np.abs(averages.mean) - sensitivity * self.slack, 0)
        statistics = np.sign(averages.mean) * excess / errors
        if kind in (Kind.SPREAD, Kind.JOINT_SPREAD):
            statistics = averages.discounted(statistics)
        if kind == Kind.OVERALL_SPREAD:  # narrow draws have too high a density
            statistics = -averages.discounted(-statistics)
        p_values = np.minimum(averages.p_value(statistics) * factor, 1)
        return Averaged(kind, names, averages.mean, errors, statistics, p_values)


def _axis(place: int, names: Labels, direction: Floats) -> Quantity:
    leading = dict.fromkeys(spoken(names[at]) for at in np.argsort(-np.abs(direction))[:2])
    kind = "short" if place < AXES else "long"
    return Quantity(f"a {kind} axis of the posterior, mostly of {' and '.join(leading)}")


def ranked(tests: list[Averaged], false_alarm: float) -> list[Finding]:
    """Return what failed, worst first and once for each quantity, or else the largest error."""
    found = []
    for each in tests:
        weight = 1 if each.kind in (*_OF_COLUMNS, *_OF_LEVEL) else _DERIVED_WEIGHT
        failed = np.flatnonzero(each.p_values <= false_alarm)
        for at in failed[np.argsort(-np.abs(each.statistics[failed]))[:5]]:
            found.append((weight * abs(each.statistics[at]), _finding(each, at)))
    findings = [finding for _, finding in sorted(found, key=lambda entry: -entry[0])]
    if findings and findings[0].kind in _OF_COLUMNS:  # its neighbours' errors are side effects
        findings = [each for each in findings if each.kind not in _OF_GIVEN]
    first_about: dict[str, Finding] = {}
    for finding in findings:
        first_about.setdefault(finding.quantity, finding)
    largest = max(tests[:2], key=lambda each: np.abs(each.statistics).max())
    return list(first_about.values()) or [_finding(largest, np.abs(largest.statistics).argmax())]


def _finding(tests: Averaged, at: int | np.intp) -> Finding:
    """Say what an exact move does to the draws. Their whole error may be larger."""
    size = float(tests.means[at])
    is_over = size > 0
    unit = Unit.DRAWS_SD
    if tests.kind in (Kind.LOCATION, Kind.JOINT_LOCATION):
        side, verb = ("high", "lowers") if is_over else ("low", "raises")
        text = f"the draws lie too {side}, and an exact move {verb} them by {abs(size):.2g} sd"
    elif tests.kind in (Kind.SPREAD, Kind.JOINT_SPREAD):
        side, verb = ("wide", "narrows") if is_over else ("narrow", "widens")
        change = abs(math.sqrt(max(1 - size, 0)) - 1)
        text = f"the draws are too {side}, and an exact move {verb} them by {change:.1%}"
        size = math.copysign(change, size)
    elif tests.kind == Kind.OVERALL_SPREAD:
        side, level = ("concentrated", "high") if is_over else ("scattered", "low")
        text = f"the draws are too {side}, since their log density is too {level}"
        size = -size
    elif tests.kind == Kind.SHAPE:
        text = f"the draws are skewed too far to the {'right' if is_over else 'left'}"
    elif tests.kind == Kind.TAIL:
        text = f"the draws have tails that are too {'heavy' if is_over else 'light'}"
    else:
        text = "they depend on each other otherwise than in the model"
    text += f" ({abs(tests.statistics[at]):,.1f} MCSE)"
    return Finding.about(tests.kind, tests.names[at], float(tests.p_values[at]), text, size, unit)
