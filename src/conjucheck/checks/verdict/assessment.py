"""One verdict from all the checks. `assess` calls each in turn, and none of them calls back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.checks.hypotheses.battery import Battery, run_battery
from conjucheck.checks.hypotheses.budget import Ranked
from conjucheck.checks.hypotheses.chains import repeated_chains, stray_chain
from conjucheck.checks.hypotheses.dependence import against_rounded, combinations, not_judged
from conjucheck.checks.hypotheses.regions import Gap, find_gaps, outliers, valleys
from conjucheck.checks.verdict.findings import MOST_FINDINGS, failures, largest_discrepancy
from conjucheck.checks.verdict.margins import Margins, measure_margins
from conjucheck.checks.verdict.sufficiency import against_tolerance, doubts, standstill
from conjucheck.checks.worth.allowance import allowance_for
from conjucheck.checks.worth.mixing import NO_ALLOWANCE, Mixing, measure_mixing
from conjucheck.core.draws import RELIABLE, Reliability
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.levels import DEFAULT_LEVELS, Levels
from conjucheck.core.posterior import Posterior, Scores, discrete_columns, locate
from conjucheck.results.judgement import Judgement, Verdict
from conjucheck.results.records import Diagnostics

# A run that seems long enough, yet never reaches this much mass, has missed a region.
_INEXCUSABLE_GAP = 0.1


@dataclass(frozen=True, eq=False)
class Evidence:
    """What all the tests found, under one view of what the run is worth.

    `others` holds the findings of the tests outside the battery, and `p_value` is the least of all.
    """

    battery: Battery
    others: list[Ranked]
    rarest_gap: Gap
    largest_gap: Gap
    p_value: float


@dataclass(frozen=True, eq=False)
class Workings(Evidence):
    """What a judgement rests on. Its tests make no allowance for errors that draws cannot show."""

    scores: Scores
    margins: Margins


@dataclass(frozen=True, eq=False)
class Assessment:
    """A judgement with the workings behind it; draws that are not valid have no workings."""

    judgement: Judgement
    workings: Workings | None = None


def assess(
    values: Floats,
    posterior: Posterior,
    levels: Levels = DEFAULT_LEVELS,
    *,
    diagnostics: Diagnostics | None = None,
    known: Sequence[Finding] = (),
    shown: float = 1.0,
    reliability: Reliability = RELIABLE,
    scores: Scores | None = None,
) -> Assessment:
    """Judge (chain, draw, variable) values against the posterior.

    `known` holds failures that were found outside the draws, such as a wrong model. They lead.
    `shown` is the share of any error that the draws show; the bounds allow for the rest.
    Where `reliability` has doubts, only `known` and invalid draws can fail.
    `scores` stand in for those that the posterior would give.
    """
    labels = posterior.labels
    false_alarm = levels.false_alarm
    judgement = partial(Judgement, false_alarm=false_alarm, tolerance=levels.tolerance)
    flaws = locate(~np.isfinite(values), "Values that are NaN or infinite", values, labels)
    if flaws := flaws or posterior.flaws(values):
        return Assessment(judgement(Verdict.FAIL, 0.0, findings=(*known, *flaws)))
    scores = scores or posterior.scores(values)
    # An error of the exact answer is one that no number of draws averages away.
    inflation = reliability.inflation + values[:, :, 0].size * (2 * posterior.error) ** 2
    mixing = measure_mixing(values, scores, inflation)

    # The draws pass only as they seem to be, and fail only with every allowance.
    test = partial(_run_tests, values, posterior, scores, levels.ci_prob, reliability.is_weighted)
    plain = wary = test(mixing)
    allowance = allowance_for(values, scores, mixing, reliability)
    if plain.rarest_gap.mass > _INEXCUSABLE_GAP and plain.rarest_gap.p_value <= false_alarm:
        allowance = NO_ALLOWANCE
    allowing = replace(mixing, allowance=allowance)
    if allowance.doubt and plain.p_value < 1:
        wary = test(allowing)
    p_value = min([wary.p_value, *(finding.p_value for finding in known)])
    if allowance.is_evident or plain.p_value <= false_alarm < wary.p_value:
        mixing = allowing
    margins = measure_margins(values, posterior, scores, mixing, shown)

    largest = largest_discrepancy(plain.battery, margins)
    left_out = not_judged(scores, plain.battery)
    found = judgement(Verdict.INCONCLUSIVE, p_value, findings=(largest,), not_judged=left_out)
    if reliability.doubts and not known:
        found = replace(found, p_value=1.0, doubts=reliability.doubts)
    elif levels.tolerance is not None:
        copies = [each.finding for each in plain.others if each.finding.kind == Kind.REPEATED_CHAIN]
        proofs = [each for each in (*known, *copies) if each.p_value <= false_alarm]
        stuck = standstill(values, scores, labels)
        found = against_tolerance(margins, levels, p_value, proofs, stuck, values.shape[1])
    elif p_value <= false_alarm:
        findings = (*known, *_failures(wary, margins, false_alarm))
        found = replace(found, verdict=Verdict.FAIL, findings=findings)
    elif excused := _failures(plain, margins, false_alarm):
        found = replace(
            found, doubts=(f"The draws look wrong ({excused[0].text}). {allowance.doubt}",)
        )
    else:
        diagnostics = None if posterior.has_wall else diagnostics
        reasons, draws_to_try = doubts(
            values, scores, plain.battery, plain.largest_gap, diagnostics, false_alarm
        )
        found = replace(found, doubts=reasons, draws_to_try=draws_to_try)
        if not reasons:
            found = replace(found, verdict=Verdict.PASS, rules_out=margins.bounds)
    return Assessment(found, Workings(**vars(plain), scores=scores, margins=margins))


def _run_tests(
    values: Floats,
    posterior: Posterior,
    scores: Scores,
    ci_prob: float,
    is_weighted: bool,
    mixing: Mixing,
) -> Evidence:
    labels = posterior.labels
    battery = run_battery(scores, labels, mixing, ci_prob)
    rarest_gap, largest_gap = find_gaps(scores.marginal, battery)
    # Resampling hides whether weighted draws were stratified.
    may_be_stratified = mixing.is_stratified or is_weighted
    others = [
        *repeated_chains(values, scores, discrete_columns(posterior.variables), may_be_stratified),
        *stray_chain(scores.marginal, labels, mixing),
        *outliers(scores, labels),
        *valleys(values, posterior, scores, battery),
        *combinations(scores, battery),
        *(against_rounded(each, len(scores.coarse), mixing) for each in scores.coarse),
        rarest_gap.ranked(),
    ]
    p_value = min(
        *(each.finding.p_value for each in others),
        *(float(tests.p_values.min()) for tests in battery.tests),
    )
    return Evidence(battery, others, rarest_gap, largest_gap, p_value)


def _failures(evidence: Evidence, margins: Margins, false_alarm: float) -> list[Finding]:
    """Return the worst that failed. A variable that never moves distorts all others, and leads."""
    findings = failures(evidence.battery, evidence.others, margins, false_alarm)
    still = [margins.labels[column] for column in evidence.battery.mixing.still]
    if findings and 0 < len(still) < len(margins.labels):
        lead = Finding.about(
            Kind.STILL_VARIABLE,
            still[0],
            evidence.p_value,
            "it never moves",
            -1.0,
            Unit.SD_FRACTION,
        )
        findings = [lead, *(each for each in findings if each.quantity in still)]
    return findings[:MOST_FINDINGS]
