"""Draws in binary files: netCDF, Zarr, emcee's HDF5, NumPy's files, Parquet and zip archives."""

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
from conjucheck.files import formats
from conjucheck.files.draws import json_text
from conjucheck.files.paths import as_damage, damaged, require_library
from conjucheck.files.stored.runs import AS_STORED, ATTRIBUTE, HDF5_FILE, open_netcdf, saved_chains
from conjucheck.inputs.draws.arrays import as_floats
from conjucheck.inputs.draws.samplers import point_chains
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import chains_in
from conjucheck.inputs.draws.tables import DrawTable, Table

if TYPE_CHECKING:
    from h5py import Group
    from pandas import DataFrame
    from xarray import DataTree

# One of these heads a Zarr store, in version 3 or 2 of the format.
ZARR_MARKERS = {"zarr.json", ".zgroup"}
_NUMPY_ERRORS = ValueError, EOFError, SyntaxError, TokenError
_RESAVE = "Save the draws again, as floats."


def read_hdf5(path: Path, wanted: Selection) -> list[Draws]:
    """Read a netCDF file, or emcee's backend."""
    import h5py

    with as_damage(HDF5_FILE), h5py.File(path, "r") as file:
        if "search_parameter_keys" in file:
            raise InputError(f"This is {json_text.BILBY}.")
        ensembles = [name for name in file if "nwalkers" in file[name].attrs]
        if len(ensembles) > 1:
            raise InputError(f"This holds several runs of emcee: {listing(ensembles)}. Save one.")
        if ensembles:
            return _read_ensemble(file[ensembles[0]], wanted)
    with as_damage(HDF5_FILE), open_netcdf(path) as tree:
        return _read_tree(tree, wanted)


def _read_ensemble(group: "Group", wanted: Selection) -> list[Draws]:
    # emcee makes room for the whole run at its start, so an unfinished one ends in zeros.
    steps = int(group.attrs["iteration"])
    if not steps:
        raise InputError("This run of emcee has no draws yet.")
    _, walkers, columns = group["chain"].shape
    refuse_oversize(walkers, steps, columns)
    return point_chains(as_floats(group["chain"][:steps]).swapaxes(0, 1), wanted, {})


def read_zarr(path: Path, wanted: Selection) -> list[Draws]:
    """Read a Zarr store, which is a folder or a zip archive of one."""
    require_library("zarr", "Zarr", "zarr")
    import xarray as xr
    import zarr

    kind = zarr.storage.LocalStore if path.is_dir() else zarr.storage.ZipStore
    with as_damage("Zarr store"), kind(path, read_only=True) as store:
        root = zarr.open_group(store, mode="r", use_consolidated=False)
        for name, member in root.members(max_depth=None):
            stored = member.metadata.to_dict()
            codecs = [stored.get(key) for key in ("filters", "compressor", "codecs")]
            if "pickle" in str(codecs).lower():
                raise InputError(f"The array {name!r} is stored as a pickle, which could run code.")
        with xr.open_datatree(store, engine="zarr", consolidated=False, **AS_STORED) as tree:
            return _read_tree(tree, wanted)


def _read_tree(tree: "DataTree", wanted: Selection) -> list[Draws]:
    """Read draws from the posterior group, or from a file that has no groups."""
    if ATTRIBUTE in tree.attrs:
        return saved_chains(tree, wanted)
    if "posterior" in tree.children:
        return chains_in(tree, wanted)
    if not tree.data_vars:
        found = f", only {listing(tree.children)}" if tree.children else ""
        raise InputError(f"The file has no posterior group{found}. Save the result of sampling.")
    return chains_in(tree.to_dataset(), wanted)


def read_npy(path: Path, wanted: Selection) -> list[Draws]:
    """Read one array."""
    try:
        # Mapped, so that an oversize array is refused before it is loaded.
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except _NUMPY_ERRORS as error:
        raise InputError(
            f"The .npy file is cut off or damaged, or holds something other than numbers. {_RESAVE}"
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
    except (pyarrow.ArrowException, KeyError, OSError, UnicodeError) as error:
        raise damaged("Parquet file") from error


def read_zip(path: Path, wanted: Selection) -> list[Draws]:
    """Read a Zarr store, NumPy's .npz, or one JSON file."""
    sizes = formats.zip_members(path)
    if sizes.keys() & ZARR_MARKERS:
        return read_zarr(path, wanted)
    try:
        if sizes and all(name.endswith(".npy") for name in sizes):
            return _read_npz(path, sum(sizes.values()), wanted)
        if len(sizes) == 1 and (name := next(iter(sizes))).casefold().endswith(".json"):
            json_text.refuse_large(sizes[name])
            with ZipFile(path) as archive:
                return json_text.json_chains(archive.read(name), wanted)
    except (BadZipFile, ZlibError, EOFError) as error:
        raise damaged("zip archive") from error
    except RuntimeError as error:
        raise InputError(
            "The zip archive is locked by a password, or packed in a way that cannot be read. "
            "Unpack it first."
        ) from error
    raise InputError(f"This is a zip archive of {listing(sizes) or 'nothing'}. Unpack it first.")


def _read_npz(path: Path, size: int, wanted: Selection) -> list[Draws]:
    refuse_oversize(1, size // 8, 1)
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
    except _NUMPY_ERRORS as error:
        raise InputError(
            f"The .npz file is damaged, or holds something other than numbers. {_RESAVE}"
        ) from error
    # NumPy calls an array that was saved without a name arr_0.
    return chains_in(arrays["arr_0"] if list(arrays) == ["arr_0"] else arrays, wanted)
