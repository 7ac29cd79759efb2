"""One verdict from all the checks."""

from dataclasses import dataclass

import numpy as np

from conjucheck.checks.battery import Battery, Tests, run_battery
from conjucheck.checks.copies import repeated_chains
from conjucheck.checks.margins import Margins, measure_margins
from conjucheck.checks.strays import outliers, stray_chain
from conjucheck.checks.sufficiency import doubts
from conjucheck.checks.wording import describe_location, spoken
from conjucheck.levels import CI_PROB, FALSE_ALARM
from conjucheck.result import Finding, Judgement, Verdict
from conjucheck.target import Floats, Target, locate

_MOST_FINDINGS = 5
# Below this, p-values only reflect the degrees of freedom, so the plainest finding goes first.
_BEYOND_DOUBT = 1e-12


@dataclass(frozen=True, eq=False)
class Assessment:
    """A judgement with the workings behind it; draws that are not valid have no workings."""

    judgement: Judgement
    battery: Battery | None = None
    margins: Margins | None = None


def assess(
    values: Floats, target: Target, false_alarm: float = FALSE_ALARM, ci_prob: float = CI_PROB
) -> Assessment:
    """Judge (chain, draw, variable) values against the target."""
    labels = target.labels
    flaws = locate(~np.isfinite(values), "Values that are NaN or infinite", values, labels)
    if flaws := flaws or target.flaws(values):
        invalid = tuple(Finding("invalid draws", "draws", 0.0, flaw) for flaw in flaws)
        return Assessment(Judgement(Verdict.FAIL, 0.0, false_alarm, invalid))
    scores = target.scores(values)
    battery = run_battery(scores, labels, ci_prob)
    margins = measure_margins(values, target.marginals, battery, scores.blur)
    findings = [
        *repeated_chains(values, scores.marginal),
        _shifted_variable(battery, margins),
        *stray_chain(scores.marginal, labels),
        *(_finding(tests, _worst(tests)) for tests in battery.tests),
        *outliers(scores, labels),
    ]
    p_value = min(finding.p_value for finding in findings)
    findings = _in_order(findings)
    if p_value <= false_alarm:
        failed = [finding for finding in findings if finding.p_value <= false_alarm]
        judgement = Judgement(Verdict.FAIL, p_value, false_alarm, tuple(failed[:_MOST_FINDINGS]))
    else:
        reasons, draws_to_try = doubts(values, labels, scores.blur, battery, false_alarm)
        judgement = Judgement(
            Verdict.INCONCLUSIVE if reasons else Verdict.PASS,
            p_value,
            false_alarm,
            (_largest(battery, len(labels), findings[0]),),
            rules_out=None if reasons else margins.bounds,
            doubts=reasons,
            draws_to_try=draws_to_try,
        )
    return Assessment(judgement, battery, margins)


def _worst(tests: Tests, among_first: int | None = None) -> int:
    p_values = np.maximum(tests.p_values[:among_first], _BEYOND_DOUBT)
    sizes = np.abs(tests.averages.mean[:among_first] - tests.expected)
    return int(np.lexsort((-sizes, p_values))[0])


def _shifted_variable(battery: Battery, margins: Margins) -> Finding:
    """Return the most shifted variable. Far off, a normal score is no longer a count of sd."""
    index = _worst(battery.location, len(margins.shift))
    score, shift = battery.location.averages.mean[index], margins.shift[index]
    far = abs(score) > 0.5 and score * shift > 0
    return _finding(battery.location, index, describe_location(shift, "the mean is") if far else "")


def _in_order(findings: list[Finding]) -> list[Finding]:
    """Sort by p-value, one for each quantity: a shift brings a wrong spread and tails with it."""
    findings.sort(key=lambda finding: max(finding.p_value, _BEYOND_DOUBT))
    first_about: dict[str, Finding] = {}
    for finding in findings:
        first_about.setdefault(finding.quantity, finding)
    return list(first_about.values())


def _largest(battery: Battery, variables: int, most_surprising: Finding) -> Finding:
    """Pick what to show when nothing failed: a near miss, or else the largest plain error."""
    if most_surprising.p_value < 0.05:
        return most_surprising
    tests = max(battery.location, battery.spread, key=lambda t: np.abs(t.errors[:variables]).max())
    return _finding(tests, int(np.abs(tests.errors[:variables]).argmax()))


def _finding(tests: Tests, index: int, effect: str = "") -> Finding:
    name, effect = tests.names[index], effect or tests.describe(tests.averages.mean[index])
    text = f"{spoken(name)}: {effect} ({abs(tests.errors[index]):,.1f} MCSE)"
    return Finding(tests.kind, name, min(1.0, float(tests.p_values[index])), text)
