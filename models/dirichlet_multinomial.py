"""The Dirichlet-multinomial model."""

from collections.abc import Mapping, Sequence

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def dirichlet_multinomial(
    counts: ArrayLike, prior: ArrayLike, coords: Mapping[str, Sequence[str]]
) -> pm.Model:
    """Return the model, with the shares as ``theta`` and the data as ``counts`` and ``prior``."""
    dims = tuple(coords)
    with pm.Model(coords=coords) as model:
        # Floats, because PyMC wraps integer data around at 2**31.
        y = pm.Data("counts", np.array(counts, dtype=float), dims=dims)
        alpha = pm.Data("prior", np.array(prior, dtype=float), dims=dims)
        theta = pm.Dirichlet("theta", a=alpha, dims=dims)
        pm.Multinomial("y", n=y.sum(axis=-1), p=theta, observed=y, dims=dims)
    return model
