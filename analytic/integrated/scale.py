"""The rule for a single outer coordinate that is a scale, on the panels that solved models use.

A family knows more than a solved model does. Its density is cheap and right at any scale, so the
peaks and the tails are read off a grid, and the scale's own CDF needs no table.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri_exp

from conjucheck.analytic.distributions.marginals import Continuous
from conjucheck.analytic.distributions.mixtures import NormalMixture
from conjucheck.analytic.integrated.engine import Moments
from conjucheck.analytic.integrated.scale_priors import ScalePrior
from conjucheck.analytic.lattice.integrand import Nodes
from conjucheck.analytic.lattice.panels import Panels
from conjucheck.analytic.numerics.modes import highest_point
from conjucheck.analytic.numerics.quadrature import rules_between
from conjucheck.analytic.numerics.special import log_sum_exp
from conjucheck.base.arrays import Floats, Indices
from conjucheck.base.errors import InputError

# Beyond this coordinate, every log density here is a straight line or has no mass. The squares of
# such scales still fit a float.
_REACH = 250
# A fall of this size leaves 1e-20.
_NEGLIGIBLE = 46
_TOLERANCE = 1e-9
# A tail that falls more slowly than this is taken to be flat: the rest is rounding.
_LEAST_RATE = 1e-7
# Rounding a log density of this size changes the density by 1e-5 of itself.
_LARGEST_LOG = 1e11
# Normals that differ by less than this are merged, which changes a CDF by its square.
_ALIKE = 1e-5


class ScaleRule:
    """A `Rule` for one scale, with this prior and this log likelihood of (node, 1) scales."""

    @np.errstate(all="ignore")
    def __init__(self, prior: ScalePrior, log_likelihood: Callable[[Floats], Floats]) -> None:
        self._prior = prior
        self._log_likelihood = log_likelihood
        ends = np.array([-_REACH, _REACH], dtype=float)
        inner = ends - np.sign(ends)
        # Apart, because a huge log likelihood would swallow the fall of the prior.
        falls = prior.log_density(inner) - prior.log_density(ends)
        falls += log_likelihood(self._scales(inner)) - log_likelihood(self._scales(ends))
        self._rates = np.nan_to_num(falls, nan=np.inf)
        if self._rates.min() < _LEAST_RATE:
            raise InputError(
                "The posterior is improper: its mass does not fall off as the standard deviation "
                "goes to 0, because the model fits the data exactly, but for rounding. Use data "
                "with noise, subtract any large offset from them, or give a prior that keeps the "
                "standard deviation from 0, such as an inverse gamma."
            )
        # The k-th moment exists if the upper tail falls faster than the k-th power grows.
        self._growth = float(np.isinf(prior.bounds[1]))
        self._highest = sum(self._rates[1] - k * self._growth > _LEAST_RATE for k in range(1, 5))
        self._panels = self._integrated(self._first_edges())
        self._edges = self._panels.edges
        self._nodes = self._panels.nodes.points[:, 0]
        self.log_integral = float(log_sum_exp(self._panels.log_masses))
        self._logs = self._panels.log_masses - self.log_integral
        masses = log_sum_exp(self._logs.reshape(len(self._edges) - 1, -1))
        tails = self._log_tail(self._edges[[0, -1]], np.array([False, True])) - self.log_integral
        self._masses = np.concatenate([tails[:1], masses, tails[1:]])
        self._below = np.logaddexp.accumulate(self._masses)[:-1]
        self._above = np.logaddexp.accumulate(self._masses[::-1])[::-1][1:]
        self.marginals = self._marginal()

    def _marginal(self) -> Continuous:
        mean = self.moment(1)
        variance = self.moment(2, mean)
        kurtosis = self.moment(4, mean, variance**0.5) - 3
        moments = np.array(mean), np.array(variance), np.array(kurtosis)
        weights = np.exp(self._logs)
        centre = weights @ self._nodes
        width = np.minimum(np.sqrt(weights @ (self._nodes - centre) ** 2), 1)
        # Far below the bulk, a density that rises toward 0 is left to the search's own edge.
        bulk = self._scales(self._nodes[self._logs > -_NEGLIGIBLE / 2])
        return _Marginal(self, moments, self._prior.bounds, (centre, width), bulk)

    def _scales(self, u: Floats) -> Floats:
        """Return the scales at a vector of coordinates, in the shape (node, 1)."""
        return self._prior.support.constrain(u)[:, None]

    def _height(self, u: Floats) -> Floats:
        """Return the log of prior times likelihood, at coordinates of any shape."""
        near = np.clip(u, -_REACH, _REACH)
        fall = np.where(u == near, 0, self._rates[(u > 0).astype(int)] * np.abs(u - near))
        flat = near.ravel()
        heights = self._prior.log_density(flat) + self._log_likelihood(self._scales(flat))
        return np.where(np.isnan(heights), -np.inf, heights).reshape(u.shape) - fall

    def _first_edges(self) -> Floats:
        """Return edges about every peak, and along the range in which any moment has mass."""
        grid = np.arange(-_REACH, _REACH + 0.1, 0.25)
        heights = self._height(grid)
        slopes = np.sign(np.diff(heights))
        peaks = grid[1:-1][(slopes[:-1] > 0) & (slopes[1:] <= 0)]
        for step in 0.25 / 8.0 ** np.arange(1, 12):
            near = peaks[:, None] + step * np.arange(-8, 9)
            peaks = near[np.arange(len(peaks)), self._height(near).argmax(axis=1)]
        about = peaks[:, None] + np.outer([-1, 1], 4.0 ** -np.arange(20)).ravel()
        is_apart = self._height(about) < self._height(peaks)[:, None] - 0.5
        edges = np.unique(np.concatenate([grid[::16], peaks, about[is_apart]]))
        heights = self._height(edges)
        if heights.max() < -_LARGEST_LOG:
            raise InputError(
                "The data are too far from what the prior allows for the posterior to be computed "
                f"accurately: its log density stays below {-_LARGEST_LOG:g}. Give the prior in "
                "the units of the data."
            )
        tilted = heights + self._highest * np.log(self._scales(edges)[:, 0])
        high = np.maximum(heights - heights.max(), tilted - tilted.max()) > -_NEGLIGIBLE
        first, last = np.flatnonzero(high)[[0, -1]]
        return edges[max(first - 1, 0) : last + 2]

    def _integrated(self, edges: Floats) -> Panels:
        """Refine the panels until they give the mass, and the scale's highest moment."""
        centre = edges[self._height(edges).argmax(keepdims=True)]

        def evaluate(points: Floats) -> Nodes:
            heights = self._height(points[:, 0])
            return Nodes(points, heights, 1e-14 * np.abs(heights), np.empty((len(points), 0, 0)))

        def powers(nodes: Nodes) -> Floats:
            ratios = self._scales(nodes.points[:, 0]) / self._scales(centre)
            return ratios**self._highest * (nodes.points <= _REACH / 2)

        return Panels(evaluate, edges, powers, _TOLERANCE)

    def _log_tail(self, u: Floats, upper: np.ndarray) -> Floats:
        """Return the log mass beyond points outside the panels, as if it fell exponentially."""
        step = np.where(upper, *(self._edges[[-1, 0]] - self._edges[[-2, 1]]))
        height = self._height(u)
        rate = (height - self._height(u + step)) / np.abs(step)
        return np.where(np.isfinite(height), height - np.log(np.clip(rate, 1e-9, 1e300)), -np.inf)

    def moment(self, order: int, about: float = 0.0, unit: float = 1.0) -> float:
        """Return the mean of ``abs(scale - about) ** order``, in this unit, up to the fourth."""
        if order > self._highest:
            return np.inf
        with np.errstate(divide="ignore", over="ignore"):
            # Past the panels, the tail is a straight line. Past the reach, a scale would overflow.
            u = np.append(self._nodes, self._edges[-1])
            excess = self._growth * np.maximum(u - _REACH, 0)
            distances = np.abs(self._scales(u - excess)[:, 0] - about) / unit
            logs = np.append(self._logs, self._masses[-1]) + order * (np.log(distances) + excess)
            logs[-1] -= np.log1p(-order * self._growth / self._rates[1])
            return float(np.exp(log_sum_exp(logs)))

    def score(self, scales: Floats) -> Floats:
        """Return the normal scores of a vector of scales, from the smaller tail."""
        u = self._prior.support.unconstrain(scales)
        edges = self._edges
        panel = np.clip(edges.searchsorted(u) - 1, 0, len(edges) - 2)
        upper = self._above[panel + 1] < self._below[panel]
        inside = np.clip(u, edges[0], edges[-1])
        nodes, weights = rules_between(edges[panel + upper], inside)
        part = log_sum_exp(self._height(nodes) + np.log(np.abs(weights))) - self.log_integral
        tail = np.logaddexp(np.where(upper, self._above[panel + 1], self._below[panel]), part)
        if (outside := u != inside).any():
            upper = np.where(outside, u > inside, upper)
            tail[outside] = self._log_tail(u[outside], upper[outside]) - self.log_integral
        return np.where(upper, -1, 1) * ndtri_exp(np.minimum(tail, 0))

    def log_density_within(self, scales: Floats) -> Floats:
        """Return the log density of a vector of scales. At a bound, it is that just inside."""
        low, high = self._prior.bounds
        inside = np.clip(scales, max(np.nextafter(low, 1e300), 1e-300), np.nextafter(high, 0))
        u = self._prior.support.unconstrain(inside)
        return self._height(u) - self.log_integral - self._prior.support.log_jacobian(u)

    def log_density(self, outer: Floats) -> Floats:
        """Return the normalised log density."""
        return self.marginals.log_density(outer)[:, 0]

    def whiten(self, outer: Floats, scores: Floats) -> Floats:
        """Return the marginal scores, as there is no other coordinate."""
        return scores

    @np.errstate(all="ignore")
    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent draws."""
        return self._scales(self._panels.lines(0).curves.quantile(rng.random(size)))

    @np.errstate(all="ignore")
    def mixture(self, moments: Moments) -> NormalMixture:
        """Average normal distributions over the scale."""
        panels = self._panels
        while True:  # the normals must also change little within each panel that has any mass
            logs = panels.log_masses - self.log_integral
            kept = np.flatnonzero(logs > -_NEGLIGIBLE)
            nodes = np.clip(panels.nodes.points[kept, 0], -_REACH, _REACH)
            means, sds = moments(self._scales(nodes))
            moves = np.abs(np.diff(means, axis=0)) / sds[1:] + np.abs(np.diff(np.log(sds), axis=0))
            moves = moves.max(axis=1)
            is_jump = (moves > 0.3) & (np.diff(kept) == 1)
            if not is_jump.any() or len(kept) > 40_000:
                break
            edges = panels.edges
            places = np.unique(edges.searchsorted((nodes[1:] + nodes[:-1])[is_jump] / 2))
            panels = self._integrated(
                np.insert(edges, places, (edges[places - 1] + edges[places]) / 2)
            )
        starts = np.flatnonzero(np.diff(np.floor(np.cumsum([0, *moves]) / _ALIKE), prepend=-1))
        weights = np.exp(logs[kept])[:, None]
        totals = np.add.reduceat(weights, starts)
        means, sds = (np.add.reduceat(weights * each, starts) / totals for each in (means, sds))
        return NormalMixture(
            totals[:, 0], np.ascontiguousarray(means.T), np.ascontiguousarray(sds.T)
        )


class _Marginal(Continuous):
    """The scale as a single column. The search for its mode starts from the scales in `bulk`."""

    def __init__(
        self,
        rule: ScaleRule,
        moments: tuple[Floats, Floats, Floats],
        bounds: tuple[float, float],
        rough: tuple[Floats, Floats],
        bulk: Floats,
    ) -> None:
        super().__init__(moments, bounds, rough)
        self._rule = rule
        self._bulk = bulk

    @property
    def mode(self) -> Floats:
        return highest_point(self, self._bulk)

    def _score(self, x: Floats, columns: Indices) -> Floats:
        return self._rule.score(x)

    def _log_density(self, x: Floats, columns: Indices) -> Floats:
        return self._rule.log_density_within(x)
