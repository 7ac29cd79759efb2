"""A report names its problem, shows its diagnostics, and speaks in the user's names."""

import html
import json
from dataclasses import replace

import arviz as az
import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck.core.abilities import setting_of
from conjucheck.families.registry import PROBLEMS
from conjucheck.files.stored.runs import save_run
from conjucheck.report import subject
from conjucheck.report.names import Names
from conjucheck.report.page import fragment

LINE = cc.LinearRegression({"one": [1] * 6, "dose": range(6)}, [0.1, 1.3, 1.8, 3.4, 3.9, 5.2])
PIECES = {"beta": ["start", "slope"], "sigma": "noise"}
PROGRAM = """data {vector[3] y;} parameters {real mu;}
model {mu ~ normal(0, 7); y ~ normal(mu, 1);}"""


def page_of(result):
    """Return a page's text and tables, without drawing its plots."""
    return html.unescape(fragment(result._report(for_page=True))).split("</style>")[1]


def own_draws(shift=0.0):
    draws = LINE.posterior.draw((4, 500), seed=1)
    start, slope = np.moveaxis(draws["beta"], 2, 0)
    return {"start": start, "slope": slope + shift, "noise": draws["sigma"]}


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_named_problem_states_its_prior_and_data_briefly(name):
    setting = setting_of(cc.named_problem(name))
    entries = subject.model_entries(setting) + subject.data_entries(setting)
    assert {"Problem", "Model", "Priors", "Data"} <= {heading for heading, _ in entries}
    assert sum(len(text) for _, text in entries) < 2000


@pytest.mark.parametrize(
    ("name", "basis"),
    [("longley", "closed form"), ("cement", "quadrature"), ("eight-schools", "quadrature")],
)
def test_the_basis_is_the_familys_own(name, basis):
    assert setting_of(cc.named_problem(name)).basis == basis


def test_pages_begin_with_the_problem(phones):
    checked = cc.compare(phones, "exact", seed=1)
    assert str(checked).splitlines()[1].startswith("Problem")
    for page in page_of(checked), page_of(cc.exact(phones)):
        lead = page.split("</dl>")[0]
        assert "theta ~ Dirichlet(15, 15, 10, 10)" in lead
        assert "Android = 230" in lead
        assert "closed form" in lead


def test_a_calibration_does_not_claim_the_data(phones):
    page = page_of(cc.calibrate(phones, "exact", simulations=3, jobs=1, seed=1, progress=False))
    assert "theta ~ Dirichlet(15, 15, 10, 10)" in page
    assert "Android = 230" not in page


def test_a_model_states_its_priors_and_data_and_its_file_does_not(tmp_path):
    model = cc.StanModel(PROGRAM, {"y": [1.5, 2, 4]})
    solved = cc.solve(model)
    draws = solved.posterior.draw((4, 300), seed=1)
    for problem, basis in (solved, "right to about"), (cc.unsolved(model), "was not solved"):
        lead = page_of(cc.check(draws, problem)).split("</dl>")[0]
        assert all(each in lead for each in ("mu ~ normal(0, 7)", "y: 1.5, 2, 4", basis))
    solved.save(tmp_path / "solved.json")
    page = page_of(cc.exact(cc.load_problem(tmp_path / "solved.json")))
    assert "neither the priors nor the data" in page


def test_poor_diagnostics_are_marked_above_the_table(phones):
    draws = phones.posterior.draw((4, 1000), seed=1)
    assert "Poor" not in str(cc.check(draws, phones))
    sticky = cc.check(np.repeat(draws[:, :30], 20, axis=1), phones)
    assert "ESS is below 400" in " ".join(str(sticky).split("\n\n")[0].split())
    assert '<td class="words is-poor">  ESS' in page_of(sticky)


def flagged(phones):
    """Return draws whose flags can be told from their values, wherever they are moved."""
    theta = phones.posterior.draw((4, 400), seed=1)
    return {"theta": theta, "diverging": theta[..., 0] > 0.38}


def assert_flags_follow(result):
    expected = result.draws[..., 0] > 0.38
    assert expected.any()
    assert np.array_equal(result.sampled.divergent, expected)


def test_flags_follow_their_draws(phones, rng, tmp_path):
    draws = flagged(phones)
    assert_flags_follow(cc.check(draws, phones, discard=100))
    uneven = [{name: own[at, : 400 - at] for name, own in draws.items()} for at in range(4)]
    assert_flags_follow(cc.check(uneven, phones))
    weighted = cc.check(draws, phones, log_weights=rng.normal(0, 0.3, (4, 400)))
    assert_flags_follow(weighted)
    save_run(tmp_path / "run.nc", weighted.sampled, phones)
    assert_flags_follow(cc.check(tmp_path / "run.nc"))
    assert_flags_follow(cc.check(tmp_path / "run.nc", discard=50))


