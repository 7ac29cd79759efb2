"""A run with its lines laid: the tests of it, and what then still forbids a pass."""

from collections.abc import Iterator

import numpy as np

from conjucheck.base.arrays import Floats, Indices, Series
from conjucheck.base.rounding import held_noise
from conjucheck.checks.verdict.sufficiency import standstill
from conjucheck.checks.worth.mixing import Mixing, measure_mixing
from conjucheck.conditional import reach, sufficiency
from conjucheck.conditional.hypotheses import Averaged, Tester
from conjucheck.conditional.modes import missed_mode
from conjucheck.conditional.points import Points
from conjucheck.conditional.rescaling import missed_scale
from conjucheck.conditional.residuals import bounded
from conjucheck.conditional.scale import Scale
from conjucheck.conditional.sufficiency import Doubt
from conjucheck.conditional.sweep import sweep
from conjucheck.core.posterior import Scores, discrete_columns
from conjucheck.solving.chart import Chart


class Evidence:
    """`values` are the (chain, draw, column) values of the points, which may be thinned."""

    def __init__(
        self,
        chart: Chart,
        values: Floats,
        points: Points,
        halves: tuple[Indices, Indices],
        inflation: float,
        rng: np.random.Generator,
    ) -> None:
        self._chart = chart
        self._values = values
        self._points = points
        self._usable = np.concatenate(halves)
        self.lines = sweep(chart, points.start, halves, rng)
        self.scale = Scale(chart, points.start.x[halves[0]])
        self._standard = self._standardised(points.start.x)
        self.scores = _dithered(chart, values, self._standard, points, rng)
        self.mixing = measure_mixing(values, self.scores, inflation)
        self._is_discrete = discrete_columns(chart.variables)
        rows = values.reshape(self._standard.shape)
        self.is_heavy = reach.without_moments(rows) & ~self._is_discrete

    def _standardised(self, x: Floats) -> Floats:
        return np.where(self._points.is_usable[:, None], self.scale(x), 0)

    def tests(self, mixing: Mixing) -> list[Averaged]:
        """Return all tests under one view of the run's worth. The centres and spreads are first."""
        chart = self._chart
        tester = Tester(mixing, self._values.shape[:2], self._points.slack)
        before, after = (
            _by_column(bounded(each), self._values)
            for each in (self._standard, self._standardised(self.lines.moved))
        )
        return [
            *tester.of_sweep(chart, self.lines),
            *tester.of_pairs(chart.labels, before, after),
            *tester.of_discrete_pairs(chart, self.lines, before),
        ]

    def doubts(
        self, tests: list[Averaged], of_sampler: list[Doubt], rng: np.random.Generator
    ) -> list[Doubt]:
        """Return what forbids a pass. A finer doubt is told only where there is no grosser one."""
        chart, flow = self._chart, self.lines.flow
        found = [*map(Doubt, standstill(self._values, self.scores, chart.labels))]
        found = found or [*sufficiency.of_digits(self._points.slack)]
        found += of_sampler
        hidden = reach.under_tilts(self.lines.columns, tests[0], tests[1], self._is_discrete)
        time = max(self.mixing.least_time(len(self._standard)), 1)
        found = found or [*sufficiency.of_reach(chart, hidden)]
        found = found or [*self._of_moves(time)]
        found = found or [*sufficiency.of_far_draws(chart, self._standard)]
        if flow is None:
            return found
        draws = self._points.start.take(self._usable)
        if mode := missed_mode(chart, flow, draws, rng):
            return [sufficiency.of_mode(chart, mode, self.scale), *found]
        if found:
            return found
        part = missed_scale(chart, flow, draws, len(self._standard) / time, rng)
        return [sufficiency.of_scale(chart, part)] if part else []

    def _of_moves(self, time: float) -> Iterator[Doubt]:
        """Yield what the exact moves say against a pass, on the columns' own scales."""
        chart, lines = self._chart, self.lines
        ends = self._points.start.x, np.where(chart.is_discrete, lines.stepped, lines.moved)
        before, after = (chart.constrain(each[self._usable]) for each in ends)
        hidden = reach.under_steps(before, after, time, self._is_discrete)
        hidden.errors[self.is_heavy] = 0
        yield from sufficiency.of_reach(chart, hidden)
        yield from sufficiency.of_escapes(chart, before, after, time)


def _by_column(rows: Series, values: Floats) -> Series:
    return np.ascontiguousarray(rows.T).reshape(-1, *values.shape[:2])


def _dithered(
    chart: Chart, values: Floats, standard: Floats, points: Points, rng: np.random.Generator
) -> Scores:
    """Return the standardised draws as scores, each spread over the cell that it was rounded to.

    The worth of a run is read from them, which tells copies from ties by that spread.
    """
    rows = values.reshape(standard.shape)
    is_discrete = discrete_columns(chart.variables)
    steps = np.where(is_discrete, 1, np.median(points.steps, axis=0))
    spreads = rows.std(axis=0)
    widths = np.where(spreads > 0, steps / spreads, is_discrete)
    scores = _by_column(np.clip(standard, -1e3, 1e3).astype(np.float32), values)
    for column in np.flatnonzero(widths > 1e-5):
        _, cells, counts = np.unique(rows[:, column], return_inverse=True, return_counts=True)
        masses = (counts[cells] / len(rows)).reshape(values.shape[:2])
        noise = held_noise(values[:, :, column], masses, rng) - 0.5
        scores[column] += min(widths[column], 4) * noise
    return Scores(scores, scores[:0], (), np.where(is_discrete, 0, widths))
