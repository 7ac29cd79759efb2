"""A posterior whose inner columns are normal, given outer ones over which a rule integrates.

`outer` always has the shape (node, coordinate), and `inner` and `white` have (node, column).
"""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from conjucheck.analytic.distributions.marginals import Continuous
from conjucheck.analytic.distributions.mixtures import NormalMixture
from conjucheck.analytic.numerics.special import log_normal
from conjucheck.base.arrays import Floats, slices
from conjucheck.core.variables import Variable

# The sd of a difference costs the square of the number of inner columns.
_MOST_SUBTRACTED = 300

type Moments = Callable[[Floats], tuple[Floats, Floats]]


class NormalGiven(Protocol):
    """A model's inner columns, given the outer. It may factor their precision in any way."""

    def log_likelihood(self, outer: Floats) -> Floats:
        """Return the log likelihood with the inner columns integrated out, less `log_constant`."""

    @property
    def log_constant(self) -> float:
        """The part of the log likelihood that would swamp the rest."""

    def moments(self, outer: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the sd of each inner column."""

    def whiten(self, inner: Floats, outer: Floats) -> Floats:
        """Map the inner columns to independent standard normals."""

    def colour(self, white: Floats, outer: Floats) -> Floats:
        """Undo `whiten`."""

    def log_volume(self, outer: Floats) -> Floats:
        """Return the log determinant of `colour`."""


class Rule(Protocol):
    """The posterior of the outer coordinates: their prior times a `log_likelihood`, integrated."""

    @property
    def log_integral(self) -> float:
        """The log of the integral."""

    @property
    def marginals(self) -> Continuous:
        """The distribution of each coordinate."""

    def mixture(self, moments: Moments) -> NormalMixture:
        """Average normal distributions over the nodes, of which they may need more."""

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent draws of the coordinates."""

    def log_density(self, outer: Floats) -> Floats:
        """Return the normalised log density."""

    def whiten(self, outer: Floats, scores: Floats) -> Floats:
        """Score each coordinate given those before it. `scores` are their marginal ones."""


class IntegratedNormal:
    """The joint posterior, as `conjucheck.core.posterior.Joint` describes it.

    Parameters
    ----------
    variables : sequence of Variable
        In the order of the columns.
    outer : collection of str
        The names of those over which the rule integrates.
    given : NormalGiven
    rule : Rule
        Built on ``given.log_likelihood``.
    closed_form : Continuous, optional
        The marginals of the inner columns, where they are known without the rule.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        outer: Collection[str],
        given: NormalGiven,
        rule: Rule,
        closed_form: Continuous | None = None,
    ) -> None:
        self.variables = variables
        self.rule = rule
        self.log_evidence = rule.log_integral + given.log_constant
        self._given = given
        self._closed_form = closed_form
        self._sizes = [each.size for each in variables]
        self._inner_sizes = [each.size for each in variables if each.name not in outer]
        self._is_outer = np.repeat([each.name in outer for each in variables], self._sizes)
        # Where each column stands when all inner ones come first.
        self._places = self._is_outer.argsort(kind="stable").argsort()

    @cached_property
    def marginals(self) -> list[Continuous]:
        """The marginals of each variable."""
        inner = self._closed_form
        if inner is None:
            inner = self.rule.mixture(self._given.moments)
        found = []
        for place in slices(self._sizes):
            is_outer = self._is_outer[place.start]
            # Each column's position among those of its own kind.
            columns = np.cumsum(self._is_outer == is_outer)[place] - 1
            found.append((self.rule.marginals if is_outer else inner).take(columns))
        return found

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points."""
        outer = self.rule.draw(size, rng)
        white = np.hstack([rng.standard_normal((size, count)) for count in self._inner_sizes])
        both = np.hstack([self._given.colour(white, outer), outer])
        return both.take(self._places, axis=1)

    def log_density(self, points: Floats) -> Floats:
        """Return the normalised log density."""
        inner, outer = self._split(points)
        given = log_normal(self._given.whiten(inner, outer)) - self._given.log_volume(outer)
        return self.rule.log_density(outer) + given

    def whiten(self, points: Floats, scores: Floats) -> Floats:
        """Return the Rosenblatt scores of the outer columns, and then of the inner given them."""
        inner, outer = self._split(points)
        first = self.rule.whiten(outer, scores[:, self._is_outer])
        return np.hstack([first, self._given.whiten(inner, outer)])

    def difference_of(self, first: int, second: int) -> NormalMixture | None:
        """Return the distribution of one inner column less another, unless that is dear."""
        size = sum(self._inner_sizes)
        columns = np.array([first, second])
        if self._is_outer[columns].any() or size > _MOST_SUBTRACTED:
            return None
        places = self._places[columns]
        units = np.eye(size + 1, size, -1)

        def moments(outer: Floats) -> tuple[Floats, Floats]:
            ends = [
                self._given.colour(np.tile(unit, (len(outer), 1)), outer)[:, places]
                for unit in units
            ]
            mean, *moved = -np.diff(ends, axis=2)
            sd = np.linalg.norm(np.subtract(moved, mean), axis=0)
            # Deep in a funnel, the two are the same to their last digit.
            return mean, np.maximum(sd, 1e-14 * np.abs(ends[0]).max())

        return self.rule.mixture(moments)

    def _split(self, points: Floats) -> tuple[Floats, Floats]:
        return points.compress(~self._is_outer, axis=1), points.compress(self._is_outer, axis=1)
