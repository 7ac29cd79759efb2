"""The named problems, each hard in its own way."""

from functools import partial

from conjucheck.families.dirichlet.problem import DirichletMultinomial
from conjucheck.families.named import NamedProblem, Theme


def _single(
    counts: object, prior: object, theme: Theme, stresses: str, on_request: bool = False
) -> NamedProblem:
    build = partial(DirichletMultinomial, counts, prior)
    return NamedProblem(build, theme, stresses, by_default=not on_request, on_request=on_request)


def _long_tail(categories: int) -> list[int]:
    return [10 * categories // rank for rank in range(1, categories + 1)]


_PHONES = {"iPhone": 180, "Android": 230, "Windows": 62, "Other": 41}
# Gelman and others, Bayesian Data Analysis, the exercises of chapter 3: a debate in 1988.
_POLLS = {
    "before": {"Bush": 294, "Dukakis": 307, "Other": 38},
    "after": {"Bush": 288, "Dukakis": 332, "Other": 19},
}

NAMED = {
    "phones": _single(
        _PHONES, [15, 15, 10, 10], Theme.EASY, "the easy case, with an informative prior"
    ),
    "poll-1988": _single(
        {"Bush": 727, "Dukakis": 583, "Other": 137}, 1, Theme.EASY, "two strongly correlated shares"
    ),
    "binomial": _single({"yes": 14, "no": 86}, [4, 6], Theme.EASY, "a single dimension"),
    "tiny": _single([3, 2, 1], 1, Theme.SKEW, "skewed marginals, where the Jacobian matters most"),
    "no-data": _single(
        [0, 0, 0], 1, Theme.SKEW, "the prior alone: flat, with no curvature to adapt to"
    ),
    "empty-0.5": _single(
        [20, 10, 0, 0], 0.5, Theme.SKEW, "empty cells: densities that peak at zero"
    ),
    "empty-0.1": _single(
        [20, 10, 0, 0], 0.1, Theme.SKEW, "a long tail beside a steep drop, on the log scale"
    ),
    "empty-0.01": _single(
        [20, 10, 0, 0], 0.01, Theme.SKEW, "shares spread over hundreds of orders of magnitude"
    ),
    "rare-event": _single(
        {"event": 3849, "none": 4_996_151}, 1, Theme.SCALE, "a narrow peak near an edge"
    ),
    "huge": _single(
        [400_000_000, 300_000_000, 200_000_000, 100_000_000],
        1,
        Theme.SCALE,
        "a total of 1e9: a tiny step size",
    ),
    "mixed-scales": _single(
        [1_000_000_000, 1_000_000_000, 0],
        1,
        Theme.SCALE,
        "one very narrow direction across a wide one",
    ),
    "prior-conflict": _single(
        [90, 8, 2], [2, 8, 90], Theme.SCALE, "a posterior far from prior and data"
    ),
    "wide-100": _single(_long_tail(100), 1, Theme.SIZE, "100 categories with a long tail"),
    "wide-1000": _single(_long_tail(1000), 1, Theme.SIZE, "1000 categories", on_request=True),
    "two-polls": NamedProblem(
        partial(DirichletMultinomial, _POLLS), Theme.EASY, "a simplex for each group"
    ),
}
