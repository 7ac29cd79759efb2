"""Gauss-Legendre quadrature over panels."""

from numpy.polynomial.legendre import leggauss

from conjucheck.analytic._types import Array

_NODES, _WEIGHTS = leggauss(16)


def nodes_and_weights(edges: Array) -> tuple[Array, Array]:
    """Return the rule for the panels between consecutive edges."""
    middle, half = (
        (edges[1:, None] + edges[:-1, None]) / 2,
        (edges[1:, None] - edges[:-1, None]) / 2,
    )
    return (middle + half * _NODES).ravel(), (half * _WEIGHTS).ravel()
