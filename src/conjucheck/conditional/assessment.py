"""One verdict from the model's density alone. `assess_conditionally` calls each step in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Indices, Series
from conjucheck.base.rounding import held_noise, noise_for
from conjucheck.checks.hypotheses.chains import repeated_chains
from conjucheck.checks.verdict.findings import MOST_FINDINGS
from conjucheck.checks.verdict.sufficiency import rounded_up, standstill
from conjucheck.checks.worth.allowance import allowance_for
from conjucheck.checks.worth.mixing import measure_mixing
from conjucheck.conditional import reach, sufficiency
from conjucheck.conditional.hypotheses import Averaged, Tester, ranked
from conjucheck.conditional.modes import missed_mode
from conjucheck.conditional.outliers import outlier
from conjucheck.conditional.points import Points, flaws_of, points_of, without_density
from conjucheck.conditional.rescaling import missed_scale
from conjucheck.conditional.residuals import bounded
from conjucheck.conditional.sufficiency import Doubt
from conjucheck.conditional.sweep import Scale, Sweep, sweep
from conjucheck.core.draws import Draws
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Scores, discrete_columns, locate
from conjucheck.results.judgement import Judgement, Verdict
from conjucheck.results.records import Diagnostics
from conjucheck.solving.chart import Chart

# Each half needs so many draws to guide the other. A long run is thinned, but not below the second.
_FEWEST_DRAWS, _FEWEST_KEPT = 10, 4000
# What a draw without coordinates could add to the mean of a score.
_WEIGHT_OF_UNUSABLE = 8
# More draws than this many times the run's are no advice.
_MOST_GROWTH = 100


class Conditional(NamedTuple):
    """A judgement and, unless the draws were not valid or too few, what reports show of it.

    `statistics` has each column's errors of centre and of spread, in MCSE. `scores` are the
    standardised (column, chain, draw) values.
    """

    judgement: Judgement
    statistics: Floats | None = None
    scores: Series | None = None


@np.errstate(all="ignore")
def assess_conditionally(
    draws: Draws,
    chart: Chart,
    false_alarm: float,
    diagnostics: Diagnostics,
    known: Sequence[Finding] = (),
) -> Conditional:
    """Judge draws against the exact distribution on a line through each. `known` failures lead."""
    judgement = partial(Judgement, false_alarm=false_alarm)
    if flaws := flaws_of(chart, draws.values):
        return Conditional(judgement(Verdict.FAIL, 0.0, findings=(*known, *flaws)))
    rng = noise_for(draws.values)
    stride = _stride(draws, diagnostics)
    values = draws.values[:, ::stride]
    rows = values.reshape(-1, values.shape[2])
    points = points_of(chart, rows, rng)
    logs = np.full(draws.values.shape[:2], np.nan)
    logs[:, ::stride] = points.start.logs.reshape(len(logs), -1)
    is_impossible = np.zeros(logs.shape, dtype=bool)
    is_impossible[:, ::stride] = without_density(chart, rows, points, rng).reshape(len(logs), -1)
    if flaws := locate(is_impossible, "Log densities that are not finite", logs, chart.labels):
        return Conditional(judgement(Verdict.FAIL, 0.0, findings=(*known, *flaws)))
    slack = points.blur + _WEIGHT_OF_UNUSABLE * (1 - points.is_usable.mean())
    halves = _halves(values.shape[:2], points)
    if min(map(len, halves)) < _FEWEST_DRAWS:
        return Conditional(_untested(known, slack, false_alarm, len(rows) // len(values)))

    lines = sweep(chart, points.start, halves, rng)
    scale = Scale(chart, points.start.x[halves[0]])
    standard = np.where(points.is_usable[:, None], scale(points.start.x), 0)
    scores = _dithered(chart, values, standard, points, rng)
    mixing = measure_mixing(values, scores, draws.reliability.inflation)
    after = np.where(points.is_usable[:, None], scale(lines.moved), 0)
    pairs = [_by_column(bounded(each), values) for each in (standard, after)]

    def run_tests(tester: Tester) -> list[Averaged]:
        return [
            *tester.of_sweep(chart, lines),
            *tester.of_pairs(chart.labels, *pairs),
            *tester.of_discrete_pairs(chart, lines, pairs[0]),
        ]

    # The draws pass only as they seem to be, and fail only with every allowance.
    tester = Tester(mixing, values.shape[:2], slack)
    plain = wary = run_tests(tester)
    allowance = allowance_for(values, scores, mixing, draws.reliability)
    if allowance.doubt:
        wary = run_tests(replace(tester, mixing=replace(mixing, allowance=allowance)))
    discrete = discrete_columns(chart.variables)
    copies = repeated_chains(values, scores, discrete, draws.reliability.is_weighted)
    others = [each.finding for each in copies]
    far = outlier(chart, lines.flow, scale, draws.values, logs.ravel(), slack) if lines.flow else []
    findings = [*known, *others, *ranked(wary, false_alarm), *far]
    p_value = min(*(each.p_value for each in findings), *(each.p_values.min() for each in wary))
    is_heavy = reach.without_moments(rows) & ~discrete
    left_out = (sufficiency.LOCAL, *sufficiency.heavy_tails(chart, is_heavy[1]))
    seeming = ranked(plain, false_alarm)[0]
    found = judgement(
        Verdict.INCONCLUSIVE, float(p_value), findings=(seeming,), not_judged=left_out
    )

    if draws.reliability.doubts and not known:
        found = replace(found, p_value=1.0, doubts=draws.reliability.doubts)
    elif failed := [each for each in findings if each.p_value <= false_alarm]:
        found = replace(found, verdict=Verdict.FAIL, findings=tuple(failed[:MOST_FINDINGS]))
    elif seeming.p_value <= false_alarm:
        found = replace(
            found, doubts=(f"The draws look wrong ({seeming.text}). {allowance.doubt}",)
        )
    else:
        doubts = [*map(Doubt, standstill(values, scores, chart.labels))]
        doubts = doubts or [*sufficiency.of_digits(slack)]
        doubts += sufficiency.of_diagnostics(diagnostics, chart, *draws.values.shape[:2])
        centres, spreads = (wary if allowance.is_evident else plain)[:2]
        hidden = reach.under_tilts(lines.columns, centres, spreads, discrete)
        time = max(mixing.least_time(len(rows)), 1)
        doubts = doubts or [*sufficiency.of_reach(chart, hidden)]
        doubts = doubts or [*_of_moves(chart, points, lines, time, is_heavy)]
        doubts = doubts or [*sufficiency.of_far_draws(chart, standard)]
        if lines.flow:
            usable = points.start.take(np.concatenate(halves))
            if mode := missed_mode(chart, lines.flow, usable, rng):
                doubts.insert(0, sufficiency.of_mode(chart, mode, scale))
            elif not doubts and (
                part := missed_scale(chart, lines.flow, usable, len(rows) / time, rng)
            ):
                doubts.append(sufficiency.of_scale(chart, part))
        found = _settled(found, doubts, draws.values.shape[1])
    statistics = np.array([each.statistics for each in plain[:2]])
    return Conditional(found, statistics, scores.marginal)


def _of_moves(
    chart: Chart, points: Points, lines: Sweep, time: float, is_heavy: np.ndarray
) -> Iterator[Doubt]:
    """Yield what the exact moves say against a pass, on the columns' own scales."""
    ends = points.start.x, np.where(chart.is_discrete, lines.stepped, lines.moved)
    before, after = (chart.constrain(each[points.is_usable]) for each in ends)
    hidden = reach.under_steps(before, after, time, discrete_columns(chart.variables))
    hidden.errors[is_heavy] = 0
    yield from sufficiency.of_reach(chart, hidden)
    yield from sufficiency.of_escapes(chart, before, after, time)


