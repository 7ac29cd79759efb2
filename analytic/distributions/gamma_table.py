"""A mixture of thousands of Gammas, tabulated once so that no value needs a sum over them all.

The density of ``u = log(x)`` is a Chebyshev series on each of many panels. The panels follow from
the components' own slopes and not from samples of their sum, so no narrow peak can be missed.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import gammaln, ndtri, ndtri_exp

from conjucheck.analytic.distributions.mixtures import GammaMixture
from conjucheck.analytic.numerics.special import exp_rest, log_gamma_rest, log_sum_exp
from conjucheck.base.arrays import Floats, Indices, blocks

# In u: from near the least float to beyond any rate that the limits allow.
_START, _END = -700.0, 200.0
# A panel leaves out a component whose part of the density stays below this.
_LOG_NEGLIGIBLE = np.log(1e-32)
# Smaller tails and densities would feel what was left out, so they get the whole sum.
_LEAST = 1e-14
# If no log density moves by more than 12 within 4 half-widths of a panel's middle, in the complex
# plane, then Bernstein's bound on the relative error of degree 24 is below 1e-15.
_MOST_CHANGE = 12
_REACH = 4
_DEGREE = 24
_NODES = chebyshev.chebpts1(_DEGREE + 1)


class TabulatedGammaMixture(GammaMixture):
    """The figures of `GammaMixture`, at a cost for each value that no component adds to."""

    def __init__(self, weights: Floats, first: Floats, second: Floats) -> None:
        super().__init__(weights, first, second)
        self._tables = [_Table(self._weights, *own) for own in zip(first, second, strict=True)]

    def _score(self, x: Floats, columns: Indices) -> Floats:
        return self._looked_up(_Table.score, super()._score, x, columns)

    def _log_density(self, x: Floats, columns: Indices) -> Floats:
        return self._looked_up(_Table.log_density, super()._log_density, x, columns)

    def _looked_up(
        self,
        tabulated: Callable[["_Table", Floats], Floats],
        summed: Callable[[Floats, Indices], Floats],
        x: Floats,
        columns: Indices,
    ) -> Floats:
        found = np.full(len(x), np.nan)
        u = np.log(x)
        for column, table in enumerate(self._tables):
            own = (columns == column) & (u < _END)
            found[own] = tabulated(table, u[own])
        missing = np.isnan(found)
        found[missing] = summed(x[missing], columns[missing])
        return found


class _Table:
    """One column, as a function of u. It gives NaN where it is too coarse."""

    def __init__(self, weights: Floats, shapes: Floats, rates: Floats) -> None:
        # Before the first panel exp(-rate * x) is 1, so each CDF is a factor times a power of x.
        self._shapes = shapes
        self._log_factors = np.log(weights) + shapes * np.log(rates) - gammaln(shapes + 1)
        before = np.exp(log_sum_exp(self._log_factors + shapes * _START))
        peaks = np.log(weights) - log_gamma_rest(shapes)
        components = np.stack([shapes, np.log(shapes / rates), peaks])
        with np.errstate(all="ignore"):
            starts, heights = zip(*_panels(_START, _END, components), strict=True)
        self._edges = np.array([*starts, _END])
        self._halves = np.diff(self._edges) / 2
        self._density = chebyshev.chebfit(_NODES, np.transpose(heights), _DEGREE)
        self._from_start = chebyshev.chebint(self._density, lbnd=-1) * self._halves
        self._to_end = -chebyshev.chebint(self._density, lbnd=1) * self._halves
        masses = _series(self._from_start, np.ones(len(starts)))
        self._before = np.cumsum([before, *masses[:-1]])
        self._after = np.cumsum([0, *masses[:0:-1]])[::-1]

    def _place(self, u: Floats) -> tuple[Indices, Floats]:
        """Return each value's panel, and its place there from -1 to 1."""
        u = np.maximum(u, _START)
        panel = self._edges.searchsorted(u, "right") - 1
        return panel, (u - self._edges[panel]) / self._halves[panel] - 1

    def score(self, u: Floats) -> Floats:
        panel, place = self._place(u)
        below = self._before[panel] + _series(self._from_start[:, panel], place)
        above = self._after[panel] + _series(self._to_end[:, panel], place)
        found = np.where(below < above, ndtri(below), -ndtri(above))
        found[np.minimum(below, above) < _LEAST] = np.nan
        found[u < _START] = ndtri_exp(_log_powers(u[u < _START], self._shapes, self._log_factors))
        return found

    def log_density(self, u: Floats) -> Floats:
        panel, place = self._place(u)
        density = _series(self._density[:, panel], place)
        found = np.where(density > _LEAST, np.log(density) - u, np.nan)
        log_factors = self._log_factors + np.log(self._shapes)
        found[u < _START] = _log_powers(u[u < _START], self._shapes - 1, log_factors)
        return found


def _log_powers(u: Floats, exponents: Floats, log_factors: Floats) -> Floats:
    """Return the log of a sum of powers of x. Tiny shapes ask for x = 0 over and over."""
    distinct, places = np.unique(u, return_inverse=True)
    found = np.empty(len(distinct))
    for rows in blocks(len(distinct), len(exponents)):
        powers = np.where(exponents == 0, 0, distinct[rows, None] * exponents)
        found[rows] = log_sum_exp(log_factors + powers)
    return found[places]


def _series(coefficients: Floats, places: Floats) -> Floats:
    return np.asarray(chebyshev.chebval(places, coefficients, tensor=False))


def _panels(start: float, end: float, components: Floats) -> Iterator[tuple[float, Floats]]:
    """Yield each panel's start, and the density at its nodes.

    The rows of `components` are the shapes, and the place and the log height of each peak in u.
    """
    shapes, centres, peaks = components
    nearest = np.clip(centres, start, end) - centres
    components = components[:, peaks - shapes * (np.expm1(nearest) - nearest) > _LOG_NEGLIGIBLE]
    shapes, centres, peaks = components
    middle, half = (start + end) / 2, (end - start) / 2
    # A step t from the middle changes a log density by slope * t - bend * exp_rest(t).
    slopes = -shapes * np.expm1(middle - centres)
    bends = shapes * np.exp(middle - centres)
    reach = _REACH * half
    if np.all(np.abs(slopes) * reach + bends * (np.expm1(reach) - reach) <= _MOST_CHANGE):
        levels = np.exp(peaks - shapes * exp_rest(middle - centres))
        steps = half * _NODES
        changes = np.column_stack([steps, -exp_rest(steps)]) @ np.stack([slopes, bends])
        yield start, np.exp(changes, out=changes) @ levels
    else:
        yield from _panels(start, middle, components)
        yield from _panels(middle, end, components)
