"""`check_model` between languages and parameterisations. benchmarks.slips has the cases."""

import json

import numpy as np
import pymc as pm
import pytest

import conjucheck as cc
from benchmarks import slips
from conjucheck import cli

_SLOW = ("NumPyro", "gammas", "the same, as a problem")


def titles(cases):
    """Every second quick case runs in `make test`, and the others with the slow tests."""
    return [
        pytest.param(title, marks=[pytest.mark.slow] * (at % 2 or any(w in title for w in _SLOW)))
        for at, title in enumerate(cases)
    ]


@pytest.mark.parametrize("title", titles(slips.SLIPS))
def test_a_slip_is_found_and_described(title):
    found = slips.checked(title, slips.SLIPS)
    *_, culprit, words = slips.SLIPS[title]
    assert found.matches is False
    assert culprit in found.suspects
    assert len(found.suspects) <= 3
    assert words in found.reason


@pytest.mark.parametrize("title", titles(slips.REWRITES))
def test_a_rewrite_is_not_accused(title):
    found = slips.checked(title, slips.REWRITES)
    assert (found.matches, found.suspects) == (True, ())


def stan(parameters, model, computed=""):
    return cc.StanModel(
        f"parameters {{{parameters}}} model {{{model}}} generated quantities {{{computed}}}"
    )


NORMAL = stan("real a;", "a ~ normal(1, 1);", "real b = 2 * a; real c = normal_rng(a, 1);")


def test_what_both_compute_must_agree_unless_it_is_random():
    same = stan("real a;", "a ~ normal(1, 1);", "real b = a + a; real c = normal_rng(a, 1);")
    assert cc.check_model(same, NORMAL).compared == ("a", "b")
    found = cc.check_model(stan("real a;", "a ~ normal(1, 1);", "real b = 3 * a;"), NORMAL)
    assert (found.matches, found.suspects) == (False, ("b",))


def test_a_variable_that_is_fixed_in_one_model_is_named():
    free = stan("real a; real b;", "a ~ normal(1, 1); b ~ normal(2 * a, 1);")
    found = cc.check_model(free, NORMAL)
    assert (found.matches, found.suspects) == (False, ("b",))


def test_what_only_one_has_is_named():
    found = cc.check_model(stan("real a; real u;", "u ~ normal(1, .6); a ~ normal(u, .8);"), NORMAL)
    assert (found.matches, found.not_compared) == (True, ("u",))
    assert "'u'" in str(found)


def test_two_roots_prevent_a_judgement():
    """Either root alone would give another density, and so a false accusation."""
    square = stan("real u;", "u ~ normal(1, 1);", "real v = square(u);")
    folded = (
        "target += log_sum_exp(-square(sqrt(v) - 1) / 2, -square(sqrt(v) + 1) / 2) - log(v) / 2;"
    )
    found = cc.check_model(square, stan("real<lower=0> v;", folded))
    assert (found.matches, "several values" in found.reason) == (None, True)


def test_the_limits_of_rounding_accuse_nobody():
    computed = "real p = inv_logit(u);"
    for a, b in ((10.5, 0.5), (0.5, 10.5), (0.1, 0.1)):
        plain = stan("real<lower=0, upper=1> p;", f"p ~ beta({a}, {b});")
        for extra in (0, 0.3):
            model = f"target += {a + extra} * log_inv_logit(u) + {b} * log1m_inv_logit(u);"
            pair = stan("real u;", model, computed), plain
            assert [cc.check_model(*pair[::way]).matches for way in (1, -1)] == [not extra] * 2


def test_values_that_span_hundreds_of_decades_are_reached():
    inverse = stan("real<lower=0> t;", "t ~ gamma(0.01, 0.01);", "real v = 1 / t;")
    plain = stan("real<lower=0> v;", "v ~ inv_gamma(0.01, 0.01);")
    assert cc.check_model(inverse, plain).matches is True


def test_a_correlation_matrix_beside_its_factor():
    plain = stan("corr_matrix[3] R;", "R ~ lkj_corr(2);")
    for shape in (2, 3):
        model = f"L ~ lkj_corr_cholesky({shape});"
        factor = stan("cholesky_factor_corr[3] L;", model, "matrix[3, 3] R = L * L';")
        assert cc.check_model(factor, plain).matches is (shape == 2)


