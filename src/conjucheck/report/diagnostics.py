"""R-hat, the effective sample size and divergences, with the poor values marked."""

import math
from collections.abc import Iterator

from conjucheck.report.layout import Entry, Marked
from conjucheck.report.names import Names
from conjucheck.report.wording import LABEL_WIDTH, counted, short
from conjucheck.results.outcomes import CheckOutcome
from conjucheck.results.records import USUAL_ESS, USUAL_R_HAT, Diagnostics


def diagnostic_entries(result: CheckOutcome, names: Names) -> list[Entry]:
    """Return the worst figures, and then which of them break the usual rule."""
    found = result.diagnostics
    parts = []
    if not math.isnan(found.worst_r_hat):
        parts.append(f"the largest R-hat is {found.worst_r_hat:.3f}")
    if not math.isnan(found.least_ess):
        parts.append(f"the smallest ESS is {found.least_ess:,.0f}")
    text = " and ".join(parts) or "there are too few moves for R-hat and ESS"
    if found.divergences is not None:
        text += f", with {counted(found.divergences, 'divergence')}"
    entries: list[Entry] = [("Diagnostics", f"{text[0].upper()}{text[1:]}.")]
    if poor := " ".join(_poor(result, names)):
        entries.append(("Poor", Marked(poor, "poor")))
    if found.divergences and result.problem.posterior.has_wall:
        entries.append(("", "Steps across this posterior's wall count as divergences too."))
    return entries


def _poor(result: CheckOutcome, names: Names) -> Iterator[str]:
    found = result.diagnostics
    posterior = result.problem.posterior

    def where(count: int, worst: int) -> str:
        name = short(names.quantity(posterior.labels[worst]), LABEL_WIDTH)
        return name if count == 1 else f"{name} and {count - 1:,} more"

    if count := sum(each > USUAL_R_HAT for each in found.r_hat):
        worst = found.r_hat.index(found.worst_r_hat)
        yield f"R-hat is above {USUAL_R_HAT} for {where(count, worst)}."
    if count := sum(each < USUAL_ESS for each in found.ess):
        yield f"ESS is below {USUAL_ESS} for {where(count, found.ess.index(found.least_ess))}."
    if found.divergences and not posterior.has_wall:
        yield f"{counted(found.divergences, 'transition')} diverged."


def is_poor(found: Diagnostics, column: int) -> bool:
    """Tell whether a column breaks the usual rule."""
    return found.r_hat[column] > USUAL_R_HAT or found.ess[column] < USUAL_ESS


def figures_of(found: Diagnostics, column: int) -> tuple[Marked, Marked]:
    """Return a column's ESS and R-hat. A poor one has an exclamation mark, beside its colour."""
    ess = found.ess[column]
    r_hat = found.r_hat[column]
    return _cell(ess, ",.0f", ess < USUAL_ESS), _cell(r_hat, ".3f", r_hat > USUAL_R_HAT)


def _cell(value: float, form: str, poor: bool) -> Marked:
    text = "-" if math.isnan(value) else format(value, form if value < 1e7 else ".1e")
    return Marked(f"{text}!", "poor") if poor else Marked(text, "")
