"""Turn the keywords of `conjucheck.ask` into questions about a posterior's entries."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.core.questions import STANDARD_ERRORS, Place, Question, once, option, pairs_in
from conjucheck.questions.entries import Entries, Entry
from conjucheck.questions.laws import LEAST_ERROR, Figure, Law
from conjucheck.questions.simulation import Simulation, is_largest
from conjucheck.questions.structure import exact_largest, exact_law
from conjucheck.report.wording import percent

_CONTRASTS = {"difference": ("-", operator.sub), "ratio": ("/", operator.truediv)}
_FOR_ANY = ("largest", "exceeds", *_CONTRASTS)


def posed(entries: Entries, asked: Mapping[str, Any], ci_prob: float) -> Iterator[Question]:
    """Yield the questions that were asked."""
    for name, value in asked.items():
        if name not in _FOR_ANY and (not hasattr(value, "__len__") or len(value)):
            raise InputError(
                f"{option(name)} is for Dirichlet-multinomial counts. Other problems answer "
                "--exceeds, --difference, --ratio, --largest and --against."
            )
    simulation = Simulation(entries)
    if "largest" in asked:
        yield from largest(simulation, asked["largest"])
    for first, second in pairs_in(asked["exceeds"]):
        yield _exceeds(simulation, first, second)
    for kind in _CONTRASTS:
        for pair in pairs_in(asked[kind]):
            chosen = _distinct(list(map(entries.one, pair)))
            yield from _contrast(simulation, kind, chosen, ci_prob)


def _distinct(chosen: list[Entry]) -> list[Entry]:
    seen = set()
    for each in chosen:
        if (each.computes, each.place) in seen:
            raise InputError(f"{each.label!r} is compared with itself. Name different entries.")
        seen.add((each.computes, each.place))
    return chosen


def _columns(chosen: Sequence[Entry]) -> np.ndarray | None:
    """Return the entries' columns, or None if the model computes any of them."""
    is_computed = any(each.computes for each in chosen)
    return None if is_computed else np.array([each.place for each in chosen])


def _law(simulation: Simulation, chosen: Sequence[Entry], kind: str, bar: float = 0) -> Law:
    posterior, columns = simulation.entries.posterior, _columns(chosen)
    if len(chosen) == 1 and columns is None:
        return simulation.law(chosen, np.asarray, bar)
    if columns is not None and len(chosen) == 1:
        return Law.of_column(posterior.marginals.take(columns), posterior.error)
    exact = None if columns is None else exact_law(posterior, columns, kind)
    return exact or simulation.law(chosen, _CONTRASTS[kind][1])


def _from_draws(count: int) -> str:
    if not count:
        return ""
    return (
        f"What could not be integrated is estimated from {count:,} independent exact draws, and "
        f"its ± allows for {STANDARD_ERRORS} standard errors."
    )


def _threshold(given: Any) -> float:
    if isinstance(given, Real) and not isinstance(given, bool):
        with suppress(OverflowError):
            if math.isfinite(given):
                return float(given)
    raise InputError(f"The threshold is {given!r:.60}. Give a finite number, or an entry's name.")


def _exceeds(simulation: Simulation, first: object, second: object) -> Question:
    entries = simulation.entries
    chosen = [entries.one(first)]
    bar = 0.0
    if isinstance(second, str):
        chosen = _distinct([*chosen, entries.one(second)])
        second = chosen[1].label
    else:
        bar = _threshold(second)
    law = _law(simulation, chosen, "difference", bar)
    text = f"P({chosen[0].label} > {second})"

    def series(columns: Floats) -> np.ndarray:
        values = entries.values(chosen, columns)
        return values[..., 0] > (values[..., 1] if len(chosen) == 2 else bar)

    place = Place("Does one entry exceed another, or a threshold?", text, "probability", True)
    note = _from_draws(law.draws) and f"{text}: {_from_draws(law.draws)}"
    chance, error = law.above(bar)
    if len(chosen) == 1 and min(chance, 1 - chance) < error and not note:
        ends = (f"{law.inverse(level):.4g}" for level in (1e-4, 1 - 1e-4))
        note = f"Nearly all of {chosen[0].label} lies from {' to '.join(ends)}."
    return Question(text, chance, series, "probability", note, place, error=error)


