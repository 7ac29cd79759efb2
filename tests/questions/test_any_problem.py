"""Questions about any problem, against SciPy's quadrature and derivations."""

import math

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import betaln, expit, log_expit, ndtr

import conjucheck as cc
from conjucheck.families.registry import PROBLEMS

SCHOOLS = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}
NOT_CENTRED = """
data { vector[8] y; vector[8] se; }
parameters { real mu; real<lower=0> tau; vector[8] z; }
transformed parameters { vector[8] theta = mu + tau * z; }
model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); z ~ std_normal(); y ~ normal(theta, se); }
"""
CENTRED = """
data { vector[8] y; vector[8] se; }
parameters { real mu; real<lower=0> tau; vector[8] theta; }
model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, se); }
"""
DOSES, DEATHS = np.array([-0.86, -0.30, -0.05, 0.73]), np.array([0, 1, 3, 5])
BIOASSAY = cc.StanModel(
    """
data { vector[4] x; array[4] int y; }
parameters { real a; real slope; }
model { y ~ binomial_logit(5, a + slope * x); }
""",
    {"x": DOSES, "y": DEATHS},
)


def figures(answers):
    return {each.place.column: each for each in answers.answers}


def assert_within(answer, expected, most_error):
    assert abs(answer.exact - expected) <= answer.error + 1e-12
    assert answer.error < most_error


def schools_below(d):
    """P(theta[1] - theta[3] <= d), from the dense covariance of theta given tau."""
    y, noise = np.array(SCHOOLS["y"]), np.diag(np.square(SCHOOLS["se"]))
    contrast = np.eye(8)[0] - np.eye(8)[2]

    def integrand(tau):
        prior = 25 + tau**2 * np.eye(8)
        gain = prior @ np.linalg.inv(prior + noise)
        mean, variance = contrast @ gain @ y, contrast @ gain @ noise @ contrast
        weight = stats.multivariate_normal.pdf(y, cov=prior + noise) / (25 + tau**2)
        return 1e16 * weight * np.array([ndtr((d - mean) / math.sqrt(variance)), 1])

    part, whole = integrate.quad_vec(integrand, 1e-7, np.inf, epsrel=1e-10)[0]
    return part / whole


@pytest.mark.parametrize(
    ("problem", "most_error"),
    [
        (cc.named_problem("eight-schools"), 1e-7),
        (cc.StanModel(CENTRED, SCHOOLS), 1e-4),
        (cc.StanModel(NOT_CENTRED, SCHOOLS), 4e-3),
    ],
)
def test_two_schools_are_compared_in_every_form(problem, most_error):
    problem = problem if isinstance(problem, cc.Problem) else cc.solve(problem)
    labels = [
        f"theta[{name}]" for name in ("AC" if "theta[A]" in problem.posterior.labels else "13")
    ]
    assert_within(cc.ask(problem, exceeds=labels)[0], 1 - schools_below(0), most_error)
    high = figures(cc.ask(problem, difference=labels))["95% ETI high"]
    assert schools_below(high.exact - high.error) < 0.975 < schools_below(high.exact + high.error)


def test_the_bioassay():
    def mass(lowest):
        def density(slope, a):
            logits = a + slope * DOSES
            return np.exp(DEATHS @ log_expit(logits) + (5 - DEATHS) @ log_expit(-logits) + 5)

        return integrate.dblquad(density, -15, 25, lowest, 150, epsabs=1e-7)[0]

    whole = mass(-40)
    pairs = [("slope", 5), ("slope", "a")]
    threshold, lead = cc.ask(BIOASSAY, exceeds=pairs).answers
    assert_within(threshold, mass(5) / whole, 2e-4)
    assert_within(lead, mass(lambda a: a) / whole, 2e-5)


def test_two_rates_have_the_ratio_of_an_f_distribution():
    problem = independent(stats.gamma(7, scale=1 / 3), stats.gamma(0.6, scale=1 / 500))
    found = figures(cc.ask(problem, ratio=("x0", "x1")))
    exact = stats.f(14, 1.2, scale=(7 / 3) / (0.6 / 500))
    assert set(found) == {"median", "95% ETI low", "95% ETI high"}  # it has no mean
    for column, level in zip(found, (0.5, 0.025, 0.975), strict=True):
        assert_within(found[column], exact.ppf(level), 1e-6 * exact.ppf(level))


def independent(*dists):
    posterior = cc.Independent({f"x{at}": dist for at, dist in enumerate(dists)})
    return type("Some", (cc.Problem,), {"posterior": posterior, "arguments": dict})()


def test_a_ratio_of_normals_is_cauchy():
    found = figures(cc.ask(independent(stats.norm(0, 3), stats.norm()), ratio=("x0", "x1")))
    assert_within(found["95% ETI high"], 3 * math.tan(0.475 * math.pi), 1e-4)


