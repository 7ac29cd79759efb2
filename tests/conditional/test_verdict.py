"""The conditional verdict, on densities from which NumPy can draw exactly."""

import json

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import conjucheck as cc
from benchmarks import chains
from conjucheck.core.draws import Draws
from conjucheck.testing import assert_draws, assert_sampler

SIZE = 4, 1000


def stan(parameters, model):
    return cc.StanModel(f"parameters {{{parameters}}} model {{{model}}}")


@pytest.fixture(scope="module")
def skewed():
    """Six correlated Student variables and a gamma one, which no solver of ours takes."""
    scale = (
        "[[1,.8,0,0,0,0],[.8,1,0,0,0,0],[0,0,1,0,0,0],[0,0,0,1,0,0],[0,0,0,0,1,0],[0,0,0,0,0,1]]"
    )
    model = f"x ~ multi_student_t(12, rep_vector(0, 6), {scale}); rate ~ gamma(6, 2);"
    return stan("vector[6] x; real<lower=0> rate;", model)


@pytest.fixture(scope="module")
def problem(skewed):
    return cc.unsolved(skewed)


def exact_draws(rng, size=SIZE, shape=6):
    scale = np.eye(6)
    scale[0, 1] = scale[1, 0] = 0.8
    x = stats.multivariate_t(shape=scale, df=12, seed=rng).rvs(size).reshape(*size, 6)
    return {"x": x, "rate": rng.gamma(shape, 1 / 2, size)}


def worst(result):
    return result.verdict, result.judgement.findings[0].quantity


def test_a_model_that_cannot_be_solved_gets_a_verdict(skewed, rng):
    with pytest.raises(cc.UnsupportedError):
        cc.exact(skewed)
    result = cc.check(exact_draws(rng), skewed)
    assert (result.verdict, result.basis) == ("pass", "conditional")
    assert result.judgement.rules_out is None
    assert "no bound" in result.judgement.not_judged[0]
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (stored["basis"], stored["rows"][0]["exact"]) == ("conditional", None)


def test_an_exact_verdict_says_so(phones, nuts_draws):
    assert cc.check(nuts_draws, phones).to_dict()["basis"] == "exact"


def test_a_shifted_entry_is_named(problem, rng):
    draws = exact_draws(rng)
    draws["x"][..., 3] += 0.12
    result = cc.check(draws, problem)
    assert worst(result) == ("fail", "x[4]")
    assert "too high" in result.judgement.findings[0].text


def test_a_dropped_jacobian_is_named(problem, rng):
    assert worst(cc.check(exact_draws(rng, shape=5), problem)) == ("fail", "rate")


def test_draws_that_are_too_narrow_fail(problem, rng):
    draws = exact_draws(rng)
    result = cc.check(draws | {"x": 0.94 * draws["x"]}, problem)
    assert result.verdict == "fail"
    assert any(word in result.judgement.findings[0].text for word in ("narrow", "concentrated"))


def test_the_normal_approximation_of_a_skewed_variable_fails(problem, rng):
    law = stats.loggamma(6)
    draws = exact_draws(rng) | {"rate": np.exp(rng.normal(law.mean(), law.std(), SIZE)) / 2}
    result = cc.check(draws, problem)
    assert worst(result) == ("fail", "rate")
    assert "skewed" in result.judgement.findings[0].text


def test_right_marginals_with_the_wrong_dependence_fail(problem, rng):
    draws = exact_draws(rng)
    draws["x"][..., 0] = exact_draws(rng)["x"][..., 0]
    assert cc.check(draws, problem).verdict == "fail"


def test_an_error_along_a_long_axis_fails(rng):
    """Each coordinate hardly moves given the others, so lines along coordinates would be blind."""
    model = stan("vector[8] x;", "x[1] ~ logistic(0, 1); x[2:] ~ student_t(9, x[1], 0.001);")
    first = rng.logistic(size=(*SIZE, 1))
    x = np.concatenate([first, first + 0.001 * rng.standard_t(9, (*SIZE, 7))], axis=2)
    assert [cc.check(own, cc.unsolved(model)).verdict for own in (x, x + 0.25)] == ["pass", "fail"]


def test_one_corrupt_draw_fails(problem, rng):
    draws = exact_draws(rng)
    draws["rate"][2, 17] = 1e-9
    result = cc.check(draws, problem)
    assert worst(result) == ("fail", "rate")
    assert "chain 2, draw 17" in result.judgement.findings[0].text


