import json

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln

import conjucheck as cc
from conjucheck.cli import run


def answers(capfd, *arguments):
    assert run([*map(str, arguments), "--json"]) == 0
    found = json.loads(capfd.readouterr().out)["answers"]
    return {each["question"]: each for each in found}


def test_names_with_commas_and_names_of_your_own(capfd, tmp_path):
    problem = {"b": stats.multivariate_normal([1, 0], [[2, 0.5], [0.5, 1]])}
    cc.exact(problem).problem.save(tmp_path / "p.json")
    draws = problem["b"].rvs(4000, np.random.default_rng(0))
    np.savetxt(tmp_path / "d.csv", draws, delimiter=",", header='"w[1,1]","w[1,2]"', comments="")
    common = "check", tmp_path / "d.csv", "--problem", tmp_path / "p.json", "--var", "w[1,1],w[1,2]"
    found = answers(capfd, *common, "--exceeds", "w[1,1],w[1,2]", "--among", "w[1,1],w[1,2]")
    for question in "P(w[1,1] > w[1,2])", "P(w[1,1] is largest)":
        assert found[question]["exact"] == pytest.approx(stats.norm.cdf(0.5**0.5), abs=1e-7)
        assert found[question]["sampled"] == np.mean(draws[:, 0] > draws[:, 1])


def test_a_bayes_factor_against_a_file_that_no_output_replaces(capfd, tmp_path):
    other = tmp_path / "other.json"
    cc.DirichletMultinomial([7, 3], prior=20).save(other)
    common = "exact", "--counts", "7,3", "--prior", "1", "--against", other
    found = answers(capfd, *common)["log Bayes factor against the other model"]
    assert found["exact"] == pytest.approx(betaln(8, 4) - betaln(27, 23) + betaln(20, 20))
    assert run([*map(str, common), "--html", str(other)]) == 2
    assert cc.load_problem(other).family == "DirichletMultinomial"


def test_a_threshold_may_be_the_number_of_a_group(capfd):
    found = answers(capfd, "exact", "--problem", "eight-schools", "--exceeds", "mu,5")
    assert 0.4 < found["P(mu > 5)"]["exact"] < 0.45  # its mean is 4.4, and its sd 3.3
