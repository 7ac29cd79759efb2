"""What is said of a solution, beside its distribution."""

import hashlib

import numpy as np

from conjucheck.analytic.lattice.integration import tolerance_for
from conjucheck.core.density import Density
from conjucheck.families.solved.problem import Account
from conjucheck.solving.solver import Solution
from conjucheck.solving.words import method_of

_LEAST_ERROR = 1e-8


def account_of(density: Density, solution: Solution) -> Account:
    """Return the solution's accuracy, its evidence and its method."""
    errors = [form.error for form in solution.forms] + [block.error for block in solution.blocks]
    accuracy = max(*errors, _LEAST_ERROR)
    of_evidence = solution.rounding + sum(block.error for block in solution.blocks)
    most_outer = max((len(block.given.outer) for block in solution.blocks), default=0)
    no_evidence = density.no_evidence
    if not no_evidence and of_evidence > tolerance_for(most_outer):
        no_evidence = f"its error could be {of_evidence:.0e}"
    if not no_evidence:
        accuracy = max(accuracy, of_evidence)
    score_error = max([accuracy, *(each.score_error for each in solution.blocks)])
    return Account(
        density.language,
        digest_of(density, solution.log_integral),
        method_of(solution.forms, solution.blocks, accuracy, no_evidence),
        float(accuracy),
        float(score_error),
        None if no_evidence else solution.log_integral,
        solution.has_wall,
        density.derived,
    )


def digest_of(density: Density, log_integral: float = 0.0) -> str:
    """Return a digest of the density's values, with so few digits that machines agree on them."""
    is_discrete = np.repeat([each.discrete for each in density.variables], density.sizes)
    moves = np.random.default_rng(0).normal(0, 0.1, (4, len(density.start)))
    points = density.start + moves * ~is_discrete
    # The values tell bounds apart, and their weights differ so that no two entries can be swapped.
    values = density.constrain(points)
    figures = np.append(
        density.log_density(points), values @ np.sqrt(2 + np.arange(values.shape[1]))
    )
    text = " ".join([*(f"{each:.9g}" for each in figures), f"{log_integral:z.2f}"])
    return hashlib.sha256(text.encode()).hexdigest()
