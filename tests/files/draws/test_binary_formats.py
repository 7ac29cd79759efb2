import h5netcdf
import numpy as np
import pytest
import xarray as xr

import conjucheck as cc
from conjucheck import DirichletMultinomial
from conjucheck.core.draws import Draws
from conjucheck.files import save_run
from conjucheck.jobs.checking import saved_problem
from tests.files.reading import read_draws, read_scalars

LABELS = ("iPhone", "Android", "Windows", "\u00d6vriga")
VALUES = np.random.default_rng(1).dirichlet([195, 245, 72, 51], (2, 15))
POSTERIOR = xr.Dataset(
    {
        "theta": (("chain", "draw", "phone"), VALUES),
        "mu": (("draw", "chain"), VALUES[:, :, 0].T),
    },
    {"phone": list(LABELS)},
)


@pytest.fixture
def arviz_file(tmp_path):
    statistics = xr.Dataset({"diverging": (("chain", "draw"), np.eye(2, 15, dtype=bool))})
    tree = xr.DataTree.from_dict({"posterior": POSTERIOR, "sample_stats": statistics})
    tree.to_netcdf(path := tmp_path / "fit.nc", engine="h5netcdf")
    return path


def test_arviz_file(arviz_file, refusal):
    draws = read_draws([arviz_file], LABELS[::-1])
    assert np.array_equal(draws.values, VALUES[..., ::-1])
    assert (draws.by_position, draws.divergences, draws.gradients) == ((), 2, None)
    assert np.array_equal(read_scalars([arviz_file], ["mu"]).values, VALUES[:, :, :1])
    assert "no variable 'p'" in refusal(read_draws, [arviz_file], LABELS, "p")
    assert "same labels" in refusal(read_draws, [arviz_file], list("abcd"))


def test_netcdf_without_groups(tmp_path):
    POSTERIOR.to_netcdf(path := tmp_path / "posterior.nc", engine="h5netcdf")
    assert np.array_equal(read_draws([path], LABELS).values, VALUES)


def test_netcdf_that_is_cut_off(arviz_file, write, refusal):
    path = write(arviz_file.read_bytes()[:-100], "cut.nc")
    assert "cut off" in refusal(read_draws, [path], LABELS)
    assert "cut off" in refusal(saved_problem, path)


def test_prior_draws_are_not_a_posterior(tmp_path, refusal):
    xr.DataTree.from_dict({"prior": POSTERIOR}).to_netcdf(path := tmp_path / "prior.nc")
    assert "no posterior" in refusal(read_draws, [path], LABELS)


def test_oversize_netcdf_is_refused_before_it_is_loaded(tmp_path, refusal):
    with h5netcdf.File(path := tmp_path / "huge.nc", "w") as file:
        group = file.create_group("posterior")
        group.dimensions = {"chain": 4, "draw": 10**9, "phone": 4}
        group.create_variable("theta", ("chain", "draw", "phone"), float, chunks=(1, 10, 4))
    assert "past the limit" in refusal(read_draws, [path], LABELS)


@pytest.mark.parametrize("labels", [LABELS, ("0", "1", "2", "3")])
@pytest.mark.parametrize("totals", [(3, 900), (None, None)])
def test_a_saved_run_reads_back(tmp_path, labels, totals):
    counts, prior = (10**12, 230, 0, 41), (15, 0.1, 10, 10)
    problem = DirichletMultinomial(dict(zip(labels, counts, strict=True)), prior)
    save_run(path := tmp_path / "run.nc", Draws(VALUES, *totals, ("Hi.",)), problem)
    draws = read_draws([path], labels)
    assert np.array_equal(draws.values, VALUES)
    assert (draws.by_position, draws.notes) == ((), ("Hi.",))
    assert (draws.divergences, draws.gradients) == totals
    assert saved_problem(path) == problem
    with xr.open_datatree(path) as tree:
        assert tree.posterior["theta"].sel(category=labels[1], chain=1, draw=2) == VALUES[1, 2, 1]
        assert tree["observed_data/counts"].values.tolist() == list(counts)
        assert tree["constant_data/prior"].sel(category=labels[1]) == 0.1


def test_other_files_store_no_problem(arviz_file, data):
    assert saved_problem(arviz_file) is None
    assert saved_problem(data / "r-draws-df.csv") is None


def test_npy_whole_or_a_file_a_chain(tmp_path):
    paths = [tmp_path / f"{name}.npy" for name in ("all", "first", "second")]
    for path, values in zip(paths, [VALUES, *VALUES], strict=True):
        np.save(path, values)
    assert np.array_equal(read_draws(paths[:1], LABELS).values, VALUES)
    assert np.array_equal(read_draws(paths[1:], LABELS).values, VALUES)


@pytest.mark.parametrize(
    ("array", "cut", "cause"),
    [
        (VALUES, -8, "cut off"),
        (VALUES, 20, "cut off"),
        (VALUES.astype(object), None, "other than numbers"),
        (VALUES.astype(str), None, "not real numbers"),
        (VALUES[0].T, None, "shape"),
    ],
)
def test_bad_npy(tmp_path, write, refusal, array, cut, cause):
    np.save(path := tmp_path / "draws.npy", array)
    assert cause in refusal(read_draws, [write(path.read_bytes()[:cut], "bad.npy")], LABELS)


def test_a_run_saved_with_schema_1(data):
    path, labels = data / "run-schema-1.nc", ("tea", "coffee", "kr\u00e4uter")
    stored = {"labels": list(labels), "counts": [30, 50, 7], "prior": [2, 1, 0.5]}
    assert saved_problem(path).to_dict() == stored
    draws = read_draws([path], labels)
    assert (draws.by_position, draws.divergences, draws.gradients, draws.notes) == ((), 0, 842, ())
    assert draws.values.shape == (2, 100, 3)
    first = [0.2602538899065303, 0.6045203485350898, 0.1352257615583799]
    last = [0.4530075496154706, 0.48524450893264953, 0.061747941451879944]
    assert (draws.values[0, 0].tolist(), draws.values[-1, -1].tolist()) == (first, last)
    result = cc.check(path)
    assert result.problem.posterior.alpha.tolist() == [32, 51, 7.5]
    assert result.draws.mean(axis=(0, 1)) == pytest.approx([0.35406196, 0.56176951, 0.08416853])
