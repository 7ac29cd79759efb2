"""The other Dirichlets that common faults turn the posterior into."""

from collections.abc import Iterator

import numpy as np

from conjucheck.analytic import Dirichlet
from conjucheck.core.errors import listing
from conjucheck.core.posterior import Floats, Suspect
from conjucheck.core.records import Cause
from conjucheck.core.rounding import Rounding
from conjucheck.families.dirichlet.posterior import DirichletTarget
from conjucheck.families.dirichlet.problem import DirichletMultinomial

# Only spares the full test to suspects that have no chance.
_HOPELESS_SD = 1.0
# An error of this size in the log density, or this much mass out of reach, can show in a run.
_VISIBLE_NOISE, _VISIBLE_MASS = 0.1, 0.005


def suspects(problem: DirichletMultinomial, values: Floats) -> Iterator[Suspect]:
    """Yield each explanation whose Dirichlet is near the one fitted to the draws."""
    rows = values.reshape(-1, values.shape[2])
    mean, variance = rows.mean(axis=0), rows.var(axis=0)
    with np.errstate(all="ignore"):
        candidates = [
            *((0, *each) for each in _fixed(problem)),
            *((1, *each) for each in _fitted(problem, mean, variance)),
        ]
    seen, exact = set(), problem.posterior.alpha.tobytes()
    for fitted, name, text, shapes in candidates:
        usable = np.all((shapes > 1e-6) & (shapes < 1e15))
        if usable and (name, key := shapes.tobytes()) not in seen and key != exact:
            seen.add((name, key))
            law = Dirichlet(shapes, problem.labels)
            if np.all(np.abs(mean - law.mean) < _HOPELESS_SD * law.sd):
                yield Suspect(
                    Cause(name, f"These draws match {text}"), DirichletTarget(law), fitted
                )


def float32_cause(problem: DirichletMultinomial, values: Floats) -> tuple[Cause, ...]:
    """Blame single precision, if the draws were made in it and the problem is beyond it."""
    law, single = problem.posterior, np.finfo(np.float32)
    rows = values.reshape(-1, values.shape[2])[:: max(values[:, :, 0].size // 200, 1)]
    with np.errstate(all="ignore"):
        coordinates = problem.from_simplex(rows)
        in_single = Rounding.of(values).single or np.allclose(
            coordinates, coordinates.astype(np.float32), rtol=0, atol=1e-13
        )
    noise = float(single.eps * -(law.alpha @ np.log(law.mean)))
    lost = float(np.max(law.marginals.cdf(float(single.tiny))))
    if in_single and noise > _VISIBLE_NOISE:
        why = f"this problem's log density has rounding errors of about {noise:.2g}"
    elif in_single and lost > _VISIBLE_MASS:
        why = f"{lost:.0%} of one share's mass lies below the smallest number"
    else:
        return ()
    return (Cause("float32", f"The draws were made in float32, where {why}. Sample in float64."),)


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
