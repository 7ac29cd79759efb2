"""Independent Dirichlet draws, as normalised gamma variables."""

import numpy as np

from conjucheck.base.arrays import Floats, Seed, Size
from conjucheck.inputs.arguments import axes_of, generator


def log_gammas(alpha: Floats, size: Size, seed: Seed) -> Floats:
    """Draw logs of gamma variables. One of shape 0.001 is below 1e-308 half of the time."""
    axes = axes_of(size)
    rng = generator(seed)
    # Gamma(a) has the distribution of Gamma(a + 1) * Uniform ** (1 / a).
    small = alpha < 1
    logs = rng.standard_gamma(alpha + small, (*axes, *alpha.shape))
    np.log(logs, out=logs)
    logs[..., small] -= rng.standard_exponential((*axes, small.sum())) / alpha[small]
    return logs


def log_draws(alpha: Floats, size: Size, seed: Seed) -> Floats:
    """Draw log shares, which sum to 1 along the last axis of `alpha`."""
    logs = log_gammas(alpha, size, seed)
    largest = logs.argmax(axis=-1, keepdims=True)
    logs -= np.take_along_axis(logs, largest, axis=-1)
    # Leaving the largest out of the sum keeps the distance of its share from 1.
    others = np.exp(logs)
    np.put_along_axis(others, largest, 0.0, axis=-1)
    logs -= np.log1p(others.sum(axis=-1, keepdims=True))
    return logs
