"""Whether a run could have shown a fault, and if not, what would help."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from conjucheck.checks.battery import SHARES, Battery
from conjucheck.checks.wording import spoken
from conjucheck.result import Diagnostics, Judgement, Verdict
from conjucheck.target import Floats

# A pass needs tests that fire at an error of this many sd, in any variable's centre or spread.
_COARSEST_RESOLUTION = 0.4
_MANY_DIVERGENCES, _LEAST_ESS_WITH_THEM = 0.01, 400


def doubts(
    values: Floats, labels: tuple[str, ...], blur: Floats, battery: Battery, false_alarm: float
) -> tuple[tuple[str, ...], int | None]:
    """Return the reasons that forbid a pass, and the draws per chain to try."""
    if blur.max() > 1:
        return (
            f"{spoken(labels[blur.argmax()])} is rounded to steps of {blur.max():,.1f} exact sd, "
            "which hides its distribution. Save the draws as float64, or with more digits.",
        ), None
    draws, count = values.shape[1], len(labels)
    level = false_alarm * SHARES["location"] / len(battery.location.names)
    location, spread = battery.location.averages, battery.spread.averages
    errors = np.maximum(location.error(1), spread.error(2) / 2)[:count]
    # Any one window can be narrow by chance, so the typical one sets the critical value.
    critical = np.median(np.maximum(location.critical(level), spread.critical(level)))
    reasons = []
    if still := still_chains(values):
        reasons.append(f"Chain {still[0]} never moves.")
    if critical * errors.max() > _COARSEST_RESOLUTION:
        worst = errors.argmax()
        effective = min(errors[worst] ** -2, location.size)
        reasons.append(
            f"The effective number of draws of {spoken(labels[worst])} is only about "
            f"{max(effective, 1):,.0f}: an error of {_COARSEST_RESOLUTION} sd could go unseen."
        )
    if not reasons:
        return (), None
    # Aim at three times the least that passes: a short run overrates its own worth.
    growth = 3 * (errors.max() * -ndtri(level / 2) / _COARSEST_RESOLUTION) ** 2
    return tuple(reasons), _round_up(draws * max(growth, 2))


def heed_divergences(
    judgement: Judgement, found: Diagnostics, chains: int, draws: int
) -> Judgement:
    """Withhold a narrow pass from a run that often diverged.

    Divergences mark a region that the chains seldom enter, and error bars know nothing of it.
    """
    share = (found.divergences or 0) / (chains * draws)
    risky = share > _MANY_DIVERGENCES and found.least_ess < _LEAST_ESS_WITH_THEM
    if judgement.verdict != Verdict.PASS or not risky:
        return judgement
    doubt = (
        f"{share:.0%} of the transitions diverged and the ESS is only {found.least_ess:,.0f}: "
        "a region could have been missed."
    )
    return replace(
        judgement,
        verdict=Verdict.INCONCLUSIVE,
        rules_out=None,
        doubts=(doubt,),
        draws_to_try=_round_up(2 * draws * _LEAST_ESS_WITH_THEM / found.least_ess),
    )


def still_chains(values: Floats) -> list[int]:
    """Return the chains that have several draws, all the same."""
    return [n for n, rows in enumerate(values) if len(rows) > 1 and np.all(rows == rows[0])]


def _round_up(number: float) -> int:
    unit = 10 ** math.floor(math.log10(number))
    return int(math.ceil(number / unit) * unit)
