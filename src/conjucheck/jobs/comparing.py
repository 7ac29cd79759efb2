"""Sample a problem, then check the draws."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from conjucheck.base.seeds import settle_seed
from conjucheck.core.findings import Finding, Kind, Unit
from conjucheck.core.levels import CI_PROB, FALSE_ALARM, validate_error_size, validate_levels
from conjucheck.core.problem import Problem
from conjucheck.core.variables import VarName
from conjucheck.families.registry import as_problem
from conjucheck.inputs.draws.selection import Selection
from conjucheck.jobs.checking import draws_for, judge
from conjucheck.jobs.own_model import check_model
from conjucheck.jobs.result import Result
from conjucheck.results.records import ModelCheck
from conjucheck.sampling.registry import DEFAULT_SAMPLER
from conjucheck.sampling.running import sample
from conjucheck.sampling.settings import RunSettings, Sampler

if TYPE_CHECKING:
    from pymc import Model


def compare(
    problem: Problem | Mapping[str, object],
    sampler: Sampler = DEFAULT_SAMPLER,
    *,
    draws: int = 1000,
    chains: int = 4,
    tune: int | None = None,
    seed: int | None = None,
    model: "Model | None" = None,
    var_name: VarName = None,
    fault: str | None = None,
    tolerance: float | None = None,
    false_alarm: float = FALSE_ALARM,
    ci_prob: float = CI_PROB,
    progress: bool = True,
    **options: Any,
) -> Result:
    """Sample the problem and judge the draws against its exact posterior.

    Parameters
    ----------
    problem : Problem or mapping
        As in `check`. A mapping has no PyMC model, so it needs `model` or your own sampler.
    sampler : str or callable, default "pymc"
        "pymc" (its own NUTS), "nutpie", "hmc", "metropolis", "demetropolisz", "slice", "smc",
        "advi", "numpyro", "blackjax", "stan", "exact", or your own function
        ``sampler(problem, *, draws, chains, seed)``, which returns anything that `check` takes.
    draws, chains : int, default 1000 and 4
        The number of draws in each chain, and the number of chains.
    tune : int, optional
        Warm-up draws; by default the sampler's own choice.
    seed : int, optional
        By default a fresh one, which the result records.
    model : pm.Model, optional
        Your own model of the same problem.
    var_name : str or mapping, optional
        As in `check`.
    fault : str, optional
        Run a deliberately wrong set-up, such as "jacobian-dropped".
    tolerance, false_alarm, ci_prob : float
        As in `check`.
    progress : bool, default True
        Show progress on standard error.
    **options
        Passed to PyMC, or to your callable: for example ``target_accept=0.95``.

    Returns
    -------
    Result

    Raises
    ------
    InputError, SamplerError

    Examples
    --------
    >>> import conjucheck as cc
    >>> result = compare(cc.DirichletMultinomial([3, 2, 1]), "exact", seed=1)
    >>> print(result.verdict, result.run.sampler)
    pass exact
    """
    validate_levels(false_alarm, ci_prob)
    validate_error_size("tolerance", tolerance)
    problem, seed = as_problem(problem), settle_seed(seed)
    settings = RunSettings(draws, chains, tune, seed, options, model, var_name, fault, progress)
    density, known = model_findings(problem, settings)
    sampled, run = sample(problem, sampler, settings)
    sampled = draws_for(sampled, Selection(problem.posterior.variables))
    return judge(
        sampled,
        problem,
        false_alarm,
        ci_prob,
        known=known,
        tolerance=tolerance,
        run=run,
        model_check=density,
    )


def model_findings(
    problem: Problem, settings: RunSettings
) -> tuple[ModelCheck | None, list[Finding]]:
    """Check the user's own model, if there is one. A wrong density is a finding."""
    if settings.model is None:
        return None, []
    density = check_model(settings.model, problem, settings.var_name)
    gap = density.discrepancy
    how = f"differs from the exact one by {gap:.3g}"
    how = how if gap < math.inf else "is not finite in a part of the posterior"
    text = f"the model: its log density {how}"
    finding = Finding(Kind.WRONG_MODEL, "the model", 0.0, text, gap, Unit.LOG_DENSITY)
    return density, [finding] * (density.matches is False)
