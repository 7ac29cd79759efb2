"""A block's density with its inner coordinates integrated out, as a lattice takes it."""

import numpy as np

from conjucheck.analytic.lattice.integrand import Nodes
from conjucheck.base.arrays import Floats, blocks
from conjucheck.solving.given import Conditionals, Given

# A log density with more noise than this, and than this share of its depth, says nothing.
_MOST_NOISE, _MOST_SHARE = 0.01, 1e-7


class Marginalised:
    """An `Integrand`. Its `columns` are those that the outer point fixes, and then the inner."""

    def __init__(self, given: Given) -> None:
        self.given = given
        chart = self._chart = given.section.chart
        outer = given.section.coordinates[given.outer]
        self.space = chart.space_of(outer)
        self.is_proper = chart.density.is_proper
        self._own = np.flatnonzero(chart.column_of[outer] >= 0)
        self._support = chart.support_of(outer[self._own])
        tangled = [each.columns for each in chart.tangles.values() if each.coordinates[0] in outer]
        self._tangled = np.concatenate([np.empty(0, dtype=np.intp), *tangled])
        self.columns = np.r_[chart.column_of[outer[self._own]], self._tangled, given.columns]
        self.fixed = len(self.columns) - len(given.columns)
        self.is_random = np.arange(len(self.columns)) >= self.fixed
        self.is_bounded = np.isfinite(chart.high - chart.low)[self.columns]
        self._bounds = chart.low[given.columns], chart.high[given.columns]

    def heights(self, points: Floats) -> Floats:
        """Return the log density."""
        found = np.empty(len(points))
        for rows, conditionals in self.given.at(points):
            found[rows] = _trusted(conditionals)
        return found

    @np.errstate(all="ignore")
    def nodes(self, points: Floats) -> Nodes:
        """Return the log density with its noise, and the laws of the inner columns."""
        return Nodes.joined(
            [
                Nodes(points[rows], _trusted(each), each.noise, each.details())
                for rows, each in self.given.at(points)
            ]
        )

    @np.errstate(all="ignore")
    def values(self, points: Floats) -> Floats:
        """Return the columns that the points fix."""
        own = self._support.constrain(points[:, self._own])
        if not len(self._tangled):
            return own
        section = self.given.section
        whole = section.part(section.coordinates[self.given.outer]).whole(points)
        return np.hstack([own, self._chart.constrain(whole)[:, self._tangled]])

    @np.errstate(all="ignore")
    def moments(self, nodes: Nodes) -> tuple[Floats, Floats]:
        """Return the mean and the variance of each column."""
        values = self.values(nodes.points)
        means, variances, *_ = self.given.law(nodes.details).moments(*self._bounds)
        return np.hstack([values, means]), np.hstack([np.zeros(values.shape), variances])

    @np.errstate(all="ignore")
    def log_sizes(self, nodes: Nodes, centres: Floats, order: int) -> Floats:
        """Return the log of the mean of ``abs(column - centre) ** order``, roughly."""
        means, variances = self.moments(nodes)
        low, high = self._chart.low[self.columns], self._chart.high[self.columns]
        edges = np.where(np.isfinite(low), low, high)
        spreads = np.fmin(np.sqrt(variances), np.abs(means - edges))
        sizes = order * np.log(np.abs(means - centres) + spreads)
        # Far from its only bound, a column's moment can overflow, or be far above its mean's power.
        far = np.full(sizes.shape, -np.inf)
        far[:, self.fixed :] = self.given.law(nodes.details).log_moment(order)
        is_far = (np.isfinite(low) != np.isfinite(high)) & (
            far > order * np.log(4 * np.abs(centres - edges))
        )
        return np.where(is_far, far, sizes)

    @np.errstate(all="ignore")
    def kurtoses(self, nodes: Nodes, weights: Floats, mean: Floats, variance: Floats) -> Floats:
        """Return the excess kurtosis of each column."""
        total = np.zeros(len(mean))
        has_mass = np.flatnonzero(weights)
        for rows in blocks(len(has_mass), len(mean)):
            part = nodes.take(has_mass[rows])
            means, variances = self.moments(part)
            shifts, shares = (means - mean) / np.sqrt(variance), variances / variance
            squares = shifts * shifts
            fourth = squares * (squares + 6 * shares) + 3 * shares * shares
            *_, skewness, kurtosis = self.given.law(part.details).moments(*self._bounds)
            if np.any(skewness) or np.any(kurtosis):
                shifts, shares = shifts[:, self.fixed :], shares[:, self.fixed :]
                fourth[:, self.fixed :] += (
                    kurtosis * shares**2 + 4 * shifts * skewness * shares**1.5
                )
            total += weights[has_mass[rows]] @ fourth
        return total - 3


def _trusted(conditionals: Conditionals) -> Floats:
    heights = conditionals.heights
    is_trusted = conditionals.noise <= _MOST_NOISE + _MOST_SHARE * np.maximum(-heights, 0)
    return np.where(is_trusted, heights, np.nan)
