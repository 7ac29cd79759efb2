"""Rounded and underflowed shares as censored values."""

import numpy as np

from conjucheck.analytic import Beta
from conjucheck.rounding import Rounding, noise_for, score_between
from conjucheck.target import MAX_SCORE, Floats


class ShareCells:
    """The intervals that rounded or underflowed shares stand for."""

    def __init__(self, values: Floats) -> None:
        self.source = _complemented(values)
        given = values if self.source is None else values[:, :, self.source, None]
        self.rounding = Rounding.of(given)
        self.exact = not self.rounding and values.min() > 1e-300
        self.rng = noise_for(values)

    def step(self, shares: Floats) -> Floats:
        """Return the width of the cells at one row of shares."""
        steps = self.rounding.step(shares * (1 - 1e-14))
        return steps if self.source is None else np.full(2, steps[self.source])

    def _ends(self, shares: Floats, rows: slice) -> tuple[Floats, Floats]:
        if self.source is None:
            low, high = self.rounding.cells(np.ascontiguousarray(shares[rows]))
        else:
            low, high = self.rounding.cells(shares[self.source][None])
            order = slice(None, None, -1 if self.source else 1)
            low, high = (
                np.vstack([low, 1 - high])[order][rows],
                np.vstack([high, 1 - low])[order][rows],
            )
        return np.clip(low, 0, 1), np.clip(high, 1e-310, 1)

    def log_within(self, shares: Floats, rows: slice, alpha: Floats) -> Floats:
        """Draw a log share from each cell. Near 0, a share's density is a power of it."""
        if self.exact:
            return np.log(shares[rows])
        low, high = self._ends(shares, rows)
        power = np.minimum(alpha, 1)[:, None]
        inner = (low / high) ** power
        return np.log(high) + np.log1p((inner - 1) * self.rng.random(low.shape)) / power

    def score_within(self, shares: Floats, row: int, law: Beta) -> Floats:
        """Draw a normal score from each cell of one category, exactly."""
        low, high = (ends[0] for ends in self._ends(shares, slice(row, row + 1)))
        with np.errstate(divide="ignore"):
            ends = [np.asarray(law.normal_score(np.log(x) - np.log1p(-x))) for x in (low, high)]
        low, high = np.clip(ends, -MAX_SCORE, MAX_SCORE)
        return score_between(low, high, self.rng)


def _complemented(values: Floats) -> int | None:
    """Return the rounded one of two shares, if the other is just 1 minus it."""
    if values.shape[2] == 2:
        for source in (0, 1):
            given = values[:, :, source : source + 1]
            if np.array_equal(1 - given[:, :, 0], values[:, :, 1 - source]) and Rounding.of(given):
                return source
    return None