def test_flags_are_turned_with_the_draws(phones):
    sticky = {name: np.repeat(own, 3, axis=1) for name, own in flagged(phones).items()}
    result = cc.check({name: own.swapaxes(0, 1) for name, own in sticky.items()}, phones)
    assert len(result.draws) == 4
    assert_flags_follow(result)


def test_a_pair_plot_rings_just_the_divergent_draws(phones):
    def rings(draws):
        figure = cc.check(draws, phones).plot_pairs(["iPhone", "Android"])
        lines = [line for axes in figure.axes for line in axes.lines]
        return [line.get_xdata() for line in lines if line.get_label() == "divergent draws"]

    draws = flagged(phones)
    (found,) = rings(draws)
    assert sorted(found) == sorted(draws["theta"][draws["diverging"], 0])
    assert not rings(draws | {"diverging": 7})


def test_the_users_names_are_shown_and_the_problems_are_stored(tmp_path):
    result = cc.check(own_draws(shift=0.1), LINE, var_name=PIECES)
    assert "slope: the" in str(result)
    assert "beta[" not in str(result)
    assert "sigma" not in str(result)
    assert "slope" not in json.dumps(result.to_dict())
    assert list(result.variables) == ["beta", "sigma"]
    for label in "slope", "beta[dose]":
        assert result.plot_densities([label]).axes[0].get_title() == "slope"
    save_run(tmp_path / "run.nc", result.sampled, LINE)
    assert "slope: the" in str(cc.check(tmp_path / "run.nc"))


def test_names_that_the_draws_have_for_coefficients_are_shown():
    draws = dict(zip(("b_one", "b_dose", "sigma"), own_draws().values(), strict=True))
    assert "\nb_dose " in str(cc.check(draws, LINE))


def test_a_name_that_is_a_word_is_replaced_only_as_a_name():
    names = Names(cc.named_problem("births").posterior, {"rate": "lam"})
    assert names.within("rate[1] has a low rate.") == "lam[1] has a low rate."
    assert names.within("the Jacobian of rate") == "the Jacobian of lam"


def test_the_users_names_stay_text():
    name = "<b>$\\bad$\x1b[2J"
    draws = {name: stats.norm.rvs(1, size=(4, 300), random_state=1)}
    result = cc.check(draws, {"x": stats.norm()}, var_name=name)
    assert "\x1b" not in str(result)
    assert "<b>" not in fragment(result._report(for_page=True))
    assert result.plot_traces().png()


def test_a_long_table_of_a_pass_leads_with_its_worst_row():
    result = cc.compare(cc.DirichletMultinomial(range(10, 22)), "exact", seed=1)
    first = page_of(result).split('is-name">')[1].split("<")[0]
    assert first == result.judgement.findings[0].quantity != "1"


def test_a_long_suite_leads_with_its_worst_and_keeps_its_names():
    name = "a-long-name-for-the-problem-that-fails"
    problems = {f"fine-{at}": cc.named_problem("tiny") for at in range(6)}
    problems[name] = cc.named_problem("tiny")
    result = cc.suite("exact", problems=problems, jobs=1, seed=1, progress=False)
    *fine, last = result.record.runs
    runs = (*fine, replace(last, verdict="fail", reason="It is off"))
    text = str(replace(result, record=replace(result.record, runs=runs)))
    assert text.index(name) < text.index("fine-0")
    assert text.split("seconds\n")[1].splitlines()[2].startswith("fine-")  # no name wraps
    assert f"Fail  {name}: It is off." in text


@pytest.mark.parametrize("name", ["rate", "lam"])
def test_an_entry_has_the_number_that_the_draws_give_it(name):
    problem = cc.GammaPoisson([10, 20, 30], shape=2, rate=1)
    draws = problem.posterior.draw((4, 500), 1) + np.array([0, 2, 0])
    data = az.from_dict({"posterior": {name: draws}})
    assert f"Worst finding  {name}[1]: the mean" in str(cc.check(data, problem, var_name=name))
    answer = cc.ask(problem, data, var_name=name, exceeds=(f"{name}[1]", 5))[0]
    assert f"{name}[1] is the draws' {name}[0]" in answer.note


def test_a_prior_is_stated_truly_or_not_at_all():
    import pymc as pm

    program = """
    data { int flag; }
    parameters { real a; real b; vector[2] c; }
    model {
      if (flag) { a ~ normal(50, 1); } else a ~ normal(0, 1);
      b ~ normal(7, 2);
      for (k in 1:2) { c[k] ~ normal(0, 1); }
    }
    """
    setting = cc.unsolved(cc.StanModel(program, {"flag": 0, "unused": [9]})).setting()
    stated = ["a: see the model's code", "b ~ normal(7, 2);", "c[k] ~ normal(0, 1);"]
    assert (list(setting.priors), list(dict(setting.data))) == (stated, ["flag"])
    with pm.Model() as model:
        pm.Normal("year", 2019, 1)
        pm.Normal("b", 0.5, 2)
    stated = ["year: see the model's code", "b ~ Normal(0.5, 2)"]
    assert list(cc.unsolved(model).setting().priors) == stated
