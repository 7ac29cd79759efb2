"""Draws in JSON: an object for each chain, as in posteriordb, or one object of arrays."""

import json
from functools import partial

import numpy as np

from conjucheck.base.damage import flaw_of_json
from conjucheck.base.documents import without_repeats
from conjucheck.base.errors import InputError
from conjucheck.core.draws import Draws
from conjucheck.files.paths import COPY_AGAIN
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import chains_in

# Parsing takes about three times the text's size.
MAX_JSON_BYTES = 1_000_000_000

BILBY = (
    "a result of bilby. Save its nested_samples, which have their weights, or the posterior of an "
    "MCMC run, with to_csv"
)
# The keys by which other documents are known, and what to give instead.
_OTHER_DOCUMENTS = (
    ({"sampler", "search_parameter_keys"}, BILBY),
    ({"schema", "family"}, "a problem file. Give it with --problem"),
    ({"schema", "notes"}, "a result of conjucheck, which has no draws. Use compare --save"),
    ({"schema", "runs"}, "a result of conjucheck, which has no draws. Use compare --save"),
)


def refuse_large(size: int) -> None:
    """Raise `InputError` if so many bytes of JSON are past the limit."""
    if size > MAX_JSON_BYTES:
        raise InputError(
            f"This is past the limit of {MAX_JSON_BYTES:,} bytes of JSON. Save the draws as "
            "Parquet or netCDF, or thin them."
        )


def json_chains(text: str | bytes, wanted: Selection) -> list[Draws]:
    """Read the draws in a JSON document."""
    try:
        stored = _parsed(text)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{flaw_of_json(error)} {COPY_AGAIN}") from error
    for keys, what in _OTHER_DOCUMENTS:
        if isinstance(stored, dict) and keys <= stored.keys():
            raise InputError(f"This is {what}.")
    if isinstance(stored, dict) and {"schema", "data"} <= stored.keys():
        stored = stored["data"]  # pandas' orient="table"
    return chains_in(stored, wanted)


def _parsed(text: str | bytes) -> object:
    """Parse one document, or a list with one on each line."""
    parse = partial(json.loads, object_pairs_hook=_with_arrays)
    try:
        return parse(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
    return [parse(line) for line in text.splitlines() if line.strip()]


def _with_arrays(pairs: list[tuple[str, object]]) -> object:
    """Convert each object's lists at once, which frees their memory, and reads null as NaN."""
    # By default, pandas writes each column as an object whose keys are the numbers of the rows.
    if pairs and all(
        key.isdecimal() and not isinstance(value, list | dict) for key, value in pairs
    ):
        return _as_array([value for _, value in pairs])
    entries = without_repeats(pairs).items()
    return {name: _as_array(value) if isinstance(value, list) else value for name, value in entries}


def _as_array(values: list[object]) -> object:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return values
