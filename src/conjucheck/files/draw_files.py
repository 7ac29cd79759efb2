"""Draws from one file or several, in whichever format each has."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.core.errors import InputError, listing
from conjucheck.core.sources import draws_in
from conjucheck.core.variables import Variable, VarName, renamed
from conjucheck.files import coda
from conjucheck.files.cmdstan import read_stan, stan_settings
from conjucheck.files.draw_csv import csv_source
from conjucheck.files.draw_table import DrawTable
from conjucheck.files.netcdf import NETCDF_SIGNATURE, read_netcdf
from conjucheck.files.paths import ZIP_SIGNATURE, PathLike, blaming, signature
from conjucheck.files.selection import Selection
from conjucheck.files.text import Text, skipped_lines

_NPY_SIGNATURE = b"\x93NUMPY"
_FOREIGN_SIGNATURES = {
    ZIP_SIGNATURE: "a zip archive, such as .npz or .xlsx",
    b"\x1f\x8b": "compressed, such as .gz or R's .rds",
    b"CDF\x01": "netCDF-3",
    b"CDF\x02": "netCDF-3",
    b"\x80": "a Python pickle, which could run code",
}


def read_draws(
    paths: Sequence[PathLike],
    variables: Sequence[Variable],
    var_name: VarName = None,
    *,
    skip_rows: int | str | None = None,
    encoding: str | None = None,
) -> Draws:
    """Read the variables' draws from netCDF, Stan CSV, plain CSV, CODA or .npy files.

    Each file adds its chains. `skip_rows` and `encoding` are as in `read_counts`. A file that is
    unreadable, cut off or ambiguous, or does not fit the others, raises `InputError`.
    """
    own = renamed(variables, var_name)
    wanted, skipped = Selection(own, own != tuple(variables)), skipped_lines(skip_rows)
    if not paths or isinstance(paths, str | os.PathLike):
        raise InputError(f"Give a list of one or more files of draws, not {paths!r}.")
    files = [Path(path) for path in paths]
    _refuse_repeats(files)
    parts: list[Draws] = []
    chains = 0
    for file, index in _chain_files(files, encoding):
        with blaming(file):
            part = _read_file(file, index, wanted, skipped, encoding)
            parts.append(_like(parts[0], part) if parts else part)
            chains += len(part.values)
            refuse_oversize(chains, *part.values.shape[1:])
    if len(parts) == 1:
        return parts[0]
    weights = [part.log_weights for part in parts if part.log_weights is not None]
    return replace(
        parts[0].noting(*(note for part in parts for note in part.notes)),
        values=np.concatenate([part.values for part in parts]),
        log_weights=np.concatenate(weights) if weights else None,
        divergences=_sum([part.divergences for part in parts]),
        gradients=_sum([part.gradients for part in parts]),
    )


def _refuse_repeats(files: Sequence[Path]) -> None:
    seen = set()
    for file in files:
        if (place := os.path.realpath(file)) in seen:
            raise InputError(f"{file}: The file is given twice. Give each chain once.")
        seen.add(place)


def _chain_files(files: Sequence[Path], encoding: str | None) -> list[tuple[Path, Path | None]]:
    """Return the files that hold draws, each with its CODA index if that was given."""
    files = [file for file in files if not coda.is_pooled(file)] or files
    indexes = [file for file in files if _is_coda_index(file, encoding)]
    if len(indexes) > 1:
        raise InputError(f"{listing(map(str, indexes))} are all CODA indexes. Give one run.")
    if not indexes:
        return [(file, None) for file in files]
    with blaming(indexes[0]):
        chains = [file for file in files if file not in indexes] or coda.chains_beside(indexes[0])
    chains.sort(key=lambda file: (len(file.name), file.name))  # 2 before 10
    return [(file, indexes[0]) for file in chains]


def _is_coda_index(path: Path, encoding: str | None) -> bool:
    with blaming(path):
        start = signature(path)
        for foreign, kind in _FOREIGN_SIGNATURES.items():
            if start.startswith(foreign):
                raise InputError(f"The file is {kind}. Save the draws as netCDF-4, CSV or .npy.")
        is_binary = start.startswith((_NPY_SIGNATURE, NETCDF_SIGNATURE))
        return not is_binary and coda.is_index(Text(path, encoding).head)


def _read_file(
    path: Path,
    index: Path | None,
    wanted: Selection,
    skipped: set[int] | None,
    encoding: str | None,
) -> Draws:
    start = signature(path)
    if start.startswith((NETCDF_SIGNATURE, _NPY_SIGNATURE)):
        if skipped is not None or encoding is not None:
            raise InputError("The file is not text. Leave out --encoding and --skip-rows.")
        return (read_netcdf if start.startswith(NETCDF_SIGNATURE) else _read_npy)(path, wanted)
    text = Text(path, encoding, skipped)
    if settings := stan_settings(text.head):
        return read_stan(text, settings, wanted)
    if index := index or coda.index_beside(path, text.head):
        with blaming(index):
            spans = coda.read_index(Text(index, encoding))
        return DrawTable(coda.chain_source(text, spans), wanted).draws()
    return DrawTable(csv_source(text), wanted, is_plain=True).draws()


def _read_npy(path: Path, wanted: Selection) -> Draws:
    try:
        # Mapped, so that an oversize array is refused before it is loaded.
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(
            f"The .npy file is cut off, or holds something other than numbers ({error})."
        ) from error
    draws, name = draws_in(array, wanted.variables), wanted.variables[0].name
    note = f"A .npy file names no variables, so its array was taken as {name!r}."
    return replace(draws, values=np.array(draws.values)).noting(*[note] * wanted.is_renamed)


def _like(first: Draws, part: Draws) -> Draws:
    """Return the chains of a further file, which must resemble those of the first."""
    length, first_length = part.values.shape[1], first.values.shape[1]
    if length != first_length:
        raise InputError(
            f"This file has {length:,} draws per chain, but the first has {first_length:,}. One "
            "may be cut off; if not, cut the chains to one length."
        )
    if (part.log_weights is None) != (first.log_weights is None):
        raise InputError("One file has weights and another has none. Give the chains of one run.")
    if part.by_position != first.by_position:
        raise InputError(
            "One file has labels and another numbered columns. Give the chains of one run."
        )
    return part


def _sum(totals: Sequence[int | None]) -> int | None:
    known = [total for total in totals if total is not None]
    return sum(known) if len(known) == len(totals) else None
