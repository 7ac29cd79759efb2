"""What forbids a conditional pass. The lines are local, so a pass must show that they sufficed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import listing
from conjucheck.base.vocabulary import spoken
from conjucheck.conditional.modes import Mode
from conjucheck.conditional.reach import Hidden
from conjucheck.conditional.rescaling import Part
from conjucheck.conditional.residuals import FARTHEST
from conjucheck.conditional.scale import Scale
from conjucheck.core.posterior import discrete_columns
from conjucheck.results.records import USUAL_ESS, USUAL_R_HAT, Diagnostics
from conjucheck.solving.chart import Chart

# In sd. A pass needs lines that would have shown an error of this size, in any mean or sd.
RESOLUTION = 0.25
_MANY_DIVERGENCES = 0.001
_MOST_SLACK = 0.1
_ESCAPES_BY_CHANCE = 0.01
# Where the lines show less than this share of an error, more draws are not the remedy.
_SHORT_LINES = 0.1

LOCAL = (
    "The lines through the draws are local. They cannot weigh separate modes or see a region that "
    "no draw comes near, such as a far tail, and so give no bound on the error of a mean or an sd."
)


class Doubt(NamedTuple):
    """A reason, and the factor on the number of draws that may remove it, or 0 if none would."""

    text: str
    growth: float = 0.0


def of_diagnostics(found: Diagnostics, chart: Chart, chains: int, draws: int) -> Iterator[Doubt]:
    """Yield what R-hat, the effective sample size and divergences say against a pass."""
    if (found.divergences or 0) > _MANY_DIVERGENCES * chains * draws:
        yield Doubt(
            f"{found.divergences:,} transitions diverged, so the chains may have missed a region "
            "that no line reaches, such as the neck of a funnel. Reparameterise the model, or "
            "raise target_accept."
        )
    least = found.least_ess
    if np.isnan(least):
        yield Doubt("There are too few draws for an effective sample size.", USUAL_ESS / draws)
    elif least < USUAL_ESS:
        name = spoken(chart.labels[found.ess.index(least)])
        text = f"The effective sample size of {name} is {least:,.0f}, and a pass needs {USUAL_ESS}."
        yield Doubt(text, 2 * USUAL_ESS / least)
    # Chance alone raises R-hat by about the number of chains over the ESS.
    elif (worst := found.worst_r_hat) > USUAL_R_HAT + min(2 * chains / least, 0.04):
        name = spoken(chart.labels[found.r_hat.index(worst)])
        yield Doubt(f"The chains disagree about {name}, whose R-hat is {worst:.3f}.", 4)


def of_digits(slack: float) -> Iterator[Doubt]:
    """Doubt draws whose rounding could hide an error."""
    if slack > _MOST_SLACK:
        yield Doubt(
            "The draws are rounded too coarsely for this model's density, or lie on the bounds of "
            "its variables. Save them as float64, or with more digits."
        )


def of_reach(chart: Chart, hidden: Hidden) -> Iterator[Doubt]:
    """Doubt the column in which the largest error could hide, if that is too large."""
    worst = np.unravel_index(hidden.errors.argmax(), hidden.errors.shape)
    if hidden.errors[worst] <= RESOLUTION:
        return
    what = (f"{RESOLUTION} sd in the mean", f"{RESOLUTION:.0%} in the sd")[worst[0]]
    text = f"An error of {what} of {spoken(chart.labels[worst[1]])} could go unseen."
    if hidden.shown[worst] < _SHORT_LINES:
        remedy = "Reparameterise the model" if chart.density.has_gradient else "Give a gradient"
        text += (
            " The lines seldom reach from one part of its posterior to another, as in a funnel, a "
            f"curved ridge or separate modes. {remedy}, or use many more draws."
        )
    yield Doubt(text, 2 * (hidden.errors[worst] / RESOLUTION) ** 2)


def of_far_draws(chart: Chart, scores: Floats) -> Iterator[Doubt]:
    """Doubt a column whose spread rests on (draw, column) scores beyond the tests' reach."""
    reached = np.clip(scores, -FARTHEST, FARTHEST).std(axis=0)
    ratios = np.nan_to_num(scores.std(axis=0) / reached) * ~discrete_columns(chart.variables)
    if ratios.max() > 1 + RESOLUTION:
        yield Doubt(
            f"The sd of {spoken(chart.labels[ratios.argmax()])} rests on draws that lie too far "
            "out to be judged, in a heavy tail or a distant mode."
        )


def of_mode(chart: Chart, mode: Mode, scale: Scale) -> Doubt:
    """Say where a mode lies that the chains missed."""
    values = chart.constrain(mode.x[None])[0]
    columns = np.argsort(-np.abs(np.nan_to_num(scale(mode.x[None])[0])))[:2]
    place = " and ".join(f"{spoken(chart.labels[at])} = {values[at]:.3g}" for at in columns)
    return Doubt(
        f"A search found another mode, near {place}. It may hold about {mode.mass:.2g} of the "
        f"posterior, and the chains {'seldom' if mode.visits else 'never'} saw it. If it only "
        "swaps labels or signs, constrain the model. Otherwise try the sampler smc."
    )


def of_scale(chart: Chart, part: Part) -> Doubt:
    """Say at which other scale there is mass that the chains missed."""
    size = (
        f"{part.factor:,.0f} times as wide"
        if part.factor > 1
        else f"1/{1 / part.factor:,.0f} as wide"
    )
    return Doubt(
        f"About {part.mass:.2g} or more of the posterior lies where "
        f"{listing(chart.names_of(part.coordinates), 4)} would be {size} as in these draws, and "
        "the chains hardly went there. Reparameterise the model, or try the sampler smc."
    )


def of_escapes(chart: Chart, before: Floats, after: Floats, time: float) -> Iterator[Doubt]:
    """Doubt a column that exact moves often take beyond all of its (draw, column) values.

    For correct draws, each of the most extreme values is as likely to be a moved one as not.
    """
    escapes = np.array([after < before.min(axis=0), after > before.max(axis=0)]).sum(axis=1)
    side, column = np.unravel_index(escapes.argmax(), escapes.shape)
    if escapes.max() > time * np.log2(escapes.size / _ESCAPES_BY_CHANCE):
        yield Doubt(
            f"Exact moves take {escapes.max():,} draws of {spoken(chart.labels[column])} "
            f"{('below', 'above')[side]} all the others, so the chains seem to lack that tail.",
            4,
        )


def heavy_tails(chart: Chart, is_heavy: np.ndarray) -> tuple[str, ...]:
    """Name the columns that may have no sd."""
    if not is_heavy.any():
        return ()
    names = listing((chart.labels[at] for at in np.flatnonzero(is_heavy)), 4)
    return (
        f"The tails of {names} are so heavy that their sds may not exist, and were not judged.",
    )
