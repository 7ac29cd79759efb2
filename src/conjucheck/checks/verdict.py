"""One verdict from all the checks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from conjucheck.checks.allowance import allowance_for
from conjucheck.checks.battery import Battery, run_battery
from conjucheck.checks.coarse import against_rounded
from conjucheck.checks.combinations import combinations
from conjucheck.checks.copies import repeated_chains
from conjucheck.checks.findings import Ranked, describe, worst_failure, worst_first
from conjucheck.checks.gaps import Gap, find_gaps
from conjucheck.checks.margins import Margins, measure_margins
from conjucheck.checks.mixing import NO_ALLOWANCE, Allowance, still_columns
from conjucheck.checks.strays import outliers, stray_chain
from conjucheck.checks.sufficiency import doubts, not_judged, standstill
from conjucheck.checks.tolerance import against_tolerance
from conjucheck.checks.valleys import valleys
from conjucheck.core.arrays import Floats
from conjucheck.core.draws import RELIABLE, Reliability
from conjucheck.core.levels import CI_PROB, FALSE_ALARM
from conjucheck.core.posterior import Posterior, Scores, discrete_columns, locate
from conjucheck.core.records import Diagnostics, Finding, Judgement, Kind, Unit, Verdict
from conjucheck.core.vocabulary import spoken

# Any further ones are side effects of these.
_MOST_FINDINGS = 5


@dataclass(frozen=True, eq=False)
class Workings:
    """What a judgement rests on."""

    scores: Scores
    battery: Battery
    margins: Margins
    gap: Gap
    """The least probable one."""
    p_value: float
    """Without any allowance for errors that the draws cannot show."""


@dataclass(frozen=True, eq=False)
class Assessment:
    """A judgement with the workings behind it; draws that are not valid have no workings."""

    judgement: Judgement
    workings: Workings | None = None


def assess(
    values: Floats,
    posterior: Posterior,
    false_alarm: float = FALSE_ALARM,
    ci_prob: float = CI_PROB,
    diagnostics: Diagnostics | None = None,
    known: Sequence[Finding] = (),
    shown: float = 1.0,
    tolerance: float | None = None,
    reliability: Reliability = RELIABLE,
) -> Assessment:
    """Judge (chain, draw, variable) values against the posterior.

    `known` holds failures that were found outside the draws, such as a wrong model. They lead.
    `shown` is the share of any error that the draws show; the bounds allow for the rest.
    Where `reliability` has doubts, only `known` and invalid draws can fail.
    """
    labels = posterior.labels
    flaws = locate(~np.isfinite(values), "Values that are NaN or infinite", values, labels)
    if flaws := flaws or posterior.flaws(values):
        return Assessment(
            Judgement(Verdict.FAIL, 0.0, false_alarm, (*known, *flaws), tolerance=tolerance)
        )
    scores = posterior.scores(values)
    look = partial(_look, values, posterior, scores, ci_prob, reliability.inflation)
    first = look(NO_ALLOWANCE)
    mixing = first.battery.mixing
    allowance = allowance_for(values, scores, mixing, reliability)
    evidence = look(allowance) if allowance.doubt and first.p_value < 1 else first
    p_value = min([evidence.p_value, *(finding.p_value for finding in known)])
    if allowance.is_evident:
        mixing = replace(mixing, allowance=allowance)
    margins = measure_margins(values, posterior, scores, mixing, shown)
    judgement = partial(Judgement, not_judged=not_judged(scores), tolerance=tolerance)
    largest: tuple[Finding, ...] = (_largest(first.battery, margins),)
    workings = Workings(scores, first.battery, margins, first.rarest_gap, first.p_value)
    if reliability.doubts and not known:
        unsure = judgement(
            Verdict.INCONCLUSIVE, 1.0, false_alarm, largest, None, reliability.doubts
        )
        return Assessment(unsure, workings)
    if tolerance is not None:
        copies = [each.finding for each in first.ranked if each.finding.kind == Kind.REPEATED_CHAIN]
        proofs = [each for each in (*known, *copies) if each.p_value <= false_alarm]
        stuck = standstill(values, scores, labels)
        tolerant = against_tolerance(
            margins, tolerance, false_alarm, p_value, proofs, stuck, values.shape[1]
        )
        return Assessment(tolerant, workings)
    if p_value <= false_alarm:
        findings = (*known, *_failures(evidence, values, scores, margins, false_alarm))
        return Assessment(judgement(Verdict.FAIL, p_value, false_alarm, findings), workings)
    diagnostics = None if posterior.has_wall else diagnostics
    reasons, to_try = doubts(
        values, scores, first.battery, first.largest_gap, diagnostics, false_alarm
    )
    if first.p_value <= false_alarm:
        largest = tuple(_failures(first, values, scores, margins, false_alarm)[:1])
        reasons = (f"The draws look wrong ({largest[0].text}). {allowance.doubt}", *reasons)
        largest = (replace(largest[0], p_value=p_value),)
    if reasons:
        verdict, bounds = Verdict.INCONCLUSIVE, None
    else:
        verdict, bounds = Verdict.PASS, margins.bounds
    return Assessment(
        judgement(verdict, p_value, false_alarm, largest, bounds, reasons, to_try), workings
    )


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What all the checks found, under one view of what the run is worth."""

    battery: Battery
    ranked: list[Ranked]
    rarest_gap: Gap
    largest_gap: Gap

    @cached_property
    def p_value(self) -> float:
        return min(
            *(each.finding.p_value for each in self.ranked),
            *(float(tests.p_values.min()) for tests in self.battery.tests),
        )


