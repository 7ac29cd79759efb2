"""One verdict from the model's density alone. `assess_conditionally` calls each step in turn."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, Indices, Series
from conjucheck.base.rounding import noise_for
from conjucheck.checks.hypotheses.chains import repeated_chains
from conjucheck.checks.verdict.findings import MOST_FINDINGS
from conjucheck.checks.verdict.sufficiency import rounded_up
from conjucheck.checks.worth.allowance import allowance_for
from conjucheck.conditional import sufficiency
from conjucheck.conditional.evidence import Evidence
from conjucheck.conditional.hypotheses import ranked
from conjucheck.conditional.outliers import outlier
from conjucheck.conditional.points import Points, flaws_of, points_of, without_density
from conjucheck.conditional.sufficiency import Doubt
from conjucheck.core.draws import Draws
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import discrete_columns, locate
from conjucheck.results.judgement import Judgement, Verdict
from conjucheck.results.records import Diagnostics
from conjucheck.solving.chart import Chart

# Each half needs so many draws to guide the other. A long run is thinned, but not below the second.
_FEWEST_DRAWS, _FEWEST_KEPT = 10, 4000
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
    halves = _halves(values.shape[:2], points)
    if min(map(len, halves)) < _FEWEST_DRAWS:
        return Conditional(_untested(known, points.slack, false_alarm, values.shape[1]))
    reliability = draws.reliability
    evidence = Evidence(chart, values, points, halves, reliability.inflation, rng)

    # The draws pass only as they seem to be, and fail only with every allowance.
    plain = wary = evidence.tests(evidence.mixing)
    allowance = allowance_for(values, evidence.scores, evidence.mixing, reliability)
    if allowance.doubt:
        wary = evidence.tests(replace(evidence.mixing, allowance=allowance))
    discrete = discrete_columns(chart.variables)
    copies = repeated_chains(values, evidence.scores, discrete, reliability.is_weighted)
    findings = [*known, *(each.finding for each in copies), *ranked(wary, false_alarm)]
    if flow := evidence.lines.flow:
        findings += outlier(chart, flow, evidence.scale, draws.values, logs.ravel(), points.slack)
    p_value = min(*(each.p_value for each in findings), *(each.p_values.min() for each in wary))

    left_out = (sufficiency.LOCAL, *sufficiency.heavy_tails(chart, evidence.is_heavy[1]))
    seeming = ranked(plain, false_alarm)[0]
    found = judgement(
        Verdict.INCONCLUSIVE, float(p_value), findings=(seeming,), not_judged=left_out
    )
    if reliability.doubts and not known:
        found = replace(found, p_value=1.0, doubts=reliability.doubts)
    elif failed := [each for each in findings if each.p_value <= false_alarm]:
        found = replace(found, verdict=Verdict.FAIL, findings=tuple(failed[:MOST_FINDINGS]))
    elif seeming.p_value <= false_alarm:
        doubt = f"The draws look wrong ({seeming.text}). {allowance.doubt}"
        found = replace(found, doubts=(doubt,))
    else:
        chains, length, _ = draws.values.shape
        of_sampler = [*sufficiency.of_diagnostics(diagnostics, chart, chains, length)]
        doubts = evidence.doubts(wary if allowance.is_evident else plain, of_sampler, rng)
        found = _settled(found, doubts, length)
    statistics = np.array([each.statistics for each in plain[:2]])
    return Conditional(found, statistics, evidence.scores.marginal)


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
