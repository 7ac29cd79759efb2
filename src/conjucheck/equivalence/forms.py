"""Describe a difference of log densities, where it has a simple form.

Each function tries one form, and returns the variable to blame and a sentence, or None.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.equivalence.difference import Difference, Gaps
from conjucheck.equivalence.sides import Values, taken

_MOST_SUBSTITUTED = 6
_POINTS = 8
# What a model may have in place of a positive variable, and the slip that leads to it.
_SUBSTITUTES: dict[str, tuple[float, str]] = {
    "the square of {}": (2, "a variance is given for an sd"),
    "the root of {}": (0.5, "an sd is given for a variance"),
    "1 over {}": (-1, "a rate is given for a scale, or a precision for a variance"),
    "1 over the square of {}": (-2, "a precision is given for an sd"),
    "1 over the root of {}": (-0.5, "an sd is given for a precision"),
}
_TERMS: dict[str, Callable[[Floats], Floats]] = {
    "log": np.log,
    "logit": lambda value: np.log(value * (1 - value)),
    "linear": np.asarray,
    "square": np.square,
    "inverse": np.reciprocal,
    "log squared": lambda value: np.log(value) ** 2,
    "complement": lambda value: np.log1p(-value),
}
# The terms in which two priors can differ, the simplest first.
_PRIORS = {
    ("log",): "another shape",
    ("logit",): "another shape",
    ("linear",): "another rate or centre",
    ("square",): "another scale",
    ("inverse",): "another scale",
    ("linear", "square"): "another scale or centre",
    ("log", "log squared"): "another scale or centre",
    ("log", "linear"): "another shape and rate",
    ("log", "inverse"): "another shape and scale",
    ("log", "complement"): "other shapes",
}
# The numbers of one or two digits that people type as a scale or a rate.
_ROUND = np.outer(10.0 ** np.arange(-4, 2), np.arange(10, 100)).ravel()


class Form(NamedTuple):
    """The variable to look at first, if there is one, and a sentence."""

    name: str
    text: str


class Case(NamedTuple):
    """The probes at which both have a density, and the quantities that the difference has in it."""

    difference: Difference
    probes: Values
    gaps: Gaps
    names: Sequence[str]


@np.errstate(all="ignore")
def form_of(case: Case) -> Form | None:
    """Return the first form that fits."""
    if case.difference.is_integrated or len(case.gaps.first) < _POINTS:
        return None
    tries = _observations, _prior, _substitute, _centred_intercept
    return next((form for attempt in tries for form in attempt(case)), None)


def _is_constant(gaps: Gaps, extra: Floats | float = 0) -> bool:
    shifted = gaps._replace(first=gaps.first + extra)
    return bool(np.isfinite(shifted.values).all() and not shifted.beyond(shifted.take(0)).any())


def _observations(case: Case) -> Iterator[Form]:
    """Try the log likelihood of each observation, and of each observed variable as a whole."""
    probes, gaps = taken(case.probes, slice(_POINTS)), case.gaps.take(slice(_POINTS))
    pair = case.difference.first, case.difference.second
    for sign, (own, other) in ((1, pair[::-1]), (-1, pair)):
        lacking = other.side.title
        for name, terms in own.side.density.log_likelihoods(own.locate(probes)).items():
            best = int(
                np.nan_to_num(np.ptp(gaps.values[:, None] + sign * terms, 0), nan=np.inf).argmin()
            )
            if _is_constant(gaps, sign * terms[:, best]):
                what = f"observation {best + 1:,} of {terms.shape[1]:,} in {name}"
                yield Form("", f"The log density of {lacking} lacks {what}, counting from 1.")
            if _is_constant(gaps, sign * terms.sum(axis=1)):
                yield Form("", f"The log density of {lacking} lacks the likelihood of {name}.")
            if _is_constant(gaps, -sign * terms.sum(axis=1)):
                yield Form("", f"The log density of {lacking} counts {name} twice.")


def _prior(case: Case) -> Iterator[Form]:
    """Fit the difference by sums over one variable's entries, as two priors of a kind give."""
    if len(case.names) != 1:
        return
    (name,) = case.names
    values, gaps = case.probes[name], case.gaps
    for kinds, what in _PRIORS.items():
        terms = np.transpose([_TERMS[kind](values).sum(axis=1) for kind in kinds])
        terms -= terms.mean(axis=0)
        if not np.isfinite(terms).all() or not terms.std(axis=0).all():
            continue
        targets = gaps.values - gaps.values.mean()
        scales = terms.std(axis=0)
        slopes = np.linalg.lstsq(terms / scales, targets)[0] / scales
        misfit = np.std(targets - terms @ slopes) / np.std(targets)
        if misfit < 1e-4 and _is_constant(gaps, -terms @ slopes):
            slip = _slip(kinds[-1], slopes[-1], max(10 * misfit, 3e-7))
            if len(kinds) == 1 and kinds[0].startswith("log") and _is_whole(2 * slopes[0]):
                yield Form(name, _jacobian(name, kinds[0], round(2 * slopes[0]) / 2))
            yield Form(name, f"It is what a prior of {name} with {what} would give{slip}.")


