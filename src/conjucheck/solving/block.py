"""Coordinates that depend on each other and on no others, with their exact distribution."""

from collections.abc import Iterator

import numpy as np

from conjucheck.analytic.distributions.listed import Listed
from conjucheck.analytic.distributions.marginals import unbounded
from conjucheck.analytic.distributions.tabulated import Table
from conjucheck.analytic.lattice.integration import integrate, single
from conjucheck.analytic.lattice.margins import Margins
from conjucheck.analytic.lattice.peaks import Search, find_peaks
from conjucheck.base.arrays import Floats
from conjucheck.solving.given import Given
from conjucheck.solving.integrand import Marginalised
from conjucheck.solving.probes import SCAN_WORK, Probes, box_of

# How many starts the search for modes climbs from, if a node costs one evaluation or several.
_EFFORT, _COSTLY_EFFORT = 32, 8
# Beyond this noise, the inner coordinates have too few digits to be scored or drawn.
_BLURRED = 1e-3
# Of the marginal tables, with up to one outer coordinate, with two, and with more.
_TABLE_ERRORS = (1e-7, 1e-7, 3e-6, 3e-5, 3e-5)
# The mean error of a normal score, likewise, and where a column turns back at an extreme.
_SCORE_ERRORS = (1e-5, 1e-5, 3e-4, 1e-3, 1e-3)
_FOLDED_ERROR = 0.01


