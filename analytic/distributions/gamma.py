"""The Gamma distribution: the prior and the exact posterior of a Poisson rate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjucheck.analytic.distributions import evidence, log_gammas
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.distributions.beta_table import beta_table
from conjucheck.analytic.numerics.interpolation import nodes_for
from conjucheck.base.arrays import Floats, Indices, Seed, Size, blocks, read_only
from conjucheck.inputs.arguments import gamma_parameters, real_array

# A Gamma(a) variable is b times a Beta(a, b) one, up to a relative error of a / b. The Beta's
# routines hold in the far tails and at huge shapes, where SciPy's incomplete gamma does not.
_FAR_SHAPE = 2.0**64


@dataclass(frozen=True, init=False, eq=False)
class Gamma:
    """Independent Gamma distributions, one for each entry of a vector.

    Parameters
    ----------
    shape, rate : float or array_like
        The mean is ``shape / rate``. The methods' arguments have the entries on their last axis.

    Examples
    --------
    >>> Gamma(2, 1).update([217], [111]).eti().round(6)
    array([[1.704943, 2.222679]])
    """

    shape: Floats
    rate: Floats

    def __init__(self, shape: ArrayLike, rate: ArrayLike) -> None:
        shapes, rates = np.atleast_1d(*gamma_parameters(shape, rate))
        object.__setattr__(self, "shape", read_only(shapes))
        object.__setattr__(self, "rate", read_only(rates))

    @cached_property
    def _beta(self) -> Beta:
        return Beta(self.shape, _FAR_SHAPE * np.maximum(self.shape, 1))

    @cached_property
    def _unit(self) -> Floats:
        return np.asarray(self._beta.b) / self.rate

    @property
    def mean(self) -> Floats:
        """The means."""
        return self.shape / self.rate

    @property
    def mode(self) -> Floats:
        """The peaks of the densities, which lie at 0 for a shape of 1 or less."""
        return np.maximum(self.shape - 1, 0) / self.rate

    @property
    def median(self) -> Floats:
        """The medians."""
        return self.quantile(0.5)

    @property
    def variance(self) -> Floats:
        """The variances."""
        return self.mean / self.rate

    @property
    def sd(self) -> Floats:
        """The standard deviations."""
        return np.sqrt(self.variance)

    @property
    def excess_kurtosis(self) -> Floats:
        """The standardised fourth central moments, less the normal distribution's 3."""
        return 6 / self.shape

    @property
    def support(self) -> tuple[float, float]:
        """The least and the greatest possible value."""
        return 0.0, np.inf

    def take(self, entries: Indices) -> "Gamma":
        """Return the distributions of some of the entries.

        Parameters
        ----------
        entries : array of int
            The positions of the entries to keep.
        """
        return Gamma(self.shape[entries], self.rate[entries])

    def score(self, x: ArrayLike) -> Floats:
        """Return ``ndtri(cdf(x))``, which is accurate in both tails.

        Parameters
        ----------
        x : array
            Values, with the entries on the last axis.
        """
        return np.asarray(self._beta.normal_score(self._logits(x)))

    def _logits(self, x: ArrayLike) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(real_array(x, "x"), 0)) - np.log(self._unit)

    def score_of_draws(self, draws: Floats) -> Floats:
        """Return the scores of many draws quickly, to well within their Monte Carlo error.

        Parameters
        ----------
        draws : ndarray
            Values, with the entries on the last axis.
        """
        logits = self._logits(draws).reshape(-1, len(self.shape)).T
        a, b = (np.asarray(each, dtype=float).tobytes() for each in (self._beta.a, self._beta.b))
        table = beta_table(a, b, nodes_for(logits.shape[1]))
        scores = [table(rows, logits[rows]) for rows in blocks(*logits.shape)]
        return np.vstack(scores).T.reshape(draws.shape)

    def cdf(self, x: ArrayLike) -> Floats:
        """Return the probability of a value of at most ``x``.

        Parameters
        ----------
        x : array
            Values, with the entries on the last axis.
        """
        return special.ndtr(self.score(x))

    def log_density(self, x: ArrayLike) -> Floats:
        """Return the log density at ``x``.

        Parameters
        ----------
        x : array
            Values, with the entries on the last axis.
        """
        return self._beta.log_density(real_array(x, "x") / self._unit) - np.log(self._unit)

    def quantile(self, p: ArrayLike) -> Floats:
        """Return the value at which the CDF is ``p``.

        Parameters
        ----------
        p : float or array_like
            Probabilities from 0 to 1.
        """
        return np.where(np.equal(p, 1), np.inf, self._beta.quantile(p) * self._unit)

    def eti(self, prob: float = 0.95) -> Floats:
        """Return the equal-tailed intervals, a row for each entry.

        Parameters
        ----------
        prob : float
            The probability that is covered, between 0 and 1.
        """
        return self._beta.eti(prob) * self._unit[:, None]

    def hdi(self, prob: float = 0.95) -> Floats:
        """Return the shortest intervals, a row for each entry.

        Parameters
        ----------
        prob : float
            The probability that is covered, between 0 and 1.
        """
        return self._beta.hdi(prob) * self._unit[:, None]

    def log_draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return the logs of independent draws, which stay finite for tiny shapes.

        Parameters
        ----------
        size : int or tuple of int
            The number of draws, or their shape, such as (chain, draw).
        seed : int or Generator, optional
            Fixes the draws.
        """
        return log_gammas.log_gammas(self.shape, size, seed) - np.log(self.rate)

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws, with the entries on a new last axis.

        Parameters
        ----------
        size : int or tuple of int
            The number of draws, or their shape, such as (chain, draw).
        seed : int or Generator, optional
            Fixes the draws.
        """
        return np.exp(self.log_draw(size, seed))

    def update(self, counts: ArrayLike, exposure: ArrayLike) -> "Gamma":
        """Return the posterior of the rates after Poisson counts over these exposures.

        Parameters
        ----------
        counts : array
            A whole number for each entry.
        exposure : array
            The time, area or number of units behind each count.
        """
        return Gamma(
            self.shape + real_array(counts, "counts"), self.rate + real_array(exposure, "exposure")
        )

    def log_evidence(self, counts: ArrayLike, exposure: ArrayLike) -> float:
        """Return the log probability of the counts, with this distribution as the prior.

        Parameters
        ----------
        counts : array
            A whole number for each entry.
        exposure : array
            The time, area or number of units behind each count.
        """
        given = real_array(counts, "counts"), real_array(exposure, "exposure")
        return evidence.log_negative_binomial(*np.broadcast_arrays(self.shape, self.rate, *given))