def _contrast(
    simulation: Simulation, kind: str, chosen: Sequence[Entry], ci_prob: float
) -> Iterator[Question]:
    sign, combine = _CONTRASTS[kind]
    name = f" {sign} ".join(each.label for each in chosen)
    law = _with_true_moments(simulation, kind, chosen)
    entries = simulation.entries

    def series(columns: Floats) -> Floats:
        return combine(*np.moveaxis(entries.values(chosen, columns), -1, 0))

    moments = {"mean": law.mean, "sd": law.sd}
    note = _from_draws(law.draws)
    if missing := [column for column, figure in moments.items() if figure is None]:
        note += f" Its {' and '.join(missing)} may not exist, or cannot be found accurately."
    at = partial(Place, f"The {kind} {name}", "")
    ask = partial(Question, note=note.strip())
    # Without a variance, an average of draws has no Monte Carlo error to go by.
    averaged = series if law.sd and math.isfinite(law.sd.value) else None
    for column, figure in moments.items():
        if figure is not None:
            statistic: Any = column
            value, error = figure if math.isfinite(figure.value) else (figure.value, 0)
            yield ask(
                f"{name}: {column}", value, averaged, statistic, place=at(column), error=error
            )
    interval = f"{percent(ci_prob)} ETI"
    tail = (1 - ci_prob) / 2
    for column, level in ("median", 0.5), (f"{interval} low", tail), (f"{interval} high", 1 - tail):
        value, error = law.quantile(level)
        yield ask(f"{name}: {column}", value, series, level, place=at(column), error=error)


def _with_true_moments(simulation: Simulation, kind: str, chosen: Sequence[Entry]) -> Law:
    """Return a pair's law, with only the moments that the entries' own show to exist."""
    law, columns = _law(simulation, chosen, kind), _columns(chosen)
    posterior = simulation.entries.posterior
    if law.mean is not None:
        return law
    if kind == "ratio" or columns is None:
        return replace(law, sd=None)
    dist = posterior.marginals.take(columns)
    sds = np.sqrt(dist.variance)
    sizes = np.where(np.isfinite(sds), sds, np.abs(dist.mean))
    mean = None
    if np.isfinite(dist.mean).all():
        error = max(posterior.error, LEAST_ERROR) * sizes.sum()
        mean = Figure(float(dist.mean[0] - dist.mean[1]), float(error))
    return replace(law, mean=mean, sd=law.sd if np.isfinite(sds).all() else None)


def largest(simulation: Simulation, among: object) -> Iterator[Question]:
    """Ask how likely each entry is to be the largest: of these names, or of each variable."""
    entries = simulation.entries
    if among is True:
        if not entries.vectors:
            raise InputError(
                "No variable has several entries. Name those to compare with --among, or as in "
                "largest=['a', 'b']."
            )
        for name in entries.vectors:
            yield from largest(simulation, name)
        return
    given = among if isinstance(among, list) else [among]
    chosen = _distinct([entry for name in given for entry in entries.named(name)])
    if len(chosen) < 2:
        raise InputError(f"{among!r} has no two entries to compare. Name several, or a vector.")
    columns = _columns(chosen)
    chances = None if columns is None else exact_largest(entries.posterior, columns)
    note = "" if chances else _from_draws(simulation.count)
    chances = chances or simulation.largest(chosen)
    if note and (ties := 1 - sum(each.value for each in chances)) > 1e-3:
        note += f" With probability {ties:.2g}, the largest are tied and none counts."
    marks = once(lambda values: is_largest(entries.values(chosen, values)))
    which = "entry of" if len(given) == 1 else "of"
    title = f"Which {which} {', '.join(map(str, given))} is the largest?"
    for at, (entry, (chance, error)) in enumerate(zip(chosen, chances, strict=True)):
        place = Place(title, entry.label, "probability", True)
        series = partial(_column_of, marks, at)
        text = f"P({entry.label} is largest)"
        yield Question(text, chance, series, "probability", note, place, error=error)


def _column_of(function: Callable[[Floats], Floats], at: int, values: Floats) -> Floats:
    return function(values)[..., at]
