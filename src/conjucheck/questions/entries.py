"""Find the entries that a question names, and take their values from draws."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, UnsupportedError, listing
from conjucheck.base.labels import is_numbering
from conjucheck.core.problem import Problem
from conjucheck.core.variables import Variable, VarName, renamed, split, split_names
from conjucheck.solving.view import View


class Entry(NamedTuple):
    """A column of the posterior, or a place in a quantity that the model `computes`."""

    label: str
    place: int
    computes: str = ""


type Named = tuple[str, list[Entry]]


class Entries:
    """A problem's entries, by its own names and by those of `var_name`."""

    def __init__(self, problem: Problem, var_name: VarName) -> None:
        self.posterior = problem.posterior
        self._view: View | None = getattr(problem, "view", None)
        self._derived: tuple[str, ...] = getattr(problem, "derived", ())
        self._var_name = var_name

    @cached_property
    def _free(self) -> list[tuple[Variable, list[Entry]]]:
        every = (Entry(label, place) for place, label in enumerate(self.posterior.labels))
        return [(each, list(islice(every, each.size))) for each in self.posterior.variables]

    def _own_names(self) -> Iterator[Named]:
        """Yield the names that `var_name` gives."""
        ours = self.posterior.variables
        pieces = split_names(ours, self._var_name)
        for (variable, own), theirs in zip(self._free, renamed(ours, self._var_name), strict=True):
            labels = pieces.get(variable.name, theirs.labels)
            if theirs.name != variable.name or variable.name in pieces:
                if len(labels) == len(own):
                    own = [Entry(name, each.place) for name, each in zip(labels, own, strict=True)]
                    yield from ((each.label, [each]) for each in own)
                yield theirs.name, own

    def _known(self, text: str) -> Iterator[Iterable[Named]]:
        """Yield lists of names, in the order in which they claim a text."""
        yield self._own_names()
        yield (name for each in self._free for name in _names(*each))
        if (name := text.partition("[")[0].strip()) in self._derived:
            yield _names(*self._computed(name))
        computed = map(self._computed, self._derived if self._view else ())
        yield (name for each in chain(self._free, computed) for name in _labels_alone(*each))

    @property
    def vectors(self) -> list[str]:
        """The names of the variables that have several entries."""
        theirs = renamed(self.posterior.variables, self._var_name)
        return [each.name for each in theirs if each.size > 1]

    def _computed(self, name: str) -> tuple[Variable, list[Entry]]:
        if self._view is None:
            raise UnsupportedError(
                f"The model computes {name!r}, and a file does not hold its code. Give the model."
            )
        variable = self._view.source.derived_variable(name)
        own = [Entry(label, place, name) for place, label in enumerate(variable.labels)]
        return variable, own

    def named(self, text: object) -> list[Entry]:
        """Return one entry, or all those of a variable."""
        if not isinstance(text, str):
            raise InputError(f"{text!r} is not a name. Give one of {self._choices}.")
        for known in self._known(text):
            fitting = {tuple(own): own for name, own in known if _plain(name) == _plain(text)}
            if len(fitting) > 1:
                labels = listing(own[0].label for own in fitting)
                raise InputError(f"{text!r} could mean any of {labels}. Give one of those.")
            if fitting:
                return fitting.popitem()[1]
        raise InputError(f"There is no entry {text!r}. Choose from {self._choices}.")

    def one(self, text: object) -> Entry:
        """Return the entry of this name."""
        first, *others = self.named(text)
        if others:
            labels = listing(each.label for each in (first, *others))
            raise InputError(f"{text!r} has several entries. Choose from {labels}.")
        return first

    @property
    def _choices(self) -> str:
        computed = f", or what the model computes: {listing(self._derived)}"
        return listing(self.posterior.labels) + (computed if self._derived else "")

    def values(self, entries: Sequence[Entry], columns: Floats) -> Floats:
        """Return the entries at (..., column) points, side by side."""
        names = tuple(dict.fromkeys(each.computes for each in entries if each.computes))
        if not names:
            return columns[..., [each.place for each in entries]] + 0.0  # -0.0 would flip a ratio
        assert self._view
        rows = columns.reshape(-1, columns.shape[-1])
        x = self._view.unconstrain(split(rows, self.posterior.variables))
        sources = {"": rows, **self._view.source.derive(np.asarray(x), names)}
        found = [sources[each.computes].reshape(len(rows), -1)[:, each.place] for each in entries]
        return np.stack(found, axis=-1).reshape(*columns.shape[:-1], -1) + 0.0


def _names(variable: Variable, entries: list[Entry]) -> Iterator[Named]:
    yield variable.name, entries
    for label, index, entry in zip(variable.labels, variable.indices, entries, strict=True):
        yield label, [entry]
        if variable.symmetric:
            yield f"{variable.name}[{', '.join(index[::-1])}]", [entry]


def _labels_alone(variable: Variable, entries: list[Entry]) -> Iterator[Named]:
    if not all(map(is_numbering, variable.coords.values())):
        for index, entry in zip(variable.indices, entries, strict=True):
            yield ", ".join(index), [entry]


def _plain(name: str) -> str:
    return ",".join(part.strip() for part in name.split(","))
