"""The options that say how to sample and to judge."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from conjucheck.base.errors import InputError
from conjucheck.cli import parsing
from conjucheck.sampling.registry import SAMPLER_NAMES

SAMPLER_HELP = f"{', '.join(SAMPLER_NAMES)}, or module:function."
CiProb = Annotated[float, Option(help="The probability of the intervals.")]
FalseAlarm = Annotated[float, Option(help="How often a correct sampler may fail.")]
Tolerance = Annotated[
    float | None,
    Option(help="Allow errors of this size, such as 0.1 for 0.1 sd in a mean and 10% in an sd."),
]
SamplerOptions = Annotated[
    list[str] | None, Option("--option", metavar="NAME=VALUE", help="Passed on to the sampler.")
]


@dataclass(frozen=True)
class RunOptions:
    """The size and seed of a run."""

    draws: Annotated[int, Option(help="Draws in each chain.")] = 1000
    tune: Annotated[int | None, Option(help="Warm-up draws (default: the sampler's).")] = None
    chains: Annotated[int, Option(help="The number of chains.")] = 4
    seed: Annotated[int | None, Option(help="Makes the run repeatable (default: fresh).")] = None


def passed_on(texts: list[str] | None, function: Callable[..., Any]) -> dict[str, Any]:
    """Return the ``--option`` values, none of which may be one of the function's own settings."""
    options: dict[str, Any] = {}
    for name, value in map(parsing.setting, texts or ()):
        if name in options:
            raise InputError(f"--option {name} is given twice. Give it once.")
        options[name] = value
    if ours := sorted(options.keys() & inspect.signature(function).parameters.keys()):
        raise InputError(
            f"--option {ours[0]} is not the sampler's to take. See --help for its flag."
        )
    return options
