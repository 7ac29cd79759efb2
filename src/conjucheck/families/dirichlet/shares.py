"""The shares that a question can name: a category, a sum of categories, or either in a group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjucheck.analytic import Beta, Dirichlet
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import positions


@dataclass(frozen=True, eq=False)
class Row:
    """One list of counts, and the column of the draws at which its shares start."""

    group: str
    prior: Dirichlet
    counts: np.ndarray
    start: int

    @cached_property
    def posterior(self) -> Dirichlet:
        """The posterior of this row's shares."""
        return self.prior.update(self.counts)

    def draws(self, values: Floats) -> Floats:
        """Return this row's columns of the draws."""
        return values[:, :, self.start : self.start + len(self.prior)]


@dataclass(frozen=True)
class Share:
    """The share of a category in one row, or the sum of several."""

    row: Row
    label: str
    members: Sequence[str]

    @property
    def name(self) -> str:
        """The name that questions use."""
        return f"{self.row.group}:{self.label}" if self.row.group else self.label

    @property
    def posterior(self) -> Beta:
        """The marginal posterior."""
        return self.row.posterior.sum_of(self.members)

    def draws(self, values: Floats) -> Floats:
        """Return the draws of this share, by chain."""
        columns = [self.row.prior.labels.index(str(label)) for label in self.members]
        return self.row.draws(values)[:, :, columns].sum(axis=2)


class Shares:
    """Finds shares by name. In a table, a group's name stands for its share of `category`."""

    def __init__(
        self, rows: Sequence[Row], sums: Mapping[str, Sequence[str]], category: str | None
    ) -> None:
        self.rows = rows
        self._labels = rows[0].prior.labels
        self._category = category
        if not isinstance(sums, Mapping):
            raise InputError(f"groups is {sums!r}. Give sums by name, as in {{'ab': ['a', 'b']}}.")
        if taken := [name for name in sums if name in self._labels]:
            raise InputError(f"The sum {listing(taken)} has a category's name. Choose another.")
        self.sums = {name: [own] if isinstance(own, str) else own for name, own in sums.items()}
        self._names = [*self._labels, *self.sums]
        self.category_was_used = False

    def of(self, category: object, rows: Sequence[Row]) -> list[Share]:
        """Return the share of a category, or of a named sum, in each of the rows."""
        at = _position(str(category), self._names)
        if at is None:
            raise InputError(
                f"There is no category {category!r}. Choose from {listing(self._names)}."
            )
        name = self._names[at]
        return [Share(row, name, self.sums.get(name, [name])) for row in rows]

    def find(self, name: object) -> Share:
        """Return the share that one side of a comparison names."""
        groups = [row.group for row in self.rows]
        text = str(name).strip()
        if not isinstance(name, str):
            raise InputError(f"{name!r} is not a name. Give it as text, such as {text!r}.")
        if groups == [""]:
            return self.of(name, self.rows)[0]
        if (at := _position(text, groups)) is not None:
            return self.of(self._compared_category(text), [self.rows[at]])[0]
        is_label = text.startswith("theta[") and text.endswith("]")
        cell, mark = (text[len("theta[") : -1], ",") if is_label else (text, ":")
        # A name may hold the mark itself, so try every place where it stands.
        cells = [
            (self.rows[at], cell[cut + 1 :])
            for cut, letter in enumerate(cell)
            if letter == mark and (at := _position(cell[:cut], groups)) is not None
        ]
        known = [each for each in cells if _position(each[1], self._names) is not None]
        if len(known) > 1:
            raise InputError(f"{name!r} fits several cells. Name the group, and add --category.")
        if not cells:
            raise InputError(
                f"There is no group {name!r}. Choose from {listing(groups)}, or name a group and "
                f"a category, as in {groups[0] + ':' + self._labels[0]!r}."
            )
        row, category = (known or cells)[0]
        return self.of(category.strip(), [row])[0]

    def _compared_category(self, group: str) -> str:
        self.category_was_used = True
        if self._category is None and len(self._labels) > 2:
            raise InputError(
                f"{group!r} is a group, with a share for each of {listing(self._labels)}. Say "
                "which to compare with --category (category= in Python)."
            )
        return self._labels[0] if self._category is None else self._category


def _position(name: str, names: Sequence[str]) -> int | None:
    if name in names:
        return names.index(name)
    return positions([name.strip()], names).get(name.strip())
