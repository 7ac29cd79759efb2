"""Refuse initial values that a named sampler would pass over."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from conjucheck.base.errors import InputError, UnsupportedError, listing
from conjucheck.core.abilities import StanModel
from conjucheck.core.problem import Problem
from conjucheck.sampling.settings import RunSettings

_PYMC_OPTIONS = ("initvals", "start", "start_sigma")


def validate_for_pymc(problem: Problem, settings: RunSettings, raw: bool = False) -> None:
    """Raise `InputError` unless PyMC would use each initial value.

    With `raw`, the sampler looks a variable up only under the name of its transformed value.
    """
    options = settings.flat_options()
    _refuse_replaced(options.get("init"), options.get("initvals"))
    idle = [name for name in ("init", "jitter_max_retries") if name in options]
    if (
        idle
        and settings.model is None
        and any(each.discrete for each in problem.posterior.variables)
    ):
        raise UnsupportedError(
            f"The option {idle[0]!r} does nothing on a problem with a discrete parameter. "
            "Leave it out."
        )
    for option in _PYMC_OPTIONS:
        if options.get(option) is None:
            continue
        model = settings.model_of(problem)
        names = [each.name for each in model.value_vars]
        variables = []
        if not raw and option != "start_sigma":
            variables = model.free_RVs
            names = [*(each.name for each in variables), *names]
        for start in _for_each_chain(option, options[option], settings.chains):
            if start is not None:
                keys = [key for key in _mapping(option, start) if key not in variables]
                _refuse_unknown(option, keys, dict.fromkeys(names), "The model")


def _refuse_replaced(init: object, initvals: object) -> None:
    if initvals is not None and init in ("advi", "advi+adapt_diag"):
        raise InputError(
            f"The option 'initvals' does nothing when 'init' is {init!r}, which finds its own "
            "starts. Leave one out."
        )
    is_several = isinstance(initvals, list | tuple) and len(initvals) > 1
    if is_several and init in ("advi_map", "map", "jitter+map"):
        raise InputError(
            f"When 'init' is {init!r}, all chains start from one search, which would use only the "
            "first of 'initvals'. Give a single dict."
        )


def for_stan(inits: object, stan: StanModel, parameters: Collection[str], chains: int) -> object:
    """Return initial values under the program's names, in a form that CmdStanPy takes."""
    found = []
    for start in _for_each_chain("inits", inits, chains):
        values = _mapping("inits", _read(start) if isinstance(start, str | os.PathLike) else start)
        renamed = {ours: own for ours, own in stan.names.items() if own in parameters}
        _refuse_unknown("inits", values, [*parameters, *renamed], "The Stan program")
        for ours, own in renamed.items():
            if ours in values and own in values:
                raise InputError(f"In 'inits', {ours!r} and {own!r} are the same. Give it once.")
        found.append({renamed.get(name, name): value for name, value in values.items()})
    return found[0] if len(found) == 1 else found


def _for_each_chain(option: str, given: object, chains: int) -> list[object]:
    if not isinstance(given, list | tuple):
        return [given]
    if len(given) != chains:
        raise InputError(
            f"The option {option!r} is a list of {len(given)}, and chains is {chains}. Give one "
            "dict for all the chains, or a list with one for each."
        )
    return list(given)


def _mapping(option: str, start: object) -> Mapping[Any, Any]:
    if not isinstance(start, Mapping):
        raise InputError(
            f"The option {option!r} holds {start!r:.40}. Give a dict from names to values."
        )
    return start


def _read(path: str | os.PathLike[str]) -> object:
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"The file {os.fspath(path)!r} in 'inits' cannot be read: {error}. Give a JSON file "
            "or a dict."
        ) from error


def _refuse_unknown(option: str, names: Iterable[Any], known: Collection[str], who: str) -> None:
    if unknown := [str(name) for name in names if name not in known]:
        raise InputError(
            f"{who} has no parameter {listing(unknown)}, so {option!r} cannot start it. Give "
            f"values only for what is sampled: {listing(known, 20)}."
        )
