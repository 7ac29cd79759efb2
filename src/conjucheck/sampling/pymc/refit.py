"""Fit a family's model to given data, compiling as seldom as the sampler allows."""

import json
import time
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pymc as pm

from conjucheck.core.variables import Variable
from conjucheck.frontends.pymc.fingerprint import data_of, fingerprint, remembered
from conjucheck.frontends.pymc.starts import JitteredStarts
from conjucheck.sampling.pymc.samplers import SAMPLERS
from conjucheck.sampling.settings import Fit, RunSettings

if TYPE_CHECKING:
    from nutpie.compile_pymc import CompiledPyMCModel

# These mean the same to nutpie as to pm.sample. Any other option has to go through PyMC.
_NUTPIE_OPTIONS = {"cores", "target_accept", "adaptation", "maxdepth"}
_COMPILED: dict[Hashable, "CompiledPyMCModel"] = {}


def refit(
    model: pm.Model, variables: Sequence[Variable], sampler: str, settings: RunSettings
) -> Fit:
    """Sample the variables. nutpie compiles once for all models that differ only in ``pm.Data``."""
    if sampler != "nutpie" or not set(settings.options) <= _NUTPIE_OPTIONS:
        return SAMPLERS[sampler](model, settings)
    import nutpie

    compiled = _compiled(model, variables)
    started = time.perf_counter()
    tree = nutpie.sample(
        compiled,
        draws=settings.draws,
        tune=1 if settings.tune == 0 else settings.tune,  # nutpie panics at 0
        chains=settings.chains,
        seed=settings.seed,
        save_warmup=False,
        progress_bar=settings.progress,
        **settings.options,
    )
    seconds = time.perf_counter() - started
    # The labels are still those of the model that it was compiled with.
    posterior = tree.posterior.to_dataset()
    dims = set(posterior.coords) - {"chain", "draw"}
    labels = {dim: list(model.coords[dim]) for dim in dims if model.coords.get(dim)}
    tree["posterior"] = posterior.drop_vars(dims).assign_coords(labels)
    used = json.loads(tree.sample_stats.attrs["inference_library_settings"])["settings"]
    return Fit(tree, seconds, used["num_tune"])


def _compiled(model: pm.Model, variables: Sequence[Variable]) -> "CompiledPyMCModel":
    """Return the compiled code of any equal model, with the data and the starts of this one."""
    import nutpie

    starts, traced = JitteredStarts(model), model.unobserved_value_vars
    # The density, and not the random variables, since it shows what a CustomDist's functions do.
    graphs = [model.logp(), *traced, *model.dim_lengths.values()]
    key = (
        fingerprint(graphs, model),
        tuple(each.name for each in traced),
        starts.shapes,  # the value of a pm.Data can set a shape
        tuple((each.name, each.shape) for each in variables),
        tuple((name, tuple(dims)) for name, dims in model.named_vars_to_dims.items()),
        model.check_bounds,
    )
    names = [each.name for each in variables]
    make = partial(nutpie.compile_pymc_model, model, var_names=names, freeze_model=False)
    compiled = remembered(_COMPILED, key, make)
    used = {each.name for each in compiled.shared_var_keys}
    data = {each.name: each.get_value() for each in data_of(model) if each.name in used}
    return replace(compiled.with_data(**data), initial_point_func=starts)
