"""A PyTensor graph of one vector, as a function of many."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
from pytensor.compile.mode import Mode
from pytensor.graph import Variable

from conjucheck.base.arrays import Floats

# The same rewrites as in a compiled function, so that both lose the same digits.
_INTERPRETED = Mode("py", "fast_run").excluding("fusion", "inplace", "BlasOpt", "cxx_only")
# Seconds. Compiling takes about twice as long, and is a hundred times as quick afterward.
_PATIENCE = 0.25
# What an operation raises at a point outside the support, such as an index that is out of range.
_OUTSIDE = (IndexError, ValueError, ArithmeticError, AssertionError)


class Batched:
    """Interprets the graph, until that has cost about as much as compiling it does."""

    def __init__(self, vector: Variable, outputs: Sequence[Variable], width: int) -> None:
        self._graph = [vector], list(outputs)
        self._width = width
        self._function: Callable[[Floats], Any] | None = None
        self._is_compiled = False
        self._spent = 0.0
        self._calls = 0

    def compile(self) -> None:
        """Compile now, because many calls will follow."""
        if not self._is_compiled:
            function = pm.compile(*self._graph, mode="NUMBA", on_unused_input="ignore")
            storage = [each.storage for each in function.input_storage[1:]]
            jitted = function.vm.jit_fn  # the wrapper costs more than a small model does
            self._function = lambda x: jitted(x, *(each[0] for each in storage))
            self._function = self._function if storage else jitted
            self._is_compiled = True

    @np.errstate(all="ignore")
    def __call__(self, points: Floats) -> Floats:
        """Return the only output at each point, and NaN where it cannot be computed."""
        if self._spent * (1 + len(points) / max(self._calls, 1)) > _PATIENCE:
            self.compile()
        if self._function is None:
            self._function = pm.compile(
                *self._graph, mode=_INTERPRETED, on_unused_input="ignore", trust_input=True
            )
        function = self._function
        found = np.empty((len(points), self._width))
        started = time.perf_counter()
        for row, point in enumerate(np.array(points, dtype=float, order="C")):
            try:
                found[row] = function(point)[0]
            except _OUTSIDE:
                found[row] = np.nan
        self._spent += time.perf_counter() - started
        self._calls += len(points)
        return found
