"""A run with its problem and the way it was judged, in a netCDF file that ArviZ can open."""

import io
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from conjucheck.base.arrays import Floats, Series
from conjucheck.base.atomic import atomic_path
from conjucheck.base.documents import SCHEMA, Document, from_json, plain, require_schema
from conjucheck.core.abilities import data_of
from conjucheck.core.draws import Draws
from conjucheck.core.levels import Levels
from conjucheck.core.problem import Problem
from conjucheck.core.variables import split
from conjucheck.families.registry import stored_problem
from conjucheck.families.solved.problem import SolvedModel
from conjucheck.files.formats import HDF5, signature
from conjucheck.files.paths import PathLike, as_damage, blaming
from conjucheck.inputs.draws.selection import Selection
from conjucheck.inputs.draws.sources import chains_in

if TYPE_CHECKING:
    from xarray import Dataset, DataTree

# One JSON attribute, since ArviZ's sample_stats would need a figure for every draw.
ATTRIBUTE = "conjucheck"

AS_STORED = {"decode_times": False, "chunks": None}
HDF5_FILE = "netCDF or HDF5 file"
_SCORED = "joint_scores"
_SAMPLE_DIMS = ("chain", "draw")


@dataclass(frozen=True)
class _Record:
    schema: int
    divergences: int | None
    gradients: int | None
    notes: tuple[str, ...]
    problem: Document | None = None
    size: tuple[int, int] | None = None
    levels: Levels | None = None
    # The file's name for each variable whose own it cannot hold.
    names: dict[str, str] = field(default_factory=dict)
    # What the user called the variables and their entries.
    users_names: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SavedRun:
    """The description of a saved run's problem, and the levels at which it was judged."""

    description: Document
    levels: Levels | None
    # The draws and their joint scores, which only the code of a solved model can work out.
    scored: tuple[Floats, Series] | None = None

    @property
    def problem(self) -> Problem:
        """The problem itself."""
        problem = stored_problem(self.description)
        if self.scored and isinstance(problem, SolvedModel):
            problem.remember(*self.scored)
        return problem


def stored_run(path: PathLike) -> SavedRun | None:
    """Return what `save_run` wrote beside the draws, or None for any other file."""
    file = Path(path)
    with blaming(file):
        if file.is_dir() or not signature(file).startswith(HDF5):
            return None
        import h5py

        with as_damage(HDF5_FILE), h5py.File(file, "r") as opened:
            if ATTRIBUTE not in opened.attrs:
                return None
        with as_damage(HDF5_FILE), open_netcdf(file) as tree:
            record = _record(tree)
            if record.problem is not None:
                return SavedRun(record.problem, record.levels, _scored(tree))
            # A file without that entry holds a single Dirichlet.
            counts = tree["observed_data/counts"]
            prior = tree["constant_data/prior"].values
            labels = list(map(str, counts["category"].values))
            return SavedRun({"labels": labels, "counts": counts.values, "prior": prior}, None)


def _scored(tree: "DataTree") -> tuple[Floats, Series] | None:
    if _SCORED not in tree.children:
        return None
    return tree[_SCORED]["values"].values, tree[_SCORED]["scores"].values


def open_netcdf(path: Path) -> "DataTree":
    """Open a netCDF-4 file, without loading its arrays."""
    import xarray as xr

    return xr.open_datatree(path.absolute(), engine="h5netcdf", phony_dims="sort", **AS_STORED)


def saved_chains(tree: "DataTree", wanted: Selection) -> list[Draws]:
    """Read the draws of a saved run, with its notes and totals."""
    record = _record(tree)
    own_names = {stored: name for name, stored in record.names.items()}
    arrays = {own_names.get(name, name): each for name, each in tree["posterior"].data_vars.items()}
    statistics = tree.children.get("sample_stats", {})
    (found,) = chains_in(SimpleNamespace(posterior=arrays, sample_stats=statistics), wanted)
    found = found.noting(*record.notes).naming(record.users_names)
    if record.size in (None, found.values.shape[:2]):
        return [replace(found, divergences=record.divergences, gradients=record.gradients)]
    totals = "totals of divergences and gradients were"
    if found.divergences is not None:  # they were counted afresh, from the flags
        totals = "total of gradients was"
    note = f"The run was cut after it was saved, so its {totals} not used."
    return [found.noting(note)]


