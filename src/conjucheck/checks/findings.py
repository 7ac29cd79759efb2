"""Turn tests into findings, and rank findings by how much of the discrepancy each accounts for."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from conjucheck.base.arrays import Floats
from conjucheck.base.vocabulary import spoken
from conjucheck.checks.battery import Tests
from conjucheck.checks.margins import Margins
from conjucheck.checks.wording import (
    ON_SCORES,
    RADIUS,
    describe_location,
    describe_radius,
    describe_spread,
)
from conjucheck.core.findings import Finding, Kind, Unit

_SPREADS = (Kind.SPREAD, Kind.OVERALL_SPREAD, Kind.JOINT_SPREAD)
_DERIVED = (Kind.JOINT_LOCATION, Kind.JOINT_SPREAD, Kind.DEPENDENCE)
# Users know their variables and not our functions of them, which lead only where clearly worse.
_DERIVED_WEIGHT = 0.4
# A raw figure this many MCSE off, on the same side as the scores, tells the same story.
_CONFIRMING_ERROR = 2


class Ranked(NamedTuple):
    """A finding, and the Kullback-Leibler divergence from the exact posterior that it implies.

    p-values cannot rank findings: a side effect often has the smaller error bar.
    """

    divergence: float
    finding: Finding


def worst_first(ranked: Iterable[Ranked]) -> list[Finding]:
    """Keep one finding for each quantity: a shift brings wrong tails and a wrong shape with it."""
    first_about: dict[str, Finding] = {}
    for _, finding in sorted(ranked, key=lambda each: -each.divergence):
        first_about.setdefault(finding.quantity, finding)
    return list(first_about.values())


def worst_failure(tests: Tests, margins: Margins, false_alarm: float) -> list[Ranked]:
    """Return the largest of a test's failures, if it has any."""
    failed = tests.p_values <= false_alarm
    if not failed.any():
        return []
    divergences = np.where(failed, _divergences(tests), -1)
    index = int(divergences.argmax())
    return [Ranked(float(divergences[index]), describe(tests, index, margins, failed=True))]


def spread_divergence(excess: Floats | float) -> Floats:
    """Return the divergence of a normal distribution whose variance is too large by this share."""
    return (excess - np.log(np.maximum(1 + excess, 1e-12))) / 2


def _divergences(tests: Tests) -> Floats:
    effect = tests.averages.mean
    if tests.kind in _SPREADS:
        divergences = spread_divergence(effect)
    elif tests.kind == Kind.TAIL:
        divergences = rel_entr(effect, tests.expected) + rel_entr(1 - effect, 1 - tests.expected)
    else:
        divergences = effect**2 / (2 * tests.exact_variance)
    if tests.kind == Kind.DEPENDENCE:  # wide scores inflate the products
        divergences /= np.maximum(tests.averages.variance, 1)
    if tests.kind == Kind.JOINT_LOCATION:  # a radius only sums up the spreads, which say more
        divergences *= [not name.startswith(RADIUS) for name in tests.names]
    return divergences * (_DERIVED_WEIGHT if tests.kind in _DERIVED else 1)


def describe(tests: Tests, index: int, margins: Margins, failed: bool) -> Finding:
    """Return one test's finding. A variable's MCSE are counted as in the table, or not at all."""
    name, effect = tests.names[index], float(tests.averages.mean[index])
    count = f" ({abs(tests.errors[index]):,.1f} MCSE)"
    if raw := _in_raw_terms(tests, index, margins, failed):
        text, size, unit = raw
    elif tests.kind in (Kind.LOCATION, Kind.JOINT_LOCATION):
        radial = name.startswith(RADIUS) and tests.kind == Kind.JOINT_LOCATION
        text = describe_radius(effect) if radial else describe_location(effect) + ON_SCORES
        text, size, unit = text + count * (tests.kind != Kind.LOCATION), effect, Unit.SCORE
    elif tests.kind in _SPREADS:
        ratio = math.sqrt(max(1 + effect, 0))
        text = describe_spread(ratio) + ON_SCORES + count * (tests.kind != Kind.SPREAD)
        size, unit = ratio - 1, Unit.SCORE
    elif tests.kind == Kind.TAIL:
        text, size, unit = f"{effect:.2%} of the draws lie {tests.title}", effect, Unit.PROBABILITY
    elif tests.kind == Kind.SHAPE:
        text, size, unit = "the distribution has the wrong shape", effect, Unit.SCORE
    else:
        # The variance of a product of normals is their variances' product, plus its squared mean.
        scale = math.sqrt(max(tests.averages.variance[index] - effect**2, effect**2, 1e-300))
        size, unit = effect / scale, Unit.CORRELATION
        text = f"they should be independent, but correlate by {size:+.2f}{count}"
    p_value = min(1.0, float(tests.p_values[index]))
    return Finding(tests.kind, name, p_value, f"{spoken(name)}: {text}", size, unit)


def _in_raw_terms(
    tests: Tests, index: int, margins: Margins, failed: bool
) -> tuple[str, float, Unit] | None:
    """Describe a variable's own mean or sd, unless it hides what failed in the scores."""
    if tests.kind == Kind.LOCATION:
        size, unit = float(margins.shift[index]), Unit.SD
        error, text = size / margins.mean_error[index], describe_location(size, "the mean is")
    elif tests.kind == Kind.SPREAD:
        ratio, unit = math.sqrt(margins.variance[index]), Unit.SD_FRACTION
        error = (ratio**2 - 1) / margins.variance_error[index]
        size, text = ratio - 1, describe_spread(ratio, "the sd is")
    else:
        return None
    agrees = error * np.sign(tests.errors[index]) > _CONFIRMING_ERROR
    usable = agrees if failed else math.isfinite(error)
    return (f"{text} ({abs(error):,.1f} MCSE)", size, unit) if usable else None
