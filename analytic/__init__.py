"""The exact Dirichlet-multinomial posterior, from closed forms and quadrature."""

from .beta import Beta
from .counts import parse_counts
from .dirichlet import Dirichlet
from .priors import make_prior

__all__ = ["Beta", "Dirichlet", "make_prior", "parse_counts"]