@pytest.mark.parametrize(("sd", "matches"), [(60, True), (61, False)])
def test_a_large_location_hides_no_parameter(sd, matches):
    offset = stan("real z;", "z ~ std_normal();", f"real t = 1.7e9 + {sd} * z;")
    assert cc.check_model(offset, stan("real t;", "t ~ normal(1.7e9, 60);")).matches is matches


def test_a_mode_that_only_one_has_is_found():
    one = stan("vector[8] t;", "t ~ normal(0, 0.1);")
    modes = "target += log_mix(0.5, normal_lpdf(t | 0, 0.1), normal_lpdf(t | 5, 0.1));"
    two = stan("vector[8] t;", modes)
    assert (cc.check_model(one, two).matches, cc.check_model(two, one).matches) == (False, False)


@pytest.mark.parametrize("computed", ["fmax({}, 0)", "{} > 0"])
def test_a_shared_quantity_without_a_density_prevents_a_judgement(computed):
    first, second = (
        stan(f"real m; real {u};", f"m ~ normal(0, 1); {u} ~ normal(0, 1);", f"real q = {q};")
        for u in "ab"
        for q in [computed.format(u)]
    )
    found = cc.check_model(first, second)
    assert (found.matches, "no density" in found.reason) == (None, True)


def test_a_model_with_mass_beyond_the_problems_wall_does_not_match():
    from scipy import stats

    with pm.Model() as model:
        pm.Normal("x", 0, 1)
    assert cc.check_model(model, {"x": stats.norm()}).matches is True
    assert cc.check_model(model, {"x": stats.halfnorm()}).matches is False


def test_labels_and_other_names_are_followed():
    def model(name, labels, means):
        with pm.Model(coords={"site": labels}) as made:
            pm.Normal(name, np.array(means), 1, dims="site")
        return made

    first = model("level", ["a", "b"], [1.0, 2.0])
    assert cc.check_model(model("mu", ["b", "a"], [2.0, 1.0]), first, {"level": "mu"}).matches
    assert not cc.check_model(model("mu", ["b", "a"], [1.0, 2.0]), first, {"level": "mu"}).matches
    with pytest.raises(cc.InputError, match="var_name"):
        cc.check_model(model("mu", ["a", "b"], [1.0, 2.0]), first)


@pytest.mark.parametrize(("extra", "verdict"), [("target += log_tau;", "pass"), ("", "fail")])
def test_compare_samples_a_stan_model_and_leads_with_its_slip(extra, verdict):
    offsets = "real mu; real log_tau; vector[8] z;"
    transformed = "real tau = exp(log_tau); vector[8] theta = mu + tau * z;"
    model = (
        f"mu ~ normal(0, 5); tau ~ cauchy(0, 5); z ~ std_normal(); y ~ normal(theta, se);{extra}"
    )
    program = slips.stan("schools", offsets, model, transformed)
    result = cc.compare(cc.named_problem("eight-schools"), model=program, seed=1)
    assert (result.verdict, result.run.sampler) == (verdict, "stanli")
    assert ("Jacobian" in result.judgement.findings[0].text) == (verdict == "fail")


@pytest.mark.parametrize("command", [["check-model"], ["compare", "--seed", "1"]])
@pytest.mark.parametrize(("prior", "status"), [(1, 0), (2, 1)])
def test_the_commands(write, capsys, command, prior, status):
    program = "data {array[3] int y;} parameters {simplex[3] p;} model {y ~ multinomial(p);"
    path = write(f"{program} p ~ dirichlet(rep_vector({prior}, 3));}}", "m.stan")
    model = ["--model", str(path), "--data", str(write('{"y": [3, 2, 1]}', "d.json"))]
    assert cli.run([*command, *model, "--counts", "3,2,1", "--var", "p", "--json"]) == status
    stored = json.loads(capsys.readouterr().out)
    assert stored.get("model_check", stored)["suspects"] == ["p"] * status
    second = ["--model", str(write(f"{program}}}", "other.stan"))]
    assert cli.run([*command, *model, *second]) == status