def _look(
    values: Floats,
    posterior: Posterior,
    scores: Scores,
    ci_prob: float,
    inflation: float,
    allowance: Allowance,
) -> _Evidence:
    labels, discrete = posterior.labels, discrete_columns(posterior.variables)
    battery = run_battery(values, scores, labels, ci_prob, inflation, allowance)
    mixing = battery.mixing
    rarest_gap, largest_gap = find_gaps(scores.marginal, battery)
    ranked = [
        *repeated_chains(values, scores, discrete, mixing.is_stratified),
        *stray_chain(scores.marginal, labels, mixing),
        *outliers(scores, labels),
        *valleys(values, posterior, scores, battery),
        *combinations(scores, battery),
        *(against_rounded(each, len(scores.coarse), mixing) for each in scores.coarse),
        rarest_gap.ranked(),
    ]
    return _Evidence(battery, ranked, rarest_gap, largest_gap)


def _failures(
    evidence: _Evidence, values: Floats, scores: Scores, margins: Margins, false_alarm: float
) -> list[Finding]:
    """Return what failed, worst first. A variable that never moves distorts all the others."""
    failed = [each for each in evidence.ranked if each.finding.p_value <= false_alarm]
    for tests in evidence.battery.tests:
        failed += worst_failure(tests, margins, false_alarm)
    findings = worst_first(failed)
    still = [margins.labels[column] for column in still_columns(values, scores.marginal)]
    if not findings or not 0 < len(still) < len(margins.labels):
        return findings[:_MOST_FINDINGS]
    text = f"{spoken(still[0])}: it never moves"
    lead = Finding(Kind.STILL_VARIABLE, still[0], evidence.p_value, text, -1.0, Unit.SD_FRACTION)
    return [lead, *(each for each in findings if each.quantity in still)][:_MOST_FINDINGS]


def _largest(battery: Battery, margins: Margins) -> Finding:
    """Pick what to show when nothing failed: the mean or sd that is the most MCSE off."""
    raw = np.stack([margins.shift, margins.variance - 1])
    raw /= [margins.mean_error, margins.variance_error]
    errors = np.where(np.isfinite(raw), raw, [battery.location.errors, battery.spread.errors])
    row, index = np.unravel_index(np.abs(errors).argmax(), errors.shape)
    return describe((battery.location, battery.spread)[row], int(index), margins, failed=False)
