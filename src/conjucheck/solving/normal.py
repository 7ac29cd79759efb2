"""Inner coordinates that are jointly normal, given the outer."""

from functools import cached_property

import numpy as np

from conjucheck.analytic.numerics.elimination import Factors
from conjucheck.analytic.numerics.special import LOG_ROOT_TWO_PI, log_normal
from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import ImproperError, listing
from conjucheck.solving.given import Conditionals, Given
from conjucheck.solving.precision import Precision
from conjucheck.solving.section import Section

_LEARNT_AT_FIRST = 30
_MOST_LESSONS = 10
# Noise beyond the first, at a pivot that keeps more than the second, is no matter of rounding.
_SUSPECT, _SOUND_PIVOT = 1e-7, 1e-6


class JointlyNormal(Given):
    """One Cholesky factor at each outer point gives the mean, the covariance and the integral."""

    words = "are jointly normal"
    words_for_one = "is normal"
    evaluations = 6

    def __init__(self, section: Section, outer: Indices, typical: Floats) -> None:
        super().__init__(section, outer)
        chart = section.chart
        coordinates = section.coordinates[self.inner]
        self.tangles = [
            (np.flatnonzero(np.isin(coordinates, each.coordinates)), each)
            for each in chart.tangles.values()
            if each.coordinates[0] in coordinates
        ]
        self.own = np.flatnonzero(chart.column_of[coordinates] >= 0)
        rng = np.random.default_rng(0)
        self.white: Floats = np.sign(rng.standard_normal(len(self.inner)))
        points = np.resize(typical[:, self.outer], (_LEARNT_AT_FIRST, len(outer)))
        is_fixed = chart.is_discrete[section.coordinates[self.outer]]
        points[len(typical) :] += ~is_fixed * rng.normal(0, 0.5, points[len(typical) :].shape)
        kept = np.setdiff1d(np.arange(len(self.inner)), self.own)
        origin = typical[0, self.inner]
        self._precision = Precision(self, origin, points if len(outer) else points[:1], kept)
        self._lessons = 0
        self._require_definite(points[: len(typical)])

    @property
    def work(self) -> int:  # type: ignore[override]
        """About how many values one point takes up."""
        return self._precision.work

    @cached_property
    def columns(self) -> Indices:
        """The model's columns that have a coordinate each, and then those of the linear tangles."""
        own = self.section.chart.column_of[self.section.coordinates[self.inner[self.own]]]
        return np.concatenate([own, *(each.columns for _, each in self.tangles)])

    def of_sum(self, outer: Floats, weights: Floats) -> Floats:
        """Return the mean and the sd of a weighted sum of the inner coordinates, at each point."""
        found = []
        for rows, normals in self.at(outer):
            assert isinstance(normals, _Normals)
            each = np.tile(weights, (len(outer[rows]), 1))
            sds = np.linalg.norm(normals.factors.forward(each), axis=1)
            found.append(np.column_stack([normals.colour(0 * each) @ weights, sds]))
        return np.vstack(found)

    def _at(self, outer: Floats) -> Conditionals:
        found = _Normals(self, self._precision, outer)
        is_suspect = (found.noise > _SUSPECT) & (found.factors.least_pivot > _SOUND_PIVOT)
        if is_suspect.any() and self._lessons < _MOST_LESSONS:
            self._lessons += 1
            if self._precision.learn(outer[np.where(is_suspect, found.heights, -np.inf).argmax()]):
                self._lessons -= 1
                self._precision.plan()
                return self._at(outer)
        return found

    def _require_definite(self, points: Floats) -> None:
        """Refuse a density that is flat along some line, at all these points."""
        _, entries = self._precision.at(points)
        factors = Factors(self._precision.pattern, entries)
        if np.any(factors.least_pivot > 1e-14) or self.section.chart.density.is_proper:
            return
        pattern = self._precision.pattern
        # With a little added to the diagonal, the flat line is where the variance is vast.
        is_diagonal = np.isin(pattern.given, pattern.diagonal)
        diagonal = entries[is_diagonal, 0]
        entries[is_diagonal, 0] += 1e-9 * diagonal + (diagonal == 0)
        variances = Factors(pattern, entries[:, :1]).variances()[0]
        is_flat = ~(variances * diagonal < 1e3) | (diagonal <= 0)
        names = self.section.chart.names_of(self.section.coordinates[self.inner[is_flat]])
        raise ImproperError(
            f"The posterior is improper: the data and the priors leave a combination of "
            f"{listing(names)} free, as far as floats can tell. Give proper priors, or leave out "
            "a term that repeats the others."
        )


class _Normals(Conditionals):
    """The normal distributions. Each is tested at a point one sd out in every direction."""

    def __init__(self, given: JointlyNormal, precision: Precision, outer: Floats) -> None:
        self._given = given
        gradients, entries = precision.at(outer)
        factors = self.factors = Factors(precision.pattern, entries)
        nearly = precision.origin + factors.colour(factors.forward(gradients))
        white = np.broadcast_to(given.white, nearly.shape)
        both = np.stack([nearly, nearly + factors.colour(white)])
        logs, gradients = given.section.with_gradient(given.joined(outer, np.nan_to_num(both)))
        logs = logs.reshape(2, -1)
        rest, pull = map(factors.forward, np.split(gradients[:, given.inner], 2))
        self._means = nearly + factors.colour(rest)
        size = len(given.inner)
        self.heights = logs[0] + np.square(rest).sum(axis=1) / 2 - factors.log_determinant / 2
        self.heights += size * LOG_ROOT_TWO_PI
        fall = logs[0] - logs[1] + rest @ given.white
        bend = np.abs(pull - rest + white).max(axis=1)
        self.noise = np.abs(fall - size / 2) + bend * (1 + np.linalg.norm(rest, axis=1))
        # With no density at the origin, the outer point lies outside the support.
        is_outside = np.isnan(entries).all(axis=0) & np.isneginf(logs[0])
        self.heights[is_outside] = -np.inf
        self.noise[is_outside] = 0

    def details(self) -> Floats:
        given = self._given
        means, variances = [self._means[:, given.own]], [self.factors.variances()[:, given.own]]
        for places, tangle in given.tangles:
            assert tangle.matrix is not None
            assert tangle.offset is not None
            means.append(tangle.offset + self._means[:, places] @ tangle.matrix.T)
            variances.append(self.factors.variances_of(places, tangle.matrix))
        return np.stack([np.hstack(means), np.sqrt(np.hstack(variances))], axis=-1)

    def whiten(self, inner: Floats) -> Floats:
        return self.factors.whiten(inner - self._means)

    def colour(self, white: Floats) -> Floats:
        return self._means + self.factors.colour(white)

    def log_density(self, inner: Floats) -> Floats:
        return log_normal(self.whiten(inner)) + self.factors.log_determinant / 2