@pytest.mark.parametrize(("value", "words"), [(-1, "bounds"), (np.nan, "NaN")])
def test_an_impossible_value_fails(problem, rng, value, words):
    draws = exact_draws(rng)
    draws["rate"][0, 5] = value
    result = cc.check(draws, problem)
    assert (result.verdict, words in str(result)) == ("fail", True)


def test_a_repeated_chain_fails(problem, rng):
    draws = {name: own[[0, 1, 2, 2]] for name, own in exact_draws(rng).items()}
    assert cc.check(draws, problem).judgement.findings[0].kind == "repeated chain"


@pytest.mark.parametrize(("decimals", "verdict"), [(3, "pass"), (0, "inconclusive")])
def test_rounding_is_no_fault(problem, rng, decimals, verdict):
    draws = {name: own.round(decimals) for name, own in exact_draws(rng).items()}
    assert cc.check(draws, problem).verdict == verdict


@pytest.mark.parametrize(("used", "verdict"), [(True, "pass"), (False, "fail")])
def test_weights_count(problem, rng, used, verdict):
    draws = exact_draws(rng, shape=5)
    assert cc.check(draws, problem, log_weights=used * np.log(draws["rate"])).verdict == verdict


@pytest.mark.parametrize("length", [1, 5, 60])
def test_a_short_run_is_inconclusive(problem, rng, length):
    result = cc.check(exact_draws(rng, (4, length)), problem)
    assert (result.verdict, result.judgement.draws_to_try > 100) == ("inconclusive", True)


NORMAL = stan("vector[5] x;", "x ~ std_normal();")


def test_a_slow_chain_passes_only_once_it_is_long_enough(rng):
    runs = (chains.autoregressive(rng, (4, length, 5), time=50) for length in (1000, 20_000))
    assert [cc.check(x, cc.unsolved(NORMAL)).verdict for x in runs] == ["inconclusive", "pass"]


@pytest.mark.parametrize(("divergences", "verdict"), [(2, "pass"), (40, "inconclusive")])
def test_many_divergences_withhold_a_pass(rng, divergences, verdict):
    draws = Draws(rng.standard_normal((*SIZE, 5)), divergences)
    assert cc.check(draws, cc.unsolved(NORMAL)).verdict == verdict


@pytest.mark.parametrize(("weight", "verdict"), [(0.3, "inconclusive"), (1e-9, "pass")])
def test_a_mode_of_real_mass_withholds_a_pass(rng, weight, verdict):
    mixture = f"target += log_mix({weight}, normal_lpdf(x | -8, 0.5), normal_lpdf(x | 3, 1));"
    result = cc.check(rng.normal(3, 1, (*SIZE, 6)), cc.unsolved(stan("vector[6] x;", mixture)))
    assert result.verdict == verdict
    assert ("about 0.3 of the posterior" in " ".join(result.judgement.doubts)) == (weight > 0.1)


def test_modes_with_wrong_weights_never_pass(rng):
    mixture = "target += log_mix(0.5, normal_lpdf(x | -8, 1), normal_lpdf(x | 8, 1));"
    for share in (0.005, 0.2):
        x = rng.normal(np.where(rng.random((*SIZE, 1)) < share, -8, 8), 1, (*SIZE, 5))
        assert cc.check(x, cc.unsolved(stan("vector[5] x;", mixture))).verdict == "inconclusive"


@pytest.mark.parametrize(("other", "verdict"), [(10, "?"), (0.001, "?"), (1, "pass")])
def test_a_part_at_another_scale_withholds_a_pass(rng, other, verdict):
    mixture = f"target += log_mix(0.5, normal_lpdf(x | 0, 1), normal_lpdf(x | 0, {other}));"
    result = cc.check(rng.normal(size=(*SIZE, 8)), cc.unsolved(stan("vector[8] x;", mixture)))
    assert result.verdict == verdict.replace("?", "inconclusive")


def test_a_second_piece_of_the_support_withholds_a_pass(rng):
    problem = cc.unsolved(cc.DensityModel(lambda x: 0.0 if 1 < abs(x[0]) < 2 else -np.inf, [1.5]))
    assert "another mode" in cc.check(rng.uniform(1, 2, SIZE), problem).judgement.doubts[0]


def test_a_funnel_whose_scale_is_wrong_never_passes(rng):
    model = stan("real v; vector[200] x;", "v ~ normal(0, 1); x ~ normal(0, exp(v));")
    v = rng.normal(0.4, 1, SIZE)
    x = np.exp(v)[..., None] * rng.standard_normal((*SIZE, 200))
    assert cc.check({"v": v, "x": x}, cc.unsolved(model)).verdict != "pass"


