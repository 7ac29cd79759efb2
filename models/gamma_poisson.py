"""The Gamma-Poisson model."""

from collections.abc import Mapping, Sequence

import numpy as np
import pymc as pm


def gamma_poisson(data: Mapping[str, np.ndarray], groups: Sequence[str]) -> pm.Model:
    """Return the model, with a ``rate`` for each group."""
    with pm.Model(coords={"group": list(groups)}) as model:
        # Floats, because PyMC wraps integer data around at 2**31.
        given = {name: pm.Data(name, data[name].astype(float), dims="group") for name in data}
        rate = pm.Gamma("rate", alpha=given["prior_shape"], beta=given["prior_rate"], dims="group")
        pm.Poisson("y", mu=rate * given["exposure"], observed=given["counts"], dims="group")
    return model
