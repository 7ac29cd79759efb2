"""Where a model's chains and particles start."""

import threading
from collections.abc import Callable

import numpy as np
import pymc as pm
from pymc.initial_point import make_initial_point_fn
from pymc.model.fgraph import clone_model

from conjucheck.core.arrays import Floats


def with_initvals(model: pm.Model) -> list[str]:
    """Return the names of the variables that have an ``initval``."""
    return [each.name for each, start in model.rvs_to_initial_values.items() if start is not None]


def without_initvals(model: pm.Model) -> pm.Model:
    """Return the model if it has no ``initval``, and otherwise a copy that has none."""
    if not with_initvals(model):
        return model
    starts = model.rvs_to_initial_values
    try:  # PyMC cannot copy a model that has initial values
        model.rvs_to_initial_values = dict.fromkeys(starts)
        return clone_model(model)
    finally:
        model.rvs_to_initial_values = starts


def jittered_starts(model: pm.Model) -> Callable[[int | None], Floats]:
    """Return the function from a seed to an unconstrained point, as nutpie would make it."""
    point = make_initial_point_fn(model=model, jitter_rvs=set(model.free_RVs))
    lock = threading.Lock()  # the chains' threads share its random state

    def start(seed: int | None) -> Floats:
        with lock:
            return np.concatenate([np.ravel(each) for each in point(seed).values()], dtype=float)

    return start
