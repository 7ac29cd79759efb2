"""Exact posteriors, from closed forms and quadrature."""

from conjucheck.analytic.beta import Beta
from conjucheck.analytic.counts import parse_counts
from conjucheck.analytic.difference import Difference
from conjucheck.analytic.dirichlet import Dirichlet
from conjucheck.analytic.gamma import Gamma
from conjucheck.analytic.predictive import Predictive
from conjucheck.analytic.priors import make_prior
from conjucheck.analytic.ratio import Ratio
from conjucheck.analytic.shrinkage import Shrinkage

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
