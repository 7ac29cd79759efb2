"""Turn the ways to state a prior into a Dirichlet."""

from collections.abc import Iterable

import numpy as np

from conjucheck.analytic.conjugate.dirichlet.distribution import Dirichlet
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels
from conjucheck.base.limits import MAX_CATEGORIES, MAX_TOTAL, MIN_PRIOR
from conjucheck.inputs.arguments import shown
from conjucheck.inputs.indexed import IntegerIndex
from conjucheck.inputs.labelled import (
    aligned,
    checked_labels,
    read_labelled,
    refuse_first,
    repeated,
)
from conjucheck.inputs.shapes import matched_shapes

_NAMED = {"flat": 1.0, "jeffreys": 0.5}


def make_prior(prior: object, labels: Iterable[object]) -> Dirichlet:
    """Build the prior for the categories ``labels``.

    Parameters
    ----------
    prior : float, str, sequence, mapping, pandas.Series or Dirichlet
        One number for all categories, ``"flat"`` (1), ``"jeffreys"`` (0.5), or a number for each.
        Whatever has labels is matched by label. A Dirichlet with the default labels is matched by
        position, unless the categories have those same labels.
    labels : iterable of str
        The categories, in the order wanted.

    Raises
    ------
    InputError
        If the prior is not positive, does not match the labels or is past the limits.

    Examples
    --------
    >>> make_prior("Jeffreys", ["yes", "no"])
    Dirichlet({'yes': 0.5, 'no': 0.5})
    >>> make_prior({"no": 6, "yes": 4}, ["yes", "no"])
    Dirichlet({'yes': 4, 'no': 6})
    """
    names = checked_labels(labels)
    if len(names) > MAX_CATEGORIES:
        raise InputError(
            f"There are {len(names):,} categories, and the limit is {MAX_CATEGORIES:,}. "
            "Merge the rare ones into one."
        )
    alpha = _shapes(prior, names)
    refuse_first(
        ~(alpha > 0), alpha, names, "prior", "which is not positive. Use 1 for a flat prior, or 0.5"
    )
    # The slack admits a mean times a size that rounds to just past a limit.
    too_small = alpha < MIN_PRIOR * (1 - 1e-12)
    refuse_first(too_small, alpha, names, "prior", f"below the limit. Use {MIN_PRIOR:g} or more")
    with np.errstate(over="ignore"):
        total = alpha.sum()
    if total > MAX_TOTAL * (1 + 1e-12):
        raise InputError(
            f"The prior totals {shown(total)}, and the limit is {MAX_TOTAL:g}. Use a weaker prior."
        )
    return Dirichlet(alpha, names)


def _shapes(prior: object, labels: Labels) -> Floats:
    if isinstance(prior, Dirichlet) and isinstance(prior.labels, IntegerIndex):
        return aligned(prior.labels, prior.alpha, labels, "prior value")
    if isinstance(prior, Dirichlet):
        return matched_shapes(prior.labels, prior.alpha, labels)
    if isinstance(prior, str):
        prior = _NAMED.get(prior.strip().lower(), prior)
    prior = repeated(prior, len(labels))
    if isinstance(prior, str) or not isinstance(prior, Iterable):
        raise InputError(
            f"The prior is {shown(prior)}. Give a positive number, one for each category, "
            "'flat' or 'jeffreys'."
        )
    return aligned(*read_labelled(prior, "prior value"), labels, "prior value")
