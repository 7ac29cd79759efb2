"""Refuse initial values that a named sampler would pass over."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from conjucheck.base.errors import InputError, listing
from conjucheck.core.abilities import HasModel, StanModel, require
from conjucheck.core.problem import Problem
from conjucheck.sampling.settings import RunSettings

_PYMC_OPTIONS = ("initvals", "start", "start_sigma")


def validate_for_pymc(problem: Problem, sampler: str, settings: RunSettings) -> None:
    """Raise `InputError` unless each initial value belongs to a free variable of the model."""
    options = {**settings.options, **settings.options.get("nuts", {})}
    for option in _PYMC_OPTIONS:
        if options.get(option) is None:
            continue
        model = require(problem, HasModel).model() if settings.model is None else settings.model
        # These two look a variable up only under the name of its transformed value.
        names = [each.name for each in model.value_vars]
        variables = []
        if sampler != "smc" and option != "start_sigma":
            variables = model.free_RVs
            names = [*(each.name for each in variables), *names]
        for start in _for_each_chain(option, options[option], settings.chains):
            if start is not None:
                keys = [key for key in _mapping(option, start) if key not in variables]
                _refuse_unknown(option, keys, dict.fromkeys(names), "The model")


def for_stan(inits: Any, stan: StanModel, parameters: Collection[str], chains: int) -> Any:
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


def _for_each_chain(option: str, given: Any, chains: int) -> list[Any]:
    if isinstance(given, Mapping):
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
