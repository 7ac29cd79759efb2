"""Models that look solvable in a way that they are not. Each is solved rightly, or refused."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import special, stats

import conjucheck as cc
from tests.solving.truth import assert_moments, marginal, on_grid, solved

RNG = np.random.default_rng(0)
X = RNG.normal(size=30)
Y = 0.3 + 0.2 * X + RNG.normal(size=30)
GROUP = np.arange(30) % 6


def forbid(condition):
    pm.Potential("wall", pt.switch(condition, -np.inf, 0))


def normal_of(y, mean, sd):
    return stats.norm.logpdf(y, mean[..., None], np.asarray(sd)[..., None]).sum(axis=-1)


def test_both_modes_of_a_mixture_are_found():
    y = np.append(RNG.normal(-4, 1, 20), RNG.normal(5, 1, 24))
    with pm.Model() as model:
        pm.NormalMixture("y", [0.49, 0.51], pm.Normal("mu", [0, 1], 8), 1, observed=y)

    def log_density(first, second):
        parts = (
            np.log(w) + stats.norm.logpdf(y, mu[..., None])
            for w, mu in ((0.49, first), (0.51, second))
        )
        return (
            np.logaddexp(*parts).sum(axis=-1)
            + stats.norm.logpdf(first, 0, 8)
            + stats.norm.logpdf(second, 1, 8)
        )

    evidence, moments, (first, second) = on_grid(log_density, *[np.linspace(-7, 8, 16)] * 2)
    problem = solved(model)
    assert "over 2 modes" in problem.method
    assert_moments(problem, {"mu[0]": moments(first), "mu[1]": moments(second)})
    assert problem.log_evidence == pytest.approx(evidence, abs=1e-6)


def test_a_product_of_two_normals_has_a_mirrored_mode():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("a", 0.3, 1) * pm.Normal("b", 0, 1), 0.5, observed=[6.0, 5.0])

    def log_density(a, b):
        return normal_of([6, 5], a * b, 0.5) + stats.norm.logpdf(a, 0.3) + stats.norm.logpdf(b)

    _, moments, (a, b) = on_grid(log_density, *[np.linspace(-9, 9, 37)] * 2)
    assert_moments(solved(model), {"a": moments(a), "b": moments(b)})


def test_a_mode_that_only_the_draws_find_is_added():
    def height(x):
        return pt.logaddexp(-(x**2) / 2, -((x - 777.7) ** 2) * 50 + np.log(10))

    with pm.Model() as model:
        pm.Potential("both", height(pm.Flat("x")))
    rng = np.random.default_rng(1)
    draws = np.where(rng.random((4, 1000)) < 0.5, 0, 777.7)
    draws = rng.normal(draws, np.where(draws, 0.1, 1))
    result = cc.check(draws, model)
    assert result.verdict == "pass"
    assert result.problem.posterior.marginals.mean == pytest.approx(777.7 / 2)


@pytest.mark.parametrize("wall", [0.1, -0.4])
def test_a_wall_in_one_coefficient(wall):
    with pm.Model() as model:
        a, b = pm.Normal("a"), pm.Normal("b", initval=0.5)
        forbid(b < wall)
        pm.Normal("y", a + b * X, pm.HalfNormal("sigma"), observed=Y)

    def log_density(a, b, sigma):
        squares = np.square(Y - a[..., None] - b[..., None] * X).sum(axis=-1)
        return -30 * np.log(sigma) - squares / (2 * sigma**2) - (a**2 + b**2 + sigma**2) / 2

    edges = np.linspace(-1.6, 2, 5), np.linspace(wall, 2.2, 5), [0.3, 0.8, 1.2, 1.8, 3.5]
    _, moments, (a, b, sigma) = on_grid(log_density, *edges)
    problem = solved(model)
    assert_moments(problem, {"a": moments(a), "b": moments(b), "sigma": moments(sigma)}, 1e-7)
    assert marginal(problem, "b").quantile(0.0) == wall


def test_a_hole_in_a_conjugate_posterior():
    with pm.Model() as model:
        p = pm.Beta("p", 2, 2)
        forbid(abs(p - 0.613) < 0.001)
        pm.Binomial("y", 10, p, observed=7)
    shapes = 9 + np.arange(2)
    kept = 1 - special.betainc(shapes, 5, 0.614) + special.betainc(shapes, 5, 0.612)
    assert marginal(solved(model), "p").mean == pytest.approx(9 / 14 * kept[1] / kept[0], abs=1e-7)


def test_a_kink_in_two_dimensions():
    with pm.Model() as model:
        pm.Normal("y", pm.Laplace("mu", 0.2, 0.1), pm.HalfNormal("sigma"), observed=Y)

    def log_density(mu, sigma):
        return normal_of(Y, mu, sigma) - 10 * np.abs(mu - 0.2) - sigma**2 / 2

    _, moments, (mu, sigma) = on_grid(
        log_density, [-1.5, -0.2, 0.2, 0.6, 2], [0.3, 0.8, 1.2, 1.8, 3.5]
    )
    assert_moments(solved(model), {"mu": moments(mu), "sigma": moments(sigma)})


def test_a_student_prior_is_not_taken_for_a_normal_one():
    with pm.Model() as model:
        pm.Normal("y", pm.StudentT("mu", 300, sigma=1), 1, observed=[9.0])
    _, moments, (mu,) = on_grid(
        lambda mu: stats.t.logpdf(mu, 300) - (mu - 9) ** 2 / 2, np.arange(-3, 14)
    )
    assert abs(moments(mu)[0] - 4.5) > 0.1
    assert_moments(solved(model), {"mu": moments(mu)})


def test_data_far_from_the_start_and_in_other_units():
    with pm.Model() as model:
        pm.Normal("y", pm.Flat("mu"), pm.HalfFlat("sigma"), observed=1e7 + 1e-2 * Y)
        pm.Binomial("k", 9, logit_p=pm.Logistic("logit"), observed=2)
    y = 1e7 + 1e-2 * Y - 1e7
    expected = {
        "mu": (1e7 + y.mean(), np.sqrt(y.var() / 26)),
        "logit": (
            special.digamma(3) - special.digamma(8),
            special.polygamma(1, [3, 8]).sum() ** 0.5,
        ),
    }
    assert_moments(solved(model), expected, 1e-6)


@pytest.mark.parametrize(
    ("df", "has_mean", "has_sd"), [(1, False, False), (2, True, False), (2.5, True, True)]
)
def test_moments_that_do_not_exist(df, has_mean, has_sd):
    with pm.Model() as model:
        pm.StudentT("x", df, mu=3, sigma=2)
    own = marginal(solved(model), "x")
    assert own.mean == (
        pytest.approx(3, abs=1e-6) if has_mean else pytest.approx(np.nan, nan_ok=True)
    )
    assert own.variance == (pytest.approx(20) if has_sd else np.inf)
    assert own.quantile(0.975) == pytest.approx(stats.t(df, 3, 2).ppf(0.975), rel=1e-5)


def test_a_regression_on_few_rows_has_no_variances():
    with pm.Model() as model:
        pm.Normal("y", pm.Flat("mu"), pm.HalfFlat("sigma"), observed=[1.0, 2, 4, 7])
    problem = solved(model)
    assert marginal(problem, "mu").mean == pytest.approx(3.5)
    assert problem.posterior.marginals.variance.tolist() == [np.inf, np.inf]
    expected = stats.t(2, 3.5, np.sqrt(21 / 8)).ppf(0.99)
    assert marginal(problem, "mu").quantile(0.99) == pytest.approx(expected, rel=1e-5)


def flat_log_scale():
    effect = pm.Normal("effect", 0, pt.exp(pm.Flat("log_tau")), shape=6)
    pm.Normal("y", effect[GROUP], 1, observed=Y + 3 * GROUP)


def separated():
    pm.Bernoulli("y", logit_p=pm.Flat("a") + pm.Flat("b") * X, observed=X > 0)


def all_successes():
    pm.Binomial("y", 5, pm.math.invlogit(pm.Flat("a")), observed=5)


def repeated_term():
    pm.Normal("y", pm.Flat("a") + pm.Flat("b") + pm.Normal("c") * X, pm.HalfNormal("s"), observed=Y)


def repeated_term_of_counts():
    pm.Poisson("y", pt.exp(pm.Flat("a") + pm.Flat("b")), observed=[3, 4])


def haldane():
    p = pm.Uniform("p")
    pm.Potential("prior", -pt.log(p) - pt.log1p(-p))
    pm.Binomial("y", 5, p, observed=0)


def two_groups():
    theta = pm.Normal("theta", pm.Flat("mu"), pm.HalfFlat("tau"), shape=2)
    pm.Normal("y", theta, 1, observed=[1.0, 4.0])


def flat_shapes():
    theta = pm.Beta("theta", pm.HalfFlat("a"), pm.HalfFlat("b"), shape=6)
    pm.Binomial("y", 20, theta, observed=[1, 3, 5, 9, 2, 4])


def flat_degrees_of_freedom():
    pm.StudentT("y", pm.HalfFlat("nu"), 0, sigma=1, observed=Y**3)


def perfect_fit():
    pm.Normal("y", pm.Normal("mu"), pm.HalfNormal("sigma"), observed=[1.0, 1.0, 1.0])


@pytest.mark.parametrize(
    "build",
    [
        *(flat_log_scale, separated, all_successes, repeated_term, repeated_term_of_counts),
        *(haldane, two_groups, flat_shapes, flat_degrees_of_freedom, perfect_fit),
    ],
)
def test_an_improper_posterior_is_called_improper(build):
    with pm.Model() as model:
        build()
    with pytest.raises(cc.UnsupportedError, match="improper"):
        solved(model)


def many_coefficients():
    x = np.random.default_rng(1).normal(size=(30, 6))
    pm.Bernoulli("y", logit_p=x @ pm.Normal("beta", shape=6), observed=Y > 0)


def oblique_wall():
    a, b = pm.Normal("a", initval=-1), pm.Normal("b", 1)
    forbid(a > b)


def wall_in_a_hierarchy():
    effect = pm.Normal("effect", 0, pm.HalfNormal("tau"), shape=6)
    forbid(effect.sum() > 2.5)
    pm.Normal("y", effect[GROUP], 1, observed=Y)


def hole_in_a_hierarchy():
    effect = pm.Normal("effect", 0, pm.HalfNormal("tau"), shape=6)
    forbid(abs(effect[0] - effect[1] - 0.3) < 0.01)
    pm.Normal("y", effect[GROUP], 1, observed=Y)


def horseshoe():
    local = pm.HalfCauchy("local", 1, shape=6)
    pm.Normal("y", pm.Normal("beta", 0, local * pm.HalfCauchy("all", 1))[GROUP], 1, observed=Y)


def random_density():
    pm.Normal("y", pm.Normal("mu"), 1, observed=pm.Minibatch(Y, batch_size=5), total_size=30)


def impossible_data():
    pm.Uniform("y", 0, pm.Beta("p", 1, 1), observed=2.0)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (many_coefficients, "6 parameters in 'beta' depend on each other"),
        (oblique_wall, "'a'.* wall|wall.*'a'"),
        (wall_in_a_hierarchy, "'effect'"),
        (hole_in_a_hierarchy, "'effect'"),
        (horseshoe, "'local'"),
        (random_density, "random"),
        (impossible_data, "not finite"),
    ],
)
def test_what_cannot_be_solved_is_refused_by_name(build, words):
    with pm.Model() as model:
        build()
    with pytest.raises(cc.UnsupportedError, match=words):
        solved(model)


def test_the_timeout_ends_a_solve():
    with pm.Model() as model:
        pm.MvStudentT("x", nu=5, scale=np.eye(4))
    with pytest.raises(cc.UnsupportedError, match=r"did not finish within 0\.01 seconds"):
        cc.solve(model, timeout=0.01)


@pytest.mark.parametrize(
    ("build", "why"),
    [
        (lambda: pm.Potential("extra", -(pm.Normal("x") ** 4)), "potential 'extra'"),
        (
            lambda: pm.Normal(
                "x", shape=2, transform=pm.distributions.transforms.ordered, initval=[0, 1]
            ),
            "transform of 'x'",
        ),
    ],
)
def test_a_density_that_need_not_be_normalised_has_no_evidence(build, why):
    with pm.Model() as model:
        build()
    problem = solved(model)
    assert problem.log_evidence is None
    assert why in problem.method


def test_an_ordered_pair_has_the_order_statistics():
    with pm.Model() as model:
        pm.Normal("x", shape=2, transform=pm.distributions.transforms.ordered, initval=[0, 1])
    problem = solved(model)
    mean, sd = np.pi**-0.5, np.sqrt(1 - 1 / np.pi)
    assert_moments(problem, {"x[0]": (-mean, sd), "x[1]": (mean, sd)})
    assert marginal(problem, "x[1]").cdf(0.3) == pytest.approx(stats.norm.cdf(0.3) ** 2, abs=1e-4)
    assert cc.check(np.sort(RNG.normal(size=(4, 1000, 2))), problem).verdict == "pass"


def test_a_bound_that_is_another_parameter():
    with pm.Model() as model:
        pm.Uniform("b", 0, pm.Uniform("a", 0, 1))
    assert_moments(solved(model), {"a": (0.5, 12**-0.5), "b": (0.25, (1 / 9 - 1 / 16) ** 0.5)})


def test_a_frequency_among_thousands_of_lesser_modes():
    times = np.sort(RNG.uniform(0, 1000, 40))
    y = np.sin(7.3 * times) + RNG.normal(0, 0.3, 40)
    with pm.Model() as model:
        pm.Normal("y", pt.sin(pm.Uniform("x", 0, 20) * times), 0.3, observed=y)
    _, moments, (x,) = on_grid(
        lambda x: stats.norm.logpdf(y, np.sin(x[:, None] * times), 0.3).sum(axis=1),
        np.linspace(7.298, 7.302, 11),
    )
    assert_moments(solved(model), {"x": moments(x)}, 1e-7)


@pytest.mark.parametrize(
    ("build", "mean"),
    [
        (lambda: pm.NormalMixture("x", [0.5, 0.5], [0, 2.3], [1, 1e-3]), 1.15),
        (lambda: pm.NormalMixture("x", [0.5, 0.5], [0, 0], [1e-4, 3], shape=7), 0),
        (
            lambda: pm.Mixture(
                "x",
                [0.6, 0.4],
                [pm.MvNormal.dist([0, 0], np.eye(2)), pm.MvNormal.dist([20, -13], np.eye(2) / 4)],
            ),
            8,
        ),
    ],
)
def test_a_narrow_component_is_not_hidden_by_a_normal_one(build, mean):
    with pm.Model() as model:
        build()
    problem = solved(model)
    assert problem.log_evidence == pytest.approx(0, abs=1e-6)
    assert problem.posterior.marginals.mean[0] == pytest.approx(mean, abs=1e-5)


def test_a_likelihood_that_levels_off_leaves_a_cauchy_prior_without_a_mean():
    with pm.Model() as model:
        y = np.random.default_rng(0).negative_binomial(1, 1 / 11, 100)
        pm.NegativeBinomial("y", mu=10, alpha=pm.HalfCauchy("alpha", 5), observed=y)
    assert solved(model).posterior.marginals.mean == np.inf


def test_point_masses_are_refused():
    with pm.Model() as model:
        pm.Censored("x", pm.Normal.dist(), lower=0, upper=None)
    with pytest.raises(cc.UnsupportedError, match="'x' has mass at single points"):
        solved(model)


def test_an_angle():
    with pm.Model() as model:
        pm.VonMises("x", 1, 2)
    _, moments, (x,) = on_grid(lambda x: 2 * np.cos(x - 1), np.linspace(-np.pi, np.pi, 5))
    assert_moments(solved(model), {"x": moments(x)})


def test_a_correlation_has_fixed_entries_and_one_that_turns_back(tmp_path):
    with pm.Model() as model:
        pm.LKJCorr("c", n=2, eta=2)
    problem = solved(model)
    assert_moments(problem, {"c[1, 0]": (0, 0.2**0.5)})
    assert [each["index"] for each in cc.exact(problem).to_dict()["variables"]] == [
        ["1", "0"],
        ["1", "1"],
    ]
    r = 2 * np.random.default_rng(0).beta(2, 2, (4, 20_000)) - 1
    factor = np.stack([1 + 0 * r, 0 * r, r, np.sqrt(1 - r**2)], axis=-1).reshape(*r.shape, 2, 2)
    assert cc.check(factor, problem).verdict == "pass"
    problem.save(tmp_path / "c.json")
    assert cc.check(factor, cc.load_problem(tmp_path / "c.json")).verdict == "pass"


def test_counts_of_every_size_give_the_same_answer_centred_or_not():
    found = []
    for is_centred in (True, False):
        with pm.Model() as model:
            mu, tau = pm.Normal("mu", 0, 2), pm.HalfNormal("tau")
            logs = (
                pm.Normal("x", mu, tau, shape=7)
                if is_centred
                else mu + tau * pm.Normal("x", shape=7)
            )
            pm.Poisson("y", pt.exp(logs), observed=[0, 0, 1, 5, 20, 300, 2000])
        found.append(solved(model))
    means = [each.posterior.marginals.mean[:2] for each in found]
    np.testing.assert_allclose(*means, atol=1e-6)
    assert found[0].log_evidence == pytest.approx(found[1].log_evidence, abs=1e-6)
