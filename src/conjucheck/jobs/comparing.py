"""Sample a problem, then check the draws."""

import math
from dataclasses import replace
from typing import Any

from conjucheck.core.levels import CI_PROB, FALSE_ALARM, validate_levels
from conjucheck.core.records import Finding, Kind, Unit
from conjucheck.families.dirichlet.posterior import DirichletTarget
from conjucheck.families.dirichlet.problem import DirichletMultinomial
from conjucheck.jobs.checking import judge
from conjucheck.jobs.own_model import check_model
from conjucheck.jobs.result import Result
from conjucheck.sampling.registry import DEFAULT_SAMPLER, Sampler
from conjucheck.sampling.running import sample


def compare(
    problem: DirichletMultinomial,
    sampler: Sampler = DEFAULT_SAMPLER,
    *,
    draws: int = 1000,
    chains: int = 4,
    tune: int | None = None,
    seed: int | None = None,
    model: Any = None,
    var_name: str = "theta",
    fault: str | None = None,
    false_alarm: float = FALSE_ALARM,
    ci_prob: float = CI_PROB,
    progress: bool = True,
    **options: Any,
) -> Result:
    """Sample the problem and judge the draws against its exact posterior.

    Parameters
    ----------
    problem : DirichletMultinomial
    sampler : str or callable, default "pymc"
        "pymc" (its own NUTS), "nutpie", "hmc", "metropolis", "demetropolisz", "slice", "smc",
        "advi", "numpyro", "blackjax", "exact", or ``sampler(problem, *, draws, chains, seed)``.
    draws, chains : int, default 1000 and 4
    tune : int, optional
        Warm-up draws; by default the sampler's own choice.
    seed : int, optional
        By default a fresh one, which the result records.
    model : pm.Model, optional
        Your own model of the same problem.
    var_name : str, default "theta"
        The variable that holds the shares.
    fault : str, optional
        Run a deliberately wrong set-up, such as "jacobian-dropped".
    false_alarm, ci_prob : float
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
    >>> result = compare(DirichletMultinomial([3, 2, 1]), "exact", seed=1)
    >>> print(result.verdict, result.run.sampler)
    pass exact
    """
    validate_levels(false_alarm, ci_prob)
    density = None if model is None else check_model(model, problem, var_name)
    sampled, run = sample(
        problem,
        sampler,
        draws=draws,
        chains=chains,
        tune=tune,
        seed=seed,
        options=options,
        model=model,
        var_name=var_name,
        fault=fault,
        progress=progress,
    )
    known = []
    if density and density.matches is False:
        gap = density.discrepancy
        how = f"strays from the exact one by {gap:.3g}"
        how = how if gap < math.inf else "is not finite in a part of the posterior"
        text = f"the model: its log density {how}"
        known.append(Finding(Kind.WRONG_MODEL, var_name, 0.0, text, gap, Unit.LOG_DENSITY))
    target = DirichletTarget(problem.posterior)
    result = judge(sampled, target, problem, false_alarm, ci_prob, known)
    return replace(result, run=run, model_check=density)
