"""The named problems, each hard in its own way."""

from dataclasses import dataclass

from conjucheck.core.errors import InputError, listing
from conjucheck.families.dirichlet.problem import DirichletMultinomial


@dataclass(frozen=True)
class NamedProblem:
    """A problem's data, what it stresses, and whether it is left out unless asked for."""

    counts: object
    prior: object
    stresses: str
    on_request: bool = False


def _long_tail(categories: int) -> list[int]:
    return [10 * categories // rank for rank in range(1, categories + 1)]


_PHONES = {"iPhone": 180, "Android": 230, "Windows": 62, "Other": 41}

PROBLEMS = {
    "phones": NamedProblem(_PHONES, [15, 15, 10, 10], "the easy case, with an informative prior"),
    "poll-1988": NamedProblem(
        {"Bush": 727, "Dukakis": 583, "Other": 137}, 1, "two strongly correlated shares"
    ),
    "binomial": NamedProblem({"yes": 14, "no": 86}, [4, 6], "a single dimension"),
    "tiny": NamedProblem([3, 2, 1], 1, "skewed marginals, where the Jacobian matters most"),
    "no-data": NamedProblem([0, 0, 0], 1, "the prior alone: flat, with no curvature to adapt to"),
    "empty-0.5": NamedProblem([20, 10, 0, 0], 0.5, "empty cells: densities that peak at zero"),
    "empty-0.1": NamedProblem([20, 10, 0, 0], 0.1, "a long tail beside a wall, on the log scale"),
    "empty-0.01": NamedProblem([20, 10, 0, 0], 0.01, "shares spread over hundreds of decades"),
    "rare-event": NamedProblem({"event": 3849, "none": 4_996_151}, 1, "a narrow peak near an edge"),
    "huge": NamedProblem(
        [400_000_000, 300_000_000, 200_000_000, 100_000_000], 1, "a total of 1e9: a tiny step size"
    ),
    "mixed-scales": NamedProblem(
        [1_000_000_000, 1_000_000_000, 0], 1, "one very narrow direction across a wide one"
    ),
    "prior-conflict": NamedProblem([90, 8, 2], [2, 8, 90], "a posterior far from prior and data"),
    "wide-100": NamedProblem(_long_tail(100), 1, "100 categories with a long tail"),
    "wide-1000": NamedProblem(_long_tail(1000), 1, "1000 categories", on_request=True),
}
DEFAULT_PROBLEMS = tuple(name for name, entry in PROBLEMS.items() if not entry.on_request)


def named_problem(name: str) -> DirichletMultinomial:
    """Return one of the problems that ``conjucheck problems`` lists.

    Examples
    --------
    >>> named_problem("phones").counts
    array([180, 230,  62,  41])
    """
    entry = PROBLEMS.get(name.lower()) if isinstance(name, str) else None
    if entry is None:
        raise InputError(f"There is no problem {name!r}. Choose from {listing(PROBLEMS, 20)}.")
    return DirichletMultinomial(entry.counts, entry.prior)
