"""One verdict from all the checks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.checks.allowance import allowance_for
from conjucheck.checks.battery import Battery
from conjucheck.checks.evidence import gather
from conjucheck.checks.findings import describe
from conjucheck.checks.gaps import Gap
from conjucheck.checks.margins import Margins, measure_margins
from conjucheck.checks.mixing import NO_ALLOWANCE
from conjucheck.checks.sufficiency import doubts, not_judged, standstill
from conjucheck.checks.tolerance import against_tolerance
from conjucheck.core.draws import RELIABLE, Reliability
from conjucheck.core.findings import Finding, Kind
from conjucheck.core.levels import CI_PROB, FALSE_ALARM
from conjucheck.core.posterior import Posterior, Scores, locate
from conjucheck.results.judgement import Judgement, Verdict
from conjucheck.results.records import Diagnostics

# A run that seems long enough, yet never reaches this much mass, has missed a region.
_INEXCUSABLE_GAP = 0.1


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
    look = partial(gather, values, posterior, scores, ci_prob, reliability)
    # The draws pass only as they seem to be, and fail only with every allowance.
    plain = look(NO_ALLOWANCE)
    mixing = plain.battery.mixing
    allowance = allowance_for(values, scores, mixing, reliability)
    gap = plain.rarest_gap
    if gap.mass > _INEXCUSABLE_GAP and gap.p_value <= false_alarm:
        allowance = NO_ALLOWANCE
    wary = look(allowance) if allowance.doubt and plain.p_value < 1 else plain
    p_value = min([wary.p_value, *(finding.p_value for finding in known)])
    if allowance.is_evident or plain.p_value <= false_alarm < wary.p_value:
        mixing = replace(mixing, allowance=allowance)
    margins = measure_margins(values, posterior, scores, mixing, shown)
    workings = Workings(scores, plain.battery, margins, plain.rarest_gap, plain.p_value)
    unsure = Judgement(
        Verdict.INCONCLUSIVE,
        p_value,
        false_alarm,
        (_largest(plain.battery, margins),),
        not_judged=not_judged(scores, plain.battery),
        tolerance=tolerance,
    )
    if reliability.doubts and not known:
        judgement = replace(unsure, p_value=1.0, doubts=reliability.doubts)
    elif tolerance is not None:
        copies = [each.finding for each in plain.ranked if each.finding.kind == Kind.REPEATED_CHAIN]
        proofs = [each for each in (*known, *copies) if each.p_value <= false_alarm]
        stuck = standstill(values, scores, labels)
        judgement = against_tolerance(
            margins, tolerance, false_alarm, p_value, proofs, stuck, values.shape[1]
        )
    elif p_value <= false_alarm:
        findings = (*known, *wary.failures(margins, false_alarm))
        judgement = replace(unsure, verdict=Verdict.FAIL, findings=findings)
    else:
        diagnostics = None if posterior.has_wall else diagnostics
        reasons, draws_to_try = doubts(
            values, scores, plain.battery, plain.largest_gap, diagnostics, false_alarm
        )
        if excused := plain.failures(margins, false_alarm):
            reasons = (f"The draws look wrong ({excused[0].text}). {allowance.doubt}",)
            draws_to_try = None
        judgement = replace(unsure, doubts=reasons, draws_to_try=draws_to_try)
        if not reasons:
            judgement = replace(judgement, verdict=Verdict.PASS, rules_out=margins.bounds)
    return Assessment(judgement, workings)


def _largest(battery: Battery, margins: Margins) -> Finding:
    """Pick what to show when nothing failed: the mean or sd that is the most MCSE off."""
    raw = np.stack([margins.shift, margins.variance - 1])
    raw /= [margins.mean_error, margins.variance_error]
    errors = np.where(np.isfinite(raw), raw, [battery.location.errors, battery.spread.errors])
    row, index = np.unravel_index(np.abs(errors).argmax(), errors.shape)
    return describe((battery.location, battery.spread)[row], int(index), margins, failed=False)
