"""A user's model as a log density on the simplex."""

import numpy as np
import pymc as pm
from numpy.typing import NDArray
from pymc.model.transform.conditioning import remove_value_transforms


def simplex_log_density(
    model: pm.Model, var_name: str, points: NDArray[np.float64]
) -> NDArray[np.floating] | None:
    """Evaluate the model at (point, column) values, if `var_name` is its only free variable."""
    if [variable.name for variable in model.free_RVs] != [var_name]:
        return None
    bare = remove_value_transforms(model)
    (value,) = bare.value_vars
    shape = tuple(model.eval_rv_shapes()[var_name])
    # A few dozen evaluations are over before a compiler has started.
    log_density = bare.compile_fn(bare.logp(), mode="FAST_COMPILE")
    with np.errstate(all="ignore"):
        values = [log_density({value.name: p.reshape(shape).astype(value.dtype)}) for p in points]
    return np.array(values, dtype=value.dtype)


def columns_of(model: pm.Model, var_name: str) -> tuple[int, tuple[str, ...] | None]:
    """Return the number of a variable's entries, and their labels if it has any."""
    size = int(np.prod(model[var_name].shape.eval(mode="FAST_COMPILE")))
    dims = model.named_vars_to_dims.get(var_name, ())
    coords = model.coords.get(dims[0]) if len(dims) == 1 else None
    if coords is None or list(coords) == list(range(size)):
        return size, None
    return size, tuple(str(label) for label in coords)
