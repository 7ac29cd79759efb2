"""What a posterior of several dependent parameters must offer."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.posterior import Distribution


class Joint(Protocol):
    """Points are arrays of shape (point, column), with the variables side by side."""

    @property
    def marginals(self) -> Sequence[Distribution]:
        """The exact distribution of each variable's entries."""

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent points."""

    def log_density(self, points: Floats) -> Floats:
        """Return the normalised log density."""

    def whiten(self, points: Floats, scores: Floats) -> Floats:
        """Return the Rosenblatt transform: independent standard normals, for exact points.

        `scores` holds the columns' own normal scores, one of which is the transform's first.
        """
