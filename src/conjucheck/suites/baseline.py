"""Read a stored suite."""

import json
import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from conjucheck.documents import SCHEMA
from conjucheck.errors import InputError
from conjucheck.readers.files import blaming
from conjucheck.suite_records import ERROR, SKIPPED, SuiteRecord, SuiteRun

_MOST_BYTES = 100_000_000
_VERDICTS = ("pass", "fail", "inconclusive", ERROR, SKIPPED)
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
            settings, problems, versions = (
                dict(stored[name]) for name in ("settings", "problems", "versions")
            )
            return SuiteRecord(
                runs, stored["seed"], settings, problems, versions, stored["interrupted"]
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"An entry is missing or damaged: {error}. {_MEND}") from error


def _run(stored: dict[str, Any]) -> SuiteRun:
    known = {entry.name: stored[entry.name] for entry in fields(SuiteRun) if entry.name in stored}
    known["causes"] = tuple(known.get("causes", ()))
    run = SuiteRun(**known)
    usable = (
        run.verdict in _VERDICTS
        and isinstance(run.problem, str)
        and isinstance(run.sampler, str)
        and isinstance(run.seed, int)
        and all(figure is None or figure > 0 for figure in (run.ess, run.ess_per_gradient))
    )
    if not usable:
        raise ValueError(f"the run of {run.problem!r} by {run.sampler!r}")
    return run
