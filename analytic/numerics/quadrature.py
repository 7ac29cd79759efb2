"""Gauss-Legendre quadrature over panels."""

from numpy.polynomial.legendre import leggauss

from conjucheck.base.arrays import Floats

_NODES, _WEIGHTS = leggauss(16)


def rules_between(starts: Floats, ends: Floats) -> tuple[Floats, Floats]:
    """Return the nodes and the weights from each start to its end, a row for each."""
    middle, half = (ends + starts)[:, None] / 2, (ends - starts)[:, None] / 2
    return middle + half * _NODES, half * _WEIGHTS


def nodes_and_weights(edges: Floats) -> tuple[Floats, Floats]:
    """Return the rule for the panels between consecutive edges."""
    nodes, weights = rules_between(edges[:-1], edges[1:])
    return nodes.ravel(), weights.ravel()
