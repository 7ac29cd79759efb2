"""The other Dirichlets that common faults turn the posterior into."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import listing
from conjucheck.core import faults
from conjucheck.core.faults import Fault
from conjucheck.families.dirichlet.posterior import DirichletPosterior, DirichletRows

COUNT_WRONG = Fault("count-wrong", "did the sampler get the same data?")
PERMUTED = Fault("categories-permuted", "are the categories permuted?")


class _Counted(Protocol):
    prior: DirichletPosterior | DirichletRows
    posterior: DirichletPosterior | DirichletRows

    @property
    def counts(self) -> np.ndarray: ...
    def with_shapes(self, alpha: Floats) -> DirichletPosterior | DirichletRows: ...
    def with_data(self, counts: np.ndarray, prior: object) -> object: ...


def faults_of(problem: _Counted, values: Floats | None) -> Iterator[Fault]:
    """Yield the faults as they are run on purpose or, given values, as those suggest them."""
    counts, prior, shapes = problem.counts, problem.prior.alpha, problem.posterior.alpha

    def fault(
        kind: Fault,
        formula: str,
        alpha: Floats,
        needs: str = "",
        data: tuple[Floats, Floats] | None = None,
    ) -> Fault:
        usable = np.all((alpha > 1e-6) & (alpha < 1e15)) and not np.array_equal(alpha, shapes)
        wrong = partial(problem.with_data, *data) if data else None
        return kind.implying(formula, problem.with_shapes(alpha) if usable else None, needs, wrong)

    flat = counts, np.ones_like(prior)
    yield fault(
        faults.PRIOR_IGNORED,
        "Dirichlet(counts + 1)",
        counts + 1.0,
        "a prior that is not flat",
        flat,
    )
    yield fault(faults.PRIOR_IGNORED, "Dirichlet(counts)", counts * 1.0)
    yield fault(faults.DATA_IGNORED, "the prior", prior, "some data", (0 * counts, prior))
    twice = 2 * counts, prior
    yield fault(
        faults.DATA_COUNTED_TWICE,
        "Dirichlet(prior + 2 counts)",
        shapes + counts,
        "some data",
        twice,
    )
    proper = "count + prior above 1 in every category"
    yield fault(faults.JACOBIAN_DROPPED, "Dirichlet(prior + counts - 1)", shapes - 1, proper)
    yield fault(faults.JACOBIAN_DOUBLED, "Dirichlet(prior + counts + 1)", shapes + 1)
    if values is None:
        wrong = counts.copy()
        wrong.flat[shapes.argmin()] += np.ceil(np.sqrt(shapes.min()) / 2)  # about half an sd
        yield fault(COUNT_WRONG, "a larger count", wrong + prior, data=(wrong, prior))
        totals = np.atleast_2d(shapes).sum(axis=0)
        swap = np.arange(len(totals))
        swap[[totals.argmin(), totals.argmax()]] = totals.argmax(), totals.argmin()
        swapped = counts[..., swap], prior[..., swap]
        yield fault(PERMUTED, "an exchange", shapes[..., swap], "categories that differ", swapped)
        return
    with np.errstate(all="ignore"):
        fitted = list(_fitted(problem, values))
    distinct = {(kind.name, alpha.tobytes()): (kind, text, alpha) for kind, text, alpha in fitted}
    yield from (replace(fault(*each), fitted=1) for each in distinct.values())


def _fitted(problem: _Counted, values: Floats) -> Iterator[tuple[Fault, str, Floats]]:
    exact, counts = problem.posterior, problem.counts
    alpha = exact.alpha
    total = alpha.sum(axis=-1, keepdims=True)
    mean, variance = (f(values, axis=(0, 1)).reshape(alpha.shape) for f in (np.mean, np.var))
    # By moments, each category weighted by how well its variance is known.
    weights = 1 / (np.reshape(exact.marginals.excess_kurtosis, alpha.shape) + 2)
    ratio = np.sqrt(np.average(variance / (mean * (1 - mean)) * (total + 1), weights=weights))
    if abs(ratio - 1) > 0.01:
        kind, side = (faults.TOO_WIDE, "wide") if ratio > 1 else (faults.TOO_NARROW, "narrow")
        text = f"a Dirichlet with the right means that is {abs(ratio - 1):.0%} too {side}"
        yield kind, text, exact.mean * ((total + 1) / ratio**2 - 1)
    for base, added in ((alpha, 0.0), (counts * 1.0, problem.prior.alpha)):
        permuted = np.empty_like(base)
        np.put_along_axis(permuted, np.argsort(mean * total - added), np.sort(base), axis=-1)
        moved = [exact.labels[index] for index in np.flatnonzero(permuted != base)]
        yield PERMUTED, f"the posterior with {listing(moved, 4)} exchanged", permuted + added
    # A wrong count moves its own share against all the others, which keep their ratios.
    drift = np.log(mean / exact.mean)
    index = int(np.argmax(np.abs(drift - np.median(drift, -1, keepdims=True)) * np.sqrt(alpha)))
    changes = np.rint((total - alpha) * mean / (1 - mean) - alpha)
    # Of two categories, either may be the one.
    for suspect in (index, index ^ 1) if alpha.shape[-1] == 2 else [index]:
        was = counts.flat[suspect]
        wrong = alpha.copy()
        wrong.flat[suspect] += changes.flat[suspect]
        if (count := was + changes.flat[suspect]) >= 0:
            text = f"a count of about {count:,.0f} for {exact.labels[suspect]}, not {was:,}"
            yield COUNT_WRONG, text, wrong
