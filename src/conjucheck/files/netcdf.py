"""ArviZ's netCDF files, and those that hold a problem beside its draws."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from conjucheck.core.atomic import atomic_path
from conjucheck.core.documents import SCHEMA, Document, plain
from conjucheck.core.draws import Draws
from conjucheck.core.errors import InputError
from conjucheck.core.problem import Problem
from conjucheck.core.sources import draws_in
from conjucheck.core.variables import split
from conjucheck.families.registry import stored_problem
from conjucheck.files.paths import PathLike, blaming, signature
from conjucheck.files.selection import Selection

if TYPE_CHECKING:
    from xarray import DataTree

NETCDF_SIGNATURE = b"\x89HDF"

# One JSON attribute, since ArviZ's sample_stats would need a figure for every draw.
_RUN_ATTRIBUTE = "conjucheck"


@dataclass(frozen=True)
class _StoredRun:
    schema: int
    divergences: int | None
    gradients: int | None
    notes: tuple[str, ...]
    problem: Document | None = None
    size: tuple[int, int] | None = None


def read_netcdf(path: Path, wanted: Selection) -> Draws:
    """Read draws from the posterior group, or from a file that has no groups."""
    with _opened(path) as tree:
        if "posterior" not in tree.children and not tree.data_vars:
            raise InputError("The file has no posterior group. Save the result of sampling.")
        source = tree if "posterior" in tree.children else tree.to_dataset()
        found = draws_in(source, wanted.variables)
        if _RUN_ATTRIBUTE not in tree.attrs:
            return found
        run = msgspec.json.decode(tree.attrs[_RUN_ATTRIBUTE], type=_StoredRun)
        found = found.noting(*run.notes)
        if run.size in (None, found.values.shape[:2]):
            return replace(found, divergences=run.divergences, gradients=run.gradients)
        return found.noting(
            "The run was cut after it was saved, so its totals of divergences and gradients were "
            "not used."
        )


def save_run(path: PathLike, draws: Draws, problem: Problem) -> None:
    """Write draws and their problem to a netCDF file that ArviZ can open."""
    import xarray as xr

    draws = draws.weighted or draws
    variables, (chains, length, _) = problem.posterior.variables, draws.values.shape
    coords = {
        dim: np.array(own, dtype=str) for each in variables for dim, own in each.coords.items()
    }
    arrays = split(draws.values, variables)
    totals = draws.divergences, draws.gradients
    run = _StoredRun(SCHEMA, *totals, draws.notes, problem.to_dict(), (chains, length))
    groups = {
        "/": xr.Dataset(attrs={_RUN_ATTRIBUTE: json.dumps(plain(run))}),
        "posterior": xr.Dataset(
            {each.name: (("chain", "draw", *each.dims), arrays[each.name]) for each in variables},
            {"chain": np.arange(chains), "draw": np.arange(length), **coords},
        ),
    }
    if draws.log_weights is not None:
        groups["sample_stats"] = xr.Dataset({"log_weight": (("chain", "draw"), draws.log_weights)})
    for position, (name, values) in enumerate(problem.data().items()):
        unnamed = [f"{name}_dim_{axis}" for axis in range(values.ndim)]
        dims = next((each.dims for each in variables if each.shape == values.shape), unnamed)
        group = groups.setdefault("constant_data" if position else "observed_data", xr.Dataset())
        group[name] = xr.DataArray(
            values, {dim: coords[dim] for dim in dims if dim in coords}, dims
        )
    # HDF5 crashes the process when its own write fails, so it gets no disk to write to.
    image = io.BytesIO()
    xr.DataTree.from_dict(groups).to_netcdf(image, engine="h5netcdf")
    with atomic_path(path) as temporary:
        temporary.write_bytes(image.getbuffer())


def saved_problem(path: PathLike) -> Problem | None:
    """Return the problem that `save_run` wrote, or None for any other file."""
    file = Path(path)
    with blaming(file):
        if not signature(file).startswith(NETCDF_SIGNATURE):
            return None
        with _opened(file) as tree:
            if _RUN_ATTRIBUTE not in tree.attrs:
                return None
            run = msgspec.json.decode(tree.attrs[_RUN_ATTRIBUTE], type=_StoredRun)
            if run.problem is not None:
                return stored_problem(run.problem)
            # A file without that entry holds a single Dirichlet.
            counts, prior = tree["observed_data/counts"], tree["constant_data/prior"]
            labels = list(map(str, counts["category"].values))
            return stored_problem(
                {"labels": labels, "counts": counts.values, "prior": prior.values}
            )


@contextmanager
def _opened(path: Path) -> Iterator["DataTree"]:
    import xarray as xr

    options = {"engine": "h5netcdf", "phony_dims": "sort", "decode_times": False}
    try:
        with xr.open_datatree(path.absolute(), **options) as tree:
            yield tree
    except InputError:
        raise
    except (
        msgspec.MsgspecError,
        OSError,
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
    ) as error:
        raise InputError(f"The netCDF file is cut off or damaged ({error}).") from error
