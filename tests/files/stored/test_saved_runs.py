"""A saved run keeps any variable, and the levels at which it was judged."""

import json

import h5py
import numpy as np
import pytest
import xarray as xr
from scipy import stats

import conjucheck as cc
from conjucheck import cli
from conjucheck.core.levels import Levels
from conjucheck.files import save_run
from conjucheck.jobs.problems import as_problem


@pytest.mark.parametrize(
    "names", [["km/h", "km_h"], ["chain", "draw"], ["x", "x_dim_0"], [".", "weight"], ["a/b", "a"]]
)
def test_any_name_can_be_saved(names, tmp_path):
    problem = as_problem({names[0]: stats.norm([0, 5]), names[1]: stats.expon()})
    first = cc.compare(problem, "exact", draws=100, seed=1)
    save_run(path := tmp_path / "run.nc", first.sampled, problem)
    again = cc.check(path)
    assert np.array_equal(again.draws, first.draws)
    assert again.problem == problem
    with xr.open_datatree(path) as tree:
        assert len(tree.posterior.data_vars) == 2


@pytest.fixture
def tolerant_run(tmp_path, phones):
    wrong = cc.Dirichlet(phones.posterior.alpha - 1).draw((4, 2000), 1)
    levels = Levels(0.3, 0.01, 0.9)
    save_run(path := tmp_path / "run.nc", cc.check(wrong, phones).sampled, phones, levels)
    return path


def test_a_saved_run_is_judged_as_it_was(tolerant_run):
    stored = cc.check(tolerant_run).to_dict()
    assert [stored[key] for key in ("verdict", "tolerance", "false_alarm", "ci_prob")] == [
        "pass",
        0.3,
        0.01,
        0.9,
    ]
    assert "--tolerance 0.3 --false-alarm 0.01 --ci-prob 0.9" in stored["notes"][-1]
    exactly = cc.check(tolerant_run, tolerance=0, ci_prob=0.95)
    assert (exactly.verdict, exactly.ci_prob) == ("fail", 0.95)


def test_the_command_saves_its_levels(tmp_path, capsys):
    path = str(tmp_path / "run.nc")
    options = ["--sampler", "exact", "--seed", "1", "--tolerance", "0.3", "--ci-prob", "0.8"]
    assert cli.run(["compare", "--problem", "tiny", *options, "--save", path, "--json"]) == 0
    first = json.loads(capsys.readouterr().out)
    assert cli.run(["check", path, "--json"]) == 0
    again = json.loads(capsys.readouterr().out)
    assert (again["tolerance"], again["rows"]) == (0.3, first["rows"])


def test_a_later_schema_is_refused(tolerant_run, phones):
    with h5py.File(tolerant_run, "a") as file:
        file.attrs["conjucheck"] = json.dumps(json.loads(file.attrs["conjucheck"]) | {"schema": 2})
    with pytest.raises(cc.InputError, match="Upgrade conjucheck"):
        cc.check(tolerant_run, phones)
