"""The peaks of marginal densities."""

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.posterior import Marginals

# Close enough to each edge to tell whether the density peaks there.
_LEVELS = np.array([1e-12, 1e-6, 1e-3, *np.linspace(0, 1, 21)[1:-1], 1 - 1e-3, 1 - 1e-6, 1 - 1e-12])


def modes_of(dist: Marginals) -> Floats:
    """Return the mode of each column: the distribution's own, or else the result of a search."""
    own = getattr(dist, "mode", None)
    return highest_point(dist) if own is None else np.asarray(own)


@np.errstate(all="ignore")
def highest_point(dist: Marginals, hints: Floats | None = None, noise: float = 1e-10) -> Floats:
    """Search continuous densities. `hints`, of shape (hint, column), must cover any narrow peaks.

    A flat density has no mode, and gives NaN. A bound is the mode if the log density near it is
    within `noise` of the highest.
    """
    grid = dist.quantile(_LEVELS[:, None])
    points = grid if hints is None else np.sort(np.vstack([grid, hints]), axis=0)
    heights = np.nan_to_num(dist.log_density(points), nan=-np.inf)
    best = points[heights.argmax(axis=0), range(grid.shape[1])]
    # Repeated hints must not close the bracket on one side.
    apart = 1e-6 * (grid[-4] - grid[3])
    low = np.where(points < best - apart, points, points[0]).max(axis=0)
    high = np.where(points > best + apart, points, points[-1]).min(axis=0)
    # A central difference over this step is right to 1e-9 of the peak's width.
    step = np.minimum(3e-5 * (grid[-4] - grid[3]), 0.01 * (high - low))
    for _ in range(36):
        middle = (low + high) / 2
        rises = np.diff(dist.log_density(np.stack([middle - step, middle + step])), axis=0)[0] > 0
        low, high = np.where(rises, middle, low), np.where(rises, high, middle)
    least, most = dist.quantile(np.array([[0.0], [1.0]]))
    top = np.fmax(heights.max(axis=0), dist.log_density(low)) - noise
    # A noisy density is at its worst in the farthest tails.
    ends = heights[[0, -1]] if noise < 1e-6 else np.fmax(heights[[0, -1]], heights[[2, -3]])
    at_least, at_most = (ends >= top) & np.isfinite([least, most])
    return np.select([at_least & at_most, at_least, at_most], [np.nan, least, most], low)
