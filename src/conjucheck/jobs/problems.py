"""Whatever a user gives as a problem, as a `Problem`: a model is solved first."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING

from conjucheck.base.errors import InputError
from conjucheck.base.limits import SOLVING_TIMEOUT
from conjucheck.core.abilities import StanModel
from conjucheck.core.problem import Problem, require_problem
from conjucheck.frontends.registry import density_of, is_model
from conjucheck.frontends.wrappers import DensityModel, NumPyroModel

if TYPE_CHECKING:
    from pymc import Model

    from conjucheck.families.solved.problem import SolvedModel

type AnyModel = Model | StanModel | NumPyroModel | DensityModel
type Posed = Problem | Mapping[str, object] | AnyModel


def solve(
    model: AnyModel, *, timeout: float = SOLVING_TIMEOUT, progress: bool = True
) -> "SolvedModel":
    """Find the exact posterior of your own model, from its density alone.

    Parameters
    ----------
    model : pm.Model, StanModel, NumPyroModel or DensityModel
        With its data. A model of Bambi's is taken too. Later changes do not reach the result.
    timeout : float, default 120
        The seconds that solving may take.
    progress : bool, default True
        Show progress on standard error, once solving has taken two seconds.

    Returns
    -------
    Problem
        Its ``method`` says in plain sentences how the answer was found. Its ``accuracy`` is the
        estimated largest error of a mean or an sd, in sd, and of the log evidence.

    Raises
    ------
    UnsupportedError
        If the model cannot be solved to the stated accuracy. It names the variables and the
        obstacle.

    Examples
    --------
    >>> import pymc as pm
    >>> with pm.Model() as model:
    ...     theta = pm.Dirichlet("theta", [15, 15, 10, 10])
    ...     _ = pm.Multinomial("counts", 513, theta, observed=[180, 230, 62, 41])
    >>> solve(model).method.split(". ")[0]
    'theta is Dirichlet(195, 245, 72, 51)'
    """
    if (
        isinstance(timeout, bool)
        or not isinstance(timeout, Real)
        or not 0 < float(timeout) <= math.inf
    ):
        raise InputError(f"timeout is {timeout!r}. Give a positive number of seconds.")
    from conjucheck.solving.budget import Budget
    from conjucheck.solving.problem import solved

    return solved(density_of(model), Budget(float(timeout), progress))


def as_problem(given: object, progress: bool = True) -> Problem:
    """Return a problem as it is, and a model or a mapping of distributions as a problem."""
    if is_model(given):
        return solve(given, progress=progress)
    if isinstance(given, Mapping) and not isinstance(given, Problem):
        from conjucheck.families.distributions.problem import Distributions

        return Distributions(given)
    return require_problem(given)