def _is_whole(number: float) -> bool:
    return abs(number - round(number)) < 1e-4 and round(abs(number)) in (1, 2, 3, 4, 6)


def _jacobian(name: str, kind: str, times: float) -> str:
    term = f"log({name})" if kind == "log" else f"log({name} (1 - {name}))"
    return (
        f"The model has {times:+g} times {term} in addition, as when a Jacobian is missing from "
        f"one of the two, or a prior's shape is off by {abs(times):g}."
    )


def _slip(kind: str, slope: float, tolerance: float) -> str:
    """Name the confusion of a round number with a power of itself that gives this slope."""
    if kind in ("square", "log squared"):
        seen = abs(2 * slope)
        mixed = {"a variance": _ROUND**-4 - _ROUND**-2, "a precision": _ROUND**4 - _ROUND**-2}
        role = "an sd"
    elif kind in ("linear", "inverse"):
        seen, mixed, role = abs(slope), {"a rate": _ROUND - 1 / _ROUND}, "a scale"
    else:
        return ""
    for given, slopes in mixed.items():
        if np.any(np.abs(np.abs(slopes) - seen) < tolerance * seen):
            return f", as when {given} is given for {role}, or the reverse"
    return ""


def _substitute(case: Case) -> Iterator[Form]:
    """Try a power of one variable in the second density. Only its prior may then differ."""
    probes = taken(case.probes, slice(_POINTS // 2))
    positive = [name for name in case.names if np.all(case.probes[name] > 0)]
    for name in positive[:_MOST_SUBSTITUTED] if len(case.names) > 1 else ():
        held = probes | {name: np.tile(probes[name][0], (_POINTS // 2, 1))}
        for words, (power, slip) in _SUBSTITUTES.items():
            if _is_constant(case.difference(held, held | {name: held[name] ** power})):
                has = words.format(name)
                yield Form(name, f"The model has {has} where the other has {name}, as when {slip}.")


def _centred_intercept(case: Case) -> Iterator[Form]:
    """Try a prior f on a + c b in one, and on a in the other: a difference f(a + c b) - f(a).

    Along b, its slope less that at b = 0 is then c times its slope along a, at every point.
    """
    scalars = [name for name in case.names if case.probes[name].shape[1] == 1]
    for name in scalars[:_MOST_SUBSTITUTED] if len(case.names) > 1 else ():
        slopes = [other for other in case.names if other != name]
        first = taken(case.probes, np.zeros(4, int))
        places = case.probes[name][:4]
        lengths = np.array([[0.6], [0.8], [1.0], [1.2]])
        step = 1e-2 * case.probes[name].std()

        def gap(along: float, times: Floats) -> Floats:
            moved = {other: first[other] * times for other in slopes}  # noqa: B023
            return case.difference(first | moved | {name: places + along}).values  # noqa: B023

        by_intercept = (gap(step, lengths) - gap(-step, lengths)) / (2 * step)
        here, at_zero = (gap(0, at + 1e-3) - gap(0, at - 1e-3) for at in (lengths, 0 * lengths))
        centres = (here - at_zero) / 2e-3 / by_intercept
        is_level = np.ptp(gap(0, 0 * lengths)) < 1e-3 * np.ptp(case.gaps.values)
        if is_level and np.ptp(centres) < 1e-3 * np.abs(centres).min():
            yield Form(
                name,
                f"One of the two puts the prior of {name} on {name} plus a multiple of "
                f"{' and '.join(slopes)}, as for the intercept of centred predictors.",
            )
