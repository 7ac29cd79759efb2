"""Whatever a user gives as a problem, as a `Problem`: a model is solved first."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING

from conjucheck.base.errors import ImproperError, InputError, UnsupportedError
from conjucheck.base.limits import SOLVING_TIMEOUT
from conjucheck.core.abilities import StanModel
from conjucheck.core.density import Density
from conjucheck.core.problem import Problem, require_problem
from conjucheck.frontends.registry import density_of, is_model
from conjucheck.frontends.wrappers import DensityModel, NumPyroModel

if TYPE_CHECKING:
    from pymc import Model

    from conjucheck.conditional.problem import UnsolvedModel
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
    _validate_timeout(timeout)
    return _solved(density_of(model), timeout, progress)


def _validate_timeout(timeout: float) -> None:
    if (
        isinstance(timeout, bool)
        or not isinstance(timeout, Real)
        or not 0 < float(timeout) <= math.inf
    ):
        raise InputError(f"timeout is {timeout!r}. Give a positive number of seconds.")


def _solved(density: Density, timeout: float, progress: bool) -> "SolvedModel":
    from conjucheck.solving.budget import Budget
    from conjucheck.solving.problem import solved

    return solved(density, Budget(float(timeout), progress))


def unsolved(model: AnyModel) -> "UnsolvedModel":
    """Return a model as a problem that gets the conditional verdict, with no attempt to solve it.

    A model that cannot be solved gets that verdict anyway. This saves the time of trying.

    Parameters
    ----------
    model : pm.Model, StanModel, NumPyroModel or DensityModel
        As in `solve`.

    Examples
    --------
    >>> import conjucheck as cc
    >>> import numpy as np
    >>> problem = unsolved(cc.DensityModel(lambda x: -x @ x / 2, np.zeros(5), lambda x: -x))
    >>> result = cc.check(np.random.default_rng(1).normal(0, 0.9, (4, 1000, 5)), problem)
    >>> print(result.verdict, result.basis)
    fail conditional
    """
    from conjucheck.conditional.problem import UnsolvedModel

    return UnsolvedModel(density_of(model))


def as_judged(given: object, progress: bool = True, timeout: float = SOLVING_TIMEOUT) -> Problem:
    """Do as `as_problem` does, but keep a model that cannot be solved for a conditional verdict."""
    if not is_model(given):
        return as_problem(given)
    _validate_timeout(timeout)
    return solved_or_not(density_of(given), timeout, progress)


def solved_or_not(density: Density, timeout: float, progress: bool) -> Problem:
    """Return a density's solution, or else the density with what prevented one."""
    from conjucheck.conditional.problem import UnsolvedModel

    try:
        return _solved(density, timeout, progress)
    except ImproperError:
        raise
    except UnsupportedError as error:
        return UnsolvedModel(density, str(error))


def as_problem(given: object, progress: bool = True) -> Problem:
    """Return a problem as it is, and a model or a mapping of distributions as a problem."""
    if is_model(given):
        return solve(given, progress=progress)
    if isinstance(given, Mapping) and not isinstance(given, Problem):
        from conjucheck.families.distributions.problem import Distributions

        return Distributions(given)
    return require_problem(given)
