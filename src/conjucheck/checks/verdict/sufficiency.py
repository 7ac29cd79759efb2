"""Whether a run shows enough for a pass, exact or at a tolerance, and if not, what would help."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import ndtri

from conjucheck.base.arrays import Floats
from conjucheck.base.labels import Labels
from conjucheck.base.vocabulary import ON_SCORES, describe_location, describe_spread, spoken
from conjucheck.checks.hypotheses.battery import Battery
from conjucheck.checks.hypotheses.budget import SHARES
from conjucheck.checks.hypotheses.regions import Gap
from conjucheck.checks.verdict.findings import MOST_FINDINGS
from conjucheck.checks.verdict.margins import Margins
from conjucheck.checks.worth.mixing import still_columns
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.levels import Levels
from conjucheck.core.posterior import Scores
from conjucheck.results.judgement import ErrorEstimate, Judgement, Verdict
from conjucheck.results.records import Diagnostics

# A pass needs tests that fire at an error of this many sd, in any variable's centre or spread.
_COARSEST_RESOLUTION = 0.4
# Correct chains that are long enough to pass leave about half of this unvisited at most.
_SIZEABLE_MASS = 0.03
# 400 is the least ESS that ArviZ's `diagnose` accepts from four chains.
_MANY_DIVERGENCES = 0.01
_LEAST_ESS_WITH_THEM = 400
_NO_CROSSINGS = (
    "Longer chains may never cross either. Try tempering, as in the sampler smc, or larger steps."
)
_DIVERGENT_END = (
    "Transitions diverged and a tail went unvisited, as at the neck of a funnel, so more draws are "
    "unlikely to help. Reparameterise the model, or raise target_accept."
)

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


def doubts(
    values: Floats,
    scores: Scores,
    battery: Battery,
    gap: Gap,
    diagnostics: Diagnostics | None,
    false_alarm: float,
) -> tuple[tuple[str, ...], int | None]:
    """Return the reasons that forbid a pass, and the draws per chain to try if more would help."""
    labels = battery.location.names
    steps = scores.rounding
    mixing = battery.mixing
    if stuck := standstill(values, scores, labels):
        return stuck, None
    if is_too_coarse(scores):
        return (
            f"{spoken(labels[steps.argmax()])} is rounded to steps of {steps.max():,.1f} exact sd, "
            "which hides its distribution. Save the draws as float64, or with more digits.",
        ), None
    chains, draws, _ = values.shape
    level = false_alarm * SHARES[Kind.LOCATION] / len(labels)
    location, spread = battery.location.averages, battery.spread.averages
    errors = np.maximum(location.error(1), spread.error(2) / 2)
    # Any one window can be narrow by chance, so the typical one sets the critical value.
    critical = np.median(np.maximum(location.critical(level), spread.critical(level)))
    # Aim at three times the least that passes: a short run overrates its own worth.
    growth = 3 * (errors.max() * -ndtri(level / 2) / _COARSEST_RESOLUTION) ** 2
    reasons = []
    obstacle = ""
    if critical * errors.max() > _COARSEST_RESOLUTION:
        worst = errors.argmax()
        # The table has the ESS of the bulk, which can be ample where that of the sd is not.
        use = " for its sd" if errors[worst] > location.error(1)[worst] else ", by a wary estimate"
        reasons.append(
            f"The effective sample size of {spoken(labels[worst])} is too small{use}: "
            f"an error of {_COARSEST_RESOLUTION} sd could go unseen."
        )
        if (narrow := mixing.bottleneck) and narrow.time >= mixing.slowest:
            name = spoken((labels + scores.joint_names)[narrow.series])
            reasons.append(
                f"The chains seldom move from one part of the posterior of {name} to another: the "
                f"number of crossings is {narrow.crossings}."
            )
            obstacle = "" if narrow.crossings else _NO_CROSSINGS
        if mixing.multiplicity is not None and mixing.multiplicity.mean() > mixing.slowest / 2:
            reasons.append(
                f"A typical value occurs {mixing.multiplicity.mean():,.0f} times, as after "
                "resampling or coarse rounding. If the draws are rounded, save more digits."
            )
    elif gap.mass > _SIZEABLE_MASS:
        reasons.append(f"No draw of {spoken(gap.name)} reaches {gap}, which may be chance.")
    # Divergences mark a region that the chains seldom enter, and error bars know nothing of it.
    if diagnostics and not reasons and diagnostics.least_ess < _LEAST_ESS_WITH_THEM:
        share = (diagnostics.divergences or 0) / (chains * draws)
        if share > _MANY_DIVERGENCES:
            growth = 2 * _LEAST_ESS_WITH_THEM / diagnostics.least_ess
            reasons.append(
                f"{share:.0%} of the transitions diverged, and the effective sample size is only "
                f"{diagnostics.least_ess:,.0f}, so a region could have been missed."
            )
    lacks_a_tail = gap.is_end and gap.mass > _SIZEABLE_MASS
    if lacks_a_tail and diagnostics and diagnostics.divergences:
        obstacle = _DIVERGENT_END
    if obstacle:
        return (*reasons, obstacle), None
    return tuple(reasons), rounded_up(draws * max(growth, 2)) if reasons else None


def is_too_coarse(scores: Scores) -> bool:
    """Tell whether rounding hides some column's distribution."""
    return bool(scores.rounding.max() > 1)


