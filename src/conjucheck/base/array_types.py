"""Array types, and the conversions at the edge of the package."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.base.arrays import Floats

# A float for scalar arguments and an array otherwise, which only the caller can tell apart.
type FloatOrArray = Any
type Seed = int | ArrayLike | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator


def float_or_array(values: ArrayLike) -> FloatOrArray:
    """Turn a result with no axes into a Python float."""
    array = np.asarray(values, dtype=np.float64)
    return float(array) if array.ndim == 0 else array


def read_only(values: ArrayLike) -> Floats:
    """Copy into a float64 array that cannot be written to."""
    array = np.array(values, dtype=np.float64)
    array.flags.writeable = False
    return array
