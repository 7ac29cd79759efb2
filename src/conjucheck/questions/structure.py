"""Exact answers about several columns, where the posterior's structure allows them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from conjucheck.analytic import Dirichlet
from conjucheck.analytic.comparisons.marginal_pairs import MarginalPair, largest_of
from conjucheck.base.arrays import Indices
from conjucheck.base.errors import UnsupportedError, listing
from conjucheck.core.posterior import Posterior, discrete_columns
from conjucheck.families.product import Product
from conjucheck.families.univariate import Univariate
from conjucheck.questions.laws import LEAST_ERROR, Figure, Law, error_of_score

# A quadrature that is worse than this gives way to exact draws.
_MOST_ERROR = 1e-6


class Group(NamedTuple):
    """Columns that may depend on each other, as numbered in the part that knows how."""

    part: Any
    columns: Indices


def groups_of(posterior: Posterior, columns: Indices) -> list[Group]:
    """Split columns into independent groups, or refuse if their dependence is not known."""
    return list(_groups(posterior, columns))


def _groups(posterior: Posterior, columns: Indices) -> Iterator[Group]:
    part = getattr(posterior, "joint", posterior)
    if isinstance(posterior, Product):
        starts = np.cumsum([0, *(len(each.labels) for each in posterior.parts)])
        owners = starts.searchsorted(columns, "right") - 1
        _require_known(posterior, columns, posterior.independent or not np.ptp(owners))
        for owner in np.unique(owners):
            yield from _groups(posterior.parts[owner], columns[owners == owner] - starts[owner])
    elif isinstance(posterior, Univariate) and not hasattr(posterior, "difference_of"):
        _require_known(posterior, columns, posterior.independent or len(columns) == 1)
        yield from (Group(posterior, own) for own in columns[:, None])
    else:
        owners = part.owners_of(columns) if hasattr(part, "owners_of") else 0 * columns
        yield from (Group(part, columns[owners == owner]) for owner in np.unique(owners))


def _require_known(posterior: Posterior, columns: Indices, is_known: bool) -> None:
    if not is_known:
        raise UnsupportedError(
            f"That depends on the joint distribution of {listing(_labels(posterior, columns))}. "
            "A mapping of distributions, or a solution from a file, has only their marginals. "
            "Give the model itself."
        )


def _labels(posterior: Posterior, columns: Indices) -> list[str]:
    return [posterior.labels[column] for column in columns]


def exact_law(posterior: Posterior, columns: Indices, kind: str) -> Law | None:
    """Return the law of the "difference" or the "ratio" of two columns, if it can be integrated."""
    groups = groups_of(posterior, columns)
    if discrete_columns(posterior.variables)[columns].any():
        return None
    if len(groups) == 2:
        return _of_independent(posterior, columns, kind)
    part, own = groups[0]
    if isinstance(part, Dirichlet):
        dist = getattr(part, kind)(*([part.labels[column]] for column in own))
        return Law(
            lambda x: float(dist.cdf(x)),
            lambda p: float(dist.quantile(p)),
            lambda p: error_of_score(p, posterior.error),
            Figure(dist.mean, posterior.error * min(dist.sd, dist.mean if kind == "ratio" else 1)),
            Figure(dist.sd, posterior.error * dist.sd),
        )
    if kind != "difference" or not hasattr(part, "difference_of"):
        return None
    if (dist := part.difference_of(*own.tolist())) is None:
        return None
    law = Law.of_column(dist, max(posterior.error, LEAST_ERROR))
    # The nodes leave out far tails, which can decide an sd where there is no fourth moment.
    has_light_tails = np.isfinite(posterior.marginals.take(columns).excess_kurtosis).all()
    return law if has_light_tails else replace(law, sd=None)


def _of_independent(posterior: Posterior, columns: Indices, kind: str) -> Law | None:
    first, second = (posterior.marginals.take(own) for own in columns[:, None])
    pair = MarginalPair(first, second, is_ratio=kind == "ratio")
    if not pair.error <= _MOST_ERROR:
        return None
    sd = math.sqrt(first.variance[0] + second.variance[0])
    return Law(
        pair.cdf,
        pair.quantile,
        lambda p: error_of_score(p, 2 * posterior.error) + pair.error,
        sd=None if pair.is_ratio else Figure(sd, posterior.error * sd),
    )


def exact_largest(posterior: Posterior, columns: Indices) -> Sequence[Figure] | None:
    """Return each column's probability of being the largest, if it can be integrated."""
    groups = groups_of(posterior, columns)
    if discrete_columns(posterior.variables)[columns].any():
        return None
    part, own = groups[0]
    error = 0.0
    if len(groups) == len(columns):
        chances, error = largest_of(posterior.marginals.take(columns))
    elif len(groups) == 1 and isinstance(part, Dirichlet):
        chances = Dirichlet(part.alpha[own]).prob_largest()
    elif len(columns) == 2 and (law := exact_law(posterior, columns, "difference")):
        first = law.above(0)
        return [first, Figure(1 - first.value, first.error)]
    else:
        return None
    if not error <= _MOST_ERROR + posterior.error:
        return None
    return [Figure(p, error + error_of_score(p, 2 * posterior.error)) for p in chances.tolist()]
