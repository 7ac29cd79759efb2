"""Stan's files. Only `.ci/stan` compiles and runs them."""

import json
import re
import shlex

import pytest
from scipy import stats

import conjucheck as cc
from conjucheck import cli
from conjucheck.families.registry import PROBLEMS


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_data_are_those_that_the_program_declares(name, tmp_path):
    problem = cc.named_problem(name)
    commands = cc.export(problem, tmp_path / "new folder")
    program = (tmp_path / "new folder" / "model.stan").read_text()
    declared = re.findall(r"(\w+);", re.search(r"^data \{(.*?)^\}", program, re.M | re.S)[1])
    assert sorted(json.loads((tmp_path / "new folder" / "data.json").read_text())) == sorted(
        declared
    )
    assert cc.load_problem(tmp_path / "new folder" / "problem.json") == problem
    renamed = dict(re.findall(r"--var (\w+)=(\w+)", commands[-1]))
    for variable in problem.posterior.variables:
        assert re.search(rf"[\]>lt] {renamed.get(variable.name, variable.name)}( =|;)", program)


def test_a_scale_s_prior_is_written_into_the_program():
    prior = {"mu": stats.norm(1, 2), "tau": stats.uniform(0.5, 3)}
    stan = cc.HierarchicalNormal([1, 2], 1, prior).stan_model()
    assert "real<lower=tau_loc, upper=tau_loc + tau_scale> tau;" in stan.program
    assert (stan.data["tau_loc"], stan.data["tau_scale"], stan.data["mu_sd"]) == (0.5, 3, 2)


def test_the_command_prints_what_to_run_and_replaces_no_edited_file(tmp_path, capsys):
    command = ["export", "--counts", "a=3,b=1", str(tmp_path)]
    assert (cli.run(command), cli.run(command)) == (0, 0)
    assert "conjucheck check draws_*.csv --problem problem.json\n" in capsys.readouterr().out
    (tmp_path / "model.stan").write_text("// mine")
    assert (cli.run(command), (tmp_path / "model.stan").read_text()) == (2, "// mine")
    assert cli.run(["export", "--counts", "3e9,1", str(tmp_path / "other")]) == 2
    assert "Stan's integers" in capsys.readouterr().err


def test_without_cmdstan_the_sampler_is_skipped_with_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    (run,) = cc.suite("stan", "tiny", jobs=1, progress=False).runs
    assert (run.verdict, "install_cmdstan" in run.reason) == ("skipped", True)


@pytest.mark.parametrize("name", ["my model", "Ann's", "a:b", "50%", "$HOME"])
def test_make_is_given_no_path_that_it_would_misread(name, tmp_path):
    commands = cc.export(cc.named_problem("tiny"), tmp_path / name)
    assert shlex.split(commands[0]) == ["cd", str((tmp_path / name).resolve())]
    assert "$PWD" not in "".join(commands)
