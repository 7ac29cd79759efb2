"""Run a PyTensor function of one vector on many at once, in NumPy, with nothing to compile."""

import pkgutil
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Apply, Constant, vectorize_graph
from pytensor.graph.traversal import toposort
from pytensor.tensor.elemwise import DimShuffle, Elemwise

from conjucheck.base.arrays import Floats

type Step = Callable[..., list[Any]]

# PyTensor would run these in Python, one number at a time.
_UFUNCS: dict[str, Callable[..., Any]] = {
    "Softplus": lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "Second": lambda shaped, value: np.broadcast_arrays(shaped, value)[1],
    "Clip": np.clip,
    "Cast": np.asarray,
}


class Vectorised:
    """PyTensor's own vectorisation of a function, with less work around each operation."""

    def __init__(self, function: Any) -> None:
        vector, *shared = function.maker.fgraph.inputs
        self._input = pt.dmatrix(shape=(None, *vector.type.shape))
        self._output = vectorize_graph(function.maker.fgraph.outputs[0], {vector: self._input})
        nodes = list(toposort([self._output]))
        self._steps = [(_step(node), node.inputs, node.outputs) for node in nodes]
        used = [self._output, *(each for node in nodes for each in node.inputs)]
        self._fixed = {each: each.data for each in used if isinstance(each, Constant)}
        self._fixed |= zip(shared, (each.data for each in function.input_storage[1:]), strict=True)
        self.size = 1

    def __call__(self, points: Floats) -> Floats:
        """Return the output for each point. `size` then says how many values one point took."""
        values = self._fixed | {self._input: points}
        for step, inputs, outputs in self._steps:
            values.update(zip(outputs, step(*map(values.__getitem__, inputs)), strict=True))
        if self.size == 1:
            self.size = sum(map(np.size, values.values())) // len(points) + 1
        return values[self._output]


def _step(node: Apply) -> Step:
    op = node.op
    if isinstance(op, DimShuffle) and list(op.shuffle) == list(range(op.input_ndim)):
        axes = tuple(None if each == "x" else slice(None) for each in op.new_order)
        return lambda value: [np.asarray(value)[axes]]
    if isinstance(op, Elemwise) and len(node.outputs) == 1 and (ufunc := _ufunc(op, node)):
        dtype = np.dtype(node.outputs[0].dtype)
        if dtype.kind == "f":  # NumPy would compute with small integers in half precision
            return lambda *values: [np.asarray(ufunc(*map(_widened, values)), dtype)]
        return lambda *values: [np.asarray(ufunc(*values), dtype)]
    return partial(_perform, node)


def _widened(value: Any) -> Any:
    return value if value.dtype.itemsize == 8 else value.astype(float)


def _ufunc(op: Elemwise, node: Apply) -> Callable[..., Any] | None:
    if own := _UFUNCS.get(type(op.scalar_op).__name__):
        return own
    name, count, _ = getattr(op.scalar_op, "nfunc_spec", None) or ("", 0, 0)
    if not name:
        return None
    ufunc = pkgutil.resolve_name(name if "." in name else f"numpy.{name}")
    if count == len(node.inputs):
        return ufunc
    return (lambda *values: reduce(ufunc, values)) if name in ("add", "multiply") else None


def _perform(node: Apply, *values: Any) -> list[Any]:
    results = [[None] for _ in node.outputs]
    node.op.perform(node, list(values), results)
    return [each for (each,) in results]
