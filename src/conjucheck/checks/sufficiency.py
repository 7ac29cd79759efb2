"""Whether a run could have shown a fault, and if not, what would help."""

import math

import numpy as np
from scipy.special import ndtri

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import listing
from conjucheck.base.labels import Labels
from conjucheck.base.vocabulary import spoken
from conjucheck.checks.battery import Battery
from conjucheck.checks.budget import SHARES
from conjucheck.checks.combinations import misses_narrow_directions
from conjucheck.checks.gaps import Gap
from conjucheck.checks.mixing import still_columns
from conjucheck.checks.pairs import BLOCK
from conjucheck.core.findings import Kind
from conjucheck.core.posterior import Scores
from conjucheck.results.records import Diagnostics

# A pass needs tests that fire at an error of this many sd, in any variable's centre or spread.
_COARSEST_RESOLUTION = 0.4
# Correct chains that are long enough to pass leave about half of this unvisited at most.
_SIZEABLE_MASS = 0.03
# 400 is the least ESS that Vehtari and others (2021) recommend.
_MANY_DIVERGENCES, _LEAST_ESS_WITH_THEM = 0.01, 400
_NO_CROSSINGS = (
    "Longer chains may never cross either. Try tempering, as in the sampler smc, or larger steps."
)
_DIVERGENT_END = (
    "Transitions diverged and a tail went unvisited, as at the neck of a funnel, so more draws are "
    "unlikely to help. Reparameterise the model, or raise target_accept."
)


def doubts(
    values: Floats,
    scores: Scores,
    battery: Battery,
    gap: Gap,
    diagnostics: Diagnostics | None,
    false_alarm: float,
) -> tuple[tuple[str, ...], int | None]:
    """Return the reasons that forbid a pass, and the draws per chain to try if more would help."""
    labels, steps, mixing = battery.location.names, scores.rounding, battery.mixing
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
    reasons, obstacle = [], ""
    if critical * errors.max() > _COARSEST_RESOLUTION:
        reasons.append(
            f"The effective sample size of {spoken(labels[errors.argmax()])} is too small: "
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
    return tuple(reasons), round_up(draws * max(growth, 2)) if reasons else None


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


def not_judged(scores: Scores, battery: Battery) -> tuple[str, ...]:
    """Say which dependence the checks did not look at."""
    blurred = {label for each in scores.coarse for label in each.labels}
    count = len(scores.marginal)
    alone = [label for label in scores.marginal_only if label not in blurred]
    found = []
    if count > 1 and len(alone) == count:
        found.append(
            "Dependence between the variables was not judged, only each one's marginal "
            "distribution."
        )
    elif scores.groups or len(scores.coarse) > 1:
        found.append(
            "Dependence was judged within each multivariate distribution, not between them."
        )
    if 0 < len(alone) < count:
        found.append(f"Dependence that involves {listing(alone, 4)} was not judged.")
    if scores.coarse:
        found.append("The draws are coarsely rounded, which hides any finer dependence.")
    sizes = [*(scores.groups or [len(scores.joint)]), *(len(each.seen) for each in scores.coarse)]
    if max(sizes) > BLOCK:
        found.append(f"Dependence between single pairs was judged only within blocks of {BLOCK}.")
    if misses_narrow_directions(scores, battery):
        found.append(
            "There are too many parameters for this run to show a combination of them that varies "
            "too little, other than their sum."
        )
    return tuple(found)


def still_chains(values: Floats, scores: Scores) -> list[int]:
    """Return the chains whose several draws are all the same, and not nearly certain to be."""
    suspects = np.flatnonzero(np.all(values[:, 0] == values[:, -1], axis=1))
    return [
        int(chain)
        for chain in suspects
        if np.all(values[chain] == values[chain, 0])
        and len(still_columns(values[[chain]], scores.marginal[:, [chain]]))
    ]


def round_up(number: float) -> int:
    """Round up to one significant digit."""
    unit = 10 ** math.floor(math.log10(number))
    return int(math.ceil(number / unit) * unit)
