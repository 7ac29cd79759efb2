"""The Dirichlet distribution: the prior and the exact posterior of the shares."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.analytic.comparisons import largest
from conjucheck.analytic.comparisons.difference import Difference
from conjucheck.analytic.comparisons.ratio import Ratio
from conjucheck.analytic.conjugate.dirichlet import density
from conjucheck.analytic.conjugate.dirichlet.predictive import Predictive
from conjucheck.analytic.conjugate.dirichlet.shrinkage import Shrinkage
from conjucheck.analytic.distributions import evidence, log_gammas
from conjucheck.analytic.distributions.beta import Beta
from conjucheck.analytic.numerics.special import sum_of_others
from conjucheck.base.arrays import FloatOrArray, Floats, Seed, Size, float_or_array, read_only
from conjucheck.base.labels import Labels
from conjucheck.inputs import categories
from conjucheck.inputs.arguments import shown
from conjucheck.inputs.categories import Categories, counts_for

_MOST_SHOWN = 12


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Dirichlet:
    """An immutable Dirichlet distribution over labelled categories.

    Counts and shares that have labels are matched by label, others by position. Wherever a method
    takes a category, a list of labels stands for the sum of their shares.

    Parameters
    ----------
    alpha : sequence, mapping or pandas.Series
        A positive shape for each of at least two categories.
    labels : iterable of str, optional
        By default those of ``alpha``, or else "1", "2" and so on.

    Examples
    --------
    >>> prior = Dirichlet({"iPhone": 15, "Android": 15, "Windows": 10, "Other": 10})
    >>> posterior = prior.update([180, 230, 62, 41])
    >>> posterior
    Dirichlet({'iPhone': 195, 'Android': 245, 'Windows': 72, 'Other': 51})
    >>> posterior.mean.round(3)
    array([0.346, 0.435, 0.128, 0.091])
    """

    alpha: Floats
    labels: Labels

    def __init__(self, alpha: object, labels: Iterable[object] | None = None) -> None:
        names, shapes = categories.positive_by_label(alpha, labels, "shape")
        object.__setattr__(self, "alpha", read_only(shapes))
        object.__setattr__(self, "labels", names)

    @classmethod
    def from_mean(cls, mean: object, size: float, labels: Iterable[object] | None = None) -> Self:
        """Build the Dirichlet with this mean that is worth ``size`` answers.

        Parameters
        ----------
        mean : sequence, mapping or pandas.Series
            Positive shares that sum to 1. Rounded ones, such as 0.33 three times, are rescaled.
        size : float
            The prior sample size, which becomes the `concentration`.
        labels : iterable of str, optional
            As for the class.

        Examples
        --------
        >>> Dirichlet.from_mean({"yes": 0.4, "no": 0.6}, 10)
        Dirichlet({'yes': 4, 'no': 6})
        """
        names, shares = categories.positive_by_label(mean, labels, "prior mean")
        categories.check_sum_to_one(shares, names, "prior mean")
        return cls(shares * (categories.sample_size(size) / math.fsum(shares)), names)

    def __len__(self) -> int:
        return len(self.labels)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dirichlet):
            return NotImplemented
        return self.labels == other.labels and np.array_equal(self.alpha, other.alpha)

    def __hash__(self) -> int:
        return hash((self.labels, self.alpha.tobytes()))

    def __reduce__(self) -> tuple[type[Self], tuple[Floats, Labels]]:
        # Through the constructor, or alpha would come back writeable.
        return type(self), (self.alpha, self.labels)

    def __repr__(self) -> str:
        pairs = zip(self.labels, self.alpha[:_MOST_SHOWN], strict=False)
        listed = ", ".join(f"{label!r}: {shown(shape)}" for label, shape in pairs)
        rest = f", ... {len(self) - _MOST_SHOWN:,} more" if len(self) > _MOST_SHOWN else ""
        return f"Dirichlet({{{listed}{rest}}})"

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label: position for position, label in enumerate(self.labels)}

    @cached_property
    def concentration(self) -> float:
        """The sum of ``alpha``: the number of answers that the distribution is worth."""
        return math.fsum(self.alpha)

    @cached_property
    def marginals(self) -> Beta:
        """The distribution of each share, as one vectorised `Beta`."""
        return Beta(self.alpha, sum_of_others(self.alpha))

    @property
    def mean(self) -> Floats:
        """The mean of each share."""
        return self.alpha / self.concentration

    @property
    def variance(self) -> Floats:
        """The variance of each share."""
        return np.asarray(self.marginals.variance)

    @property
    def sd(self) -> Floats:
        """The standard deviation of each share."""
        return np.asarray(self.marginals.sd)

    @property
    def covariance(self) -> Floats:
        """The covariance matrix of the shares."""
        matrix = np.outer(self.mean, self.mean)
        matrix /= -(self.concentration + 1)
        np.fill_diagonal(matrix, self.variance)
        return matrix

    @property
    def mode(self) -> Floats:
        """The peak of the joint density; all NaN where there is no single one.

        A shape below 1 makes the density infinite along a whole face, which is a single point only
        for two categories. For the peak of each marginal, see ``marginals.mode``.
        """
        if len(self) == 2:
            return np.asarray(self.marginals.mode)
        excess = self.alpha - 1
        if excess.min() < 0 or not excess.any():
            return np.full(len(self), np.nan)
        return excess / excess.sum()

    @property
    def median(self) -> Floats:
        """The median of each share. These need not sum to 1."""
        return np.asarray(self.marginals.median)

    def eti(self, prob: float = 0.95) -> Floats:
        """Return each share's equal-tailed interval, a row for each category.

        Parameters
        ----------
        prob : float
            The probability that is covered, between 0 and 1.

        Examples
        --------
        >>> Dirichlet([195, 245, 72, 51]).eti()[0].round(4)
        array([0.3076, 0.3861])
        """
        return self.marginals.eti(prob)

    def hdi(self, prob: float = 0.95) -> Floats:
        """Return each share's shortest interval, a row for each category.

        Parameters
        ----------
        prob : float
            The probability that is covered, between 0 and 1.

        Examples
        --------
        >>> Dirichlet([195, 245, 72, 51]).hdi()[0].round(4)
        array([0.3073, 0.3858])
        """
        return self.marginals.hdi(prob)

    def log_density(self, theta: ArrayLike) -> FloatOrArray:
        """Return the log density at shares on the last axis; ``-inf`` off the simplex.

        Parameters
        ----------
        theta : array
            Shares that sum to 1 along the last axis.

        Examples
        --------
        >>> round(Dirichlet([1, 1, 1]).log_density([0.2, 0.3, 0.5]), 6)  # log(2)
        0.693147
        """
        points = categories.share_points(theta, len(self))
        return float_or_array(density.log_density(self.alpha, points))

    def update(self, counts: object) -> "Dirichlet":
        """Return the posterior after these counts: ``alpha + counts``.

        Parameters
        ----------
        counts : mapping or sequence
            A whole number for each category.

        Examples
        --------
        >>> Dirichlet([1, 1]).update([3, 0]).update([1, 2])
        Dirichlet({'1': 5, '2': 3})
        """
        return Dirichlet(self.alpha + counts_for(counts, self.labels), self.labels)

    def marginal(self, label: str) -> Beta:
        """Return the distribution of one share.

        Parameters
        ----------
        label : str
            The category.

        Examples
        --------
        >>> Dirichlet({"a": 1, "b": 2, "c": 3}).marginal("b")
        Beta(a=2.0, b=4.0)
        """
        return self.sum_of(label)

    def sum_of(self, labels: Categories) -> Beta:
        """Return the distribution of the sum of these shares.

        Parameters
        ----------
        labels : sequence of str
            The categories to add up.

        Examples
        --------
        >>> Dirichlet({"a": 1, "b": 2, "c": 3}).sum_of(["a", "c"])
        Beta(a=4.0, b=2.0)
        """
        chosen = categories.summands(labels, self._positions)
        return Beta(self.alpha[chosen].sum(), np.delete(self.alpha, chosen).sum())

    def grouped(self, groups: Mapping[str, Categories]) -> "Dirichlet":
        """Merge categories. Each group takes the place of its first member; the rest stay.

        Parameters
        ----------
        groups : mapping
            The labels of each group's members, by the group's name.

        Examples
        --------
        >>> Dirichlet({"a": 1, "b": 2, "c": 3}).grouped({"ends": ["a", "c"]})
        Dirichlet({'ends': 4, 'b': 2})
        """
        parts = categories.partition(groups, self._positions)
        return Dirichlet({name: math.fsum(self.alpha[part]) for name, part in parts.items()})

    def draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return independent draws, with the categories on a new last axis.

        Shapes far below 1 give shares that round to 0 or 1; `log_draw` keeps them.

        Parameters
        ----------
        size : int or tuple of int
            The number of draws, or their shape, such as (chain, draw).
        seed : int or Generator, optional
            Fixes the draws.

        Examples
        --------
        >>> Dirichlet([1, 2, 3]).draw((4, 1000), seed=1).shape
        (4, 1000, 3)
        """
        logs = self.log_draw(size, seed)
        return np.exp(logs, out=logs)

    def log_draw(self, size: Size, seed: Seed = None) -> Floats:
        """Return the logs of the draws that `draw` makes from the same seed.

        Parameters
        ----------
        size : int or tuple of int
            The number of draws, or their shape, such as (chain, draw).
        seed : int or Generator, optional
            Fixes the draws.

        Examples
        --------
        >>> bool(np.isfinite(Dirichlet([0.001, 0.001]).log_draw(1000, seed=1)).all())
        True
        """
        return log_gammas.log_draws(self.alpha, size, seed)

    def prob_largest(self) -> Floats:
        """Return the probability that each category has the largest share.

        It is found by quadrature, to about 1e-11. Probabilities below 1e-15 are returned as 0.

        Examples
        --------
        >>> Dirichlet([195, 245, 72, 51]).prob_largest().round(6)
        array([0.008459, 0.991541, 0.      , 0.      ])
        """
        return largest.prob_largest(self.alpha)

    def log_evidence(self, counts: object, ordered: bool = False) -> float:
        """Return the log probability of the counts, with this distribution as the prior.

        Parameters
        ----------
        counts : sequence, mapping or pandas.Series
            The number of answers in each category.
        ordered : bool
            Give the probability of one sequence of answers with these counts instead, which leaves
            out the multinomial coefficient.

        Examples
        --------
        >>> round(Dirichlet([15, 15, 10, 10]).log_evidence([180, 230, 62, 41]), 8)
        -17.37938981
        """
        return evidence.log_evidence(self.alpha, counts_for(counts, self.labels), ordered)

    def log_bayes_factor(self, counts: object, against: object) -> float:
        """Return the log Bayes factor for this prior; above 0, the counts favour it.

        Parameters
        ----------
        counts : sequence, mapping or pandas.Series
            The number of answers in each category.
        against : Dirichlet, sequence, mapping or pandas.Series
            Another prior, or fixed shares that sum to 1. An answer in a category with a fixed
            share of 0 gives ``inf``.

        Examples
        --------
        >>> round(Dirichlet([1, 1]).log_bayes_factor([3, 0], against=[0.5, 0.5]), 6)  # log(2)
        0.693147
        """
        values = counts_for(counts, self.labels)
        if isinstance(against, Dirichlet):
            alpha = categories.matched_shapes(against.labels, against.alpha, self.labels)
            return evidence.log_factor_against_prior(self.alpha, alpha, values)
        shares = categories.fixed_shares(against, self.labels)
        return evidence.log_factor_against_shares(self.alpha, shares, values)

    def log_bayes_factor_of_groups(self, rows: Iterable[object]) -> float:
        """Return the log Bayes factor for separate shares in each group against common shares.

        Parameters
        ----------
        rows : iterable
            The counts of each group. This distribution is the prior under both hypotheses.

        Examples
        --------
        >>> round(Dirichlet([1, 1]).log_bayes_factor_of_groups([[1, 0], [0, 1]]), 6)  # log(1.5)
        0.405465
        """
        table = np.array([counts_for(row, self.labels) for row in rows]).reshape(-1, len(self))
        return evidence.log_factor_against_same(self.alpha, table)

    def prob_greater(self, first: Categories, second: Categories) -> float:
        """Return the probability that the first share exceeds the second.

        Parameters
        ----------
        first, second : str or sequence of str
            A category's label, or several labels for the sum of their shares.

        Examples
        --------
        >>> round(Dirichlet([728, 584, 138]).prob_greater("1", "2"), 8)
        0.99996566
        """
        return float(Beta(*self._compared(first, second)[:2]).sf(0.5))

    def difference(self, first: Categories, second: Categories) -> Difference:
        """Return the distribution of the first share minus the second.

        Parameters
        ----------
        first, second : str or sequence of str
            A category's label, or several labels for the sum of their shares.

        Examples
        --------
        >>> Dirichlet({"a": 5, "b": 2, "c": 1}).difference("a", ["b", "c"]).mean
        0.25
        """
        return Difference(*self._compared(first, second))

    def ratio(self, first: Categories, second: Categories) -> Ratio:
        """Return the distribution of the first share over the second.

        Parameters
        ----------
        first, second : str or sequence of str
            A category's label, or several labels for the sum of their shares.

        Examples
        --------
        >>> Dirichlet({"a": 5, "b": 3, "c": 1}).ratio("a", "b").mean
        2.5
        """
        return Ratio(*self._compared(first, second)[:2])

    def predictive(self, m: int) -> Predictive:
        """Return the distribution of the counts in the next ``m`` answers.

        Parameters
        ----------
        m : int
            The number of answers, from 1 to 1,000,000.

        Examples
        --------
        >>> Dirichlet([3, 1]).predictive(100).mean
        array([75., 25.])
        """
        return Predictive(self, m)

    def with_size(self, size: float) -> "Dirichlet":
        """Return the Dirichlet with the same mean that is worth ``size`` answers.

        Parameters
        ----------
        size : float
            The prior sample size, which becomes the `concentration`.

        Examples
        --------
        >>> prior = Dirichlet([1, 1])
        >>> [prior.with_size(size).update([9, 1]).marginal("1").mean for size in (2.5, 10, 90)]
        [0.82, 0.7, 0.54]
        """
        return Dirichlet(
            self.alpha * (categories.sample_size(size) / self.concentration), self.labels
        )

    def shrinkage(self, counts: object) -> Shrinkage:
        """Split the posterior mean after these counts into this prior's part and the data's.

        Parameters
        ----------
        counts : mapping or sequence
            A whole number for each category.

        Examples
        --------
        >>> Dirichlet([5, 5]).shrinkage([27, 3]).prior_weight
        0.25
        """
        values = counts_for(counts, self.labels)
        answers = float(values.sum())
        return Shrinkage(
            prior_weight=self.concentration / (self.concentration + answers),
            prior_mean=read_only(self.mean),
            observed_share=read_only(values / (answers or math.nan)),
            posterior_mean=read_only(self.update(values).mean),
        )

    def _compared(self, first: Categories, second: Categories) -> tuple[float, float, float]:
        one, other = categories.disjoint_pair(first, second, self._positions)
        rest = np.delete(self.alpha, one + other)
        return math.fsum(self.alpha[one]), math.fsum(self.alpha[other]), math.fsum(rest)
