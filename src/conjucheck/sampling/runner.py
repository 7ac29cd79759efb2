"""What the code for a named sampler provides, and how it learns the sampler's options."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Literal, NamedTuple, get_args, get_origin

from conjucheck.core.problem import Problem
from conjucheck.sampling.settings import Fit, RunSettings

type Options = Mapping[str, object]


class Runner(NamedTuple):
    """One library's sampler.

    Attributes
    ----------
    fit : callable
        Samples.
    options : callable
        Given the user's options, returns all that the sampler would then use, with their defaults.
    validate : callable, optional
        Raises `InputError` for settings that this library alone would pass over.
    """

    fit: Callable[[Problem, RunSettings], Fit]
    options: Callable[[Options], Options]
    validate: Callable[[Problem, RunSettings], object] | None = None


class Choices(tuple[str, ...]):
    """Stands for the default of an option whose annotation lists all its values."""


def options_of(*sources: Callable[..., object], without: Collection[str] = ()) -> dict[str, object]:
    """Return the optional parameters of functions, or of classes and their bases, with defaults."""
    found: dict[str, object] = {}
    for source in sources:
        for function in source.__mro__[:-1] if isinstance(source, type) else [source]:
            constructor = vars(function).get("__init__", function)
            for name, each in inspect.signature(constructor).parameters.items():
                if each.default is each.empty or name in without:
                    continue
                is_listed = get_origin(each.annotation) is Literal
                default = Choices(get_args(each.annotation)) if is_listed else each.default
                found.setdefault(name, default)
    return found
