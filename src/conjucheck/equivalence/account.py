"""What a comparison found, with its suspects and in sentences."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from conjucheck.base.errors import listing
from conjucheck.core.density import INVISIBLE
from conjucheck.equivalence.basis import Basis
from conjucheck.equivalence.data import data_slip
from conjucheck.equivalence.difference import Difference, Gaps
from conjucheck.equivalence.forms import Case, form_of
from conjucheck.equivalence.probing import FEWEST_PROBES
from conjucheck.equivalence.pushforward import Pushforward
from conjucheck.equivalence.sides import Values, taken
from conjucheck.equivalence.suspects import dependences
from conjucheck.results.records import ModelCheck

MOST_SUSPECTS = 3


def account_of(
    difference: Difference, probes: Values, gaps: Gaps, names: Sequence[str], unlike: Sequence[str]
) -> ModelCheck:
    """Say whether two sides match, from the gaps at the probes and the `unlike` quantities."""
    pair = difference.first, difference.second
    own, others = map(_left_over, pair)
    alone = tuple(dict.fromkeys(own + others))
    check = partial(ModelCheck, compared=tuple(names), not_compared=alone)
    strays = gaps.strays
    has_both = np.isfinite(gaps.values) & (gaps.errors < INVISIBLE)
    spread = float(np.ptp(gaps.values[has_both])) if has_both.any() else math.nan
    if not strays.any() and not unlike:
        if has_both.sum() < max(FEWEST_PROBES, len(has_both) / 4):
            reason = "Their log densities have too few digits left to be compared."
            return check(None, spread, reason)
        return check(True, spread)
    sentences: list[str] = []
    suspects = list(unlike)
    if strays.any():
        found = dependences(difference, probes, gaps, list(probes)) or list(probes)
        case = Case(difference, taken(probes, np.flatnonzero(has_both)), gaps.take(has_both), found)
        suspects, sentences = _account(case, gaps.take(strays > 0), alone)
        suspects += unlike
    if unlike:
        sentences.append(
            f"From the same parameters, the two compute {listing(unlike)} differently."
        )
    discrepancy = math.inf if np.isinf(strays).any() else spread
    chosen = tuple(suspects[:MOST_SUSPECTS])
    return check(False, discrepancy, " ".join(sentences), chosen)


def _account(case: Case, gaps: Gaps, nuisance: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the suspects in order, and sentences on how the log densities differ."""
    sides = case.difference.first.side, case.difference.second.side
    suspects = list(case.names)
    sentences = [f"The difference of their log densities depends on {listing(suspects)}."]
    may_be_prior = len(suspects) == 1 and not nuisance
    if np.isinf(gaps.values).any():
        lacking, having = sides if np.isneginf(gaps.values).any() else sides[::-1]
        sentences.append(
            f"The density of {lacking.title} is 0 in a part of the posterior of {having.title}, as "
            "when their bounds differ."
        )
        may_be_prior = False
    elif in_data := data_slip(*(side.density.observations() for side in sides)):
        sentences.append(in_data)
        may_be_prior = False
    elif form := form_of(case):
        sentences.append(form.text)
        suspects.sort(key=lambda name: name != form.name)
        may_be_prior &= bool(form.name)
    if nuisance:
        suspects.insert(MOST_SUSPECTS - 1, nuisance[0])
        sentences.append(f"The cause may also lie in {listing(nuisance)}.")
    for side in sides if may_be_prior else ():
        if statement := side.density.statement(side.links[suspects[0]].name):
            sentences.append(f"Its prior in {side.title} is {statement.rstrip(';.')}.")
    return suspects, sentences


def _left_over(pushforward: Pushforward) -> list[str]:
    """Name the parameters of one side that the shared quantities do not fix."""
    side, role = pushforward.side, pushforward.role
    names = side.chart.names_of(role.nuisance)
    if role.is_tied:
        shared = {link.name for link in side.links.values()}
        owners = side.chart.owners[np.append(role.nuisance, role.pivots)]
        variables = (side.chart.variables[number].name for number in owners)
        names = [name for name in dict.fromkeys(variables) if name not in shared] or names
    return names


def lopsided(basis: Basis, names: Sequence[str]) -> ModelCheck:
    """Say that two sides differ because a quantity is free in one and tied in the other."""
    name = basis.lopsided[0]
    reason = (
        f"Given the other variables, {name} can vary in more ways in one of the two, as when it is "
        "a parameter there and is fixed or computed in the other."
    )
    return ModelCheck(False, math.inf, reason, tuple(basis.lopsided[:MOST_SUSPECTS]), tuple(names))
