"""Read a stored suite, and restore what it ran."""

import json
import os
from collections.abc import Mapping
from dataclasses import fields
from numbers import Real
from pathlib import Path
from typing import Any

from conjucheck.core.documents import SCHEMA, plain
from conjucheck.core.errors import InputError
from conjucheck.core.suite_records import VERDICTS, SuiteRecord, SuiteRun
from conjucheck.families.dirichlet.problem import DirichletMultinomial
from conjucheck.files.paths import blaming
from conjucheck.sampling.registry import SAMPLER_NAMES

_MOST_BYTES = 100_000_000
_MEND = "Write a baseline with `conjucheck suite --output FILE`."


def read_baseline(path: str | os.PathLike[str]) -> SuiteRecord:
    """Return the record in a file that ``suite --json`` wrote."""
    with blaming(path):
        if Path(path).stat().st_size > _MOST_BYTES:
            raise InputError(f"This is past the limit of {_MOST_BYTES:,} bytes. {_MEND}")
        try:
            stored = json.loads(Path(path).read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"This is not whole JSON ({error}). {_MEND}") from error
        if not isinstance(stored, dict) or "runs" not in stored or "schema" not in stored:
            raise InputError(f"This is not the result of a suite. {_MEND}")
        if stored["schema"] != SCHEMA:
            raise InputError(
                f"It has schema {stored['schema']!r}, and this release reads {SCHEMA}. "
                "Upgrade conjucheck."
            )
        try:
            runs = tuple(map(_run, stored["runs"]))
            repeats = tuple(map(_run, stored.get("repeats", ())))
            settings, problems, versions = (
                dict(stored[name]) for name in ("settings", "problems", "versions")
            )
            if not isinstance(settings.get("options", {}), dict):
                raise ValueError("the options")
            return SuiteRecord(
                runs, stored["seed"], settings, problems, versions, stored["interrupted"], repeats
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"An entry is missing or damaged: {error}. {_MEND}") from error


def _run(stored: dict[str, Any]) -> SuiteRun:
    known = {entry.name: stored[entry.name] for entry in fields(SuiteRun) if entry.name in stored}
    known["causes"] = tuple(known.get("causes", ()))
    run = SuiteRun(**known)
    usable = (
        run.verdict in VERDICTS
        and isinstance(run.problem, str)
        and isinstance(run.sampler, str)
        and isinstance(run.seed, int)
        and (run.worst_error is None or run.worst_error >= 0)
        and all(figure is None or figure > 0 for figure in (run.ess, run.ess_per_gradient))
    )
    if not usable:
        raise ValueError(f"the run of {run.problem!r} by {run.sampler!r}")
    return run


def stored_problem(baseline: SuiteRecord, name: str) -> DirichletMultinomial:
    """Rebuild one of the baseline's problems from its description."""
    try:
        stored = baseline.problems[name]
        counts = dict(zip(stored["labels"], stored["counts"], strict=True))
        return DirichletMultinomial(counts, stored["prior"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"The baseline's problem {name!r} is damaged: {error}. {_MEND}") from error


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


def with_stored_options(baseline: SuiteRecord, given: Mapping[str, Any]) -> dict[str, Any]:
    """Add the baseline's options for the samplers to those given."""
    stored = baseline.settings.get("options", {})
    for name, value in stored.items():
        if name not in given and isinstance(value, list | dict):
            raise InputError(
                f"The baseline used the option {name!r}. Give it again: only numbers, truth "
                "values and text are restored from a file."
            )
    return {**stored, **given}
