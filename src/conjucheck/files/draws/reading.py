"""Draws from one file or several, in whichever format each has."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from conjucheck.base.errors import InputError, listing
from conjucheck.core.draws import Draws
from conjucheck.files import formats
from conjucheck.files.draws import binary, coda, getdist, json_text
from conjucheck.files.draws.cmdstan import read_stan, stan_settings
from conjucheck.files.draws.delimited import csv_table, read_text_table
from conjucheck.files.formats import is_json, is_workbook, signature
from conjucheck.files.paths import PathLike, blaming
from conjucheck.files.tables.text import Text, skipped_lines
from conjucheck.files.tables.workbook import filled_sheets
from conjucheck.inputs.draws.chains import gathered
from conjucheck.inputs.draws.selection import Selection

type Reader = Callable[[Path, Selection], list[Draws]]

_BINARY_READERS: dict[bytes, Reader] = {
    formats.HDF5: binary.read_hdf5,
    formats.NPY: binary.read_npy,
    formats.PARQUET: binary.read_parquet,
    formats.ZIP: binary.read_zip,
}


class _Options(NamedTuple):
    """How text is read, and any file that was given to name the columns of the others."""

    skipped: set[int] | None
    encoding: str | None
    coda_index: Path | None = None
    parameter_names: Path | None = None


def read_draws(
    paths: Sequence[PathLike],
    wanted: Selection,
    *,
    skip_rows: int | str | None = None,
    encoding: str | None = None,
) -> Draws:
    """Read the wanted draws from files in any of the formats of docs/files.md.

    Each file adds its chains. `skip_rows` and `encoding` are as in `read_counts`. A file that is
    unreadable, cut off or ambiguous, or does not fit the others, raises `InputError`.
    """
    if not paths or isinstance(paths, str | os.PathLike):
        raise InputError(f"Give a list of one or more files of draws, not {paths!r}.")
    files = [Path(path) for path in paths]
    _refuse_repeats(files)
    chains, options = _chain_files(files, _Options(skipped_lines(skip_rows), encoding))
    try:
        return gathered(chains, wanted, partial(_read_file, options))
    except InputError as error:
        if str(error).startswith(tuple(f"{file}: " for file in chains)):
            raise
        raise InputError(f"{listing(map(str, chains), 4)}: {error}") from error


def _refuse_repeats(files: Sequence[Path]) -> None:
    seen = set()
    for file in files:
        if (place := os.path.realpath(file)) in seen:
            raise InputError(f"{file}: The file is given twice. Give each chain once.")
        seen.add(place)


def _chain_files(files: Sequence[Path], options: _Options) -> tuple[list[Path], _Options]:
    """Set the files of draws apart from a CODA index or GetDist's names, which may stand alone."""
    files = [file for file in files if not coda.is_pooled(file)] or list(files)
    names = [file for file in files if file.suffix == getdist.NAMES_SUFFIX]
    indexes = [file for file in files if file not in names and _is_coda_index(file, options)]
    keys = names + indexes
    if not keys:
        return files, options
    if len(keys) > 1:
        raise InputError(f"{listing(map(str, keys))} each describe a run. Give one run.")
    with blaming(keys[0]):
        beside = getdist.chains_beside if names else coda.chains_beside
        chains = [file for file in files if file not in keys] or beside(keys[0])
    chains.sort(key=lambda file: (len(file.name), file.name))  # 2 before 10
    if names:
        return chains, options._replace(parameter_names=names[0])
    return chains, options._replace(coda_index=indexes[0])


def _is_coda_index(path: Path, options: _Options) -> bool:
    with blaming(path):
        is_text = _binary_reader(path) is None and not is_workbook(path)
        return is_text and coda.is_index(Text(path, options.encoding).head)


def _binary_reader(path: Path) -> Reader | None:
    """Return the reader of a file that is neither text nor a workbook, or refuse the file."""
    if any((path / marker).is_file() for marker in binary.ZARR_MARKERS):
        return binary.read_zarr
    if is_workbook(path):
        return None
    start = signature(path)
    for magic, reader in _BINARY_READERS.items():
        if start.startswith(magic):
            return reader
    if kind := formats.describe(start):
        raise InputError(f"The file is {kind}. Save the draws as CSV, Parquet or netCDF-4.")
    return None


def _read_file(options: _Options, path: Path, wanted: Selection) -> list[Draws]:
    with blaming(path):
        if reader := _binary_reader(path):
            if options.skipped is not None or options.encoding is not None:
                raise InputError("The file is not text. Leave out --encoding and --skip-rows.")
            return reader(path, wanted)
        if is_workbook(path):
            return _read_workbook(path, wanted, options)
        return _read_text(path, wanted, options)


def _read_workbook(path: Path, wanted: Selection, options: _Options) -> list[Draws]:
    sheets = list(filled_sheets(path, options.encoding))
    if len(sheets) != 1:
        raise InputError(
            f"The workbook has {len(sheets)} filled sheets. Save the draws in a workbook of one "
            "sheet, or each sheet as CSV."
        )
    _, cells, notes = sheets[0]
    chains = _read_table(Text(cells, skipped=options.skipped), wanted)
    return [each.noting(*notes) for each in chains]


def _read_text(path: Path, wanted: Selection, options: _Options) -> list[Draws]:
    text = Text(path, options.encoding, options.skipped)
    if is_json(text.head):
        json_text.refuse_large(text.size())
        return json_text.json_chains("".join(text.blocks()), wanted)
    if names := getdist.headings(path, text, options.parameter_names):
        return getdist.read_chain(text, names, wanted)
    if index := options.coda_index or coda.index_beside(path, text.head):
        with blaming(index):
            spans = coda.read_index(Text(index, options.encoding))
        return read_text_table(text, coda.chain_table(text, spans), wanted)
    return _read_table(text, wanted)


def _read_table(text: Text, wanted: Selection) -> list[Draws]:
    if settings := stan_settings(text.head):
        return read_stan(text, settings, wanted)
    return read_text_table(text, csv_table(text), wanted)
