"""The distribution of future answers."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from conjucheck.analytic.distributions import beta_binomial
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.base.labels import Labels
from conjucheck.inputs.arguments import interval_mass, shown
from conjucheck.inputs.categories import Categories, counts_for, future_answers


class _Shares(Protocol):
    """What a prediction needs of the `Dirichlet` that makes it."""

    @property
    def alpha(self) -> Floats: ...
    @property
    def labels(self) -> Labels: ...
    @property
    def marginals(self) -> Beta: ...
    def sum_of(self, labels: Categories) -> Beta: ...
    def log_evidence(self, counts: object) -> float: ...


@dataclass(frozen=True)
class Predictive:
    """The Dirichlet-multinomial of the next ``m`` answers, from `Dirichlet.predictive`.

    Attributes
    ----------
    shares : Dirichlet
        What is known about the shares.
    m : int
        The number of answers, from 1 to 1,000,000.

    Examples
    --------
    >>> from conjucheck.analytic import Dirichlet
    >>> future = Dirichlet({"yes": 2, "no": 1}).predictive(3)
    >>> future.mean
    array([2., 1.])
    >>> future.pmf("yes")
    array([0.1, 0.2, 0.3, 0.4])
    >>> round(future.probability({"yes": 3, "no": 0}), 12)
    0.4
    >>> future.interval(0.5).tolist()
    [[1, 3], [0, 2]]
    """

    shares: _Shares
    m: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "m", future_answers(self.m))

    @property
    def mean(self) -> Floats:
        """The mean count of each category."""
        return self.m * np.asarray(self.shares.marginals.mean)

    @property
    def sd(self) -> Floats:
        """The standard deviation of each count."""
        spread = math.sqrt(self.m * (self.m + math.fsum(self.shares.alpha)))
        return spread * np.asarray(self.shares.marginals.sd)

    def probability(self, counts: object) -> float:
        """Return the probability of exactly these counts, which must total ``m``.

        For its log, which does not underflow, use ``shares.log_evidence(counts)``.

        Parameters
        ----------
        counts : mapping or sequence
            A whole number for each category.
        """
        values = counts_for(counts, self.shares.labels)
        if values.sum() != self.m:
            raise InputError(
                f"The counts total {shown(values.sum())}, but the prediction is for {self.m} "
                "answers. Make the two agree."
            )
        return math.exp(self.shares.log_evidence(values))

    def pmf(self, label: Categories, at: Floats | None = None) -> Floats:
        """Return the probabilities of 0, 1, ..., ``m`` answers in a category, or in several.

        Parameters
        ----------
        label : str or list of str
            The category, or the categories to add up.
        at : ndarray, optional
            The counts to evaluate, from 0 to ``m``. By default, all of them.
        """
        share = self.shares.sum_of(label)
        counts = np.asarray(np.arange(self.m + 1) if at is None else at, dtype=np.float64)
        return beta_binomial.pmf(np.asarray(share.a), np.asarray(share.b), self.m, counts)

    def interval(self, prob: float = 0.95) -> NDArray[np.int64]:
        """Return each count's equal-tailed interval, a row for each category.

        Both ends are included. Counts are whole, so an interval holds at least ``prob``.

        Parameters
        ----------
        prob : float
            The probability that is covered, between 0 and 1.
        """
        return self.interval_with_probability(prob)[0]

    def interval_with_probability(self, prob: float = 0.95) -> tuple[NDArray[np.int64], Floats]:
        """Return the rows of `interval`, and the probability that each really holds.

        Parameters
        ----------
        prob : float
            The probability that is covered, between 0 and 1.
        """
        mass = interval_mass(prob)
        a, example, inverse = np.unique(self.shares.alpha, return_index=True, return_inverse=True)
        ends, held = beta_binomial.equal_tailed(
            a, np.asarray(self.shares.marginals.b)[example], self.m, mass
        )
        return ends.astype(np.int64)[inverse], held[inverse]
