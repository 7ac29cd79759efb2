"""JSON, Parquet, Zarr, workbooks and GetDist's chains; and the files that are refused by name."""

import gzip
import json
import pickle
from zipfile import ZipFile

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr

from tests.files.reading import read_draws, read_scalars

LABELS = ("a", "b", "c")
THETA = ["theta[1]", "theta[2]", "theta[3]"]
VALUES = np.random.default_rng(1).dirichlet([30, 50, 20], (2, 12)).round(9)
BY_CHAIN = [dict(zip(THETA, chain.T.tolist(), strict=True)) for chain in VALUES]
FRAME = pd.DataFrame(VALUES.reshape(-1, 3), columns=THETA).assign(
    chain=np.repeat([1, 2], 12), draw=np.tile(np.arange(12), 2)
)
TREE = xr.DataTree.from_dict({"posterior": xr.Dataset({"theta": (("chain", "draw", "k"), VALUES)})})


def zipped(path, members):
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def zipped_zarr(path):
    TREE.to_zarr(folder := path.with_name("folder"), consolidated=False)
    files = filter(lambda each: each.is_file(), folder.rglob("*"))
    zipped(path, {each.relative_to(folder).as_posix(): each.read_bytes() for each in files})


def as_npz(path):
    with path.open("wb") as stream:
        np.savez(stream, theta=VALUES, seed=1)


WRITERS = {
    "JSON by chain": lambda path: path.write_text(json.dumps(BY_CHAIN, indent=1), "utf-8-sig"),
    "JSON of arrays": lambda path: path.write_text(json.dumps({"theta": VALUES.tolist()})),
    "JSON of rows": lambda path: path.write_text(json.dumps(FRAME.to_dict("records"))),
    "JSON of columns": FRAME.to_json,
    "JSON lines": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "JSON table": lambda path: FRAME.to_json(path, orient="table"),
    "zipped JSON": lambda path: zipped(path, {"d.json": json.dumps(BY_CHAIN), "__MACOSX/._d": ""}),
    "Parquet": lambda path: FRAME.iloc[::-1].to_parquet(path),
    "Parquet with an index": lambda path: FRAME.set_index(["chain", "draw"]).to_parquet(path),
    "long Parquet": lambda path: FRAME.melt(["chain", "draw"]).to_parquet(path),
    "Zarr 2": lambda path: TREE.to_zarr(path, zarr_format=2),
    "Zarr 3": lambda path: TREE.to_zarr(path, consolidated=False),
    "zipped Zarr": zipped_zarr,
    "npz": as_npz,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_very_same_values(name, tmp_path):
    WRITERS[name](path := tmp_path / "draws")
    assert np.array_equal(read_draws([path], LABELS).values, VALUES)


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.startswith("Zarr")])
def test_a_file_that_is_cut_off(name, tmp_path, refusal):
    WRITERS[name](path := tmp_path / "draws")
    path.write_bytes(path.read_bytes()[:-40])
    assert "cut off" in refusal(read_draws, [path], LABELS)


def test_a_workbook(tmp_path):
    FRAME.to_excel(path := tmp_path / "draws.xlsx", index=False, startrow=2)
    np.testing.assert_allclose(read_draws([path], LABELS).values, VALUES, rtol=1e-14)


def test_null_in_json_is_an_invalid_draw(write):
    values = read_scalars([write('{"x": [0.5, null, "Inf"]}')], ["x"]).values
    np.testing.assert_array_equal(values.ravel(), [0.5, np.nan, np.inf])


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ('{"label": "a", "sampler": "dynesty", "search_parameter_keys": []}', "result of bilby"),
        ('{"schema": 1, "family": "GammaPoisson"}', "Give it with --problem"),
        ('{"schema": 1, "notes": []}', "result of conjucheck"),
        ('{"theta": [1], "theta": [2]}', "'theta' is repeated"),
        (gzip.compress(b"theta", mtime=0), "gzip"),
        (b"ARROW1\0\0", "Feather"),
        (b"MATLAB 5.0 MAT-file", "MATLAB"),
    ],
)
def test_other_files_are_refused_for_what_they_are(content, kind, write, refusal):
    assert kind in refusal(read_draws, [write(content)], LABELS)


def test_other_archives_and_trees(tmp_path, refusal):
    zipped(path := tmp_path / "a.zip", {"1.csv": "", "2.csv": ""})
    assert "archive of '1.csv', '2.csv'" in refusal(read_draws, [path], LABELS)
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["posterior/theta"], file["search_parameter_keys"] = VALUES[0], [1]
    assert "result of bilby" in refusal(read_draws, [path], LABELS)


