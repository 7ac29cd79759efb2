"""Fit the Dirichlet-multinomial model to given data, compiling as seldom as the sampler allows."""

import json
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.models.dirichlet_multinomial import dirichlet_multinomial
from conjucheck.models.samplers import SAMPLERS, Fit, Request

# These mean the same to nutpie as to pm.sample. Any other option has to go through PyMC.
_NUTPIE_OPTIONS = {"cores", "target_accept", "adaptation", "maxdepth"}


def fit_counts(
    counts: ArrayLike, prior: ArrayLike, labels: Sequence[str], sampler: str, request: Request
) -> Fit:
    """Sample the model. nutpie compiles once for each number of categories."""
    if sampler != "nutpie" or not set(request.options) <= _NUTPIE_OPTIONS:
        return SAMPLERS[sampler](dirichlet_multinomial(counts, prior, labels), request)
    import nutpie

    compiled = _compiled(len(labels)).with_data(counts=counts, prior=prior)
    started = time.perf_counter()
    data = nutpie.sample(
        compiled,
        draws=request.draws,
        tune=1 if request.tune == 0 else request.tune,  # nutpie panics at 0
        chains=request.chains,
        seed=request.seed,
        save_warmup=False,
        progress_bar=request.progress,
        **request.options,
    )
    seconds = time.perf_counter() - started
    data["posterior"] = data.posterior.to_dataset().assign_coords(category=list(labels))
    settings = json.loads(data.sample_stats.attrs["inference_library_settings"])["settings"]
    return Fit(data, seconds, settings["num_tune"])


@lru_cache(maxsize=16)
def _compiled(categories: int) -> Any:
    import nutpie

    ones = np.ones(categories)
    model = dirichlet_multinomial(ones, ones, [str(index) for index in range(categories)])
    return nutpie.compile_pymc_model(model, freeze_model=False)
