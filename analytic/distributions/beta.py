"""The Beta distribution: the distribution of one share, or of a sum of shares."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjucheck.analytic.distributions import beta_intervals, logit_beta
from conjucheck.analytic.numerics.special import log_ratio
from conjucheck.base.arrays import FloatOrArray, Floats, Indices, float_or_array, read_only
from conjucheck.base.errors import InputError
from conjucheck.inputs.arguments import beta_shapes, interval_mass, probabilities, real_array


@dataclass(frozen=True, init=False, eq=False)
class Beta:
    """One Beta distribution, or an array of them.

    Parameters
    ----------
    a, b : float or array_like
        Positive shapes. Arrays broadcast with each other and with the arguments of the methods.
        Scalar shapes and arguments give Python floats.

    Examples
    --------
    >>> Beta(18, 92).eti().round(4)
    array([0.1009, 0.2379])
    >>> Beta([1, 3], 1).mean
    array([0.5 , 0.75])
    """

    a: FloatOrArray
    b: FloatOrArray

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        first, second = beta_shapes(a, b)
        object.__setattr__(self, "a", float_or_array(read_only(first)))
        object.__setattr__(self, "b", float_or_array(read_only(second)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Beta):
            return NotImplemented
        return np.array_equal(self.a, other.a) and np.array_equal(self.b, other.b)

    def __hash__(self) -> int:
        return hash(tuple(shape.tobytes() for shape in self._shapes))

    def __reduce__(self) -> tuple[type["Beta"], tuple[Floats, Floats]]:
        # Through the constructor, or the arrays would come back writeable.
        return type(self), self._shapes

    @property
    def _shapes(self) -> tuple[Floats, Floats]:
        return np.asarray(self.a), np.asarray(self.b)

    @property
    def mean(self) -> FloatOrArray:
        """The mean, ``a / (a + b)``."""
        return self.a / (self.a + self.b)

    @property
    def variance(self) -> FloatOrArray:
        """The variance."""
        total = self.a + self.b
        return (self.a / total) * (self.b / total) / (total + 1)

    @property
    def sd(self) -> FloatOrArray:
        """The standard deviation."""
        return self.variance**0.5

    @property
    def excess_kurtosis(self) -> FloatOrArray:
        """The standardised fourth central moment, less the normal distribution's 3."""
        total, gap = self.a + self.b, self.a - self.b
        return 6 * ((gap / self.a) * (gap / self.b) * ((total + 1) / (total + 2)) - 1) / (total + 3)

    @property
    def mode(self) -> FloatOrArray:
        """The peak of the density; NaN if it is flat or peaks at both edges."""
        a, b = self._shapes
        left, right = np.maximum(a - 1, 0.0), np.maximum(b - 1, 0.0)
        with np.errstate(invalid="ignore"):
            mode = left / (left + right)
        return float_or_array(np.select([(a < 1) & (b == 1), (a == 1) & (b < 1)], [0, 1], mode))

    @property
    def median(self) -> FloatOrArray:
        """The median."""
        return self.quantile(0.5)

    def take(self, entries: Indices) -> Self:
        """Return some entries of a vector of distributions.

        Parameters
        ----------
        entries : array of int
            The positions of the entries to keep.

        Examples
        --------
        >>> Beta([1, 3, 5], 1).take([1]).mean
        array([0.75])
        """
        return type(self)(*(shape[entries] for shape in self._shapes))

    def log_density(self, x: ArrayLike) -> FloatOrArray:
        """Return the log density at ``x``; ``-inf`` outside [0, 1].

        Parameters
        ----------
        x : float or array_like
            Shares.

        Examples
        --------
        >>> round(Beta(2, 2).log_density(0.5), 6)  # log(1.5)
        0.405465
        """
        a, b = self._shapes
        x = real_array(x, "x")
        inner = np.where((x <= 0) | (x >= 1), 0.5, x)
        value = logit_beta.log_density(a, b, _logit(inner)) - np.log(inner) - np.log1p(-inner)
        near, far = np.where(x == 0, a, b), np.where(x == 0, b, a)
        edge = np.select([near < 1, near > 1], [np.inf, -np.inf], np.log(far))
        return float_or_array(
            np.select([(x < 0) | (x > 1), (x == 0) | (x == 1)], [-np.inf, edge], value)
        )

    def cdf(self, x: ArrayLike) -> FloatOrArray:
        """Return the probability of a value of at most ``x``.

        Parameters
        ----------
        x : float or array_like
            Shares.

        Examples
        --------
        >>> round(Beta(2, 1).cdf(0.5), 12)
        0.25
        """
        return float_or_array(special.ndtr(self.normal_score(_logit(real_array(x, "x")))))

    def sf(self, x: ArrayLike) -> FloatOrArray:
        """Return the probability of a value above ``x``, accurate even when it is tiny.

        Parameters
        ----------
        x : float or array_like
            Shares.

        Examples
        --------
        >>> f"{Beta(1, 100).sf(0.9):.3g}"
        '1e-100'
        """
        return float_or_array(special.ndtr(-self.normal_score(_logit(real_array(x, "x")))))

    def normal_score(self, logit: ArrayLike) -> FloatOrArray:
        """Return ``ndtri(cdf(expit(logit)))``, which is standard normal for exact draws.

        It is accurate in both tails, and finite wherever ``logit`` is.

        Parameters
        ----------
        logit : float or array_like
            The log odds of shares.

        Examples
        --------
        >>> Beta(0.001, 0.001).normal_score([-3000, 3000]).round(3)
        array([-1.962,  1.962])
        """
        return float_or_array(logit_beta.normal_score(*self._shapes, real_array(logit, "logit")))

    def quantile(self, p: ArrayLike) -> FloatOrArray:
        """Return the value at which the CDF is ``p``.

        Parameters
        ----------
        p : float or array_like
            Probabilities from 0 to 1.

        Examples
        --------
        >>> round(Beta(1000, 9090).quantile(0.975), 10)
        0.1050128448
        """
        logit = logit_beta.quantile(*self._shapes, special.ndtri(probabilities(p)))
        return float_or_array(logit_beta.share(logit))

    def eti(self, prob: float = 0.95) -> Floats:
        """Return the equal-tailed interval of mass ``prob``, its ends on the last axis.

        Parameters
        ----------
        prob : float
            The probability that is covered, between 0 and 1.

        Examples
        --------
        >>> Beta(1, 1).eti(0.9)
        array([0.05, 0.95])
        """
        a, b = (shape[..., None] for shape in self._shapes)
        score = special.ndtri((1 - interval_mass(prob)) / 2)
        return logit_beta.share(logit_beta.quantile(a, b, np.array([score, -score])))

    def hdi(self, prob: float = 0.95) -> Floats:
        """Return the shortest single interval of mass ``prob``, its ends on the last axis.

        Where several are equally short, a flat density gives the central one and a symmetric U the
        one that starts at 0.

        Parameters
        ----------
        prob : float
            The probability that is covered, between 0 and 1.

        Examples
        --------
        >>> Beta(1, 2).hdi(0.75)
        array([0. , 0.5])
        """
        return beta_intervals.shortest(*self._shapes, interval_mass(prob))

    def hdi_region(self, prob: float = 0.95) -> tuple[tuple[float, float], ...]:
        """Return the highest-density set: two intervals if both edges peak, otherwise one.

        Parameters
        ----------
        prob : float
            The probability that is covered, between 0 and 1.

        Examples
        --------
        >>> [(round(low, 4), round(high, 4)) for low, high in Beta(0.5, 0.5).hdi_region(0.5)]
        [(0.0, 0.1464), (0.8536, 1.0)]
        """
        a, b = self._shapes
        if a.ndim:
            raise InputError(
                f"hdi_region needs a single Beta, and this holds {a.size}. Use hdi, or pick one."
            )
        if a >= 1 or b >= 1:
            low, high = self.hdi(prob).tolist()
            return ((low, high),)
        score = special.ndtri(interval_mass(prob))
        low, high = beta_intervals.level_crossings(a[None], b[None], score)[0].tolist()
        return (0.0, low), (high, 1.0)


def _logit(x: Floats) -> Floats:
    inside = np.clip(x, 0.0, 1.0)
    return log_ratio(inside, 1 - inside)
