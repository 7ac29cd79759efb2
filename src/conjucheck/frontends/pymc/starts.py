"""Where a model's chains and particles start."""

import threading
import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pymc as pm
from pymc.initial_point import make_initial_point_expression
from pymc.model.fgraph import clone_model
from pymc.pytensorf import find_rng_nodes, replace_rng_nodes, reseed_rngs
from pytensor.graph import Variable, clone_replace

from conjucheck.base.arrays import Floats
from conjucheck.frontends.pymc.fingerprint import data_of, fingerprint, remembered

_FUNCTIONS: dict[Hashable, Any] = {}
# The chains' threads share a function's random state.
_LOCK = threading.Lock()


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


def copied(model: pm.Model, copy: Callable[[pm.Model], pm.Model] = clone_model) -> pm.Model:
    """Return a copy of the model that starts where it does."""
    with warnings.catch_warnings(action="ignore"):  # of objects that belong to the original alone
        found = copy(without_initvals(model))
    order = [each.name for each in model.free_RVs]
    found.free_RVs.sort(key=lambda each: order.index(each.name))
    for each, start in model.rvs_to_initial_values.items():
        found.rvs_to_initial_values[found[each.name]] = start
    return found


class JitteredStarts:
    """The function from a seed to an unconstrained point, as nutpie would make it."""

    def __init__(self, model: pm.Model) -> None:
        points = make_initial_point_expression(
            free_rvs=model.free_RVs,
            rvs_to_transforms=model.rvs_to_transforms,
            initval_strategies=model.rvs_to_initial_values,
            jitter_rvs=set(model.free_RVs),
            return_transformed=True,
        )
        data = data_of(model)
        key = fingerprint(points, model), tuple((each.name, each.type) for each in data)
        self._function = remembered(_FUNCTIONS, key, lambda: _function_of(data, points))
        self._data = [each.get_value() for each in data]
        self.shapes = tuple(each.shape for each in self._points(0))

    def __call__(self, seed: int | None) -> Floats:
        """Return the values of all free variables, side by side."""
        return np.concatenate(self._points(seed), axis=None, dtype=float)

    def _points(self, seed: int | None) -> list[Floats]:
        with _LOCK:
            reseed_rngs(find_rng_nodes(self._function.maker.fgraph.outputs), seed)
            return self._function(*self._data)


def _function_of(data: Sequence[Variable], points: Sequence[Variable]) -> Any:
    """Compile with the data as arguments, so that the function serves other models too."""
    arguments = {each: each.type() for each in data}
    outputs = replace_rng_nodes(clone_replace(points, arguments))
    inputs = list(arguments.values())
    return pm.compile(inputs, outputs, mode="FAST_COMPILE", on_unused_input="ignore")
