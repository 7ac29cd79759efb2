"""A PyTensor graph of one vector, as a function of many."""

import math
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.compile.mode import Mode
from pytensor.graph import Variable, graph_replace

from conjucheck.base.arrays import Floats, slices
from conjucheck.frontends.pymc.vectorised import Vectorised

# The same rewrites as in a compiled function, so that both lose the same digits.
_INTERPRETED = Mode("py", "fast_run").excluding("fusion", "inplace", "BlasOpt", "cxx_only")
# Seconds. Compiling takes about twice as long, and is then many times as quick.
_PATIENCE = 0.5
# NumPy holds every intermediate array of a batch at once.
_MOST_VALUES = 2_000_000
# What an operation raises at a point outside the support, such as an index that is out of range.
_OUTSIDE = (IndexError, ValueError, ArithmeticError, AssertionError)


class Batched:
    """Runs the graph in NumPy, until that has cost about half of what compiling it does."""

    def __init__(self, vector: Variable, output: Variable, start: Floats, width: int) -> None:
        self._graph = [vector], [output]
        self._width = width
        self._spent = 0.0
        self._single = pm.compile(*self._graph, mode=_INTERPRETED, on_unused_input="ignore")
        self._vectorised = self._verified(start)
        self._is_compiled = False
        self.cost = self._vectorised.size if self._vectorised else 100 * len(start) + 10_000

    @np.errstate(all="ignore")
    def _verified(self, start: Floats) -> Vectorised | None:
        """Return the vectorised function, unless PyTensor cannot make one that agrees."""
        points = np.array([start, start * 1.001, start * 0.999])
        try:
            vectorised = Vectorised(self._single)
            found = vectorised(points)
        except Exception:  # the model may have any operation, and each can fail in its own way
            return None
        is_same = np.allclose(found, self._one_by_one(points), rtol=1e-11, equal_nan=True)
        return vectorised if is_same else None

    def _compile(self, point: Floats) -> None:
        with warnings.catch_warnings(action="ignore"), suppress(*_OUTSIDE):  # they are about speed
            function = pm.compile(*self._graph, mode="NUMBA", on_unused_input="ignore")
            function(point)
        shared = [each.data for each in function.input_storage[1:]]
        jitted = function.vm.jit_fn  # the wrapper would cost more than a small model does
        self._single = (lambda point: jitted(point, *shared)) if shared else jitted
        self._vectorised = None
        self._is_compiled = True

    @np.errstate(all="ignore")
    def __call__(self, points: Floats) -> Floats:
        """Return the output at each point, and NaN where it cannot be computed."""
        points = np.array(points, dtype=float, order="C")
        found = np.empty((len(points), self._width))
        done = 0
        while done < len(points) and not self._is_compiled:
            started = time.perf_counter()
            rows = slice(
                done, done + (_MOST_VALUES // self._vectorised.size + 1 if self._vectorised else 10)
            )
            found[rows] = self._at_once(points[rows])
            done = rows.stop
            self._spent += time.perf_counter() - started
            if self._spent > _PATIENCE:
                self._compile(points[0])
        found[done:] = self._one_by_one(points[done:])
        return found

    def _at_once(self, points: Floats) -> Floats:
        if self._vectorised:
            with suppress(*_OUTSIDE):
                return self._vectorised(points)
        return self._one_by_one(points)

    def _one_by_one(self, points: Floats) -> Floats:
        found = np.empty((len(points), self._width))
        function = self._single
        for row, point in enumerate(points):
            try:
                found[row] = function(point)[0]
            except _OUTSIDE:
                found[row] = np.nan
        return found


def flattened(
    inputs: Sequence[Variable],
    shapes: Sequence[tuple[int, ...]],
    outputs: Sequence[Variable],
    start: Floats,
    width: int,
) -> Batched:
    """Return the outputs, flat and side by side, as a function of the inputs in that form."""
    places = slices([math.prod(shape) for shape in shapes])
    vector = pt.dvector("x", shape=(places[-1].stop,))
    pieces = {
        each: each.type.filter_variable(vector[place].reshape(shape).astype(each.dtype))
        for each, place, shape in zip(inputs, places, shapes, strict=True)
    }
    flat = pt.concatenate([tensor_of(each).ravel().astype("float64") for each in outputs])
    return Batched(vector, graph_replace(flat, pieces, strict=False), start, width)


def tensor_of(node: Variable) -> Variable:
    """Return a variable without the wrapping of ``pymc.dims``."""
    return getattr(node, "values", node)
