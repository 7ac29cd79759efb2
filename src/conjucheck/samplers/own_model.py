"""Compare a user's PyMC model with the exact posterior, without sampling it."""

from typing import Any

import numpy as np

from conjucheck.analytic import Dirichlet
from conjucheck.draws import Draws
from conjucheck.errors import InputError, listing
from conjucheck.problems.dirichlet_multinomial import DirichletMultinomial, require_problem
from conjucheck.result import ModelCheck

_POINTS = 32


def check_model(model: Any, problem: DirichletMultinomial, var_name: str = "theta") -> ModelCheck:
    """Compare a PyMC model's log density with the exact one, up to a constant.

    Parameters
    ----------
    model : pm.Model
    problem : DirichletMultinomial
    var_name : str, default "theta"
        The shares, or for two categories the first share.

    Returns
    -------
    ModelCheck
        Its `matches` is None unless `var_name` is the model's only free variable.

    Examples
    --------
    >>> model = DirichletMultinomial([3, 2, 1], prior=2).model()
    >>> check_model(model, DirichletMultinomial([3, 2, 1], prior=1)).matches
    False
    """
    require_problem(problem)
    if not hasattr(model, "free_RVs"):
        raise InputError(f"The model is a {type(model).__name__}. Give a pm.Model.")
    names = [variable.name for variable in (*model.free_RVs, *model.deterministics)]
    if var_name not in names:
        raise InputError(
            f"The model has no variable {var_name!r}. Set var_name to one of {listing(names)}."
        )
    from conjucheck.models.density import columns_of, simplex_log_density

    columns = _columns(problem, var_name, *columns_of(model, var_name))
    # About twice as wide as the posterior, but away from the edges, where shares underflow.
    points = Dirichlet(np.maximum(problem.posterior.alpha / 4, 1)).draw(_POINTS, seed=0)
    found = simplex_log_density(model, var_name, points[:, columns])
    if found is None:
        return ModelCheck(None, np.nan)
    gap = found - np.log(points) @ (problem.posterior.alpha - 1)
    spread = float(np.ptp(gap)) if np.isfinite(gap).all() else np.inf
    # Both densities are sums of terms as large as n log n, each with its rounding error.
    size = problem.posterior.concentration + len(problem.labels)
    noise = 100 * np.finfo(found.dtype).eps * size * np.log(size + 1)
    return ModelCheck(bool(spread <= 1e-7 + noise), spread)


def _columns(
    problem: DirichletMultinomial, var_name: str, size: int, labels: tuple[str, ...] | None
) -> list[int]:
    """Return the category that each of the variable's entries stands for."""
    count = len(problem.labels)
    if size != count and (size, count) != (1, 2):
        raise InputError(
            f"The model's {var_name!r} has {size} entries, but the problem has {count} categories. "
            "Set var_name to the variable that holds the shares."
        )
    # Align a row of entry numbers exactly as the draws will be; a complement gets the number 1.
    entries = Draws(np.arange(size, dtype=float)[None, None], labels).aligned(problem.labels)
    return np.argsort(entries.values[0, 0])[:size].tolist()
