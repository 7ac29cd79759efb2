"""Independent Dirichlet draws, as normalised gamma variables."""

from numbers import Integral

import numpy as np

from conjucheck.base.array_types import Seed
from conjucheck.base.arrays import Floats
from conjucheck.base.errors import InputError
from conjucheck.inputs.arguments import shown


def log_gammas(alpha: Floats, size: int | tuple[int, ...], seed: Seed | None) -> Floats:
    """Draw logs of gamma variables. One of shape 0.001 is below 1e-308 half of the time."""
    shape = (*_axes(size), *alpha.shape)
    try:
        rng = np.random.default_rng(seed)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise InputError(f"The seed is {shown(seed)}. Give a whole number, 0 or more.") from None
    # Gamma(a) has the distribution of Gamma(a + 1) * Uniform ** (1 / a).
    small = alpha < 1
    logs = rng.standard_gamma(alpha + small, shape)
    np.log(logs, out=logs)
    logs[..., small] -= rng.standard_exponential((*_axes(size), small.sum())) / alpha[small]
    return logs


def log_draws(alpha: Floats, size: int | tuple[int, ...], seed: Seed | None) -> Floats:
    """Draw log shares, which sum to 1 along the last axis of `alpha`."""
    logs = log_gammas(alpha, size, seed)
    largest = logs.argmax(axis=-1, keepdims=True)
    logs -= np.take_along_axis(logs, largest, axis=-1)
    # Leaving the largest out of the sum keeps the distance of its share from 1.
    others = np.exp(logs)
    np.put_along_axis(others, largest, 0.0, axis=-1)
    logs -= np.log1p(others.sum(axis=-1, keepdims=True))
    return logs


def _axes(size: int | tuple[int, ...]) -> tuple[int, ...]:
    axes = tuple(size) if isinstance(size, tuple | list) else (size,)
    if any(isinstance(n, bool) or not isinstance(n, Integral) or n < 0 for n in axes):
        raise InputError(
            f"The size is {shown(size)}. Give a whole number such as 1000, or a tuple of them."
        )
    return axes
