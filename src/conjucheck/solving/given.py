"""A block's inner coordinates, whose distribution is known once its outer ones are given."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from conjucheck.analytic.lattice.laws import Law, Normal
from conjucheck.base.arrays import Floats, Indices, blocks
from conjucheck.solving.section import Section


class Conditionals(ABC):
    """The inner coordinates' distribution at each of a batch of outer points.

    `heights` is the log of the density's integral over them, and `noise` estimates its error.
    """

    heights: Floats
    noise: Floats

    @abstractmethod
    def details(self) -> Floats:
        """Return the laws' parameters, in the shape (point, inner column, parameter)."""

    @abstractmethod
    def whiten(self, inner: Floats) -> Floats:
        """Map a point of each distribution to independent standard normals."""

    @abstractmethod
    def colour(self, white: Floats) -> Floats:
        """Undo `whiten`."""

    @abstractmethod
    def log_density(self, inner: Floats) -> Floats:
        """Return the normalised log density."""


class Given(ABC):
    """A way to split a section. `outer` and `inner` are positions among its coordinates.

    Attributes
    ----------
    law : type
        That of each inner column.
    words, words_for_one : str
        What the inner coordinates are, given the outer, as the end of a sentence.
    precision : float
        The error of `Conditionals.log_density`, for each coordinate.
    """

    law: type[Law] = Normal
    words = words_for_one = ""
    precision = 1e-7
    # About how many evaluations of the model one point takes, and how many values beside them.
    evaluations = 1
    work = 1

    def __init__(self, section: Section, outer: Indices) -> None:
        self.section = section
        is_discrete = section.chart.is_discrete[section.coordinates[outer]]
        self.outer = outer[np.argsort(~is_discrete, kind="stable")]
        self.inner = np.setdiff1d(np.arange(section.size), outer)

    @abstractmethod
    def _at(self, outer: Floats) -> Conditionals:
        """Return the distributions at a small batch of points."""

    def at(self, outer: Floats) -> Iterator[tuple[slice, Conditionals]]:
        """Yield the distributions at these points, in batches that fit the processor's cache."""
        for rows in blocks(len(outer), max(self.work // 4, 1)):
            with np.errstate(all="ignore"):
                found = self._at(outer[rows])
            yield rows, found

    def joined(self, outer: Floats, inner: Floats) -> Floats:
        """Return the section's points. Any leading axes are flattened."""
        lead = np.broadcast_shapes(outer.shape[:-1], inner.shape[:-1])
        points = np.empty((*lead, self.section.size))
        points[..., self.outer] = outer
        points[..., self.inner] = inner
        return points.reshape(-1, self.section.size)

    @cached_property
    def columns(self) -> Indices:
        """The model's columns that the `Conditionals.details` describe."""
        return self.section.chart.column_of[self.section.coordinates[self.inner]]


class Separate(Conditionals):
    """Inner coordinates that are independent, each with its own law."""

    def __init__(self, law: type[Law], details: Floats, heights: Floats, noise: Floats) -> None:
        self._details = details
        self._laws = law(details.reshape(-1, details.shape[2]))
        self.heights = heights
        self.noise = noise

    def details(self) -> Floats:
        """Return the parameters of each law."""
        return self._details

    def whiten(self, inner: Floats) -> Floats:
        """Return normal scores."""
        return self._laws.score(inner.ravel()).reshape(inner.shape)

    def colour(self, white: Floats) -> Floats:
        """Undo `whiten`."""
        return self._laws.quantile(white.ravel()).reshape(white.shape)

    def log_density(self, inner: Floats) -> Floats:
        """Return the normalised log density."""
        return self._laws.log_density(inner.ravel()).reshape(inner.shape).sum(axis=1)


class Direct(Given):
    """No coordinate is inner."""

    def __init__(self, section: Section) -> None:
        super().__init__(section, np.arange(section.size))

    def _at(self, outer: Floats) -> Conditionals:
        heights = self.section.log_density(self.joined(outer, np.empty(0)))
        return Separate(Normal, np.empty((len(outer), 0, 2)), heights, np.zeros(len(outer)))
