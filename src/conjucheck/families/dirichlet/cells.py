"""Rounded and underflowed shares as censored values."""

from functools import partial
from itertools import product

import numpy as np

from conjucheck.analytic import Beta
from conjucheck.base.arrays import MAX_SCORE, Floats
from conjucheck.base.rounding import Rounding, held_noise, noise_for, score_between

# Rounding finer than this, followed by rescaling, is within float32's own.
_MOST_PLACES = 7
# So many rows and columns rule out a grid at almost no cost.
_TRIAL_ROWS, _TRIAL_COLUMNS = 4, 8
# Among so many values, a grid that is coarse enough to matter leaves ties.
_TIED_WITHIN = 8000


class ShareCells:
    """The intervals that rounded or underflowed shares stand for."""

    def __init__(self, values: Floats) -> None:
        self.source = _complemented(values)
        given = values if self.source is None else values[:, :, self.source, None]
        self.rounding = Rounding.of(given)
        self.exact = not self.rounding and values.min() > 1e-300
        self.rng = noise_for(values)
        self.size = values.shape[:2]
        # Three or more rounded shares that always sum to 1 were adjusted to, by a rule we lack.
        self.adjusted = (
            values.shape[2] > 2
            and self.rounding.decimals is not None
            and bool(np.all(np.abs(values.sum(axis=2) - 1) < 0.1**self.rounding.decimals / 2))
        )

    def step(self, shares: Floats) -> Floats:
        """Return the width of the cells at one row of shares."""
        steps = self.rounding.step(shares * (1 - 1e-14))
        return steps if self.source is None else np.full(2, steps[self.source])

    def rounded(self, values: Floats) -> Floats:
        """Round other (chain, draw, category) shares as these were rounded."""
        rounded = self.rounding.apply(values)
        if self.source is not None:
            rounded[..., 1 - self.source] = 1 - rounded[..., self.source]
        return rounded

    def _ends(self, shares: Floats, rows: slice) -> tuple[Floats, Floats]:
        if self.source is None:
            low, high = self.rounding.cells(np.ascontiguousarray(shares[rows]))
        else:
            low, high = self.rounding.cells(shares[self.source][None])
            order = slice(None, None, -1 if self.source else 1)
            lows = np.vstack([low, 1 - high])
            highs = np.vstack([high, 1 - low])
            low, high = lows[order][rows], highs[order][rows]
        return np.clip(low, 0, 1), np.clip(high, 1e-310, 1)

    def log_within(self, shares: Floats, rows: slice, dist: Beta) -> Floats:
        """Draw a log share from each cell. Near 0, a share's density is a power of it."""
        if self.exact:
            return np.log(shares[rows])
        low, high = self._ends(shares, rows)
        power = np.minimum(dist.a, 1)
        inner = (low / high) ** power
        # Only the cell at 0 can hold much of the mass without being coarse.
        at_zero = low == 0
        reach = high.max(axis=1, where=at_zero, initial=0, keepdims=True)
        mass = at_zero * (dist.cdf(reach) if reach.any() else 0.0)
        return np.log(high) + np.log1p((inner - 1) * self._noise(shares[rows], mass)) / power

    def score_within(self, shares: Floats, row: int, dist: Beta) -> Floats:
        """Draw a normal score from each cell of one category, exactly."""
        low, high = (ends[0] for ends in self._ends(shares, slice(row, row + 1)))
        with np.errstate(divide="ignore"):
            ends = [np.asarray(dist.normal_score(np.log(x) - np.log1p(-x))) for x in (low, high)]
        low, high = np.clip(ends, -MAX_SCORE, MAX_SCORE)
        return score_between(low, high, partial(self._noise, shares[row]))

    def _noise(self, shares: Floats, mass: Floats) -> Floats:
        if self.adjusted:
            # The middle of each cell leaves ties, which the checks count as repeated draws.
            return np.full(shares.shape, 0.5)
        return held_noise(shares.reshape(-1, *self.size), mass, self.rng).reshape(shares.shape)


def _complemented(values: Floats) -> int | None:
    """Return the rounded one of two shares, if the other is just 1 minus it."""
    if values.shape[2] == 2:
        for source in (0, 1):
            given = values[:, :, source : source + 1]
            if np.array_equal(1 - given[:, :, 0], values[:, :, 1 - source]) and Rounding.of(given):
                return source
    return None


def before_rescaling(values: Floats) -> Floats:
    """Return the rounded shares behind rows that were divided by their sum, or else `values`.

    Such rows lie on no grid, but their zeros and ties still only stand for intervals.
    """
    rows = values.reshape(-1, values.shape[2])
    # Rounding that leaves neither zeros nor ties is too fine to matter.
    first = np.sort(rows[: _TIED_WITHIN // rows.shape[1] + 2], axis=None)
    if first[0] > 0 and np.all(first[1:] != first[:-1]):
        return values
    trial = rows[:: max(len(rows) // _TRIAL_ROWS, 1)][:_TRIAL_ROWS]
    trial = np.sort(trial, axis=1)[:, -_TRIAL_COLUMNS:]
    saved = Rounding.of(values)
    # Twice the relative error of the format in which the rescaled rows were saved.
    error = max(1e-14, 2.4e-7 if saved.single else 0, 2 * 10.0 ** (1 - (saved.digits or 99)))
    if not trial[:, -1].all() or np.abs(rows.sum(axis=1) - 1).max() > error:
        return values
    # Any row fits some sum on a grid that is nearly as fine as that error.
    finest = min(_MOST_PLACES, int(np.log10(0.02 / error)))
    # Rounding each share moves the sum by up to half a step, and the largest in proportion.
    reach = 5 + int(trial.max() * rows.shape[1] / 2)
    offsets = np.array(sorted(range(-reach, reach + 1), key=abs))
    for places, grid in product(range(1, finest + 1), ("decimals", "digits")):
        rounding = Rounding(places) if grid == "digits" else Rounding(decimals=places)
        if _on_grid(trial, offsets[:, None, None], rounding, error)[0].any(axis=0).all():
            found = _recover(rows, offsets, rounding, error)
            if found is not None:
                return found.reshape(values.shape)
    return values


def _recover(rows: Floats, offsets: np.ndarray, grid: Rounding, error: float) -> Floats | None:
    recovered = np.empty_like(rows)
    left = np.arange(len(rows))
    for offset in offsets:
        fits, snapped = _on_grid(rows[left], offset, grid, error)
        recovered[left[fits]] = snapped[fits]
        left = left[~fits]
        if not len(left):
            return recovered
    return None


def _on_grid(
    rows: Floats, offset: np.ndarray, grid: Rounding, error: float
) -> tuple[np.ndarray, Floats]:
    """Scale each row until its largest share lies on the grid, `offset` steps from the nearest."""
    largest = rows.max(axis=1, keepdims=True)
    step = grid.step(largest)
    scaled = rows * ((np.rint(largest / step) + offset) * step / largest)
    steps = grid.step(scaled)
    snapped = np.rint(scaled / steps) * steps
    fits = np.abs(scaled - snapped) <= error * scaled
    return fits.all(axis=-1) & snapped.any(axis=-1), snapped
