"""The objects in which samplers keep their draws. They are known by their attributes.

Their libraries are optional, and share no type, so the objects are `Any`.
"""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from conjucheck.base.arrays import Floats, as_numbers
from conjucheck.base.errors import InputError, listing
from conjucheck.core.draws import Draws
from conjucheck.inputs.draws.arrays import as_floats, flat_draws
from conjucheck.inputs.draws.bookkeeping import Columns
from conjucheck.inputs.draws.chains import counted
from conjucheck.inputs.draws.frames import frame_chains
from conjucheck.inputs.draws.groups import group_chains
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.weights import weighted


def sampler_chains(source: Any, wanted: Selection) -> list[Draws] | None:
    """Read a run of NumPyro, CmdStanPy, stanli, emcee, zeus or dynesty, or else return None."""
    if hasattr(source, "get_samples") and hasattr(source, "get_extra_fields"):
        return _numpyro(source, wanted)
    if type(source).__name__ == "CmdStanMCMC":
        # ArviZ's converter cannot hold a variable named chain or draw.
        return frame_chains(source.draws_pd(), wanted, is_plain=False)
    if type(source).__module__ == "stanli" and hasattr(source, "sampler_stats"):
        return group_chains(stanli_arrays(source), wanted)
    if hasattr(source, "get_chain"):
        return _ensemble(source, wanted)
    if hasattr(source, "run_nested"):
        return sampler_chains(source.results, wanted)
    if hasattr(source, "logwt") and hasattr(source, "samples_u"):
        return point_chains(as_floats(source.samples)[None], wanted, {"logwt": source.logwt})
    return None


def stanli_arrays(fit: Any) -> dict[str, Floats]:
    """Return the variables of a run of stanli, and its statistics, by chain and draw."""
    size = fit.n_chains, fit.n_draws
    statistics = {name: fit[name].reshape(size) for name in ("lp__", "divergent__", "n_leapfrog__")}
    return {name: fit.draws(name) for name in fit.variables} | statistics


def _numpyro(mcmc: Any, wanted: Selection) -> list[Draws]:
    from arviz_base import from_numpyro

    if mcmc.last_state is None:
        raise InputError("This MCMC object has no draws yet. Call its method run first.")
    samples = mcmc.get_samples(group_by_chain=True)
    if isinstance(samples, Mapping):
        # ArviZ's lazy import of NumPyro can leave out this submodule, which its converter needs.
        infer: Any = import_module("numpyro.infer")
        infer.initialization = import_module("numpyro.infer.initialization")
        return group_chains(from_numpyro(mcmc), wanted)
    # A potential function of one array has no names for ArviZ to go by.
    points = as_floats(samples).reshape(*samples.shape[:2], -1)
    return point_chains(points, wanted, mcmc.get_extra_fields(group_by_chain=True))


def _ensemble(sampler: Any, wanted: Selection) -> list[Draws]:
    if not sampler.iteration:
        raise InputError("This sampler has no draws yet. Call its method run_mcmc first.")
    points = as_floats(sampler.get_chain()).swapaxes(0, 1)
    walkers, steps, _ = points.shape
    weights = as_numbers(wanted.log_weights)
    # Weights that were worked out from the sampler's own chain have the step first.
    if weights.shape == (steps * walkers,) or weights.shape == (steps, walkers) != (walkers, steps):
        if weights.ndim == 1 and type(sampler).__module__.startswith("zeus"):
            weights = weights.reshape(walkers, steps).T  # zeus flattens walker by walker
        wanted = replace(wanted, log_weights=weights.reshape(steps, walkers).T)
    statistics = (
        {"lp": as_floats(sampler.get_log_prob()).T} if hasattr(sampler, "get_log_prob") else {}
    )
    if names := getattr(sampler, "parameter_names", None):
        return _named_chains(points, names, wanted, statistics)
    return point_chains(points, wanted, statistics)


def point_chains(points: Floats, wanted: Selection, statistics: Columns) -> list[Draws]:
    """Read (chain, draw, coordinate) points, whose coordinates `var_name` may call V1, V2, ..."""
    if wanted.is_renamed:
        names = {f"V{at + 1}": at for at in range(points.shape[2])}
        return _named_chains(points, names, wanted, statistics)
    draws = replace(flat_draws(points, wanted.variables), bare=False)
    if len(wanted.variables) > 1:
        every = listing(label for each in wanted.variables for label in each.labels)
        draws = draws.noting(f"The draws have no names, so their columns were taken as {every}.")
    return counted(weighted(draws, statistics, wanted), statistics, wanted.discard)


def _named_chains(
    points: Floats, names: Mapping[str, int | list[int]], wanted: Selection, statistics: Columns
) -> list[Draws]:
    from arviz_base import from_dict

    groups = {"posterior": {name: points[..., at] for name, at in names.items()}}
    if statistics:
        shape = points.shape[:2]
        groups["sample_stats"] = {name: np.reshape(statistics[name], shape) for name in statistics}
    tree = from_dict(groups, sample_dims=["chain", "draw"], check_conventions=False)
    return group_chains(tree, wanted)
