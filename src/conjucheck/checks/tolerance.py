"""The verdict on a method that is approximate on purpose, and may err up to a tolerance."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from conjucheck.base.vocabulary import spoken
from conjucheck.checks.margins import Margins
from conjucheck.checks.sufficiency import round_up
from conjucheck.checks.wording import ON_SCORES, describe_location, describe_spread
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.results.judgement import ErrorEstimate, Judgement, Verdict

_MOMENTS_ONLY = (
    "With a tolerance, only each parameter's mean and sd are judged, and not its shape, its tails "
    "or its dependence on the others."
)
_ON_SCORES = (
    "A parameter whose tails are too heavy to estimate its mean or sd was judged by its median and "
    "its interquartile range (IQR), and by the mean and sd of its normal scores."
)
# More draws than this many times the run's are no advice: the error is then at the tolerance.
_MOST_GROWTH = 100


def against_tolerance(
    margins: Margins,
    tolerance: float,
    false_alarm: float,
    exact_p_value: float,
    proofs: Sequence[Finding],
    doubts: Sequence[str],
    draws: int,
) -> Judgement:
    """Pass if every error's interval is within the tolerance, and fail if one is shown beyond it.

    Draws that do not even contradict the exact posterior never fail, so a tolerance adds no false
    alarms. `proofs` are failures that no tolerance excuses, and `doubts` forbid a pass.
    """
    errors = margins.errors
    p_values = np.clip(margins.beyond(tolerance) * len(errors), exact_p_value, 1)
    order = np.lexsort((-np.abs([each.error for each in errors]), p_values > false_alarm))
    findings = [_finding(errors[at], float(p_values[at])) for at in order[:5]]
    p_value = min([float(p_values.min()), *(each.p_value for each in proofs)])
    left_out = (_MOMENTS_ONLY, *[_ON_SCORES] * any(each.unit == Unit.SCORE for each in errors))
    judgement = partial(Judgement, not_judged=left_out, tolerance=tolerance)
    if p_value <= false_alarm:
        failed = (*proofs, *(each for each in findings if each.p_value <= false_alarm))
        return judgement(Verdict.FAIL, p_value, false_alarm, failed)
    if not doubts and exact_p_value <= false_alarm:
        doubts = _unbounded_sds(margins, tolerance)
    loosest, more = max(errors, key=lambda each: each.bound), None
    if not doubts and not loosest.bound <= tolerance:
        size = f"is between {loosest.low:+.2g} and {loosest.high:+.2g}"
        doubts = [
            f"The error of the {loosest.statistic} of {spoken(loosest.quantity)} "
            f"{size if loosest.bound < np.inf else 'cannot be bounded'}, so it may exceed the "
            "tolerance.",
        ]
        room = max(abs(tolerance - abs(loosest.error)), 1e-9)
        growth = 2 * ((loosest.high - loosest.low) / 2 / room) ** 2
        more = round_up(draws * max(growth, 2)) if growth < _MOST_GROWTH else None
    verdict, bounds = (Verdict.INCONCLUSIVE, None) if doubts else (Verdict.PASS, margins.bounds)
    return judgement(verdict, p_value, false_alarm, (findings[0],), bounds, tuple(doubts), more)


def _unbounded_sds(margins: Margins, tolerance: float) -> list[str]:
    """Doubt draws that are not exact, if an sd that has no error bar is beyond the tolerance."""
    errors = np.where(margins.squares.raw, 0, np.nan_to_num(np.sqrt(margins.variance) - 1))
    worst = int(np.abs(errors).argmax())
    if abs(errors[worst]) <= tolerance:
        return []
    return [
        f"The draws are not exact, and the sd of {spoken(margins.labels[worst])} is off by "
        f"{errors[worst]:+.0%}. Its tails are too heavy to tell whether that is chance."
    ]


def _finding(estimate: ErrorEstimate, p_value: float) -> Finding:
    subject = f"the {estimate.statistic} is"
    if estimate.statistic in ("mean", "median"):
        kind, text = Kind.LOCATION, describe_location(estimate.error, subject)
    else:
        kind, text = Kind.SPREAD, describe_spread(1 + estimate.error, subject)
    text = f"{spoken(estimate.quantity)}: {text}{ON_SCORES * (estimate.unit == Unit.SCORE)}"
    return Finding(kind, estimate.quantity, p_value, text, estimate.error, estimate.unit)
