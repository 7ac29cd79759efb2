"""Turn tests into findings, and rank findings by how much of the discrepancy each accounts for."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import rel_entr

from conjucheck.base.arrays import Floats
from conjucheck.base.vocabulary import (
    ON_SCORES,
    Radius,
    describe_location,
    describe_radius,
    describe_spread,
)
from conjucheck.checks.hypotheses.battery import SPREADS, Battery, Tests
from conjucheck.checks.hypotheses.budget import Ranked, spread_divergence
from conjucheck.checks.verdict.margins import Margins
from conjucheck.core.findings import Finding, Kind, Unit

_DERIVED = (Kind.JOINT_LOCATION, Kind.JOINT_SPREAD, Kind.DEPENDENCE)
# Users know their variables and not our functions of them, which lead only where clearly worse.
_DERIVED_WEIGHT = 0.4
# A raw figure this many MCSE off, on the same side as the scores, tells the same story.
_CONFIRMING_ERROR = 2
# Any further ones are side effects of these.
MOST_FINDINGS = 5


def failures(
    battery: Battery, others: Iterable[Ranked], margins: Margins, false_alarm: float
) -> list[Finding]:
    """Return what failed, in the battery or among the other tests, worst first.

    One finding is kept for each quantity: a shift brings wrong tails and a wrong shape with it.
    """
    failed = [each for each in others if each.finding.p_value <= false_alarm]
    for tests in battery.tests:
        has_failed = tests.p_values <= false_alarm
        if has_failed.any():
            divergences = np.where(has_failed, _divergences(tests), -1)
            worst = int(divergences.argmax())
            failed.append(
                Ranked(float(divergences[worst]), _describe(tests, worst, margins, failed=True))
            )
    first_about: dict[str, Finding] = {}
    for _, finding in sorted(failed, key=lambda each: -each.divergence):
        first_about.setdefault(finding.quantity, finding)
    return list(first_about.values())


def largest_discrepancy(battery: Battery, margins: Margins) -> Finding:
    """Pick what to show when nothing failed: the mean or sd that is the most MCSE off."""
    raw = np.stack([margins.shift, margins.variance - 1])
    raw /= [margins.mean_error, margins.variance_error]
    errors = np.where(np.isfinite(raw), raw, [battery.location.errors, battery.spread.errors])
    row, index = np.unravel_index(np.abs(errors).argmax(), errors.shape)
    return _describe((battery.location, battery.spread)[row], int(index), margins, failed=False)


def _divergences(tests: Tests) -> Floats:
    effect = tests.averages.mean
    if tests.kind in SPREADS:
        divergences = spread_divergence(effect)
    elif tests.kind == Kind.TAIL:
        divergences = rel_entr(effect, tests.expected) + rel_entr(1 - effect, 1 - tests.expected)
    else:
        divergences = effect**2 / (2 * tests.exact_variance)
    if tests.kind == Kind.DEPENDENCE:  # wide scores inflate the products
        divergences /= np.maximum(tests.averages.variance, 1)
    if tests.kind == Kind.JOINT_LOCATION:  # a radius only sums up the spreads, which say more
        divergences *= [not isinstance(name, Radius) for name in tests.names]
    return divergences * (_DERIVED_WEIGHT if tests.kind in _DERIVED else 1)


def _describe(tests: Tests, index: int, margins: Margins, failed: bool) -> Finding:
    """Return one test's finding. A variable's MCSE are counted as in the table, or not at all."""
    name = tests.names[index]
    size = effect = float(tests.averages.mean[index])
    unit = Unit.SCORE
    count = f" ({abs(tests.errors[index]):,.1f} MCSE)"
    if tests.kind in (Kind.LOCATION, Kind.SPREAD):
        count = ""
    if raw := _in_raw_terms(tests, index, margins, failed):
        text, size, unit = raw
    elif tests.kind == Kind.JOINT_LOCATION and isinstance(name, Radius):
        text = describe_radius(effect) + count
    elif tests.kind in (Kind.LOCATION, Kind.JOINT_LOCATION):
        text = describe_location(effect) + ON_SCORES + count
    elif tests.kind in SPREADS:
        ratio = math.sqrt(max(1 + effect, 0))
        text = describe_spread(ratio) + ON_SCORES + count
        size = ratio - 1
    elif tests.kind == Kind.TAIL:
        text = f"{effect:.2%} of the draws lie {tests.title}"
        unit = Unit.PROBABILITY
    elif tests.kind == Kind.SHAPE:
        text = "the distribution has the wrong shape"
    else:
        # The variance of a product of normals is their variances' product, plus its squared mean.
        scale = math.sqrt(max(tests.averages.variance[index] - effect**2, effect**2, 1e-300))
        size = effect / scale
        unit = Unit.CORRELATION
        text = f"they should be independent, but correlate by {size:+.2f}{count}"
    p_value = min(1.0, float(tests.p_values[index]))
    return Finding.about(tests.kind, name, p_value, text, size, unit)


def _in_raw_terms(
    tests: Tests, index: int, margins: Margins, failed: bool
) -> tuple[str, float, Unit] | None:
    """Describe a variable's own mean or sd, unless it hides what failed in the scores."""
    if tests.kind == Kind.LOCATION:
        size = float(margins.shift[index])
        unit = Unit.SD
        error = size / margins.mean_error[index]
        text = describe_location(size, "the mean is")
    elif tests.kind == Kind.SPREAD:
        ratio = math.sqrt(margins.variance[index])
        unit = Unit.SD_FRACTION
        error = (ratio**2 - 1) / margins.variance_error[index]
        size = ratio - 1
        text = describe_spread(ratio, "the sd is")
    else:
        return None
    agrees = error * np.sign(tests.errors[index]) > _CONFIRMING_ERROR
    usable = agrees if failed else math.isfinite(error)
    return (f"{text} ({abs(error):,.1f} MCSE)", size, unit) if usable else None
