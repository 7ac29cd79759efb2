"""The named samplers, and the settings they accept. Nothing here loads PyMC."""

import os
import pkgutil
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from conjucheck.base.errors import InputError, SamplerError, UnsupportedError, listing, whole
from conjucheck.base.limits import MAX_VALUES
from conjucheck.core.draws import refuse_oversize
from conjucheck.sampling.option_table import OPTIONS
from conjucheck.sampling.settings import Sampler
from conjucheck.sampling.stan_runs import cmdstan_folder

# PyMC's own NUTS is the quickest for one fit, and nutpie for many.
DEFAULT_SAMPLER, REFIT_SAMPLER = "pymc", "nutpie"
EXTRA_SAMPLERS = ("numpyro", "blackjax")
SAMPLER_NAMES = tuple(OPTIONS)


def resolve(sampler: Sampler) -> Sampler:
    """Return a known sampler's name, or the callable that is, or is named by, the argument."""
    if callable(sampler):
        return sampler
    if isinstance(sampler, str) and ":" in sampler:
        return _imported(sampler)
    name = sampler.lower() if isinstance(sampler, str) else sampler
    if name not in SAMPLER_NAMES:
        raise InputError(
            f"There is no sampler {sampler!r}. Choose from {listing(SAMPLER_NAMES, 20)}, "
            "or give your own as module:function."
        )
    if name in EXTRA_SAMPLERS and find_spec(name) is None:
        raise UnsupportedError(f"{name} is not installed. Install conjucheck's '{name}' extra.")
    if name == "stan":
        cmdstan_folder()
    return name


def _imported(reference: str) -> Callable[..., object]:
    # A console script does not look in the working directory, where people keep their module.
    if (here := os.fspath(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found = pkgutil.resolve_name(reference)
    except SystemExit as error:
        raise SamplerError(
            f"The sampler {reference} called sys.exit({error.code!r}) when it was imported. "
            'Put the code that runs it as a script under `if __name__ == "__main__":`.'
        ) from error
    except Exception as error:
        raise InputError(
            f"The sampler {reference!r} cannot be imported: {type(error).__name__}: {error}. "
            "Give module:function, such as my_sampler:sample."
        ) from error
    if not callable(found):
        raise InputError(f"{reference!r} is a {type(found).__name__}. Name a function.")
    return found


def name_of(sampler: Sampler) -> str:
    """Return the name under which a sampler is recorded."""
    if isinstance(sampler, str):
        return sampler if ":" in sampler else sampler.lower()
    named = getattr(sampler, "func", sampler)
    named = named if hasattr(named, "__qualname__") else type(named)
    return f"{named.__module__}:{named.__qualname__}"


def validate_size(columns: int, draws: int, chains: int, tune: int | None = None) -> None:
    """Raise `InputError` for a run that is not possible or past the limits."""
    length = whole("draws", draws, 1, MAX_VALUES)
    length += 0 if tune is None else whole("tune", tune, 0, MAX_VALUES)
    refuse_oversize(whole("chains", chains, 1, MAX_VALUES), length, columns)


def on_one_core(sampler: Sampler) -> dict[str, int]:
    """Return the options that keep a sampler's chains in one process."""
    return {"cores": 1} if isinstance(sampler, str) and "cores" in OPTIONS.get(sampler, ()) else {}