class Block:
    """The outer coordinates are integrated by a `rule`, and the inner are known given them."""

    def __init__(self, given: Given, probes: Probes, rng: np.random.Generator) -> None:
        self.given = given
        self.section = given.section
        self.integrand = Marginalised(given)
        self.score_error = _SCORE_ERRORS[len(given.outer)]
        _, starts, hints = probes.along(given.outer)
        if len(given.outer):
            peaks = find_peaks(self.integrand, self._search(starts, hints), rng)
            integral = integrate(self.integrand, peaks, hints)
        else:
            integral = single(self.integrand, self.section.chart.names_of(self.section.coordinates))
        self.rule, self.error, self.peaks, self.is_unsure = integral

    def _search(self, starts: Floats, hints: Floats) -> Search:
        given, section = self.given, self.section
        density = section.chart.density
        return Search(
            np.unique(starts, axis=0),
            hints,
            box_of(section.part(section.coordinates[given.outer]), starts),
            climbs=_COSTLY_EFFORT if len(given.inner) > 4 else _EFFORT,
            scanned=SCAN_WORK // (given.evaluations * density.cost + 30 * given.work),
            is_plain=density.is_plain,
        )

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points of the section."""
        outer = self.rule.draw(size, rng)
        white = rng.standard_normal((size, len(self.given.inner)))
        inner = np.full(white.shape, np.nan)
        centre = self.rule.nodes.points[self.rule.weights.argmax()]
        left, near = np.arange(size), outer.copy()
        # Deep in a funnel, the nearest point that floats can compute stands in for the outer one.
        for _ in range(60 if white.size else 0):
            for rows, conditionals in self.given.at(near[left]):
                with np.errstate(all="ignore"):
                    drawn = conditionals.colour(white[left[rows]])
                inner[left[rows]] = np.where(conditionals.noise[:, None] < _BLURRED, drawn, np.nan)
            left = left[np.isnan(inner[left]).any(axis=1)]
            near[left] += 0.15 * (centre - near[left]) * ~self.rule.is_discrete
        return self.given.joined(outer, inner)

    @np.errstate(all="ignore")
    def whiten(self, points: Floats, jitter: Floats) -> Floats:
        """Return the scores of the outer coordinates in turn, and then of the inner given them."""
        given = self.given
        outer, inner = points[:, given.outer], points[:, given.inner]
        is_known = np.isfinite(outer).all(axis=1, keepdims=True)
        outer = np.where(is_known, outer, self.rule.nodes.points[self.rule.weights.argmax()])
        white = np.empty(inner.shape)
        for rows, conditionals in given.at(outer) if inner.size else ():
            is_sharp = (conditionals.noise[:, None] < _BLURRED) & np.isfinite(inner[rows])
            white[rows] = np.where(is_sharp, conditionals.whiten(inner[rows]), np.nan)
        scores = np.hstack([self.rule.whiten(outer, jitter[:, given.outer]), white])
        return np.where(is_known, scores, np.nan)

    @np.errstate(all="ignore")
    def log_density(self, points: Floats) -> Floats:
        """Return the log density as the solution has it, without the model's own value."""
        outer, inner = points[:, self.given.outer], points[:, self.given.inner]
        found = self.rule.log_density(outer)
        for rows, conditionals in self.given.at(outer) if inner.size else ():
            found[rows] += conditionals.log_density(inner[rows])
        return found

    def moments(self) -> tuple[Floats, Floats, Floats]:
        """Return the mean, the variance and the excess kurtosis of the integrand's columns."""
        rule = self.rule
        mean, variance = rule.moments
        kurtosis = self.integrand.kurtoses(rule.nodes, rule.weights, mean, variance)
        chart = self.section.chart
        has_low, has_high = np.isfinite([chart.low, chart.high])[:, self.integrand.columns]
        missing = np.select([has_low, has_high], [np.inf, -np.inf], np.nan)
        return (
            np.where(rule.orders >= 1, mean, missing),
            np.where(rule.orders >= 2, np.maximum(variance, 0), np.inf),
            np.where(rule.orders >= 4, kurtosis, np.inf),
        )

    def margins(self) -> Margins:
        """Return what tabulates a column, or a function of the nodes."""
        return Margins(self.rule, _TABLE_ERRORS[len(self.given.outer)])

    def marginals(self) -> Iterator[Table | Listed]:
        """Yield the distribution of each of the integrand's columns."""
        rule, integrand = self.rule, self.integrand
        margins = self.margins()
        outer = self.section.chart.column_of[self.section.coordinates[self.given.outer]].tolist()
        values = integrand.values(rule.nodes.points)
        for place, column in enumerate(integrand.columns.tolist()):
            self.section.budget.check()
            if place >= integrand.fixed:
                details = rule.nodes.details[:, place - integrand.fixed]
                yield self._rising(margins.of_law(self.given.law, details), column)
            elif column not in outer:
                yield self._of_tangle(margins, values[:, place], column)
            elif rule.is_discrete[outer.index(column)]:
                yield _listed(values[:, place], rule.weights)
            else:
                table, _ = margins.of_function(rule.nodes.points[:, outer.index(column)])
                yield self._rising(table, column)

    def _rising(self, table: Table, column: int) -> Table:
        """Turn a coordinate's table round if the value falls as it rises, below an upper bound."""
        chart = self.section.chart
        is_reversed = np.isinf(chart.low[column]) and np.isfinite(chart.high[column])
        return Table(-table.knots[::-1], -table.scores[::-1]) if is_reversed else table

    def _of_tangle(self, margins: Margins, values: Floats, column: int) -> Table:
        """Tabulate a function of several coordinates. Only a share keeps clear of two bounds."""
        chart = self.section.chart
        low, high = chart.low[column], chart.high[column]
        is_share = any(
            each.simplex and column in own
            for each, own in zip(chart.variables, chart.columns, strict=True)
        )
        if is_share or (np.isinf(high) and np.isfinite(low)):
            table, is_folded = margins.of_function(
                np.clip(unbounded(values, low, high), -700, 37 if is_share else 700)
            )
        else:
            table, is_folded = margins.of_function(values, low, high)
        if is_folded:
            self.score_error = _FOLDED_ERROR
        return table


def _listed(values: Floats, weights: Floats) -> Listed:
    distinct, places = np.unique(values[weights > 0], return_inverse=True)
    return Listed(distinct, np.log(np.bincount(places, weights[weights > 0])))
