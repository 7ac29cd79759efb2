"""Exact posteriors, from closed forms and quadrature."""

from conjucheck.analytic.comparisons.difference import Difference
from conjucheck.analytic.comparisons.ratio import Ratio
from conjucheck.analytic.conjugate.dirichlet.distribution import Dirichlet
from conjucheck.analytic.conjugate.dirichlet.predictive import Predictive
from conjucheck.analytic.conjugate.dirichlet.priors import make_prior
from conjucheck.analytic.conjugate.dirichlet.shrinkage import Shrinkage
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.distributions.gamma import Gamma
from conjucheck.inputs.categories import parse_counts

__all__ = [
    "Beta",
    "Difference",
    "Dirichlet",
    "Gamma",
    "Predictive",
    "Ratio",
    "Shrinkage",
    "make_prior",
    "parse_counts",
]
