"""Uniform observations with a Pareto prior on their upper end."""

import numpy as np
import pymc as pm
from pymc.distributions.transforms import log


def pareto_uniform(observations: np.ndarray, shape: float, scale: float) -> pm.Model:
    """Return the model. It samples the log of ``upper``, so the data put a wall in its way."""
    with pm.Model() as model:
        y = pm.Data("y", observations)
        start = 3 * observations.max(initial=scale)  # clear of the wall, even after jitter
        prior = np.array(shape), np.array(scale)
        upper = pm.Pareto("upper", *prior, default_transform=log, initval=start)
        pm.Uniform("observations", 0, upper, observed=y)
    return model
