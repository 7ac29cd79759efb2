"""Moved to `conjucheck.base.arrays`."""

import numpy as np
from numpy.typing import ArrayLike

type Seed = ArrayLike | np.random.Generator
