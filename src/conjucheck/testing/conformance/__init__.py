"""Assert that a family is consistent with itself. Every built-in one passes this.

Each part takes the problem and a generator, and returns a complaint or an empty string. It raises
`UnsupportedError` if the problem lacks the ability, or if nothing could be learnt about it.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from conjucheck.base.errors import UnsupportedError
from conjucheck.core.problem import Problem
from conjucheck.jobs.problems import Posed, as_problem
from conjucheck.testing.conformance import densities, descriptions, draws, faults, priors, stan

_PARTS: dict[str, Callable[[Problem, np.random.Generator], str]] = {
    "draws": draws.check_draws,
    "model": densities.check_model,
    "log_density": densities.check_log_density,
    "gradient": densities.check_gradient,
    "stan_model": stan.check_stan_model,
    "simulate": priors.check_simulate,
    "prior_marginals": priors.check_prior_marginals,
    "with_prior": priors.check_with_prior,
    "faults": faults.check_faults,
    "missed_regions": draws.check_missed_regions,
    "questions": draws.check_questions,
    "data": descriptions.check_data,
    "facts": descriptions.check_facts,
    "design": descriptions.check_design,
    "overview": descriptions.check_overview,
    "JSON": descriptions.check_json,
}


def assert_problem(problem: Posed, *, seed: int = 0) -> tuple[str, ...]:
    """Raise `AssertionError` unless all that a problem offers agrees with its exact posterior.

    Exact draws must score as independent normals and have the stated moments and intervals, and
    the problem must come back from JSON unchanged. `log_evidence`, `prior_marginals` and each
    ability in `conjucheck.abilities` are tried too, if the problem has them. A Stan program is
    run if the package ``stanli`` is installed. Otherwise it need only name its variables and data.

    Parameters
    ----------
    problem : Problem, model or mapping
        An instance of the family to test.
    seed : int, default 0
        The seed of the exact draws and the simulations.

    Returns
    -------
    tuple of str
        The parts that were tested. A part that the family does not offer is left out, and so is
        one that could not be decided.

    Examples
    --------
    >>> from scipy import stats
    >>> assert_problem({"share": stats.beta(2, 3)})
    ('draws', 'log_density', 'gradient', 'overview', 'JSON')
    """
    __tracebackhide__ = True
    known = as_problem(problem)
    tested = []
    for name, test in _PARTS.items():
        with suppress(UnsupportedError):
            if complaint := test(known, np.random.default_rng(seed)):
                raise AssertionError(f"{known.family}, {name}: {complaint}")
            tested.append(name)
    return tuple(tested)