def test_a_wall_and_a_kink_need_no_gradient(rng):
    def log_density(x):
        return -np.abs(x).sum() if x[0] + x[1] > 0 else -np.inf

    problem = cc.unsolved(cc.DensityModel(log_density, np.ones(3)))
    x = rng.laplace(size=(*SIZE, 3))
    assert cc.check(x, problem).judgement.findings[0].kind == "invalid draws"
    x[x[..., 0] + x[..., 1] < 0] *= -1
    assert [cc.check(own, problem).verdict for own in (x, 1.15 * x)] == ["pass", "fail"]


@pytest.mark.parametrize(("bias", "mean", "outcome"), [(0, 9, None), (0.1, 9, "z"), (0, 9.6, "k")])
def test_discrete_parameters(rng, bias, mean, outcome):
    chances = np.array([0.5, 0.2, 0.9, 0.5, 0.5, 0.0005])
    with pm.Model() as model:
        z = pm.Bernoulli("z", chances)
        pm.Normal("x", z.sum() + pm.Poisson("k", 9) / 10, 2)
    z = rng.random((*SIZE, 6)) < chances + bias * (np.arange(6) == 0)
    k = rng.poisson(mean, SIZE)
    result = cc.check({"z": z, "k": k, "x": rng.normal(z.sum(axis=2) + k / 10, 2)}, model)
    assert (result.basis, result.verdict) == ("conditional", "fail" if outcome else "pass")
    assert result.judgement.findings[0].quantity.startswith(outcome or "")


def test_discrete_parameters_that_move_in_step_fail(rng):
    with pm.Model() as model:
        pm.Bernoulli("z", 0.5, shape=2)
    z = rng.integers(2, size=(*SIZE, 2))
    found = [cc.check(own, cc.unsolved(model)) for own in (z, z[..., [0, 0]])]
    assert [each.verdict for each in found] == ["pass", "fail"]
    assert found[1].judgement.findings[0].kind == "dependence"


def test_near_modes_with_wrong_weights_never_pass(rng):
    """The lines cover each mode well, and cross between them too seldom."""
    mixture = "target += log_mix(0.3, normal_lpdf(x | 0, 0.05), normal_lpdf(x | 3, 0.6));"
    x = np.where(rng.random(SIZE) < 0.15, rng.normal(0, 0.05, SIZE), rng.normal(3, 0.6, SIZE))
    assert cc.check(x, cc.unsolved(stan("real x;", mixture))).verdict != "pass"


def test_a_simplex_is_judged_by_its_shares(rng):
    problem = cc.unsolved(stan("simplex[6] w;", "w ~ dirichlet(rep_vector(3, 6));"))
    assert cc.check(rng.dirichlet([3] * 6, SIZE), problem).verdict == "pass"
    assert worst(cc.check(rng.dirichlet([3, 3, 3.5, 3, 3, 3], SIZE), problem)) == ("fail", "w[3]")
    assert "constraint" in str(cc.check(0.9 * rng.dirichlet([3] * 6, SIZE), problem))


def test_what_needs_the_exact_posterior_is_refused(problem, rng):
    with pytest.raises(cc.UnsupportedError, match="tolerance"):
        cc.check(exact_draws(rng), problem, tolerance=0.1)
    with pytest.raises(cc.UnsupportedError, match="not solved"):
        cc.compare(problem, "exact")
    with pytest.raises(cc.UnsupportedError, match="not solved"):
        assert_sampler("stanli", problem, resolution=0.05)


def test_an_improper_posterior_is_still_refused():
    with pytest.raises(cc.UnsupportedError, match="improper"):
        cc.check(np.zeros((4, 100)), stan("real x;", ""))


def test_the_assertions_and_a_suite(skewed, problem, rng, tmp_path):
    assert assert_sampler("stanli", skewed, seed=1).basis == "conditional"
    with pytest.raises(AssertionError, match="rate"):
        assert_draws(exact_draws(rng, shape=5), skewed)
    first = cc.suite(problems={"own": skewed}, seed=1, jobs=1, progress=False)
    assert [run.verdict for run in first.runs] == ["pass"]
    (tmp_path / "baseline.json").write_text(json.dumps(first.to_dict()))
    with pytest.raises(cc.InputError, match="Give it again"):
        cc.suite(baseline=tmp_path / "baseline.json")


def test_the_page_and_the_plots(problem, rng, tmp_path):
    result = cc.check(exact_draws(rng, shape=5), problem)
    result.save_html(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("<img") == 3
    assert len(result.plot_densities().axes) == 7
    with pytest.raises(cc.UnsupportedError, match="exact posterior"):
        result.plot_cdf_error()
