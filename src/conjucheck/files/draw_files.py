"""Draws from one file or several, in whichever format each has."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.core.errors import InputError, listing
from conjucheck.files import coda
from conjucheck.files.cmdstan import read_stan, stan_settings
from conjucheck.files.draw_csv import csv_source
from conjucheck.files.draw_table import DrawTable
from conjucheck.files.netcdf import NETCDF_SIGNATURE, read_netcdf
from conjucheck.files.paths import ZIP_SIGNATURE, PathLike, blaming, signature
from conjucheck.files.selection import DEFAULT_VARIABLE, Scalars, Selection, Vector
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
    labels: Sequence[str],
    var_name: str = DEFAULT_VARIABLE,
    *,
    skip_rows: int | str | None = None,
    encoding: str | None = None,
) -> Draws:
    """Read the draws of one vector from netCDF, Stan CSV, plain CSV, CODA or .npy files.

    Parameters
    ----------
    paths : sequence of paths
        Each file adds its chains.
    labels : sequence of str
        The problem's categories, by which columns may be named.
    var_name : str
    skip_rows : int or str, optional
        The number of lines to leave out at the top of each CSV file, or ranges such as "2-3".
    encoding : str, optional
        The encoding of text files that are not UTF-8.

    Returns
    -------
    Draws
        In the file's order of labels, or unlabelled and in order of number. They are known to fit
        the problem: ``aligned(labels)`` will succeed.

    Raises
    ------
    InputError
        If a file is unreadable, cut off or ambiguous, or does not fit the others or the labels.
    """
    draws = _read(paths, Vector(var_name, tuple(labels)), skipped_lines(skip_rows), encoding)
    with blaming(Path(paths[0])):
        # One draw shows a mismatch of labels as well as all do, and is not costly to reorder.
        fits_in_width = draws.values.shape[2] == len(labels)
        (replace(draws, values=draws.values[:1, :1]) if fits_in_width else draws).aligned(labels)
    return draws


def read_scalars(
    paths: Sequence[PathLike],
    names: Sequence[str],
    *,
    skip_rows: int | str | None = None,
    encoding: str | None = None,
) -> Draws:
    """Read named scalar variables, in the order of `names`, from the formats of `read_draws`."""
    return _read(paths, Scalars(tuple(names)), skipped_lines(skip_rows), encoding)


def _read(
    paths: Sequence[PathLike], wanted: Selection, skipped: set[int] | None, encoding: str | None
) -> Draws:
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
    return Draws(
        np.concatenate([part.values for part in parts]),
        parts[0].labels,
        _sum([part.divergences for part in parts]),
        _sum([part.gradients for part in parts]),
        tuple(dict.fromkeys(note for part in parts for note in part.notes)),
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
    return DrawTable(csv_source(text), wanted, may_be_weighted=True).draws()


def _read_npy(path: Path, wanted: Selection) -> Draws:
    try:
        # Mapped, so that an oversize array is refused before it is loaded.
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(
            f"The .npy file is cut off, or holds something other than numbers ({error})."
        ) from error
    draws = wanted.take(array)
    notes = draws.notes
    if isinstance(wanted, Vector) and wanted.name != DEFAULT_VARIABLE:
        notes += (f"A .npy file names no variables, so its array was taken as {wanted.name!r}.",)
    return replace(draws, values=np.array(draws.values), notes=notes)


def _like(first: Draws, part: Draws) -> Draws:
    """Put the columns of `part` in the order of the first file's, which it must resemble."""
    (_, length, width), (_, first_length, first_width) = part.values.shape, first.values.shape
    if length != first_length:
        raise InputError(
            f"This file has {length:,} draws a chain, but the first has {first_length:,}. One may "
            "be cut off; if not, cut the chains to one length."
        )
    if width != first_width or sorted(part.labels or ()) != sorted(first.labels or ()):
        raise InputError(
            f"This file has {_columns(part)}, but the first has {_columns(first)}. Give the chains "
            "of one run."
        )
    return part if first.labels in (None, part.labels) else part.aligned(first.labels or ())


def _columns(draws: Draws) -> str:
    if draws.labels is None:
        return f"{draws.values.shape[2]:,} numbered columns"
    return f"the columns {listing(draws.labels)}"


def _sum(totals: Sequence[int | None]) -> int | None:
    known = [total for total in totals if total is not None]
    return sum(known) if len(known) == len(totals) else None
