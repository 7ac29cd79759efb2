"""Turn the ways to state a prior into a Dirichlet."""

from collections.abc import Iterable

from conjucheck.analytic.conjugate.dirichlet.distribution import Dirichlet
from conjucheck.inputs import categories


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
    names = categories.prior_labels(labels)
    if isinstance(prior, Dirichlet):
        alpha = categories.matched_shapes(prior.labels, prior.alpha, names)
    else:
        alpha = categories.prior_shapes(prior, names)
    categories.check_prior(alpha, names)
    return Dirichlet(alpha, names)
