"""How finely draws were saved, so that each value can stand for the interval it came from."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from conjucheck.base.arrays import Floats, Series

# Finer grids cannot be told from the float's own precision.
_MOST_DIGITS, _MOST_DIGITS_IN_FLOAT32 = 12, 6
# Enough values that all lying on a grid is no accident, and few enough to cost nothing.
_SAMPLED_VALUES, _SAMPLED_ROWS = 2000, 32
# Independent draws may well stay in a cell of this mass for a whole chain.
_NEARLY_CERTAIN = 0.99


@dataclass(frozen=True)
class Rounding:
    """The grid that values lie on: significant digits, decimal places, float32, or none."""

    digits: int | None = None
    decimals: int | None = None
    single: bool = False

    @classmethod
    def of(cls, values: Floats) -> "Rounding":
        """Find the coarsest grid that fits finite values of shape (..., column)."""
        rows = values.reshape(-1, values.shape[-1])
        stride = max(1, min(len(rows) // _SAMPLED_ROWS, rows.size // _SAMPLED_VALUES))
        sample = np.abs(rows[::stride]).ravel()
        sample = sample[(sample > 1e-290) & (sample < 1e38)]
        if not sample.size:
            return cls()
        as_single = sample.astype(np.float32)
        single = bool(np.all(as_single == sample))
        if single:
            sample = sample[sample > np.finfo(np.float32).tiny]
        digits = _places(sample / 10 ** (np.floor(np.log10(sample)) + 1), single)
        digits = None if digits is None else max(digits, 1)
        decimals = _places(sample, single)
        if digits in (8, 9):  # float32 written as the shortest text that reads back
            single = bool(np.all(as_single.astype(str).astype(float) == sample))
        return cls(digits, decimals, single)

    def __bool__(self) -> bool:
        return self.single or self.digits is not None or self.decimals is not None

    def __str__(self) -> str:
        if self.digits is not None and not self.single:
            return f"{self.digits} digits"
        return "float32" if self.single else "float64"

    def step(self, values: Floats) -> Floats:
        """Return the distance from each value to the next one away from zero."""
        size = np.abs(values)
        step = np.spacing(size) * (2.0**29 if self.single else 1.0)
        if self.digits is not None:
            decade = np.floor(np.log10(np.maximum(size, 1e-290)))
            step = np.maximum(step, np.where(size > 1e-290, 10 ** (decade + 1 - self.digits), 0))
        if self.decimals is not None:
            step = np.maximum(step, 10.0**-self.decimals)
        return step

    def apply(self, values: Floats) -> Floats:
        """Round values to this grid."""
        step = self.step(values)
        return np.rint(values / step) * step

    def cells(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the ends of the interval behind each value; a row holds one variable's draws."""
        size = np.abs(values)
        # The grid is finer just below a power of ten, or of two.
        inner = size - self.step(size * (1 - 1e-14)) / 2
        outer = size + self.step(size) / 2
        floor = self.underflow(size)
        vanished = size < floor
        outer = np.where(vanished, np.maximum(floor, outer), outer)
        inner = np.where(vanished, -outer, inner)
        return np.where(values < 0, -outer, inner), np.where(values < 0, -inner, outer)

    def underflow(self, sizes: Floats) -> Floats:
        """Return, for each row, the size below which a value only says "tiny".

        Zeros come from underflow, and also from ``1 - sum`` far above it. The smallest value that
        survived shows where the limit was.
        """
        tiny = 2 * float(np.finfo(np.float32 if self.single else np.float64).tiny)
        if self.decimals is not None:
            return np.full((len(sizes), 1), tiny)
        smallest = sizes.min(axis=1, where=sizes > 0, initial=1e-7 if self else 1e-12)
        return np.where(sizes.min(axis=1) == 0, np.maximum(smallest, tiny), tiny)[:, None]


def _places(sizes: Floats, single: bool) -> int | None:
    """Return the fewest decimal places that hold every value, if they are few."""
    tolerance, most = (6e-8, _MOST_DIGITS_IN_FLOAT32) if single else (4e-15, _MOST_DIGITS)
    fewest = None
    for places in range(most, -1, -1):
        scaled = sizes * 10.0**places
        if np.any(np.abs(scaled - np.rint(scaled)) > tolerance * scaled):
            break
        # Past the float's own precision, every number looks whole.
        if tolerance * scaled.min(initial=0.0 if sizes.size == 0 else np.inf) < 0.1:
            fewest = places
    return fewest


def noise_for(values: Floats | Series) -> np.random.Generator:
    """Return a generator seeded by the values: the same draws always get the same verdict."""
    return np.random.default_rng([zlib.crc32(np.ascontiguousarray(values).data), values.size])


def held_noise(values: Floats, mass: Floats, rng: np.random.Generator) -> Floats:
    """Return a uniform number for each value, shared along a chain while the value stays the same.

    Fresh noise for every draw would make a chain that lingers in one cell look as if it mixed.
    Independent draws linger too, for 1 / (1 - mass) draws in a cell of that exact `mass`, so a stay
    gets about that many numbers. A chain that never leaves shows nothing of its speed and gets one,
    unless the cell holds nearly all of the mass. The last axis runs over the draws of a chain.
    """
    noise = rng.random(values.shape)
    arrives = np.ones(values.shape, dtype=bool)
    arrives[..., 1:] = values[..., 1:] != values[..., :-1]
    if arrives.all():
        return noise
    starts = np.flatnonzero(arrives)
    lengths = np.diff(starts, append=values.size)
    # Half as many again, because a draw is likelier to fall in a long stay than in a short one.
    pieces = np.ceil(1.5 / np.maximum(1 - mass.ravel()[starts], 1e-9) - 0.75)
    stuck = (lengths == values.shape[-1]) & (mass.ravel()[starts] < _NEARLY_CERTAIN)
    pieces = np.where(stuck, 1, np.minimum(pieces, lengths))
    first = np.repeat(starts, lengths)
    piece = (np.arange(values.size) - first) * np.repeat(pieces / lengths, lengths)
    return noise.ravel()[first + piece.astype(int)].reshape(values.shape)


def score_between(low: Floats, high: Floats, uniform: Callable[[Floats], Floats]) -> Floats:
    """Draw standard normal scores restricted to the given intervals.

    Drawn so, the score of a rounded value is again exactly standard normal. `uniform` returns the
    noise, given the intervals' exact probabilities.
    """
    sign = np.where(low > 0, -1.0, 1.0)  # work in the lower tail, which keeps its precision
    start, end = ndtr(sign * low), ndtr(sign * high)
    return np.clip(sign * ndtri(start + (end - start) * uniform(np.abs(end - start))), low, high)
