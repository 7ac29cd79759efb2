"""Run every check on valid draws, and gather what they find."""

from dataclasses import dataclass
from functools import cached_property

from conjucheck.base.arrays import Floats
from conjucheck.base.labels import Labels
from conjucheck.base.vocabulary import spoken
from conjucheck.checks.battery import Battery, run_battery
from conjucheck.checks.coarse import against_rounded
from conjucheck.checks.combinations import combinations
from conjucheck.checks.copies import repeated_chains
from conjucheck.checks.findings import Ranked, worst_failure, worst_first
from conjucheck.checks.gaps import Gap, find_gaps
from conjucheck.checks.margins import Margins
from conjucheck.checks.mixing import Allowance, still_columns
from conjucheck.checks.strays import outliers, stray_chain
from conjucheck.checks.valleys import valleys
from conjucheck.core.draws import Reliability
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.posterior import Posterior, Scores, discrete_columns

# Any further ones are side effects of these.
_MOST_FINDINGS = 5


@dataclass(frozen=True, eq=False)
class Evidence:
    """What all the checks found, under one view of what the run is worth.

    `ranked` holds the findings of the checks outside the battery, and `still` the columns that
    never move while others do.
    """

    battery: Battery
    ranked: list[Ranked]
    rarest_gap: Gap
    largest_gap: Gap
    still: Labels

    @cached_property
    def p_value(self) -> float:
        """The least p-value, corrected for all checks. It may exceed 1."""
        return min(
            *(each.finding.p_value for each in self.ranked),
            *(float(tests.p_values.min()) for tests in self.battery.tests),
        )

    def failures(self, margins: Margins, false_alarm: float) -> list[Finding]:
        """Return what failed, worst first. A variable that never moves distorts all the others."""
        failed = [each for each in self.ranked if each.finding.p_value <= false_alarm]
        for tests in self.battery.tests:
            failed += worst_failure(tests, margins, false_alarm)
        findings = worst_first(failed)
        if findings and self.still:
            name = self.still[0]
            text = f"{spoken(name)}: it never moves"
            lead = Finding(Kind.STILL_VARIABLE, name, self.p_value, text, -1.0, Unit.SD_FRACTION)
            findings = [lead, *(each for each in findings if each.quantity in self.still)]
        return findings[:_MOST_FINDINGS]


def gather(
    values: Floats,
    posterior: Posterior,
    scores: Scores,
    ci_prob: float,
    reliability: Reliability,
    allowance: Allowance,
) -> Evidence:
    """Run the checks, with the run taken to be worth so much less than it seems."""
    labels, discrete = posterior.labels, discrete_columns(posterior.variables)
    battery = run_battery(values, scores, labels, ci_prob, reliability.inflation, allowance)
    mixing = battery.mixing
    rarest_gap, largest_gap = find_gaps(scores.marginal, battery)
    # Resampling hides whether weighted draws were stratified.
    may_be_stratified = mixing.is_stratified or reliability.is_weighted
    ranked = [
        *repeated_chains(values, scores, discrete, may_be_stratified),
        *stray_chain(scores.marginal, labels, mixing),
        *outliers(scores, labels),
        *valleys(values, posterior, scores, battery),
        *combinations(scores, battery),
        *(against_rounded(each, len(scores.coarse), mixing) for each in scores.coarse),
        rarest_gap.ranked(),
    ]
    still = tuple(labels[column] for column in still_columns(values, scores.marginal))
    return Evidence(battery, ranked, rarest_gap, largest_gap, () if still == labels else still)
