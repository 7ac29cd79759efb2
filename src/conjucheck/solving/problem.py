"""A solved model whose code is at hand, so that it can be sampled and asked for its density."""

import hashlib
from collections.abc import Mapping

import numpy as np

from conjucheck.base.arrays import Floats, Points
from conjucheck.base.errors import InputError
from conjucheck.core.density import Density
from conjucheck.core.variables import join, split
from conjucheck.families.solved.named import Named
from conjucheck.families.solved.posterior import Recorded
from conjucheck.families.solved.problem import Account, SolvedModel
from conjucheck.solving.budget import Budget
from conjucheck.solving.chart import Chart
from conjucheck.solving.joint import BlockPosterior
from conjucheck.solving.provenance import mismatch
from conjucheck.solving.revision import unexplained
from conjucheck.solving.solver import Solution, solve_density
from conjucheck.solving.words import method_of

_LEAST_ERROR = 1e-8
_MOST_ROUNDING = 1e-6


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
            [parts[number] for number in sorted(parts)], _account(density, solution), live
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
        return mismatch(Chart(self._density), columns, log_densities)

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


def _account(density: Density, solution: Solution) -> Account:
    errors = [form.error for form in solution.forms] + [block.error for block in solution.blocks]
    accuracy = max(*errors, _LEAST_ERROR)
    of_evidence = solution.rounding + sum(block.error for block in solution.blocks)
    no_evidence = density.no_evidence
    if of_evidence <= max(
        _MOST_ROUNDING,
        100 * _MOST_ROUNDING * any(len(each.given.outer) > 2 for each in solution.blocks),
    ):
        accuracy = max(accuracy, of_evidence) if not no_evidence else accuracy
    elif not no_evidence:
        no_evidence = f"its error could be {of_evidence:.0e}"
    score_error = max([accuracy, *(each.score_error for each in solution.blocks)])
    return Account(
        density.language,
        _digest(density, solution.log_integral),
        method_of(solution.forms, solution.blocks, accuracy, no_evidence),
        float(accuracy),
        float(score_error),
        None if no_evidence else solution.log_integral,
        solution.has_wall,
        density.derived,
    )


def _digest(density: Density, log_integral: float) -> str:
    """Return a digest of the density's values, with so few digits that machines agree on them."""
    is_discrete = np.repeat([each.discrete for each in density.variables], density.sizes)
    moves = np.random.default_rng(0).normal(0, 0.1, (4, len(density.start)))
    logs = density.log_density(density.start + moves * ~is_discrete)
    text = " ".join([*(f"{each:.9g}" for each in logs), f"{log_integral:z.2f}"])
    return hashlib.sha256(text.encode()).hexdigest()
