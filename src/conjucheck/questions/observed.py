"""Tell whether two evidences are of the same observations, measured in the same way."""

from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats, as_numbers
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.base.labels import is_numbering
from conjucheck.core.abilities import data_of
from conjucheck.core.density import Measure
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join, split
from conjucheck.solving.view import View

_MEASURES = {
    "DirichletMultinomial": Measure.SHARES,
    "DirichletMixture": Measure.SHARES,
    "GammaPoisson": Measure.COUNTS,
    "PoissonChangePoint": Measure.COUNTS,
}


class _Observed(NamedTuple):
    values: Floats
    measure: Measure


def require_same_data(problem: Problem, other: Problem) -> None:
    """Raise `InputError` unless the ratio of the two evidences is a Bayes factor."""
    ours, theirs = _observed(problem), _observed(other)
    # Variables of the same names are paired, and any others are taken in turn.
    names = list(ours if ours.keys() == theirs.keys() else theirs)
    pair = list(ours.values()), [theirs[name] for name in names]
    one, two = (np.concatenate([each.values for each in own], axis=None) for own in pair)
    if not np.array_equal(one, two, equal_nan=True) or _is_relabelled(problem, other):
        raise InputError(
            "A Bayes factor compares two models of the same data, and the observed values of "
            "these two differ. Give both the same ones, in the same order and on the same scale."
        )
    for first, second in zip(*map(_kinds, pair), strict=True):
        if first != second:
            raise InputError(
                f"One model takes the data as {first}, and the other as {second}, so their "
                "evidences are not probabilities of the same thing."
            )


def _kinds(observed: list[_Observed]) -> list[str]:
    """Say what each value is taken as."""
    kinds: list[str] = []
    for values, measure in observed:
        rows = f" in rows of {values.shape[-1]}" if measure == Measure.SHARES else ""
        kinds += [f"{measure}{rows}"] * values.size
    return kinds


def _observed(problem: Problem) -> dict[str, _Observed]:
    found = {}
    if view := getattr(problem, "view", None):
        found = _of_model(problem, view)
    elif data := data_of(problem):
        name, values = next(iter(data.items()))
        is_whole = np.asarray(values).dtype.kind in "iu"
        usual = Measure.COUNTS if is_whole else Measure.CONTINUOUS
        found = {name: _Observed(as_numbers(values), _MEASURES.get(problem.family, usual))}
    if not found:
        raise UnsupportedError(
            "The observations of one of the two are not known, so they cannot be shown to be the "
            "same. Give a model with observed data, and not its solution from a file."
        )
    return found


def _of_model(problem: Problem, view: View) -> dict[str, _Observed]:
    """Return the observations that count. A masked one has no term in the likelihood."""
    variables = problem.posterior.variables
    draws = split(join(problem.posterior.draw(3, 0), variables), variables)
    terms = view.source.log_likelihoods(np.asarray(view.unconstrain(draws)))
    found = {}
    for name, given in view.source.observations().items():
        values = as_numbers(given)
        counts = terms[name].any(axis=0) if name in terms else np.ones(1, dtype=bool)
        if len(counts) > values.size:
            raise InputError(
                f"The likelihood of {name!r} has {len(counts):,} terms for {values.size:,} "
                "values, so some count several times. Give it the shape of its parameters."
            )
        if not counts.all():
            values = values.reshape(len(counts), -1)[counts]
        found[name] = _Observed(values, view.source.measure_of(name))
    return found


def _is_relabelled(*problems: Problem) -> bool:
    """Tell whether a category or a group stands at different places in the two."""
    for axis in "labels", "groups":
        ours, theirs = (getattr(each, axis, ()) for each in problems)
        places = {label: at for at, label in enumerate(theirs)}
        is_moved = any(places.get(label, at) != at for at, label in enumerate(ours))
        if is_moved and not (is_numbering(ours) and is_numbering(theirs)):
            return True
    return False
