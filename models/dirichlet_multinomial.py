"""The Dirichlet-multinomial model."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def dirichlet_multinomial(counts: ArrayLike, prior: ArrayLike, labels: Sequence[str]) -> pm.Model:
    """Return the model, with the shares as ``theta`` and the data as ``counts`` and ``prior``."""
    with pm.Model(coords={"category": list(labels)}) as model:
        # Floats, because PyMC wraps integer data around at 2**31.
        y = pm.Data("counts", np.array(counts, dtype=float), dims="category")
        alpha = pm.Data("prior", np.array(prior, dtype=float), dims="category")
        theta = pm.Dirichlet("theta", a=alpha, dims="category")
        pm.Multinomial("y", n=y.sum(), p=theta, observed=y, dims="category")
    return model