def test_a_difference_of_exponentials_is_laplace():
    found = figures(cc.ask(independent(stats.expon(), stats.expon()), difference=("x0", "x1")))
    for column, value in {"mean": 0, "sd": 2**0.5, "95% ETI low": math.log(0.05)}.items():
        assert_within(found[column], value, 1e-6)


def test_a_difference_has_no_moment_that_its_parts_lack():
    found = cc.ask(independent(stats.t(1.5), stats.norm()), difference=("x0", "x1"))
    assert "sd" not in figures(found)
    assert "Its sd may not exist" in found[0].note


def test_the_largest_of_power_laws_is_in_proportion_to_their_shapes():
    shapes = np.linspace(0.5, 9, 40)
    answers = cc.ask(independent(stats.beta(shapes, 1)), largest=True).answers
    for answer, expected in zip(answers, shapes / shapes.sum(), strict=True):
        assert_within(answer, expected, 1e-6)


def test_ties_of_discrete_entries_count_for_neither():
    problem = independent(stats.bernoulli(0.3), stats.bernoulli(0.6))
    answers = cc.ask(problem, largest=["x0", "x1"], exceeds=[("x0", "x1"), ("x1", 0)]).answers
    for answer, expected in zip(answers, (0.12, 0.42, 0.12, 0.6), strict=True):
        assert_within(answer, expected, 4e-3)
    assert "±" in str(cc.ask(problem, exceeds=("x0", "x1")))


def test_a_multivariate_t():
    problem = {"b": stats.multivariate_t([1, 0], [[2, 0.9], [0.9, 1]], df=5)}
    answer = cc.ask(problem, exceeds=("b[1]", "b[2]"))[0]
    assert_within(answer, stats.t.cdf(1 / 1.2**0.5, 5), 1e-7)


def test_marginals_alone_answer_no_joint_question(tmp_path):
    cc.solve(BIOASSAY).save(tmp_path / "p.json")
    for problem in (
        {"a": stats.norm(), "slope": stats.norm(5)},
        cc.load_problem(tmp_path / "p.json"),
    ):
        assert cc.ask(problem, exceeds=("slope", 0))[0].exact > 0.9999
        with pytest.raises(cc.UnsupportedError, match="joint distribution"):
            cc.ask(problem, difference=("a", "slope"))


def test_values_that_underflow_are_not_taken_for_ties():
    tiny = stats.gamma(0.001)
    with pytest.raises(cc.UnsupportedError, match="underflow"):
        cc.ask(independent(tiny, tiny), exceeds=("x0", "x1"))


@pytest.mark.parametrize(
    "name", [name for name in PROBLEMS if not hasattr(cc.named_problem(name), "questions")]
)
def test_exact_draws_agree_with_every_family(name):
    problem = cc.named_problem(name)
    labels = problem.posterior.labels
    asked = {"exceeds": [(labels[0], float(problem.posterior.marginals.eti(0.5)[0, 0]))]}
    if len(labels) > 1:
        asked |= {"difference": labels[-2:], "largest": list(labels[-3:])}
    draws = problem.posterior.draw((4, 2000), 5)
    for answer in cc.ask(problem, draws, **asked).answers:
        assert abs(answer.sampled - answer.exact) <= 5 * answer.mcse + answer.error, answer


def test_names():
    problem = cc.GammaPoisson({"north": 3, "south": 9}, shape=1, rate=1)
    expected = stats.beta.cdf(0.5, 4, 10)
    for pair, var_name in [
        (("south", "north"), None),
        (("rate[south]", " rate[north]"), None),
        (("s", "n"), ["n", "s"]),
        (("r[south]", "r[north]"), "r"),
    ]:
        assert_within(cc.ask(problem, exceeds=pair, var_name=var_name)[0], expected, 1e-7)
    for asked, words in [
        ({"exceeds": ("rate", 1)}, "several entries"),
        ({"exceeds": ("west", 1)}, "no entry 'west'"),
        ({"exceeds": ("north", math.nan)}, "finite number"),
        ({"ratio": ("north", "rate[north]")}, "with itself"),
        ({"predict": 5}, "is for Dirichlet"),
    ]:
        with pytest.raises(cc.InputError, match=words):
            cc.ask(problem, **asked)


def test_the_largest_of_some_categories():
    answers = cc.ask(cc.DirichletMultinomial({"a": 3, "b": 9, "c": 50}), largest=["a", "b"])
    assert_within(answers["P(b is largest)"], stats.beta.cdf(0.5, 4, 10), 1e-7)


def coin(prior, heads=7):
    import pymc as pm

    with pm.Model() as model:
        pm.Binomial("k", 10, pm.Beta("p", prior, prior), observed=heads)
    return model


