"""Validate a sampler and its options before any run is sent out."""

import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from inspect import ismodule, signature

from conjucheck.base.errors import InputError
from conjucheck.sampling.workers.dispatch import Workers
from conjucheck.sampling.workers.sandbox import Failure


def refuse_parameters(options: Mapping[str, object], single_run: Callable[..., object]) -> None:
    """Raise `InputError` for an option that belongs to a single run, and not to its sampler."""
    for name in sorted(options.keys() & signature(single_run).parameters.keys()):
        raise InputError(
            f"{name!r} is a setting of `{single_run.__name__}`, and cannot be used for many runs. "
            "Leave it out. For a suite of your own model, give a sampler function that builds it."
        )


def vet(sampler: object, validate: Callable[[], object], workers: Workers) -> Failure | None:
    """Call `validate`, and return the crash, if any, of importing the sampler.

    For "module:function" it is called in a worker, since an import can end its process.
    """
    if not (isinstance(sampler, str) and ":" in sampler):
        validate()
        return None
    ((_, outcome),) = workers.outcomes([(partial(_objection, validate), None)])
    if isinstance(outcome, Failure):
        return outcome
    objection, files = outcome
    for file in files:  # whoever guards this process's inputs must hear of the worker's too
        sys.audit("open", file, "r", os.O_RDONLY)
    if objection:
        raise InputError(objection)
    return None


def _objection(validate: Callable[[], object]) -> tuple[str, list[str]]:
    """Return what is wrong with the settings, if anything, and the files that were imported."""
    try:
        validate()
    except InputError as error:
        return str(error), []
    files = (
        vars(module).get("__file__") for module in list(sys.modules.values()) if ismodule(module)
    )
    return "", [file for file in files if isinstance(file, str)]
