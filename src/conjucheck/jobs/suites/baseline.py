"""Read a stored suite, and restore what it ran."""

import os
from collections.abc import Mapping
from numbers import Real

import msgspec

from conjucheck.base.damage import flaw_of_entry
from conjucheck.base.documents import has_digest, plain
from conjucheck.base.errors import InputError
from conjucheck.core.problem import Problem
from conjucheck.families import registry
from conjucheck.files.paths import PathLike, blaming
from conjucheck.files.stored.problems import read_document
from conjucheck.jobs.suites.result import SuiteResult
from conjucheck.results.suites import SuiteRecord
from conjucheck.sampling.registry import SAMPLER_NAMES

_REMEDY = "Write a baseline with `conjucheck suite --output FILE`."


def record_of(baseline: SuiteResult | PathLike | None) -> SuiteRecord | None:
    """Return the record of an earlier suite, if one is given."""
    if isinstance(baseline, str | os.PathLike):
        return read_baseline(baseline)
    if not isinstance(baseline, SuiteResult | None):
        raise InputError(f"The baseline is {baseline!r:.40}. Give a path, or a suite's result.")
    return None if baseline is None else baseline.record


def read_baseline(path: PathLike) -> SuiteRecord:
    """Return the record in a file that ``suite --json`` wrote."""
    with blaming(path):
        stored = read_document(path, "runs", "the result of a suite", _REMEDY)
        try:
            record = msgspec.convert(stored, SuiteRecord)
            msgspec.convert(record.settings.get("options", {}), dict)
        except msgspec.ValidationError as error:
            raise InputError(
                f"The baseline is damaged: {flaw_of_entry(error)}. {_REMEDY}"
            ) from error
        return record


def stored_problem(baseline: SuiteRecord, name: str) -> Problem:
    """Rebuild one of the baseline's problems from its description."""
    if baseline.problems[name].get("family") in ("SolvedModel", "UnsolvedModel"):
        raise InputError(
            f"The baseline's {name!r} is a model of your own, and a file never says which code "
            f"runs. Give it again: with --model, or as problems={{{name!r}: model}} in Python."
        )
    if has_digest(baseline.problems[name]):
        raise InputError(
            f"The baseline holds only a digest of the data of {name!r}, because they are large. "
            f"Give the problem again: with --problem or --data, or as problems={{{name!r}: "
            "problem} in Python."
        )
    try:
        return registry.stored_problem(baseline.problems[name])
    except InputError as error:
        raise InputError(
            f"The baseline's problem {name!r} is damaged or unknown. {error}"
        ) from error


def stored_samplers(baseline: SuiteRecord) -> list[str]:
    """Return the baseline's samplers, if all are ours: a file never decides what is imported."""
    names = list(dict.fromkeys(run.sampler for run in baseline.runs))
    for name in names:
        if name not in SAMPLER_NAMES:
            raise InputError(
                f"The baseline used the sampler {name!r}. Name it again: with --sampler, or as "
                "the first argument in Python."
            )
    return names


def storable(option: object) -> object:
    """Return an option's value for JSON. One that JSON would change becomes a list or mapping."""
    stored = plain(option)
    exact = isinstance(option, str | Real | None) and stored == option
    return stored if exact or isinstance(stored, list | dict) else [repr(option)]


def with_stored_options(baseline: SuiteRecord, given: Mapping[str, object]) -> dict[str, object]:
    """Add the baseline's options for the samplers to those given."""
    stored = baseline.settings.get("options", {})
    for name, value in stored.items():
        if name not in given and isinstance(value, list | dict):
            raise InputError(
                f"The baseline used the option {name!r}. Give it again: only numbers, truth "
                "values and text are restored from a file."
            )
    return {**stored, **given}
