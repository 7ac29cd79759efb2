"""Draws from one file or several, in whichever format each has."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from conjucheck.draws import Draws, refuse_oversize
from conjucheck.errors import InputError, listing
from conjucheck.readers import coda
from conjucheck.readers.cmdstan import read_stan, stan_settings
from conjucheck.readers.delimited import head_lines
from conjucheck.readers.draw_layout import find_layout
from conjucheck.readers.draw_table import DrawTable
from conjucheck.readers.files import ZIP_SIGNATURE, PathLike, blaming, signature
from conjucheck.readers.netcdf import NETCDF_SIGNATURE, read_netcdf
from conjucheck.readers.selection import Scalars, Selection, Vector

_NPY_SIGNATURE = b"\x93NUMPY"
_FOREIGN_SIGNATURES = {
    ZIP_SIGNATURE: "a zip archive, such as .npz or .xlsx",
    b"\x1f\x8b": "compressed, such as .gz or R's .rds",
    b"CDF\x01": "netCDF-3",
    b"CDF\x02": "netCDF-3",
    b"\x80": "a Python pickle, which could run code",
}


def read_draws(paths: Sequence[PathLike], labels: Sequence[str], var_name: str = "theta") -> Draws:
    """Read the draws of one vector from netCDF, Stan CSV, plain CSV, CODA or .npy files.

    Parameters
    ----------
    paths : sequence of paths
        Each file adds its chains.
    labels : sequence of str
        The problem's categories, by which columns may be named.
    var_name : str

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
    draws = _read(paths, Vector(var_name, tuple(labels)))
    with blaming(Path(paths[0])):
        # One draw shows a mismatch of labels as well as all do, and is not costly to reorder.
        fits_in_width = draws.values.shape[2] == len(labels)
        (replace(draws, values=draws.values[:1, :1]) if fits_in_width else draws).aligned(labels)
    return draws


def read_scalars(paths: Sequence[PathLike], names: Sequence[str]) -> Draws:
    """Read named scalar variables, in the order of `names`, from the formats of `read_draws`."""
    return _read(paths, Scalars(tuple(names)))


def _read(paths: Sequence[PathLike], wanted: Selection) -> Draws:
    if not paths or isinstance(paths, str | os.PathLike):
        raise InputError(f"Give a list of one or more files of draws, not {paths!r}.")
    files = [Path(path) for path in paths]
    _refuse_repeats(files)
    parts: list[Draws] = []
    chains = 0
    for file, part in _parts(files, wanted):
        with blaming(file):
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


def _parts(files: Sequence[Path], wanted: Selection) -> Iterator[tuple[Path, Draws]]:
    indexes = [file for file in files if _is_coda_index(file)]
    if len(indexes) > 1:
        raise InputError(f"{listing(map(str, indexes))} are all CODA indexes. Give one run.")
    if not indexes:
        for file in files:
            with blaming(file):
                part = _read_file(file, wanted)
            yield file, part
        return
    with blaming(indexes[0]):
        index = coda.read_index(indexes[0], wanted)
        chains = [file for file in files if file not in indexes] or coda.chains_beside(indexes[0])
    for file in sorted(chains, key=lambda file: (len(file.name), file.name)):  # 2 before 10
        with blaming(file):
            signature(file)
            part = coda.read_chain(file, index)
        yield file, part


def _is_coda_index(path: Path) -> bool:
    with blaming(path):
        start = signature(path)
        for foreign, kind in _FOREIGN_SIGNATURES.items():
            if start.startswith(foreign):
                raise InputError(f"The file is {kind}. Save the draws as netCDF-4, CSV or .npy.")
        is_binary = start.startswith((_NPY_SIGNATURE, NETCDF_SIGNATURE))
        return not is_binary and coda.is_index(head_lines(path))


def _read_file(path: Path, wanted: Selection) -> Draws:
    start = signature(path)
    if start.startswith(NETCDF_SIGNATURE):
        return read_netcdf(path, wanted)
    if start.startswith(_NPY_SIGNATURE):
        return _read_npy(path, wanted)
    head = head_lines(path)
    if settings := stan_settings(head):
        return read_stan(path, head, settings, wanted)
    if index_path := coda.index_beside(path, head):
        with blaming(index_path):
            index = coda.read_index(index_path, wanted)
        return coda.read_chain(path, index)
    return DrawTable(path, head, find_layout(head), wanted).draws()


def _read_npy(path: Path, wanted: Selection) -> Draws:
    try:
        # Mapped, so that an oversize array is refused before it is loaded.
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(
            f"The .npy file is cut off, or holds something other than numbers ({error})."
        ) from error
    draws = wanted.take(array)
    return replace(draws, values=np.array(draws.values))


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
