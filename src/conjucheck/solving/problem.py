"""A solved model whose code is at hand, so that it can be sampled and asked for its density."""

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.core.abilities import Setting
from conjucheck.core.density import Density
from conjucheck.core.variables import split
from conjucheck.families.solved.named import Named
from conjucheck.families.solved.posterior import Recorded
from conjucheck.families.solved.problem import SolvedModel
from conjucheck.solving.account import account_of
from conjucheck.solving.budget import Budget
from conjucheck.solving.joint import BlockPosterior
from conjucheck.solving.revision import unexplained
from conjucheck.solving.solver import Solution, solve_density
from conjucheck.solving.view import View


class OwnModel(SolvedModel):
    """A model with its solution."""

    family = "SolvedModel"

    def __init__(self, density: Density, solution: Solution, budget: Budget) -> None:
        self.view = View(density, solution.density)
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
        self.view.lend(self)

    def setting(self) -> Setting:
        """Add the priors and the data, which a file would not hold."""
        stored = super().setting()
        return self.view.setting(stored.title, stored.basis)

    def mismatch(self, values: Floats, log_densities: Floats) -> float | None:
        """Return how far the log densities of (chain, draw, column) values are from the model's."""
        return self.view.mismatch(split(values, self.posterior.variables), log_densities)

    def in_light_of(self, values: Floats) -> "OwnModel":
        """Solve again if some (chain, draw, column) values lie where mass was missed."""
        named = split(values.reshape(-1, values.shape[-1]), self.posterior.variables)
        hints = unexplained(self._solution, self.view.columns_of(named))
        return solved(self.view.source, self._budget, hints) if len(hints) else self


def solved(density: Density, budget: Budget, hints: Floats | None = None) -> OwnModel:
    """Return the problem, or raise `UnsupportedError`. `hints` are values that it must explain."""
    with budget:
        solution = solve_density(density, budget, np.empty((0, 0)) if hints is None else hints)
    return OwnModel(density, solution, budget)