def _record(tree: "DataTree") -> _Record:
    stored = from_json(tree.attrs[ATTRIBUTE])
    require_schema(stored["schema"])
    return msgspec.convert(stored, _Record)


def save_run(path: PathLike, draws: Draws, problem: Problem, levels: Levels | None = None) -> None:
    """Write draws with their problem, and the levels at which they were judged."""
    import xarray as xr

    draws = draws.weighted or draws
    variables = problem.posterior.variables
    chains, length, _ = draws.values.shape
    dims = _storable((dim for each in variables for dim in each.dims), _SAMPLE_DIMS)
    names = _storable((each.name for each in variables), (*_SAMPLE_DIMS, *dims.values()))
    posterior = xr.Dataset(coords={"chain": np.arange(chains), "draw": np.arange(length)})
    axes: dict[tuple[int, ...], dict[str, np.ndarray]] = {}
    for each, values in zip(variables, split(draws.values, variables).values(), strict=True):
        coords = {dims[dim]: np.array(own, dtype=str) for dim, own in each.coords.items()}
        posterior[names[each.name]] = xr.DataArray(values, coords, (*_SAMPLE_DIMS, *coords))
        axes.setdefault(each.shape, coords)
    changed = {name: stored for name, stored in names.items() if name != stored}
    record = _Record(
        SCHEMA,
        draws.divergences,
        draws.gradients,
        draws.notes,
        problem.to_dict(),
        (chains, length),
        levels,
        changed,
        dict(draws.names),
    )
    groups = {"/": xr.Dataset(attrs={ATTRIBUTE: json.dumps(plain(record))}), "posterior": posterior}
    by_draw = {"log_weight": draws.log_weights, "diverging": draws.divergent}
    statistics = {name: (_SAMPLE_DIMS, own) for name, own in by_draw.items() if own is not None}
    if statistics:
        groups["sample_stats"] = xr.Dataset(statistics)
    if (
        isinstance(problem, SolvedModel)
        and (joint := problem.joint_scores(draws.values)) is not None
    ):
        scored = {"values": ((*_SAMPLE_DIMS, "column"), draws.values)}
        groups[_SCORED] = xr.Dataset({**scored, "scores": (("score", *_SAMPLE_DIMS), joint)})
    groups |= _data_groups(data_of(problem), axes, dims.values())
    # HDF5 crashes the process when its own write fails, so it gets no disk to write to.
    image = io.BytesIO()
    xr.DataTree.from_dict(groups).to_netcdf(image, engine="h5netcdf")
    with atomic_path(path) as temporary:
        temporary.write_bytes(image.getbuffer())


def _data_groups(
    data: Mapping[str, np.ndarray],
    axes: Mapping[tuple[int, ...], Mapping[str, np.ndarray]],
    dims: Iterable[str],
) -> dict[str, "Dataset"]:
    """Store the observations and the other data, with the labels of a variable of their shape."""
    import xarray as xr

    groups: dict[str, Dataset] = {}
    for position, (name, stored) in enumerate(_storable(data, dims).items()):
        values = data[name]
        coords = axes.get(values.shape, {})
        own = list(coords) or [f"{stored}_dim_{axis}" for axis in range(values.ndim)]
        group = groups.setdefault("constant_data" if position else "observed_data", xr.Dataset())
        group[stored] = xr.DataArray(values, coords, own)
    return groups


def _storable(names: Iterable[str], reserved: Iterable[str]) -> dict[str, str]:
    """Give each name one that netCDF can hold, and that nothing else in its group has."""
    given, taken = list(dict.fromkeys(names)), set(reserved)
    found = {}
    for name in given:
        stored = re.sub(r"[/\x00-\x1f\ud800-\udfff]|^\.+$", "_", name) or "_"
        while stored in taken or (stored != name and stored in given):
            stored += "_"
        taken.add(stored)
        found[name] = stored
    return found
