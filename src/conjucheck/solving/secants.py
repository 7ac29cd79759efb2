"""Slopes for a model without a gradient. They are exact wherever the log density is quadratic."""

import numpy as np

from conjucheck.base.arrays import Floats, Indices
from conjucheck.core.density import Density

# Each slope costs two evaluations.
MOST_WITHOUT_GRADIENT = 60


@np.errstate(all="ignore")
def with_secants(density: Density, x: Floats, coordinates: Indices) -> tuple[Floats, Floats]:
    """Return the log density, and its central differences over steps so long that none is lost."""
    slopes = np.empty((len(x), len(coordinates)))
    for place, coordinate in enumerate(coordinates):
        moves = np.zeros(x.shape)
        moves[:, coordinate] = 1 + np.abs(x[:, coordinates]).max(axis=1) / 2
        rises = density.log_density(x + moves) - density.log_density(x - moves)
        slopes[:, place] = rises / (2 * moves[:, coordinate])
    return density.log_density(x), slopes
