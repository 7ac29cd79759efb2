"""The CDF of a distribution on the whole numbers, for which SciPy has only the probabilities.

SciPy adds those up afresh for every value. Here they are added up once.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from conjucheck.base.arrays import Floats, Indices, blocks
from conjucheck.base.errors import InputError

# Of all columns together. Each takes 16 bytes.
_MOST_SUMS = 20_000_000
_FIRST_LENGTH = 256
# Less than this is lost in the rounding of a sum near 1.
_NEGLIGIBLE = 1e-15
# So that rounding does not decide where a CDF lands exactly on its target.
_TIE = 1e-12


def has_formula(distribution: Any, name: str) -> bool:
    """Tell whether a discrete distribution of either interface has its own "cdf" or "sf"."""
    if hasattr(distribution, "dist"):
        method = f"_{name}"
        return getattr(type(distribution.dist), method) is not getattr(stats.rv_discrete, method)
    # The base classes have a stub for each formula, and an override is a second definition.
    method = {"cdf": "_cdf_formula", "sf": "_ccdf_formula"}[name]
    return sum(method in vars(kind) for kind in type(distribution).__mro__) != 1


class RunningSums:
    """Both tails of each column, in a table that grows on demand."""

    def __init__(self, log_mass: Callable[[Floats], Floats], low: Floats, high: Floats) -> None:
        self._log_mass = log_mass
        self._low, self._high = low, high
        self._longest = _MOST_SUMS // len(low)
        # With the whole support, a small upper tail need not be 1 minus the rest.
        whole = np.max(high - low) + 1
        self._tabulate(int(whole) if whole <= self._longest else _FIRST_LENGTH)

    def _tabulate(self, length: int) -> None:
        """Entry j of a column holds the mass of its first j values, or that of the others."""
        steps = np.arange(length)[:, None]
        masses = np.empty((len(self._low), length))
        for rows in blocks(length, len(self._low)):
            masses[:, rows] = np.exp(self._log_mass(self._low + steps[rows])).T
        total = masses.sum(axis=1)
        is_complete = self._low + length > self._high
        masses /= np.where(is_complete, total, 1)[:, None]
        rest = np.where(is_complete, 0, np.maximum(1 - total, 0))
        below = np.cumsum(np.column_stack([0 * rest, masses]), axis=1)
        above = np.cumsum(np.column_stack([rest, masses[:, ::-1]]), axis=1)[:, ::-1]
        np.subtract(1, above, out=below, where=above < below)
        np.subtract(1, below, out=above, where=below < above)
        self._below, self._above = below, above
        self._length = length
        self._is_open = rest > _NEGLIGIBLE

    def _cover(self, is_past: Callable[[], np.ndarray]) -> None:
        """Grow until nothing is past the table."""
        while is_past().any():
            if self._length >= self._longest:
                raise InputError(
                    "SciPy has no formula for the CDF of this discrete distribution, and its tail "
                    f"reaches past the limit of {_MOST_SUMS:,} values to add up. Give a subclass "
                    "with its own _cdf, or a distribution that is cut off sooner."
                )
            self._tabulate(min(4 * self._length, self._longest))

    def tails(self, x: Floats, columns: Indices) -> tuple[Floats, Floats]:
        """Return the probabilities of at most ``x``, and of more."""
        steps = np.floor(x) - self._low[columns] + 1
        at_end = x >= self._high[columns]
        self._cover(lambda: (steps > self._length) & self._is_open[columns] & ~at_end)
        index = np.clip(np.nan_to_num(steps), 0, self._length).astype(np.intp)
        cases = [np.isnan(x), at_end]
        below = np.select(cases, [np.nan, 1], self._below[columns, index])
        above = np.select(cases, [np.nan, 0], self._above[columns, index])
        return below, above

    def quantile(self, p: Floats, columns: Indices) -> Floats:
        """Return the least value at which the CDF reaches ``p``, which has every column."""
        wanted = p * (1 - _TIE)
        self._cover(lambda: (wanted > self._below[columns, -1]) & (p < 1))
        steps = np.empty(p.shape)
        for at, column in enumerate(columns):
            steps[..., at] = self._below[column, 1:].searchsorted(wanted[..., at])
        cases = [np.isnan(p), p == 1]
        return np.select(cases, [np.nan, self._high[columns]], self._low[columns] + steps)
