"""Files that hold a tree of named arrays: ArviZ's netCDF and Zarr, and emcee's HDF5."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conjucheck.base.errors import InputError, listing
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.files import saved_runs
from conjucheck.files.formats import HDF5
from conjucheck.files.paths import PathLike, blaming, require_library, signature
from conjucheck.inputs.draws.arrays import as_floats
from conjucheck.inputs.draws.samplers import point_chains
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import chains_in

if TYPE_CHECKING:
    from xarray import DataTree

# One of these heads a Zarr store, in version 3 or 2 of the format.
ZARR_MARKERS = {"zarr.json", ".zgroup"}
_AS_STORED = {"decode_times": False, "chunks": None}


def read_hdf5(path: Path, wanted: Selection) -> list[Draws]:
    """Read a netCDF file, or emcee's backend."""
    import h5py

    with _as_damage("netCDF or HDF5 file"), h5py.File(path, "r") as file:
        if "search_parameter_keys" in file:
            raise InputError(
                "This is a result of bilby. Save its nested_samples, which have their weights, or "
                "the posterior of an MCMC run, with to_csv."
            )
        ensembles = [name for name in file if "nwalkers" in file[name].attrs]
        if len(ensembles) > 1:
            raise InputError(f"This holds several runs of emcee: {listing(ensembles)}. Save one.")
        if ensembles:
            return _read_ensemble(file[ensembles[0]], wanted)
    with _netcdf(path) as tree:
        return _read_tree(tree, wanted)


def _read_ensemble(group: Any, wanted: Selection) -> list[Draws]:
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
    with _as_damage("Zarr store"), kind(path, read_only=True) as store:
        root = zarr.open_group(store, mode="r", use_consolidated=False)
        for name, member in root.members(max_depth=None):
            if isinstance(member, zarr.Array) and _is_pickled(member):
                raise InputError(f"The array {name!r} is stored as a pickle, which could run code.")
        with xr.open_datatree(store, engine="zarr", consolidated=False, **_AS_STORED) as tree:
            return _read_tree(tree, wanted)


def _is_pickled(array: Any) -> bool:
    stored = array.metadata.to_dict()
    return "pickle" in str([stored.get(key) for key in ("filters", "compressor", "codecs")]).lower()


def stored_run(path: PathLike) -> saved_runs.SavedRun | None:
    """Return what `save_run` wrote beside the draws, or None for any other file."""
    file = Path(path)
    with blaming(file):
        if file.is_dir() or not signature(file).startswith(HDF5):
            return None
        import h5py

        with _as_damage("netCDF or HDF5 file"), h5py.File(file, "r") as opened:
            if saved_runs.ATTRIBUTE not in opened.attrs:
                return None
        with _netcdf(file) as tree:
            return saved_runs.SavedRun.of(tree)


def _read_tree(tree: "DataTree", wanted: Selection) -> list[Draws]:
    """Read draws from the posterior group, or from a file that has no groups."""
    if saved_runs.ATTRIBUTE in tree.attrs:
        return saved_runs.saved_chains(tree, wanted)
    if "posterior" in tree.children:
        return chains_in(tree, wanted)
    if not tree.data_vars:
        found = f", only {listing(tree.children)}" if tree.children else ""
        raise InputError(f"The file has no posterior group{found}. Save the result of sampling.")
    return chains_in(tree.to_dataset(), wanted)


@contextmanager
def _netcdf(path: Path) -> Iterator["DataTree"]:
    import xarray as xr

    with (
        _as_damage("netCDF or HDF5 file"),
        xr.open_datatree(
            path.absolute(), engine="h5netcdf", phony_dims="sort", **_AS_STORED
        ) as tree,
    ):
        yield tree


@contextmanager
def _as_damage(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
        raise InputError(f"The {what} is cut off or damaged ({error}).") from error
