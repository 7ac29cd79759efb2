"""A posterior of a few coordinates, as the sum of its patches."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from conjucheck.analytic.lattice.integrand import Flags, Integrand, Nodes, known
from conjucheck.analytic.lattice.patch import Patch
from conjucheck.analytic.numerics.special import log_sum_exp
from conjucheck.base.arrays import Floats, Indices, blocks

# Further out, a lattice has too few nodes for a conditional distribution.
_FARTHEST_SCORE = 5.0
# About the number of values that one point's curves take.
_CURVE_SIZE = 100


class Rule:
    """Nodes and weights for means, and a density between them for draws and scores.

    Attributes
    ----------
    nodes : Nodes
        Those of all the patches, one patch after another.
    weights : ndarray
        Their probabilities.
    log_integral : float
    orders : ndarray of int
        The highest of the moments 0, 1, 2 and 4 that each column has.
    """

    def __init__(self, integrand: Integrand, patches: Sequence[Patch], orders: Indices) -> None:
        self.patches = patches
        self.orders = orders
        self.is_discrete: Flags = integrand.space.is_discrete
        self.nodes = Nodes.joined([patch.nodes for patch in patches])
        log_masses = np.concatenate([patch.log_masses for patch in patches])
        self.log_integral = float(log_sum_exp(log_masses))
        self.weights = np.exp(log_masses - self.log_integral)
        self._moments = integrand.moments

    @cached_property
    @np.errstate(all="ignore")
    def moments(self) -> tuple[Floats, Floats]:
        """The mean and the variance of each column, even where those do not exist."""
        has_mass = np.flatnonzero(self.weights)
        origin, _ = self._moments(self.nodes.take(self.weights.argmax(keepdims=True)))
        shift, square = np.zeros((2, origin.size))
        for rows in blocks(len(has_mass), origin.size):
            means, variances = self._moments(self.nodes.take(has_mass[rows]))
            weights = self.weights[has_mass[rows]]
            shift += weights @ (means - origin)
            square += weights @ (variances + np.square(means - origin))
        return origin[0] + shift, square - shift**2

    @cached_property
    def hidden(self) -> float:
        """The mass of the nodes whose density rounding hides, judged by those beside them."""
        total = 0.0
        for patch in self.patches:
            is_hidden = known(patch.nodes.heights) != patch.nodes.heights
            if is_hidden.any():
                total += np.exp(patch.log_masses[patch.beside(is_hidden)] - self.log_integral).sum()
        return total

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points: choose a patch, and then one coordinate after another."""
        shares = np.exp([log_sum_exp(each.log_masses) - self.log_integral for each in self.patches])
        owners = rng.choice(len(shares), size, p=shares / shares.sum())
        levels = rng.random((size, len(self.is_discrete)))
        points = np.zeros_like(levels)
        for number, patch in enumerate(self.patches):
            own = np.flatnonzero(owners == number)
            for rows in (own[part] for part in blocks(len(own), _CURVE_SIZE)):
                for coordinate, is_discrete in enumerate(self.is_discrete):
                    curves, shifts = patch.conditional(points[rows], coordinate)
                    values = shifts + curves.quantile(levels[rows, coordinate])
                    points[rows, coordinate] = np.rint(values) if is_discrete else values
        return points

    def log_density(self, points: Floats) -> Floats:
        """Return the normalised log density, as interpolated between the nodes."""
        last = points.shape[1] - 1
        found = (
            np.full(len(points), -np.inf) if last >= 0 else np.full(len(points), self.log_integral)
        )
        for patch in self.patches if last >= 0 else ():
            for rows in blocks(len(points), _CURVE_SIZE):
                curves, shifts = patch.conditional(points[rows], last)
                own = curves.log_density(points[rows, last] - shifts)
                found[rows] = np.logaddexp(found[rows], own)
        return found - self.log_integral

    @np.errstate(all="ignore")
    def whiten(self, points: Floats, jitter: Floats) -> Floats:
        """Score each coordinate given those before it.

        `jitter`, from -1/2 to 1/2, places a discrete value within its step of the CDF.
        """
        scores = np.empty(points.shape)
        for rows in blocks(len(points), _CURVE_SIZE):
            for coordinate in range(points.shape[1]):
                values = points[rows, coordinate] + jitter[rows, coordinate]
                below = total = np.full(len(values), -np.inf)
                for patch in self.patches:
                    curves, shifts = patch.conditional(points[rows], coordinate)
                    own = np.log(curves.below(values - shifts))
                    below = np.logaddexp(below, curves.log_units + own)
                    total = np.logaddexp(total, curves.log_units + np.log(curves.totals))
                scores[rows, coordinate] = ndtri(np.minimum(np.exp(below - total), 1))
        return np.clip(scores, -_FARTHEST_SCORE, _FARTHEST_SCORE)
