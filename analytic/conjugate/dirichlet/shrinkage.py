"""The posterior mean as a compromise between prior and data."""

from dataclasses import dataclass

from conjucheck.base.arrays import Floats


@dataclass(frozen=True, eq=False)
class Shrinkage:
    """The parts of the posterior mean, from `Dirichlet.shrinkage`.

    ``posterior_mean = prior_weight * prior_mean + (1 - prior_weight) * observed_share``

    Attributes
    ----------
    prior_weight : float
        The prior sample size over itself plus the number of answers; 1 with no data.
    prior_mean, observed_share, posterior_mean : numpy.ndarray
        A value for each category. With no data, the observed shares are NaN.

    Examples
    --------
    >>> from conjucheck.analytic import Dirichlet
    >>> parts = Dirichlet([5, 5]).shrinkage([27, 3])
    >>> parts.prior_weight, parts.observed_share, parts.posterior_mean
    (0.25, array([0.9, 0.1]), array([0.8, 0.2]))
    """

    prior_weight: float
    prior_mean: Floats
    observed_share: Floats
    posterior_mean: Floats
