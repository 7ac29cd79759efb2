"""Refuse an option that a sampler would not use, or a value that it cannot."""

import difflib
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from conjucheck.base.errors import InputError, listing
from conjucheck.core.problem import Problem
from conjucheck.sampling import stan_runs, starting_values
from conjucheck.sampling.option_table import (
    FOR_WARM_UP,
    MAY_BE_NONE,
    NEEDS,
    OPTIONS,
    OWN_STEP,
    STAN_LEAST_WARM_UP,
    STAN_PHASES,
    STAN_WARM_UP,
    WITHOUT_WARM_UP,
)
from conjucheck.sampling.settings import RunSettings

_OURS = {"nuts_sampler": "sampler", "random_seed": "seed", "method": "sampler"}
_OUR_ARGUMENTS = ("draws", "chains", "seed")


def validate_named(sampler: str, tune: int | None, options: Mapping[str, object]) -> None:
    """Raise `InputError` unless the named sampler uses the warm-up and every option."""
    if tune is not None and sampler in WITHOUT_WARM_UP:
        raise InputError(f"The sampler {sampler!r} has no warm-up. Leave out tune.")
    if tune == 0 and sampler == "blackjax":
        raise InputError("The sampler 'blackjax' cannot run without a warm-up. Give tune above 0.")
    who, rules, given = f"The sampler {sampler!r}", OPTIONS[sampler], dict(options)
    if given.get("step") is not None:
        if sampler != "pymc":
            raise InputError(f"Your own 'step' replaces {sampler!r}. Use it with sampler='pymc'.")
        who, rules = "With your own 'step', the sampler", OWN_STEP
    if "nuts" in rules and isinstance(nested := given.get("nuts"), Mapping):
        if twice := nested.keys() & given.keys():
            raise InputError(f"The option {listing(twice)} is also in 'nuts'. Give it once.")
        given |= nested
    if "maxdepth" in rules and {"maxdepth", "max_treedepth"} <= given.keys():
        raise InputError("'maxdepth' and 'max_treedepth' are the same option. Give it once.")
    for name, value in given.items():
        if name in _OURS:
            raise InputError(f"The option {name!r} would hide what ran. Use {_OURS[name]!r}.")
        if name not in rules:
            others = [other for other in OPTIONS if name in OPTIONS[other] and other != sampler]
            where = f" It is an option of {listing(others, 20)}." if others else ""
            raise InputError(_not_taken(who, name, rules) + where)
        if not (rules[name].holds(value) or (value is None and name in MAY_BE_NONE)):
            raise InputError(f"The option {name!r} is {value!r}. Give {rules[name].wanted}.")
    for name in given.keys() & NEEDS.keys():
        other, default, rule = NEEDS[name]
        if not rule.holds(given.get(other, default)):
            raise InputError(f"The option {name!r} does nothing unless {other!r} is {rule.wanted}.")
    _refuse_replaced_starts(given.get("init"), given.get("initvals"))
    if tune == 0:
        _refuse_adaptation(given)
    if sampler == "stan":
        _validate_stan_phases(STAN_WARM_UP if tune is None else tune, given)


def _refuse_replaced_starts(init: object, initvals: object) -> None:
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


def _refuse_adaptation(given: Mapping[str, object]) -> None:
    for name, value in given.items():
        # A switch that turns adaptation off asks for just what happens.
        is_off = isinstance(value, bool | np.bool_) and not value and name.startswith("adapt_")
        describes_matrix = name == "dense_mass" and "inverse_mass_matrix" in given
        if name in FOR_WARM_UP and not is_off and not describes_matrix:
            raise InputError(
                f"The option {name!r} acts only during the warm-up, and tune is 0. Leave it out, "
                "or give tune above 0."
            )


def _validate_stan_phases(tune: int, given: Mapping[str, Any]) -> None:
    """Stan drops the settings of a metric that it cannot estimate, and only prints a warning."""
    phases = [name for name in STAN_PHASES if name in given]
    is_unit = given.get("metric") == "unit_e"
    if phases and is_unit:
        raise InputError(
            f"The option {phases[0]!r} does nothing when 'metric' is 'unit_e'. Leave one out."
        )
    asked = [name for name in (*phases, "metric") if name in given]
    if asked and not is_unit and tune < STAN_LEAST_WARM_UP:
        raise InputError(
            f"The option {asked[0]!r} does nothing when tune is {tune}, since Stan then estimates "
            f"no metric. Leave it out, or give tune of {STAN_LEAST_WARM_UP} or more."
        )
    lengths = {name: given.get(name, default) for name, default in STAN_PHASES.items()}
    if phases and sum(lengths.values()) > tune:
        each = ", ".join(f"{name}={length}" for name, length in lengths.items())
        raise InputError(
            f"The phases {each} take {sum(lengths.values())} steps, and tune is {tune}, so Stan "
            "would use lengths of its own. Shorten them, or raise tune."
        )


def validate_starts(problem: Problem, sampler: str, settings: RunSettings) -> None:
    """Raise `InputError` unless the named sampler would use every initial value."""
    if sampler == "stan":
        stan_runs.initial_values(problem, settings)
    else:
        starting_values.validate_for_pymc(problem, sampler, settings)


def validate_call(
    sampler: str, function: Callable[..., object], tune: int | None, options: Mapping[str, object]
) -> None:
    """Raise `InputError` unless the user's function takes these settings and needs no others."""
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except ValueError:  # a compiled function may not say what it takes
        return
    given = {**options, **({} if tune is None else {"tune": tune})}
    parameters = signature.parameters.values()
    if all(each.kind != each.VAR_KEYWORD for each in parameters):
        taken = [each.name for each in parameters if each.name not in _OUR_ARGUMENTS][1:]
        for name in given.keys() - taken:
            raise InputError(_not_taken(f"The sampler {sampler}", name, taken))
    try:
        signature.bind(None, **dict.fromkeys(_OUR_ARGUMENTS) | given)
    except TypeError as error:
        raise InputError(
            f"The sampler {sampler} cannot be called: {error}. It gets the problem, and then "
            "draws, chains, seed and your options by name."
        ) from None


def _not_taken(who: str, name: str, taken: Collection[str]) -> str:
    nearest = difflib.get_close_matches(str(name), taken, n=1)
    remedy = f"It takes {listing(sorted(taken), len(taken))}." if taken else "It takes no options."
    return f"{who} has no option {name!r}. {f'Did you mean {nearest[0]!r}?' if nearest else remedy}"
