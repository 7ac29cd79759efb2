"""Array types, and the little that all layers do with arrays."""

from collections.abc import Mapping, Sequence, Sized
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conjucheck.base.errors import InputError

if TYPE_CHECKING:
    import jax

type Floats = NDArray[np.float64]
type Series = NDArray[np.float32]
type Indices = NDArray[np.intp]
# What a log density takes and returns, so that JAX can trace it.
type Points = Floats | jax.Array
# A float for scalar arguments, and an array otherwise.
type FloatOrArray = float | Floats
type Size = int | tuple[int, ...]
type Seed = int | np.random.Generator | None

# Far beyond any doubt, and small enough that sums of fourth powers fit in float32.
MAX_SCORE = 1e6
# About 1.6 MB, which fits a processor's second-level cache.
_BLOCK_VALUES = 200_000


def blocks(rows: int, size: int) -> list[slice]:
    """Split rows of `size` values into blocks that fit the processor's cache."""
    step = max(1, _BLOCK_VALUES // size)
    return [slice(start, start + step) for start in range(0, rows, step)]


def slices(sizes: Sequence[int]) -> list[slice]:
    """Return where runs of these sizes lie, one after the other."""
    ends = np.cumsum([0, *sizes]).tolist()
    return list(map(slice, ends[:-1], ends[1:]))


def as_numbers(values: ArrayLike | None) -> Floats:
    """Convert to floats. Text, or rows of several lengths, becomes a single NaN."""
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        return np.array(np.nan)


def float_or_array(values: ArrayLike) -> FloatOrArray:
    """Turn a result with no axes into a Python float."""
    array = np.asarray(values, dtype=np.float64)
    return float(array) if array.ndim == 0 else array


def read_only(values: ArrayLike) -> Floats:
    """Copy into a float64 array that cannot be written to."""
    array = np.array(values, dtype=np.float64)
    array.flags.writeable = False
    return array


def length_of(values: object) -> int | None:
    """Return the length of a sequence or an array, or None for a single value."""
    is_single = isinstance(values, str | Mapping) or not getattr(values, "ndim", 1)
    return len(values) if isinstance(values, Sized) and not is_single else None


def library_of(values: Points) -> ModuleType:
    """Return NumPy, or JAX's version of it for one of JAX's arrays."""
    return values.__array_namespace__() if hasattr(values, "__array_namespace__") else np


def points_of(values: Points, shape: tuple[int, ...], what: str) -> tuple[ModuleType, Points]:
    """Return the library of an array whose last axes have this shape, and the array.

    JAX's arrays stay as they are, so that they can be traced. Anything else becomes float64.
    """
    library = library_of(values)
    values = np.asarray(values, dtype=float) if library is np else values
    values = values[None] if shape == (1,) and not values.ndim else values
    if values.shape[max(values.ndim - len(shape), 0) :] != shape:
        size = " x ".join(map(str, shape))
        raise InputError(f"The points have shape {values.shape}. Give {size} {what} for each.")
    return library, values
