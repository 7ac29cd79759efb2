"""Refuse an option that a sampler would not use, or a value that it cannot."""

import difflib
import inspect
from collections.abc import Callable, Collection, Mapping

from conjucheck.core.errors import InputError, listing
from conjucheck.sampling.option_table import MAY_BE_NONE, NEEDS, OPTIONS, OWN_STEP, WITHOUT_WARM_UP

_OURS = {"nuts_sampler": "sampler", "random_seed": "seed", "method": "sampler"}
_OUR_ARGUMENTS = ("draws", "chains", "seed")


def validate_named(sampler: str, tune: int | None, options: Mapping[str, object]) -> None:
    """Raise `InputError` unless the named sampler uses the warm-up and every option."""
    if tune is not None and sampler in WITHOUT_WARM_UP:
        raise InputError(f"The sampler {sampler!r} has no warm-up. Leave out tune.")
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
