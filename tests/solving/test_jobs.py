"""A model stands wherever a problem does."""

import json
import pickle

import numpy as np
import pandas as pd
import pymc as pm
import pytest

import conjucheck as cc
from conjucheck import cli
from conjucheck.files.stored.runs import save_run
from conjucheck.testing import assert_draws, assert_problem, assert_sampler
from tests.solving.truth import solved

Y = np.array([28, 8, -3, 7, -1, 1, 18, 12.0])
SE = np.array([15, 10, 16, 11, 9, 11, 10, 18.0])


def schools(y=Y):
    with pm.Model(coords={"school": list("ABCDEFGH")}) as model:
        mu = pm.Normal("mu", 0, 5)
        theta = pm.Normal("theta", mu, pm.Gamma("tau", 6, 1), dims="school")
        pm.Normal("y", theta, SE, observed=pm.Data("seen", y))
        pm.Binomial("k", 9, pm.Beta("p", 1, 1), observed=2)
    return model


@pytest.fixture(scope="module")
def problem():
    return solved(schools())


@pytest.fixture(scope="module")
def draws(problem):
    return problem.posterior.draw((4, 1000), seed=1)


def test_exact_uses_the_models_names_and_says_how():
    summary = cc.exact(schools())
    found = summary.to_dict()
    assert [each["variable"] for each in found["variables"]] == ["mu", "tau", *["theta"] * 8, "p"]
    assert found["variables"][2]["index"] == ["A"]
    assert found["accuracy"] < 1e-6
    assert "Given tau, the 9 parameters in mu and theta are jointly normal." in found["method"]
    assert "p is Beta(3, 8)" in " ".join(str(summary).split())


def test_dependence_is_judged(problem, draws):
    assert_draws(draws, schools())
    result = cc.check({**draws, "mu": draws["mu"][::-1]}, problem)
    assert result.verdict == "fail"
    assert max(abs(row.error) for row in result.rows if row.statistic == "mean") < 4


def test_rounded_and_weighted_draws_and_a_tolerance(problem, draws):
    assert cc.check({name: own.round(1 + (name == "p")) for name, own in draws.items()}, problem)
    tilt = 0.1 * draws["mu"]
    assert cc.check(draws, problem, log_weights=0 * tilt)
    assert cc.check(draws, problem, log_weights=tilt).verdict == "fail"
    shifted = {**draws, "mu": draws["mu"] + 0.5}
    assert cc.check(shifted, problem).verdict == "fail"
    assert cc.check(shifted, problem, tolerance=0.3)


def test_the_error_of_a_solution_never_fails_a_sampler():
    problem = solved(schools())
    draws = problem.posterior.draw((4, 20_000), seed=2)
    draws["p"] = draws["p"] + 0.02 * problem.posterior.marginals.variance[-1] ** 0.5
    assert cc.check(draws, problem).verdict == "fail"
    problem.posterior.error = 0.02
    assert cc.check(draws, problem).verdict != "fail"


def test_a_saved_run_is_judged_again_without_the_model(problem, draws, tmp_path):
    shuffled = {**draws, "mu": draws["mu"][::-1]}
    for own in draws, shuffled:
        result = cc.check(own, problem)
        save_run(tmp_path / "run.nc", result.sampled, problem)
        again = cc.check(tmp_path / "run.nc")
        assert again.judgement == result.judgement
        assert again.problem == problem
        assert not hasattr(again.problem, "model")
    assert cc.check(tmp_path / "run.nc", discard=100).verdict == "fail"


