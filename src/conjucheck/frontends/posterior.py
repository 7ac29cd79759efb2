"""An exact posterior as a `Density`, so that it can stand where a model does."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.core.abilities import data_of
from conjucheck.core.density import Density
from conjucheck.core.problem import Problem
from conjucheck.core.supports import REAL
from conjucheck.core.transform import Transform
from conjucheck.core.variables import join, split


class PosteriorDensity(Density):
    """Each variable has the coordinates of its support. It starts at an exact draw."""

    language = "conjucheck"
    has_gradient = False
    is_proper = True

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.variables = problem.posterior.variables
        plain = [
            replace(each, discrete=False, support=REAL) if each.discrete else each
            for each in self.variables
        ]
        self._transform = Transform(plain)
        self.sizes = tuple(int(np.prod(each.support.free_shape(each.shape))) for each in plain)
        draws = join(problem.posterior.draw(16, 0), self.variables)
        if problem.posterior.log_density(draws[:1]) is None:
            raise UnsupportedError(
                "Only the marginals are known, which do not fix a joint density."
            )
        points = self.unconstrain(draws)
        self.start = points[np.isfinite(points).all(axis=1).argmax()]

    @np.errstate(all="ignore")
    def log_density(self, x: Floats) -> Floats:
        """Return the log density."""
        columns = self.constrain(x)
        is_known = np.isfinite(columns).all(axis=1)
        logs = np.full(len(x), -np.inf)
        if is_known.any():
            logs[is_known] = self._problem.posterior.log_density(columns[is_known])
        logs += self._transform.log_jacobian(x)
        return np.where(logs < np.inf, logs, -np.inf)

    def with_gradient(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the log density. There is no gradient."""
        return self.log_density(x), np.full(x.shape, np.nan)

    @np.errstate(all="ignore")
    def constrain(self, x: Floats) -> Floats:
        """Return the variables' values."""
        return np.array(join(self._transform.constrain(x), self.variables))

    def unconstrain(self, columns: Floats) -> Floats:
        """Undo `constrain`. A matrix that is not positive definite has no coordinates."""
        try:
            return np.array(self._transform.unconstrain(split(columns, self.variables)))
        except np.linalg.LinAlgError:
            if len(columns) == 1:
                return np.full((1, sum(self.sizes)), np.nan)
            return np.vstack([self.unconstrain(row[None]) for row in columns])

    def observations(self) -> Mapping[str, np.ndarray]:
        """Return the problem's data."""
        return data_of(self._problem)
