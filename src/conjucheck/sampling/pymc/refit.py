"""Call nutpie directly, so that it compiles once for all models that differ only in their data."""

import json
import re
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pymc as pm

from conjucheck.core.variables import Variable
from conjucheck.frontends.pymc.fingerprint import data_of, fingerprint, remembered
from conjucheck.frontends.pymc.starts import JitteredStarts
from conjucheck.sampling.runner import Options, options_of
from conjucheck.sampling.settings import Fit, RunSettings

if TYPE_CHECKING:
    from nutpie.compile_pymc import CompiledPyMCModel

# These mean the same to nutpie as to pm.sample. Any other option has to go through PyMC.
OPTIONS = {"cores", "target_accept", "adaptation", "maxdepth"}
_COMPILED: dict[Hashable, "CompiledPyMCModel"] = {}


def nutpie_settings(given: Options) -> dict[str, object]:
    """Return nutpie's settings with their defaults, where it shows them.

    They have no signature. So it is asked about each name that it shows, documents, or is given.
    """
    import nutpie

    settings = nutpie._lib.PyNutsSettings.Diag(0)
    defaults = dict(_leaves(settings.as_dict()["settings"]))
    documented = re.findall(r"(\w+) ?:", nutpie.sample.__doc__ or "")
    found = {"adaptation": options_of(nutpie.sample)["adaptation"]}
    for name in map(str, (*defaults, *documented, *given)):
        if name.startswith(("num_", "store_", "seed")):  # ours, or about the form of the result
            continue
        try:
            settings.update({name: None})
        except AttributeError:
            continue
        except (TypeError, ValueError):  # it knows the name
            pass
        found[name] = defaults.get(name)
    return found


def _leaves(tree: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value)
        else:
            yield name, value


def refit(
    model: pm.Model, variables: Sequence[Variable], settings: RunSettings, token: str | None = None
) -> Fit:
    """Sample the variables, with the code of any model that differs only in ``pm.Data``.

    Models with the same `token` are known to be such, and their graphs are not compared.
    """
    import nutpie

    make = partial(_compiled, model, variables)
    compiled = make() if token is None else remembered(_COMPILED, token, make)
    used = {each.name for each in compiled.shared_var_keys}
    data = {each.name: each.get_value() for each in data_of(model) if each.name in used}
    started = time.perf_counter()
    tree = nutpie.sample(
        compiled.with_data(**data),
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
    """Return the compiled code of any equal model, with the starts of this one."""
    import nutpie

    starts = JitteredStarts(model)
    traced = model.unobserved_value_vars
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
    return replace(remembered(_COMPILED, key, make), initial_point_func=starts)
