"""A user's model as a log density of some variables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pymc as pm
from pymc.model.transform.conditioning import remove_value_transforms
from pytensor.graph import ancestors
from pytensor.tensor.random.type import RandomType

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import listing
from conjucheck.frontends.pymc.batches import tensor_of
from conjucheck.frontends.pymc.starts import without_initvals
from conjucheck.inputs.draws.matching import Axis


def obstacle(model: pm.Model, names: Sequence[str]) -> str:
    """Say why the model is no fixed density of these variables alone, or return an empty string."""
    if {variable.name for variable in model.free_RVs} != set(names):
        return f"The model has other free variables than {listing(names)}."
    if any(isinstance(node.type, RandomType) for node in ancestors([model.logp()])):
        return "The model's log density is random, as with pm.Minibatch."
    return ""


def log_density(model: pm.Model, points: Mapping[str, Floats]) -> tuple[Floats, np.dtype]:
    """Return the log density at each (point, *shape) value, and the precision that it has."""
    bare = remove_value_transforms(without_initvals(model))
    # A few hundred evaluations are over before a compiler has started.
    function = bare.compile_fn(bare.logp(), inputs=bare.value_vars, mode="FAST_COMPILE")
    held = {value.name: points[value.name].astype(value.dtype) for value in bare.value_vars}
    with np.errstate(all="ignore"):
        rows = zip(*held.values(), strict=True)
        found = [function(dict(zip(held, map(np.asarray, row), strict=True))) for row in rows]
    is_single = any(values.dtype == np.float32 for values in held.values())
    return np.array(found, dtype=float), np.dtype(np.float32 if is_single else np.float64)


def axes_of(model: pm.Model, name: str) -> tuple[tuple[int, ...], list[Axis]]:
    """Return a variable's shape, and what the model says of each axis."""
    shape = tuple(tensor_of(model[name]).shape.eval(mode="FAST_COMPILE").tolist())
    dims = model.named_vars_to_dims.get(name, (None,) * len(shape))
    coords = [model.coords.get(dim) for dim in dims]
    return shape, [
        Axis(dim, own and tuple(map(str, own))) for dim, own in zip(dims, coords, strict=True)
    ]
