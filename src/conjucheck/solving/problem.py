"""A solved model whose code is at hand, so that it can be sampled and asked for its density."""

from collections.abc import Mapping

import numpy as np

from conjucheck.base.arrays import Floats, Points
from conjucheck.base.errors import InputError
from conjucheck.core.density import Density
from conjucheck.core.variables import join, split
from conjucheck.families.solved.named import Named
from conjucheck.families.solved.posterior import Recorded
from conjucheck.families.solved.problem import SolvedModel
from conjucheck.solving.account import account_of
from conjucheck.solving.budget import Budget
from conjucheck.solving.chart import Chart
from conjucheck.solving.entries import without_repeats
from conjucheck.solving.joint import BlockPosterior
from conjucheck.solving.provenance import mismatch
from conjucheck.solving.revision import unexplained
from conjucheck.solving.solver import Solution, solve_density


class OwnModel(SolvedModel):
    """A model with its solution."""

    family = "SolvedModel"

    def __init__(self, density: Density, solution: Solution, budget: Budget) -> None:
        self._source = density
        self._density = solution.density
        self._solution = solution
        self._budget = budget
        parts: dict[int, Named | Recorded] = {form.number: form.named for form in solution.forms}
        live = None
        if joint := solution.joint:
            parts[joint.numbers[0]] = Recorded(joint.variables, joint.marginals, joint.names)
            live = BlockPosterior(joint)
        super().__init__(
            [parts[number] for number in sorted(parts)], account_of(density, solution), live
        )
        # Each language's samplers ask for the model in their own way.
        for name in ("model", "stan_model", "numpyro_model"):
            if hasattr(density, name):
                setattr(self, name, getattr(density, name))

    def mismatch(self, values: Floats, log_densities: Floats) -> float | None:
        """Return how far the log densities of (chain, draw, column) values are from the model's."""
        # PyMC records the log density within a sweep, before a discrete variable has moved.
        if any(each.discrete for each in self.posterior.variables):
            return None
        columns = self._in_model_order(split(values, self.posterior.variables))
        return mismatch(Chart(without_repeats(self._source.as_sampled())), columns, log_densities)

    def in_light_of(self, values: Floats) -> "OwnModel":
        """Solve again if some (chain, draw, column) values lie where mass was missed."""
        hints = unexplained(self._solution, self._in_model_order(self._named(values)))
        return solved(self._source, self._budget, hints) if len(hints) else self

    def _named(self, values: Floats) -> dict[str, Floats]:
        return split(values.reshape(-1, values.shape[-1]), self.posterior.variables)

    def _in_model_order(self, named: Mapping[str, Points]) -> Floats:
        return join({name: np.asarray(own) for name, own in named.items()}, self._density.variables)


class ContinuousModel(OwnModel):
    """One without a discrete variable. Its unconstrained view is the model's, for NumPy only."""

    family = "SolvedModel"

    @property
    def dim(self) -> int:
        """The number of unconstrained coordinates."""
        return len(self._density.start)

    def _rows(self, x: Points) -> tuple[Floats, tuple[int, ...]]:
        points = np.atleast_1d(np.asarray(x, dtype=float))
        if points.shape[-1] != self.dim:
            raise InputError(
                f"The points have shape {points.shape}. Give {self.dim} unconstrained "
                "coordinates for each."
            )
        return points.reshape(-1, self.dim), points.shape[:-1]

    def log_density(self, x: Points) -> Points:
        """Return the model's log density at points of shape (..., dim), Jacobian included."""
        rows, lead = self._rows(x)
        return self._density.log_density(rows).reshape(lead)[()]

    def constrain(self, x: Points) -> dict[str, Points]:
        """Map points to an array of shape (..., *shape) for each variable."""
        rows, lead = self._rows(x)
        return dict(
            split(self._density.constrain(rows).reshape(*lead, -1), self._density.variables)
        )

    def unconstrain(self, values: Mapping[str, Points]) -> Points:
        """Undo `constrain`."""
        columns = self._in_model_order(values)
        rows = columns.reshape(-1, columns.shape[-1])
        return self._density.unconstrain(rows).reshape(*columns.shape[:-1], self.dim)


class SmoothModel(ContinuousModel):
    """One that also has a gradient."""

    family = "SolvedModel"

    def gradient(self, x: Points) -> Points:
        """Return the gradient of `log_density`."""
        rows, lead = self._rows(x)
        return self._density.with_gradient(rows)[1].reshape(*lead, self.dim)


def solved(density: Density, budget: Budget, hints: Floats | None = None) -> OwnModel:
    """Return the problem, or raise `UnsupportedError`. `hints` are values that it must explain."""
    with budget:
        solution = solve_density(density, budget, np.empty((0, 0)) if hints is None else hints)
    if any(each.discrete for each in density.variables):
        return OwnModel(density, solution, budget)
    return (SmoothModel if density.has_gradient else ContinuousModel)(density, solution, budget)
