"""Deliberately wrong set-ups that really run through PyMC."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from numpy.typing import NDArray

from conjucheck.models.dirichlet_multinomial import dirichlet_multinomial
from conjucheck.models.refit import fit_counts
from conjucheck.models.samplers import SAMPLERS, Fit, Request

type Floats = NDArray[np.float64]

# Raising a density to this power makes it about 5% narrower.
_TEMPERING = 1.11


def fit_fault(
    fault: str, counts: Floats, prior: Floats, labels: Sequence[str], sampler: str, request: Request
) -> Fit:
    """Sample the problem with one thing wrong."""

    def fit(y: Floats = counts, alpha: Floats = prior, **changes: Any) -> Fit:
        return fit_counts(y, alpha, labels, sampler, replace(request, **changes))

    def fit_with_term(weights: Floats | float) -> Fit:
        with dirichlet_multinomial(counts, prior, labels) as model:
            pm.Potential("fault", (weights * pm.math.log(model["theta"])).sum())
        return SAMPLERS[sampler](model, request)

    def with_warm_up() -> Fit:
        whole = fit(options={**request.options, "discard_tuned_samples": False})
        return _joined([whole.data.warmup_posterior, whole.data.posterior], "draw", whole)

    def with_stray() -> Fit:
        right, stray = fit(chains=request.chains - 1), fit(_miscounted(counts, prior, 8), chains=1)
        return _joined([right.data.posterior, stray.data.posterior], "chain", right, stray)

    def with_one_seed() -> Fit:
        fits = [fit(chains=1) for _ in range(request.chains)]
        return _joined([each.data.posterior for each in fits], "chain", *fits)

    shapes, swap = counts + prior, np.arange(len(counts))
    swap[[shapes.argmin(), shapes.argmax()]] = shapes.argmax(), shapes.argmin()
    return {
        "prior-ignored": lambda: fit(alpha=np.ones_like(prior)),
        "data-ignored": lambda: fit(np.zeros_like(counts)),
        "data-counted-twice": lambda: fit(2 * counts),
        "count-wrong": lambda: fit(_miscounted(counts, prior, 0.5)),
        "categories-permuted": lambda: fit(counts[swap], prior[swap]),
        # The simplex transform's log Jacobian is the sum of log(theta), up to a constant.
        "jacobian-dropped": lambda: fit_with_term(-1.0),
        "jacobian-doubled": lambda: fit_with_term(1.0),
        "too-narrow": lambda: fit_with_term(shapes * (_TEMPERING - 1)),
        "too-wide": lambda: fit_with_term(shapes * (1 / _TEMPERING - 1)),
        "repeated-chain": with_one_seed,
        "stray-chain": with_stray,
        "warm-up-left-in": with_warm_up,
    }[fault]()


def _miscounted(counts: Floats, prior: Floats, size: float) -> Floats:
    """Raise the smallest count by about `size` of its sd."""
    shapes = counts + prior
    wrong = counts.copy()
    wrong[shapes.argmin()] += np.ceil(size * np.sqrt(shapes.min()))
    return wrong


def _joined(groups: list[Any], dim: str, *fits: Fit) -> Fit:
    theta = xr.concat([group["theta"].drop_vars(dim) for group in groups], dim)
    return Fit({"theta": theta}, sum(fit.sampling_seconds for fit in fits), fits[0].tune)
