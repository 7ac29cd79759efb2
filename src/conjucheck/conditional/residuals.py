"""A function of each draw, less its exact expectation on the draw's line. It averages 0."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from conjucheck.base.arrays import Floats, Indices, Series

# In sd. The functions are bounded, so that their averages are near normal under any tails.
FARTHEST = 4
_FARTHEST_FOR_SHAPE = 3


def _skew(scores: Series) -> Series:
    near = np.clip(scores, -_FARTHEST_FOR_SHAPE, _FARTHEST_FOR_SHAPE)
    return near * (near * near - 3)


def _kurtosis(scores: Series) -> Series:
    squares = np.minimum(scores * scores, _FARTHEST_FOR_SHAPE**2)
    return squares * (squares - 6)


# Hermite's polynomials, of standardised values.
FUNCTIONS: Sequence[Callable[[Series], Series]] = (np.asarray, np.square, _skew, _kurtosis)


def bounded(scores: Floats) -> Series:
    """Cut standardised values off. One that is NaN, at a point without weight, becomes an end."""
    return np.fmin(np.fmax(scores.astype(np.float32), -FARTHEST), FARTHEST)


@dataclass(frozen=True, eq=False)
class Residuals:
    """The residuals of the first few `FUNCTIONS` of some quantities.

    Attributes
    ----------
    series : ndarray, shape (function, quantity, draw)
        They are 0 for a draw that had no line.
    noise : ndarray, shape (function, quantity, draw)
        For the first functions, a known part of the lines' own randomness, which also averages 0.
    within : ndarray, shape (function, quantity)
        The sum of the exact variances on the lines, which a correct draw's squared residuals match.
    sums, counts : ndarray
        Those of each function and of its square, and the number of lines of each quantity.
    """

    series: Series
    noise: Series
    within: Floats
    sums: Floats
    counts: Floats

    @classmethod
    def empty(cls, functions: int, quantities: int, draws: int) -> Self:
        """Return room for so many."""
        return cls(
            np.zeros((functions, quantities, draws), dtype=np.float32),
            np.zeros((min(functions, 2), quantities, draws), dtype=np.float32),
            np.zeros((functions, quantities)),
            np.zeros((2, functions, quantities)),
            np.zeros(quantities),
        )

    def add(self, quantities: Indices, draws: Indices, scores: Series, weights: Floats) -> None:
        """Take in the bounded scores of some lines, of shape (draw, point, quantity)."""
        rows = weights[:, None, :].astype(np.float32)
        self.counts[quantities] += len(draws)
        for number, function in enumerate(FUNCTIONS[: len(self.series)]):
            values = function(scores)
            own = values[:, 0].astype(float)
            self.sums[:, number, quantities] += own.sum(axis=0), np.square(own).sum(axis=0)
            changes = values - values[:, :1]
            expected = (rows @ changes)[:, 0]
            changes *= changes
            self.series[number][np.ix_(quantities, draws)] = -expected.T
            variances = (rows @ changes)[:, 0] - expected * expected
            self.within[number, quantities] += variances.sum(axis=0, dtype=float)

    def add_noise(self, quantities: Indices, draws: Indices, noises: Sequence[Floats]) -> None:
        """Take in the noise of the first functions, each of shape (draw, quantity)."""
        for room, noise in zip(self.noise, noises, strict=True):
            room[np.ix_(quantities, draws)] = noise.T

    def shown(self, function: int, least_variance: Floats) -> Floats:
        """Return the share of each function's variance that lies within the lines.

        That is also the share of an error in its mean that the residuals show, if the error comes
        from a smooth change of the density. What hardly varies has no error to hide.
        """
        counts = np.maximum(self.counts, 1)
        mean, square = self.sums[:, function] / counts
        variance = square - mean**2
        lacking = np.maximum(least_variance - variance, 0)
        return np.clip((self.within[function] / counts + lacking) / (variance + lacking), 1e-9, 1)

    def steadied(self, function: int) -> tuple[Series, Floats]:
        """Return one function's series without their noise, and a floor for each one's variance.

        A run that misses rare values underrates its own variance. The lines know of those values.
        """
        series = self.series[function]
        unseen = np.maximum(self.within[function] / series.shape[1] - series.var(axis=1), 0)
        if function < len(self.noise):
            noise = self.noise[function]
            squares = np.einsum("qd,qd->q", noise, noise)
            centred = series - series.mean(axis=1, keepdims=True)
            slopes = np.einsum("qd,qd->q", centred, noise) / np.maximum(squares, 1e-30)
            series = series - slopes[:, None] * noise
        return series, series.var(axis=1) + unseen + 1e-20
