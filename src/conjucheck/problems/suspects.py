"""The other Dirichlets that common faults turn the posterior into."""

from collections.abc import Iterator

import numpy as np

from conjucheck.analytic import Dirichlet
from conjucheck.errors import listing
from conjucheck.problems.dirichlet_multinomial import DirichletMultinomial
from conjucheck.result import Cause
from conjucheck.target import Floats

# Only spares the full test to suspects that have no chance.
_HOPELESS_SD = 1.0


def suspects(problem: DirichletMultinomial, values: Floats) -> Iterator[tuple[Cause, Dirichlet]]:
    """Yield each explanation whose Dirichlet is near the one fitted to the draws."""
    rows = values.reshape(-1, values.shape[2])
    mean, variance = rows.mean(axis=0), rows.var(axis=0)
    with np.errstate(all="ignore"):
        candidates = [*_fixed(problem), *_fitted(problem, mean, variance)]
    for name, text, shapes in candidates:
        usable = np.all((shapes > 1e-6) & (shapes < 1e15))
        if usable and not np.array_equal(shapes, problem.posterior.alpha):
            law = Dirichlet(shapes, problem.labels)
            if np.all(np.abs(mean - law.mean) < _HOPELESS_SD * law.sd):
                yield Cause(name, f"These draws match {text}"), law


def _fixed(problem: DirichletMultinomial) -> list[tuple[str, str, Floats]]:
    counts, prior, shapes = problem.counts * 1.0, problem.prior.alpha, problem.posterior.alpha
    return [
        ("prior-ignored", "Dirichlet(counts + 1): was the prior left out?", counts + 1),
        ("prior-ignored", "Dirichlet(counts): was the prior left out?", counts),
        ("data-ignored", "the prior: were the data left out?", prior),
        (
            "data-counted-twice",
            "Dirichlet(prior + 2 counts): were the data counted twice?",
            shapes + counts,
        ),
        (
            "jacobian-dropped",
            "Dirichlet(prior + counts - 1): was the transform's Jacobian dropped?",
            shapes - 1,
        ),
        (
            "jacobian-doubled",
            "Dirichlet(prior + counts + 1): was the transform's Jacobian counted twice?",
            shapes + 1,
        ),
    ]


def _fitted(
    problem: DirichletMultinomial, mean: Floats, variance: Floats
) -> Iterator[tuple[str, str, Floats]]:
    exact, labels = problem.posterior, problem.labels
    # By moments, each category weighted by how well its variance is known.
    weights = 1 / (np.asarray(exact.marginals.excess_kurtosis) + 2)
    total = 1 / np.average(variance / (mean * (1 - mean)), weights=weights) - 1
    ratio = np.sqrt((exact.concentration + 1) / (total + 1))
    if abs(ratio - 1) > 0.01:
        side = "wide" if ratio > 1 else "narrow"
        yield (
            f"too-{side}",
            f"a Dirichlet with the right means that is {abs(ratio - 1):.0%} too {side}: is the "
            "transition wrong, or the density tempered?",
            exact.mean * total,
        )
    for base, added in ((exact.alpha, 0.0), (problem.counts * 1.0, problem.prior.alpha)):
        permuted = np.empty_like(base)
        permuted[np.argsort(mean * exact.concentration - added)] = np.sort(base)
        moved = [labels[index] for index in np.flatnonzero(permuted != base)]
        text = f"the posterior with {listing(moved, 4)} exchanged: are the categories permuted?"
        yield "categories-permuted", text, permuted + added
    # A wrong count moves its own share against all the others, which keep their ratios.
    drift = np.log(mean / exact.mean)
    index = int(np.argmax(np.abs(drift - np.median(drift)) * np.sqrt(exact.alpha)))
    for suspect in range(2) if len(labels) == 2 else [index]:
        rest = exact.concentration - exact.alpha[suspect]
        change = np.rint(rest * mean[suspect] / (1 - mean[suspect]) - exact.alpha[suspect])
        was = problem.counts[suspect]
        if was + change >= 0:
            yield (
                "count-wrong",
                f"a count of about {was + change:,.0f} for {labels[suspect]}, not {was:,}: "
                "did the sampler get the same data?",
                exact.alpha + change * np.eye(1, len(labels), suspect)[0],
            )