@pytest.mark.filterwarnings("ignore:The Pickle codec")
def test_zarr_never_unpickles(tmp_path, refusal, monkeypatch):
    root = zarr.open_group(path := tmp_path / "draws.zarr", zarr_format=2)
    root.create_array("theta", shape=(3,), dtype=float)
    metadata = path / "theta" / ".zarray"
    stored = json.loads(metadata.read_text()) | {"compressor": {"id": "pickle"}}
    metadata.write_text(json.dumps(stored))
    monkeypatch.delattr(pickle, "loads")
    assert "pickle" in refusal(read_draws, [path], LABELS)


@pytest.mark.parametrize("name", ["draw", "step", "iter", "chain", "n_steps", "weight"])
def test_stan_has_no_columns_of_its_own_but_those_with_two_underscores(name, write):
    rows = "".join(f"-1,{x},{3 - x // 2}\n" for x in range(4))
    path = write(f"# num_samples = 4\nlp__,x,{name}\n{rows}")
    draws = read_scalars([path], ["x"])
    assert (draws.values.tolist(), draws.gradients) == ([[[0], [1], [2], [3]]], None)
    assert read_scalars([path], [name]).values.ravel().tolist() == [3, 3, 2, 2]


def rows_of(weights, first=0.5):
    return "".join(f" {w:.7e} 9.5 {first + n} {-n}.25\n" for n, w in enumerate(weights))


@pytest.mark.parametrize("given", [["run_1.txt", "run_2.txt"], ["run.paramnames"]])
def test_getdist_chains_repeat_their_rows(given, write, tmp_path):
    write("x\t\\chi # a comment\ny*  y_{\\rm derived}\n\n", "run.paramnames")
    write(rows_of([2, 1, 3]), "run_1.txt")
    write(rows_of([4, 1], 10.5), "run_2.txt")
    draws = read_scalars([tmp_path / name for name in given], ["y", "x"])
    assert draws.values[..., 1].tolist() == [[0.5, 0.5, 1.5, 2.5, 2.5], [*[10.5] * 4, 11.5]]
    assert draws.log_weights is None
    assert "6, 5 draws" in draws.notes[-1]


def test_cobaya_names_its_columns_in_a_comment(write):
    header = "#  weight minuslogpost x step\n"
    assert read_scalars([write(header + rows_of([1, 2]))], ["x"]).values.size == 3
    weighted = read_scalars([write(header + rows_of([0.5, 2]))], ["x"])
    assert weighted.log_weights.tolist() == [np.log([0.5, 2]).tolist()]


@pytest.mark.parametrize(("temperature", "ratio"), [(1, None), (2, np.exp(-1))])
def test_cobayas_temperature_is_undone(temperature, ratio, write):
    rows = "".join(f"1 {(3 + x * x / 2) / temperature} {x} 3 {x * x}\n" for x in (0.0, 2.0))
    draws = read_scalars([write(f"# weight minuslogpost x minuslogprior chi2\n{rows}")], ["x"])
    found = None if draws.log_weights is None else np.exp(np.diff(draws.log_weights).item())
    assert found == pytest.approx(ratio)


@pytest.mark.parametrize(
    ("names", "chain", "cause"),
    [
        ("x\n", rows_of([1, 2]), "has 4 columns, but its names describe 3"),
        ("x\ny\n", rows_of([1, 2])[:-7], "cut off"),
        ("x\ny\n", rows_of([1, -2]), "negative"),
    ],
)
def test_getdist_chains_that_do_not_fit(names, chain, cause, write, refusal):
    write(names, "run.paramnames")
    assert cause in refusal(read_scalars, [write(chain, "run.txt")], ["x"])


def test_a_tempered_getdist_chain_is_refused(write, refusal):
    write("x\ny\n", "run.paramnames")
    chain = write(rows_of([1, 2]), "run.txt")
    write("burn_removed = T\ntemperature = 1.0\n", "run.properties.ini")
    assert read_scalars([chain], ["x"]).values.size == 3
    write("temperature = 1.5\n", "run.properties.ini")
    assert "temperature 1.5" in refusal(read_scalars, [chain], ["x"])


def test_blocks_never_end_within_a_quoted_cell(write):
    rows = "".join(f'{n}.5,"say ""a""\n{"b" * 9000}\n",1\n' for n in range(1000))
    path = write(f'x,remark,chain\n-1.5,a 5" cup,1\n{rows}')
    assert read_scalars([path], ["x"]).values.ravel().tolist() == [-1.5, *np.arange(1000) + 0.5]