def test_a_bayes_factor_between_two_models():
    expected = betaln(8, 4) - betaln(27, 23) + betaln(20, 20)
    answers = cc.ask(coin(1), against=coin(20))
    assert_within(answers["log Bayes factor against the other model"], expected, 1e-5)
    assert_within(answers["Bayes factor against the other model"], math.exp(expected), 1e-5)
    with pytest.raises(cc.InputError, match="same data"):
        cc.ask(coin(1), against=coin(1, heads=6))


def test_a_bayes_factor_needs_proper_priors_and_the_same_categories():
    x = np.column_stack([np.ones(9), np.arange(9)])
    flat = cc.LinearRegression(x, expit(np.arange(9)))
    for problem in flat, BIOASSAY:
        with pytest.raises(cc.UnsupportedError, match="no evidence"):
            cc.ask(problem, against=problem)
    first, second = (
        cc.DirichletMultinomial(dict(zip(each, (3, 5), strict=True))) for each in ("ab", "ba")
    )
    with pytest.raises(cc.InputError, match="same data"):
        cc.ask(first, against=second)


def test_a_density_that_falls_from_its_bound_has_its_mode_there():
    marginals = cc.solve(cc.StanModel(CENTRED, SCHOOLS)).posterior.marginals
    assert marginals.mode[1] == 0


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        (
            cc.DirichletMultinomial([4, 11]),
            cc.GammaPoisson([4, 11], shape=1, rate=1),
            "given total",
        ),
        (
            cc.ParetoUniform([4, 11], shape=1, scale=1),
            cc.GammaPoisson([4, 11], shape=1, rate=1),
            "continuous",
        ),
        (
            cc.DirichletMultinomial([[1, 2], [3, 4]]),
            cc.DirichletMultinomial([1, 2, 3, 4]),
            "rows of 2",
        ),
        (
            cc.DirichletMultinomial({"a": 4, "b": 1}),
            cc.DirichletMultinomial({"b": 4, "c": 1}),
            "same data",
        ),
    ],
)
def test_evidences_of_different_things_give_no_bayes_factor(first, second, words):
    with pytest.raises(cc.InputError, match=words):
        cc.ask(first, against=second)


def test_swapped_masked_and_repeated_observations_are_other_data():
    import numpyro
    from numpyro.distributions import Normal

    def model(first=(0.1, 0.5), second=(3.0, 4.0), mask=(True, True), shape=()):
        mean = numpyro.sample("m", Normal())
        numpyro.sample("a", Normal(mean, np.ones(shape)).mask(np.array(mask)), obs=np.array(first))
        numpyro.sample("b", Normal(mean, 2), obs=np.array(second))

    plain = cc.solve(cc.NumPyroModel(model))
    assert cc.ask(plain, against=plain)[0].exact == 1
    for change in (
        {"first": (3.0, 4.0), "second": (0.1, 0.5)},
        {"mask": (True, False)},
        {"shape": (3, 1)},
    ):
        with pytest.raises(cc.InputError, match=r"same data|several times"):
            cc.ask(plain, against=cc.NumPyroModel(model, **change))


def test_an_sd_that_a_rare_mode_decides_is_left_out():
    problem = cc.DirichletMixture([0, 0], [(1e6, 1e6), (1, 1000)], weights=[1 - 2e-6, 2e-6])
    assert "sd" not in figures(cc.ask(problem, difference=problem.posterior.labels))


def test_computed_values_that_saturate_are_not_taken_for_ties():
    program = """
    parameters { real a; }
    transformed parameters { real p = inv_logit(a), q = inv_logit(a - 1); }
    model { a ~ normal(40, 1); }
    """
    problem = cc.solve(cc.StanModel(program))
    for asked in {"exceeds": ("p", "q")}, {"largest": {"p", "q"}}:
        with pytest.raises(cc.UnsupportedError, match="cannot be settled"):
            cc.ask(problem, **asked)


def test_a_far_quantile_of_a_ratio_keeps_its_digits_and_draws_claim_no_error_there():
    problem = cc.GammaPoisson({"a": 0, "b": 3}, shape=0.01, rate=1)
    low = figures(cc.ask(problem, ratio=("a", "b")))["95% ETI low"]
    assert low.exact == pytest.approx(stats.betaprime.ppf(0.025, 0.01, 3.01), rel=1e-6, abs=0)
    draws = problem.posterior.draw((4, 100), 0)
    assert math.isnan(cc.ask(problem, draws, difference=("a", "b"), ci_prob=0.999)[-1].mcse)


def test_rounded_draws_are_named_since_their_ties_bias_an_estimate():
    problem = cc.GammaPoisson({"n": 30, "s": 33}, shape=1, rate=1)
    draws = problem.posterior.draw((4, 500), 1)
    for values, is_named in (draws, False), (draws.round(4), False), (draws.round(), True):
        assert ("rounded" in cc.ask(problem, values, exceeds=("s", "n"))[0].note) == is_named