def test_a_problem_file_keeps_the_marginals_and_names_what_it_lost(
    problem, draws, tmp_path, capsys
):
    problem.save(tmp_path / "schools.json")
    loaded = cc.load_problem(tmp_path / "schools.json")
    assert cc.exact(loaded).to_dict() == cc.exact(problem).to_dict()
    result = cc.check(draws, loaded)
    assert result.verdict == "pass"
    assert "mu" in result.judgement.not_judged[0]
    assert cli.run(["exact", "--problem", str(tmp_path / "schools.json"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["method"] == problem.method


def test_a_damaged_table_is_refused(problem, tmp_path):
    stored = json.loads(problem.to_json())
    stored["parts"][0]["variables"][0]["knots"][0].reverse()
    (tmp_path / "damaged.json").write_text(json.dumps(stored))
    with pytest.raises(cc.InputError, match="does not rise"):
        cc.load_problem(tmp_path / "damaged.json")


def test_later_changes_to_the_model_do_not_reach_the_problem():
    model = schools()
    problem = solved(model)
    assert problem.model() is model
    pm.set_data({"seen": Y + 10}, model=model)
    assert cc.check_model(problem.model(), problem).matches
    assert cc.check_model(model, problem).matches is False
    assert solved(model) != problem == solved(schools())


def test_a_solved_model_meets_the_protocol(problem):
    assert_problem(problem)


def test_a_sampler_function_gets_the_models_density(problem):
    x = problem.unconstrained_draws(3, np.random.default_rng(0))
    names = [each.name for each in problem.model().value_vars]
    point = dict(zip(names, (x[0, 0], x[0, 1], x[0, 2:10], x[0, 10]), strict=True))
    logp = problem.model().compile_fn(problem.model().logp(), mode="FAST_COMPILE")
    assert problem.log_density(x)[0] == pytest.approx(logp(point))
    assert_sampler(
        lambda problem, *, draws, chains, seed: problem.posterior.draw((chains, draws), seed),
        schools(),
        seed=1,
    )


def test_a_suite_runs_models_and_its_baseline_notices_new_data(tmp_path):
    first = cc.suite("exact", {"schools": schools()}, seed=1, jobs=1, progress=False)
    assert [run.verdict for run in first.runs] == ["pass"]
    (tmp_path / "baseline.json").write_text(json.dumps(first.to_dict()))
    settings = {"baseline": tmp_path / "baseline.json", "seed": 2, "jobs": 1, "progress": False}
    assert cc.suite("exact", {"schools": schools()}, **settings).verdict == "pass"
    with pytest.raises(cc.InputError, match="none of these runs"):
        cc.suite("exact", {"schools": schools(Y + 1)}, **settings)


def test_a_copy_of_the_problem_still_scores(problem, draws):
    import cloudpickle

    copy = pickle.loads(cloudpickle.dumps(problem))
    assert cc.check(draws, copy).judgement.p_value == pytest.approx(
        cc.check(draws, problem).judgement.p_value
    )


def bambi_model(formula):
    import bambi

    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(5, 1, 40), "g": list("abcde") * 8})
    return bambi.Model(formula, data.assign(y=data.x + rng.normal(size=40)))


def test_a_model_of_bambis_has_the_intercept_that_bambi_reports():
    model = bambi_model("y ~ x + (1 | g)")
    reported, centred = solved(model).posterior, solved(model.backend.model).posterior
    assert "1|g_offset[a]" in reported.labels
    _, intercept, slope, *_ = centred.marginals.mean
    assert reported.marginals.mean[1] == pytest.approx(intercept - slope * model.data.x.mean())


@pytest.mark.slow
def test_bambis_own_draws_pass():
    model = bambi_model("y ~ x + g")
    draws = model.fit(progressbar=False, random_seed=1, cores=1, chains=4)
    assert cc.check(draws, model).verdict == "pass"
    assert cc.compare(model, seed=1, progress=False).verdict == "pass"
    with pytest.raises(cc.InputError, match="Give Bambi's model itself"):
        cc.check(draws, model.backend.model)


@pytest.mark.parametrize(
    ("given", "words"), [({"model": 3}, "Give a pm.Model"), ({"timeout": -1}, "timeout is -1")]
)
def test_bad_arguments(given, words):
    with pytest.raises(cc.InputError, match=words):
        cc.solve(**{"model": schools(), **given})


@pytest.mark.slow
@pytest.mark.parametrize("sampler", ["pymc", "nutpie"])
def test_compare_is_the_whole_job(sampler):
    assert cc.compare(schools(), sampler, seed=1, progress=False).verdict == "pass"
    assert (
        cc.compare(
            schools(), sampler, seed=1, fault="too-narrow", draws=4000, progress=False
        ).verdict
        == "fail"
    )
