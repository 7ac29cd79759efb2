"""What the families share that can be sampled in unconstrained space."""

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.abilities import HasTransform, require
from conjucheck.core.problem import Problem
from conjucheck.core.variables import join, split


class Unconstrained(Problem):
    """A problem with an unconstrained view."""

    def unconstrained_draws(self, size: int, rng: np.random.Generator) -> Floats:
        """Return exact (size, dim) points."""
        variables = self.posterior.variables
        columns = join(self.posterior.draw(size, rng), variables)
        return require(self, HasTransform).unconstrain(split(columns, variables))
