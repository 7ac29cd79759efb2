"""Find the entries that a question names, and take their values from draws."""

from collections.abc import Iterator, Sequence
from functools import cached_property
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
    def _free(self) -> tuple[list[Named], list[Named]]:
        """The whole names of the variables and their entries, and the entries' labels alone."""
        ours = self.posterior.variables
        pieces = split_names(ours, self._var_name)
        every = (Entry(label, place) for place, label in enumerate(self.posterior.labels))
        whole: list[Named] = []
        short: list[Named] = []
        for variable, theirs in zip(ours, renamed(ours, self._var_name), strict=True):
            own = [next(every) for _ in range(variable.size)]
            whole += _names(variable, own)
            if not all(map(is_numbering, variable.coords.values())):
                pairs = zip(variable.indices, own, strict=True)
                short += [(", ".join(index), [entry]) for index, entry in pairs]
            labels = pieces.get(variable.name, theirs.labels)
            if labels != variable.labels and len(labels) == len(own):
                own = [Entry(label, each.place) for label, each in zip(labels, own, strict=True)]
                whole += [(theirs.name, own), *((each.label, [each]) for each in own)]
        return whole, short

    @property
    def vectors(self) -> list[str]:
        """The names of the variables that have several entries."""
        theirs = renamed(self.posterior.variables, self._var_name)
        return [each.name for each in theirs if each.size > 1]

    def _computed(self, text: str) -> list[Named]:
        name = text.partition("[")[0].strip()
        if name not in self._derived:
            return []
        if self._view is None:
            raise UnsupportedError(
                f"The model computes {name!r}, and a file does not hold its code. Give the model."
            )
        variable = self._view.source.derived_variable(name)
        own = [Entry(label, place, name) for place, label in enumerate(variable.labels)]
        return list(_names(variable, own))

    def named(self, text: object) -> list[Entry]:
        """Return one entry, or all those of a variable."""
        if not isinstance(text, str):
            raise InputError(f"{text!r} is not a name. Give one of {self._choices}.")
        whole, short = self._free
        for known in whole, self._computed(text), short:
            fitting = {
                tuple(each.place for each in own): own
                for name, own in known
                if _plain(name) == _plain(text)
            }
            if len(fitting) > 1:
                labels = listing(self.posterior.labels[places[0]] for places in fitting)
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
            return columns[..., [each.place for each in entries]]
        assert self._view
        rows = columns.reshape(-1, columns.shape[-1])
        x = self._view.unconstrain(split(rows, self.posterior.variables))
        sources = {"": rows, **self._view.source.derive(np.asarray(x), names)}
        found = [sources[each.computes].reshape(len(rows), -1)[:, each.place] for each in entries]
        return np.stack(found, axis=-1).reshape(*columns.shape[:-1], -1)


def _names(variable: Variable, entries: list[Entry]) -> Iterator[Named]:
    yield variable.name, entries
    for label, index, entry in zip(variable.labels, variable.indices, entries, strict=True):
        yield label, [entry]
        if variable.symmetric:
            yield f"{variable.name}[{', '.join(index[::-1])}]", [entry]


def _plain(name: str) -> str:
    return ",".join(part.strip() for part in name.split(","))
