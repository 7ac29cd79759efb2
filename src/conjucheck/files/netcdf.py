"""ArviZ's netCDF files, and those that hold a problem beside its draws."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from conjucheck.core.atomic import atomic_path
from conjucheck.core.draws import Draws, refuse_oversize
from conjucheck.core.errors import InputError
from conjucheck.files.bookkeeping import (
    LOG_WEIGHT_NAMES,
    WEIGHT_NAMES,
    bare,
    refuse_unequal_weights,
)
from conjucheck.files.paths import PathLike, blaming, signature
from conjucheck.files.selection import Selection

if TYPE_CHECKING:
    from xarray import DataTree

type StoredProblem = tuple[tuple[str, ...], tuple[int, ...], tuple[float, ...]]

NETCDF_SIGNATURE = b"\x89HDF"

# One JSON attribute, since ArviZ's sample_stats would need a figure for every draw.
_RUN_ATTRIBUTE = "conjucheck"


def read_netcdf(path: Path, wanted: Selection) -> Draws:
    """Read draws from the posterior group, or from a file that has no groups."""
    with _opened(path) as tree:
        if "posterior" not in tree.children and not tree.data_vars:
            raise InputError("The file has no posterior group. Save the result of sampling.")
        source = tree if "posterior" in tree.children else tree.to_dataset()
        group = getattr(source, "posterior", source)
        for name in wanted.variables:
            if name in group:
                chains, draws = (group[name].sizes.get(dim, 1) for dim in ("chain", "draw"))
                refuse_oversize(chains, draws, group[name].size // max(1, chains * draws))
        # In the posterior, a plain 'weight' is a variable of the model.
        statistics = getattr(source, "sample_stats", {})
        for holder, known in ((group, LOG_WEIGHT_NAMES), (statistics, WEIGHT_NAMES)):
            for name in holder:
                if bare(str(name)) in known and name not in wanted.variables:
                    refuse_unequal_weights(name, holder[name])
        found = wanted.take(source)
        if _RUN_ATTRIBUTE not in tree.attrs:
            return found
        run = json.loads(tree.attrs[_RUN_ATTRIBUTE])
        return replace(
            found,
            divergences=run["divergences"],
            gradients=run["gradients"],
            notes=tuple(run["notes"]),
        )


def save_run(path: PathLike, draws: Draws, counts: ArrayLike, prior: ArrayLike) -> None:
    """Write draws and their problem to a netCDF file that ArviZ can open.

    Parameters
    ----------
    path : path
        Replaced only once the new file is whole.
    draws : Draws
        Aligned with the problem, so that its labels are the categories.
    counts, prior : array_like
        One number for each category.
    """
    import xarray as xr

    chains, length, size = draws.values.shape
    category = {"category": np.array(draws.labels or range(1, size + 1), dtype=str)}
    run = {
        "schema": 1,
        "divergences": None if draws.divergences is None else int(draws.divergences),
        "gradients": None if draws.gradients is None else int(draws.gradients),
        "notes": draws.notes,
    }
    groups = {
        "/": xr.Dataset(attrs={_RUN_ATTRIBUTE: json.dumps(run)}),
        "posterior": xr.Dataset(
            {"theta": (("chain", "draw", "category"), draws.values)},
            {"chain": np.arange(chains), "draw": np.arange(length), **category},
        ),
        "observed_data": xr.Dataset({"counts": ("category", np.array(counts, np.int64))}, category),
        "constant_data": xr.Dataset({"prior": ("category", np.array(prior, np.float64))}, category),
    }
    with atomic_path(path) as temporary:
        xr.DataTree.from_dict(groups).to_netcdf(temporary, engine="h5netcdf")


def stored_problem(path: PathLike) -> StoredProblem | None:
    """Return the labels, counts and prior that `save_run` wrote, or None for any other file.

    Raises
    ------
    InputError
        If the file cannot be opened, or is a damaged netCDF file.
    """
    file = Path(path)
    with blaming(file):
        if not signature(file).startswith(NETCDF_SIGNATURE):
            return None
        with _opened(file) as tree:
            if _RUN_ATTRIBUTE not in tree.attrs:
                return None
            counts, prior = tree["observed_data/counts"], tree["constant_data/prior"]
            labels = tuple(map(str, counts["category"].values))
            return labels, tuple(counts.values.tolist()), tuple(prior.values.tolist())


@contextmanager
def _opened(path: Path) -> Iterator["DataTree"]:
    import xarray as xr

    options = {"engine": "h5netcdf", "phony_dims": "sort", "decode_times": False}
    try:
        with xr.open_datatree(path.absolute(), **options) as tree:
            yield tree
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
        raise InputError(f"The netCDF file is cut off or damaged ({error}).") from error
