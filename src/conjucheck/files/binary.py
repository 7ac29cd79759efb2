"""Draws in NumPy's files, Parquet and zip archives."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import TYPE_CHECKING
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np

from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import tidy
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.files import draw_json, formats
from conjucheck.files.paths import require_library
from conjucheck.files.trees import ZARR_MARKERS, read_zarr
from conjucheck.inputs.draws.draw_table import DrawTable
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import chains_in
from conjucheck.inputs.draws.table import Table

if TYPE_CHECKING:
    from pandas import DataFrame

_NUMPY_ERRORS = ValueError, EOFError, SyntaxError, TokenError


def read_npy(path: Path, wanted: Selection) -> list[Draws]:
    """Read one array."""
    try:
        # Mapped, so that an oversize array is refused before it is loaded.
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except _NUMPY_ERRORS as error:
        raise InputError(
            f"The .npy file is cut off, or holds something other than numbers ({error})."
        ) from error
    return [replace(each, values=np.array(each.values)) for each in chains_in(array, wanted)]


def read_parquet(path: Path, wanted: Selection) -> list[Draws]:
    """Read a table, and of its columns only those that are needed."""
    require_library("pyarrow", "Parquet", "parquet")
    import pyarrow
    from pyarrow import parquet

    def cells(positions: Sequence[int], _: Sequence[int]) -> "DataFrame":
        import pandas as pd

        refuse_oversize(1, file.metadata.num_rows, 1)
        columns = file.read([names[at] for at in positions])
        return pd.DataFrame({at: columns[names[at]].to_pandas() for at in positions}, copy=False)

    try:
        with parquet.ParquetFile(path) as file:
            names = file.schema_arrow.names
            return DrawTable(Table(list(map(tidy, names)), cells), wanted).chains()
    except (pyarrow.ArrowException, KeyError) as error:
        raise InputError(f"The Parquet file is cut off or damaged ({error}).") from error


def read_zip(path: Path, wanted: Selection) -> list[Draws]:
    """Read a Zarr store, NumPy's .npz, or one JSON file."""
    sizes = formats.zip_members(path)
    if sizes.keys() & ZARR_MARKERS:
        return read_zarr(path, wanted)
    try:
        if sizes and all(name.endswith(".npy") for name in sizes):
            return _read_npz(path, sum(sizes.values()), wanted)
        if len(sizes) == 1 and (name := next(iter(sizes))).casefold().endswith(".json"):
            draw_json.refuse_large(sizes[name])
            with ZipFile(path) as archive:
                return draw_json.json_chains(archive.read(name), wanted)
    except (BadZipFile, ZlibError, RuntimeError) as error:
        raise InputError(f"The zip archive is damaged or locked ({error}).") from error
    raise InputError(f"This is a zip archive of {listing(sizes) or 'nothing'}. Unpack it first.")


def _read_npz(path: Path, size: int, wanted: Selection) -> list[Draws]:
    refuse_oversize(1, size // 8, 1)
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
    except _NUMPY_ERRORS as error:
        raise InputError(f"The .npz file holds something other than numbers ({error}).") from error
    # NumPy calls an array that was saved without a name arr_0.
    return chains_in(arrays["arr_0"] if list(arrays) == ["arr_0"] else arrays, wanted)
