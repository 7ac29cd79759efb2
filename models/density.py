"""A user's model as a log density of one variable."""

import numpy as np
import pymc as pm
from numpy.typing import NDArray
from pymc.model.transform.conditioning import remove_value_transforms
from pytensor.graph import ancestors
from pytensor.tensor.random.type import RandomType


def obstacle(model: pm.Model, var_name: str) -> str:
    """Say why the model is no fixed density of `var_name` alone, or return an empty string."""
    if [variable.name for variable in model.free_RVs] != [var_name]:
        return f"{var_name!r} is not the model's only free variable."
    if any(isinstance(node.type, RandomType) for node in ancestors([model.logp()])):
        return "The model's log density is random, as with pm.Minibatch."
    return ""


def log_density(
    model: pm.Model, var_name: str, points: NDArray[np.float64]
) -> tuple[NDArray[np.floating], NDArray[np.float64]]:
    """Return the points as the model's precision holds them, and its log density at each."""
    bare = remove_value_transforms(model)
    (value,) = bare.value_vars
    held = points.astype(value.dtype)
    # A few hundred evaluations are over before a compiler has started.
    function = bare.compile_fn(bare.logp(), mode="FAST_COMPILE")
    shape = _shape(model, var_name)
    with np.errstate(all="ignore"):
        return held, np.array([function({value.name: p.reshape(shape)}) for p in held], dtype=float)


def columns_of(model: pm.Model, var_name: str) -> tuple[int, tuple[str, ...] | None]:
    """Return the number of a variable's entries, and their labels if it has any."""
    dims = model.named_vars_to_dims.get(var_name, ())
    coords = model.coords.get(dims[0]) if len(dims) == 1 else None
    labels = None if coords is None else tuple(str(label) for label in coords)
    return int(np.prod(_shape(model, var_name))), labels


def _shape(model: pm.Model, var_name: str) -> tuple[int, ...]:
    variable = model[var_name]
    tensor = getattr(variable, "values", variable)  # pymc.dims wraps the tensor
    return tuple(tensor.shape.eval(mode="FAST_COMPILE").tolist())