def _stride(draws: Draws, diagnostics: Diagnostics) -> int:
    """Thin a slow chain to about two draws for each effective one, which loses next to nothing."""
    size = draws.values[:, :, 0].size
    known = [each for each in diagnostics.ess if each > 0]
    if draws.weighted or not known:
        return 1
    return max(int(min(size / max(known) / 2, size / _FEWEST_KEPT, draws.values.shape[1] / 8)), 1)


def _halves(shape: tuple[int, ...], points: Points) -> tuple[Indices, Indices]:
    """Split the usable draws by time, since the walkers of an ensemble depend on each other."""
    places = np.arange(len(points.is_usable))
    is_early = places % shape[1] < shape[1] / 2 if shape[1] >= 8 else places < len(places) / 2
    return places[is_early & points.is_usable], places[~is_early & points.is_usable]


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


def _untested(known: Sequence[Finding], slack: float, false_alarm: float, draws: int) -> Judgement:
    if known:
        return Judgement(Verdict.FAIL, 0.0, false_alarm, tuple(known))
    doubts = [*sufficiency.of_digits(slack)] or [Doubt("There are too few draws.", 1000 / draws)]
    nothing = Finding(Kind.LOCATION, "draws", 1.0, "no line could be laid", 0, Unit.COUNT)
    return _settled(Judgement(Verdict.INCONCLUSIVE, 1.0, false_alarm, (nothing,)), doubts, draws)


def _settled(judgement: Judgement, doubts: Sequence[Doubt], draws: int) -> Judgement:
    """Return a pass, or else the doubts with the draws per chain that may remove them all."""
    if not doubts:
        return replace(judgement, verdict=Verdict.PASS)
    growths = [each.growth for each in doubts]
    would_help = min(growths) > 0 and (max(growths) <= _MOST_GROWTH or draws * max(growths) < 1e4)
    more = rounded_up(draws * max(*growths, 2)) if would_help else None
    return replace(judgement, doubts=tuple(each.text for each in doubts), draws_to_try=more)