def standstill(values: Floats, scores: Scores, labels: Labels) -> tuple[str, ...]:
    """Name a variable or a chain that never moves, if there is one, and say what would help."""
    if is_too_coarse(scores):
        return ()
    if chains := still_chains(values, scores):
        return (
            f"Chain {chains[0]} never moves, so more draws would not help. Check that it starts "
            "where the density is finite, and that its steps are small enough to be accepted.",
        )
    return tuple(
        f"{spoken(labels[column])} never moves, so more draws would not help. Check that the "
        "sampler updates it, and that its steps are small enough to be accepted."
        for column in still_columns(values, scores.marginal)[:1]
    )


def still_chains(values: Floats, scores: Scores) -> list[int]:
    """Return the chains whose several draws are all the same, and not nearly certain to be."""
    suspects = np.flatnonzero(np.all(values[:, 0] == values[:, -1], axis=1))
    return [
        int(chain)
        for chain in suspects
        if np.all(values[chain] == values[chain, 0])
        and len(still_columns(values[[chain]], scores.marginal[:, [chain]]))
    ]


def rounded_up(number: float) -> int:
    """Round up to one significant digit."""
    unit = 10 ** math.floor(math.log10(number))
    return int(math.ceil(number / unit) * unit)


def against_tolerance(
    margins: Margins,
    levels: Levels,
    exact_p_value: float,
    proofs: Sequence[Finding],
    doubts: Sequence[str],
    draws: int,
) -> Judgement:
    """Pass if every error's interval is within the tolerance, and fail if one is shown beyond it.

    Draws that do not even contradict the exact posterior never fail, so a tolerance adds no false
    alarms. `proofs` are failures that no tolerance excuses, and `doubts` forbid a pass.
    """
    tolerance, false_alarm = levels.tolerance, levels.false_alarm
    assert tolerance is not None
    errors = margins.errors
    p_values = np.clip(margins.beyond(tolerance) * len(errors), exact_p_value, 1)
    order = np.lexsort((-np.abs([each.error for each in errors]), p_values > false_alarm))
    findings = [_finding(errors[at], float(p_values[at])) for at in order[:MOST_FINDINGS]]
    p_value = min([float(p_values.min()), *(each.p_value for each in proofs)])
    left_out: tuple[str, ...] = (_MOMENTS_ONLY,)
    if any(each.unit == Unit.SCORE for each in errors):
        left_out += (_ON_SCORES,)
    judgement = partial(Judgement, not_judged=left_out, tolerance=tolerance)
    if p_value <= false_alarm:
        failed = (*proofs, *(each for each in findings if each.p_value <= false_alarm))
        return judgement(Verdict.FAIL, p_value, false_alarm, failed)
    if not doubts and exact_p_value <= false_alarm:
        doubts = _unbounded_sds(margins, tolerance)
    loosest = max(errors, key=lambda each: each.bound)
    more = None
    if not doubts and not loosest.bound <= tolerance:
        size = f"is between {loosest.low:+.2g} and {loosest.high:+.2g}"
        doubts = [
            f"The error of the {loosest.statistic} of {spoken(loosest.quantity)} "
            f"{size if loosest.bound < np.inf else 'cannot be bounded'}, so it may exceed the "
            "tolerance.",
        ]
        room = max(abs(tolerance - abs(loosest.error)), 1e-9)
        growth = 2 * ((loosest.high - loosest.low) / 2 / room) ** 2
        more = rounded_up(draws * max(growth, 2)) if growth < _MOST_GROWTH else None
    if doubts:
        return judgement(
            Verdict.INCONCLUSIVE, p_value, false_alarm, (findings[0],), None, tuple(doubts), more
        )
    return judgement(Verdict.PASS, p_value, false_alarm, (findings[0],), margins.bounds)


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
        kind = Kind.LOCATION
        text = describe_location(estimate.error, subject)
    else:
        kind = Kind.SPREAD
        text = describe_spread(1 + estimate.error, subject)
    if estimate.unit == Unit.SCORE:
        text += ON_SCORES
    return Finding.about(kind, estimate.quantity, p_value, text, estimate.error, estimate.unit)
