"""Run JAX functions in double precision, and leave the user's own JAX code as it was."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np

from conjucheck.base.arrays import Floats


@contextmanager
def double_precision() -> Iterator[None]:
    """Trace in float64.

    JAX remembers the precision of each NumPy array for as long as a cached trace holds it, and then
    fails in the other one. So those traces are dropped on the way in and on the way out.
    """
    if jax.config.jax_enable_x64:
        yield
        return
    jax.clear_caches()
    try:
        with jax.enable_x64(True):
            yield
    finally:
        jax.clear_caches()


def batched(function: Callable[[Any], Any], size: int, batch: int) -> Callable[[Floats], Floats]:
    """Compile a function of a vector of this size, within `double_precision`, for any number.

    JAX would compile again for each size of batch, so all are padded to one.
    """
    compiled = jax.jit(jax.vmap(function)).lower(np.zeros((batch, size))).compile()

    def call(points: Floats) -> Floats:
        count = max(-(-len(points) // batch), 1)
        batches = np.resize(points, (count, batch, size)).astype(float)
        with jax.enable_x64(True):
            return np.concatenate([compiled(each) for each in batches])[: len(points)]

    return call


def compiled(function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
    """Compile a function in double precision, for arguments like these, with NumPy's results."""
    with double_precision():
        program = jax.jit(function).lower(*examples).compile()

    def call(*arguments: Any) -> Any:
        with jax.enable_x64(True):
            return jax.tree.map(np.asarray, program(*arguments))

    return call


def with_gradient(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Return a function that gives the value, followed by the gradient."""
    return lambda x: jax.numpy.append(*jax.value_and_grad(function)(x))
