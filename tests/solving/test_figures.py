"""Solutions against closed forms, the built-in families, quadrature and published models."""

import mpmath as mp
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import special, stats

import conjucheck as cc
from tests.solving.truth import (
    assert_moments,
    assert_same_as,
    by_quadrature,
    marginal,
    on_grid,
    solved,
)

Y = np.array([28, 8, -3, 7, -1, 1, 18, 12.0])
SE = np.array([15, 10, 16, 11, 9, 11, 10, 18.0])
# Tarone (1982), as in table 5.1 of Gelman and others, Bayesian Data Analysis, third edition.
TUMOURS = [
    *np.repeat([0, 1, 2], [14, 8, 9]).tolist(),
    *(1, 5, 2, 5, 3, 2, 7, 7, 3, 3, 2, 9, 10, 4, 4, 4, 4, 4, 4, 4, 10, 4, 4, 4, 5, 11, 12, 5, 5),
    *(6, 5, 6, 6, 6, 6, 16, 15, 15, 9, 4),
]
RATS = [
    *(20, 20, 20, 20, 20, 20, 20, 19, 19, 19, 19, 18, 18, 17, 20, 20, 20, 20, 19, 19, 18, 18, 25),
    *(24, 23, 20, 20, 20, 20, 20, 20, 10, 49, 19, 46, 27, 17, 49, 47, 20, 20, 13, 48, 50, 20, 20),
    *(20, 20, 20, 20, 20, 48, 19, 19, 19, 22, 46, 49, 20, 20, 23, 19, 22, 20, 20, 20, 52, 46, 47),
    *(24, 14),
]


@pytest.mark.parametrize(
    "name",
    ["phones", "births", "wall", "coal", "cement", "two-modes", "two-polls", "huge"],
)
def test_the_families_own_models_give_the_families_answers(name):
    family = cc.named_problem(name)
    problem = solved(family.model())
    sizes = {each.name: each.labels for each in problem.posterior.variables}
    labels = [label for each in family.posterior.variables for label in sizes[each.name]]
    assert_same_as(problem, family, labels)
    # These have a transform of their own, and a log density of 1e10.
    assert (problem.log_evidence is None) == (name in ("wall", "huge"))


def test_conjugate_blocks_are_named_and_solved_apart():
    with pm.Model(coords={"maker": list("abcd")}) as model:
        theta = pm.Dirichlet("theta", [15, 15, 10, 10], dims="maker")
        pm.Multinomial("counts", 513, theta, observed=[180, 230, 62, 41])
        pm.Binomial("heads", 10, pm.Uniform("coin"), observed=7)
        pm.Normal("y", 0, pt.sqrt(pm.InverseGamma("variance", 3, 2)), observed=[1, -2, 3])
        pm.Normal("z", 0, tau=pm.Gamma("precision", 0.5, 1), observed=[1, 1])
    problem = solved(model)
    for sentence in (
        "theta is Dirichlet(195, 245, 72, 51).",
        "coin is Beta(8, 4).",
        "variance is InverseGamma(shape 4.5, scale 9).",
        "precision is Gamma(shape 1.5, rate 2).",
    ):
        assert sentence in problem.method
    assert problem.posterior.labels[:2] == ("theta[a]", "theta[b]")
    evidence = stats.dirichlet_multinomial([15, 15, 10, 10], 513).logpmf([180, 230, 62, 41])
    evidence += np.log(1 / 11) + stats.multivariate_t(np.zeros(3), 2 / 3, df=6).logpdf([1, -2, 3])
    evidence += stats.multivariate_t(np.zeros(2), 2, df=1).logpdf([1, 1])
    assert problem.log_evidence == pytest.approx(evidence, abs=1e-9)


def test_conjugate_variables_may_be_large():
    counts = np.random.default_rng(0).poisson(3, 50_000)
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", 0.5, 2, shape=len(counts)), observed=counts)
    np.testing.assert_allclose(
        solved(model).posterior.marginals.mean, (counts + 0.5) / 3, rtol=1e-12
    )


@pytest.mark.parametrize("form", ["centred", "non-centred", "variance", "precision"])
def test_eight_schools_however_it_is_written(form):
    with pm.Model() as model:
        mu = pm.Normal("mu", 0, 5)
        if form in ("variance", "precision"):
            power = 2 if form == "variance" else -2
            scale = pm.HalfFlat(form)
            tau = scale ** (1 / power)
            pm.Potential("prior", pm.logp(pm.HalfCauchy.dist(5), tau) + pt.log(tau / scale))
        else:
            tau = pm.HalfCauchy("tau", 5)
        if form == "non-centred":
            theta = mu + tau * pm.Normal("z", shape=8)
        else:
            theta = pm.Normal("theta", mu, tau, shape=8)
        pm.Normal("y", theta, SE, observed=Y)
    problem = solved(model)
    family = cc.named_problem("eight-schools").posterior.marginals
    expected = {"mu": 0} | ({} if form == "non-centred" else {"theta[0]": 2, "theta[7]": 9})
    sd = np.sqrt(family.variance)
    assert_moments(problem, {label: (family.mean[at], sd[at]) for label, at in expected.items()})
    assert problem.accuracy <= 1e-6


def test_the_bioassay():
    dose, deaths = np.array([-0.86, -0.30, -0.05, 0.73]), np.array([0, 1, 3, 5])
    with pm.Model() as model:
        pm.Binomial("y", 5, logit_p=pm.Flat("a") + pm.Flat("b") * dose, observed=deaths)
    problem = solved(model)

    def log_density(a, b):
        logits = a[..., None] + b[..., None] * dose
        return (deaths * logits - 5 * np.logaddexp(0, logits)).sum(axis=-1)

    _, moments, (a, b) = on_grid(log_density, np.linspace(-12, 28, 21), np.linspace(-10, 140, 31))
    assert moments(b) == pytest.approx((11.63555609, 5.77309583), abs=1e-7)
    assert_moments(problem, {"a": moments(a), "b": moments(b)})
    assert problem.accuracy <= 1e-6
    assert problem.log_evidence is None
    assert "the prior of 'a', 'b' is improper" in problem.method
    below, _, _ = on_grid(log_density, np.linspace(-12, 28, 21), np.linspace(-10, 5, 6))
    whole, _, _ = on_grid(log_density, np.linspace(-12, 28, 21), np.linspace(-10, 140, 31))
    assert marginal(problem, "b").cdf(5.0) == pytest.approx(np.exp(below - whole), abs=2e-5)


def test_the_rat_tumours_have_no_mean_of_alpha():
    tumours, rats = np.array(TUMOURS), np.array(RATS)
    with pm.Model() as model:
        alpha, beta = pm.HalfFlat("alpha"), pm.HalfFlat("beta")
        pm.Potential("prior", -2.5 * pt.log(alpha + beta))
        pm.Binomial("y", rats, pm.Beta("theta", alpha, beta, shape=71), observed=tumours)
    problem = solved(model)

    def log_density(odds, size):
        a, b = (np.exp(size) * special.expit(sign * odds) for sign in (1, -1))
        terms = special.betaln(a[..., None] + tumours, b[..., None] + rats - tumours)
        return terms.sum(axis=-1) - 71 * special.betaln(a, b) + np.log(a * b) - 2.5 * size

    sizes = [0, 1, 2, 2.5, 3, 3.5, 4, 5, 7, 10, 14, 20]
    _, moments, (odds, size) = on_grid(log_density, np.linspace(-3, -0.5, 9), sizes, order=16)
    assert moments(odds)[0] == pytest.approx(-1.78425240, abs=1e-7)
    mean = (np.exp(size) * special.expit(odds) + 4) / (np.exp(size) + 14)
    assert marginal(problem, "theta[70]").mean == pytest.approx(moments(mean)[0], abs=1e-7)
    assert marginal(problem, "alpha").mean == np.inf
    assert "The mean and the variance of alpha and beta do not exist." in problem.method


@pytest.mark.parametrize("seed", range(4))
def test_random_regressions_match_the_family(seed):
    rng = np.random.default_rng(seed)
    rows, count = rng.integers(12, 200), rng.integers(1, 8)
    x = rng.normal(size=(rows, count)) * 10.0 ** rng.uniform(-2, 2, count) + rng.normal(size=count)
    unit = 10.0 ** rng.uniform(-3, 4)
    y = unit * (x @ rng.normal(size=count) + rng.normal(size=rows))
    prior = {"beta": stats.norm(0, 10 * unit), "sigma": stats.halfcauchy(scale=unit)}
    family = cc.LinearRegression(x, y, prior)
    with pm.Model() as model:
        beta = [pm.Normal(f"b{at}", 0, 10 * unit) for at in range(count)]
        pm.Normal("y", x @ pt.stack(beta), pm.HalfCauchy("sigma", unit), observed=y)
    problem = solved(model)
    assert_same_as(problem, family, problem.posterior.labels)


@pytest.mark.parametrize("seed", range(3))
def test_random_multilevel_models_match_dense_algebra(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(6, 30))
    group = np.append(np.arange(count), rng.integers(count, size=2 * count))
    y = rng.normal(0, rng.uniform(0, 2), count)[group] + rng.normal(3, 1, len(group))
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 10), pm.HalfNormal("tau", 2)
        effect = pm.Normal("effect", mu, tau, shape=count) if seed % 2 else None
        effect = mu + tau * pm.Normal("z", shape=count) if effect is None else effect
        pm.Normal("y", effect[group], pm.Exponential("sigma", 1), observed=y)
    problem = solved(model)
    values, vectors = np.linalg.eigh(group[:, None] == group)
    turned, ones = vectors.T @ y, vectors.sum(axis=0)

    def sums(tau, sigma):
        variances = tau[..., None] ** 2 * values + sigma[..., None] ** 2
        precision = 0.01 + (ones**2 / variances).sum(axis=-1)
        return variances, precision, (ones * turned / variances).sum(axis=-1) / precision

    def log_density(tau, sigma):
        variances, precision, mean = sums(tau, sigma)
        logs = stats.norm.logpdf(turned, 0, np.sqrt(variances)).sum(axis=-1)
        logs += (precision * mean**2 - np.log(100 * precision)) / 2
        return logs + stats.halfnorm.logpdf(tau, scale=2) - sigma

    edges = np.linspace(0, 3, 7) ** 2, np.geomspace(0.2, 8, 8)
    evidence, moments, (tau, sigma) = on_grid(log_density, *edges)
    _, precision, mean = sums(tau, sigma)
    mu = moments(mean)[0], np.sqrt(moments(mean)[1] ** 2 + moments(1 / precision)[0])
    assert_moments(problem, {"tau": moments(tau), "sigma": moments(sigma), "mu": mu})
    assert problem.log_evidence == pytest.approx(evidence, abs=problem.accuracy + 1e-9)
    assert problem.accuracy <= 1e-6


def test_a_series_and_a_zero_sum_vector_match_dense_algebra():
    rng = np.random.default_rng(0)
    season = np.arange(60) % 4
    y = rng.normal(size=60).cumsum() + season
    with pm.Model() as model:
        level = pm.GaussianRandomWalk("level", 0, 0.5, init_dist=pm.Normal.dist(0, 3), steps=59)
        pm.Normal("y", level + pm.ZeroSumNormal("season", 2, shape=4)[season], 1, observed=y)
    prior = np.zeros((64, 64))
    prior[:60, :60] = 9 + 0.25 * np.minimum(*np.indices((60, 60)))
    prior[60:, 60:] = 4 * (np.eye(4) - 0.25)
    design = np.hstack([np.eye(60), np.eye(4)[season]])
    spread = design @ prior @ design.T + np.eye(60)
    gain = prior @ design.T @ np.linalg.inv(spread)
    problem = solved(model)
    sds = np.sqrt(np.diag(prior - gain @ design @ prior))
    assert_moments(
        problem, dict(zip(problem.posterior.labels, zip(gain @ y, sds, strict=True), strict=True))
    )
    assert problem.log_evidence == pytest.approx(stats.multivariate_normal(cov=spread).logpdf(y))


@pytest.mark.parametrize("is_centred", [True, False])
def test_independent_scalars_match_nested_quadrature(is_centred):
    trials, hits = np.array([20, 35, 12, 50, 8, 27]), np.array([0, 9, 5, 6, 7, 11])
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 1.5), pm.HalfNormal("tau", 1)
        logit = (
            pm.Normal("x", mu, tau, shape=6) if is_centred else mu + tau * pm.Normal("x", shape=6)
        )
        pm.Binomial("y", trials, logit_p=logit, observed=hits)
    problem = solved(model)
    z = np.linspace(-9, 9, 601)

    def masses(mu, tau, group):
        logits = mu[..., None] + tau[..., None] * z
        return (
            stats.binom.pmf(hits[group], trials[group], special.expit(logits))
            * stats.norm.pdf(z)
            * 0.03
        )

    def log_density(mu, tau):
        logs = sum(np.log(masses(mu, tau, group).sum(axis=-1)) for group in range(6))
        return logs + stats.norm.logpdf(mu, 0, 1.5) + stats.halfnorm.logpdf(tau)

    evidence, moments, (mu, tau) = on_grid(
        log_density, [-8, -3, -1.5, -0.5, 1, 6], [0, 0.8, 2, 6.5], order=16
    )
    assert_moments(problem, {"mu": moments(mu), "tau": moments(tau)}, known_to=2e-7)
    assert problem.log_evidence == pytest.approx(evidence, abs=1e-6)
    first = masses(mu, tau, 0)
    values = mu[..., None] + tau[..., None] * z if is_centred else z
    expected = moments((first * values).sum(axis=-1) / first.sum(axis=-1))[0]
    assert marginal(problem, "x[0]").mean == pytest.approx(expected, abs=1e-6)


def test_four_parameters_and_a_discrete_one():
    y = np.array([3, 5, 4, 6, 2])
    with pm.Model() as model:
        pm.Binomial("y", pm.Poisson("n", 12, initval=10), pm.Beta("p", 2, 2), observed=y)
    counts = np.arange(6, 90)
    logs = stats.poisson.logpmf(counts, 12) + np.log(special.comb(counts[:, None], y)).sum(axis=1)
    logs += special.betaln(2 + y.sum(), 2 + 5 * counts - y.sum()) - special.betaln(2, 2)
    weights = special.softmax(logs)
    mean = weights @ counts
    problem = solved(model)
    assert_moments(problem, {"n": (mean, np.sqrt(weights @ (counts - mean) ** 2))})
    assert problem.log_evidence == pytest.approx(special.logsumexp(logs), abs=1e-6)
    assert marginal(problem, "p").mean == pytest.approx(weights @ (22 / (4 + 5 * counts)), abs=1e-7)


def test_a_prior_of_four_correlated_student_parameters_is_its_own_posterior():
    scale = np.array([[1, 0.9, 0, 0.3], [0.9, 1, 0, 0.3], [0, 0, 4, 1], [0.3, 0.3, 1, 9]])
    with pm.Model() as model:
        pm.MvStudentT("x", nu=12, mu=[1, 2, 3, 4], scale=scale)
    problem = solved(model)
    sds = np.sqrt(scale.diagonal() * 1.2)
    assert_moments(problem, {f"x[{at}]": (at + 1, sds[at]) for at in range(4)})
    assert problem.log_evidence == pytest.approx(0, abs=problem.accuracy)
    truth = stats.multivariate_t([1, 2, 3, 4], scale, df=12, seed=1).rvs((4, 1000))
    assert cc.check(truth, problem).verdict == "pass"
    apart = truth.copy()
    apart[..., 0] = truth[::-1, :, 0]
    assert cc.check(apart, problem).verdict == "fail"


@pytest.mark.parametrize(
    ("build", "density", "edges"),
    [
        (
            lambda: pm.Normal("y", pm.Laplace("x", 0, 1), 1, observed=0.8),
            lambda x: mp.exp(-abs(x)) / 2 * mp.npdf(0.8, x, 1),
            [-15, 0, 15],
        ),
        (
            lambda: pm.Cauchy("y", pm.Normal("x", 0, 20), 0.1, observed=[-30, 25]),
            lambda x: (
                mp.npdf(x, 0, 20)
                / (mp.pi * 0.1) ** 2
                / (1 + (10 * x + 300) ** 2)
                / (1 + (10 * x - 250) ** 2)
            ),
            [-300, -40, -31, -30, -29, -20, 15, 24, 25, 26, 35, 300],
        ),
        (
            lambda: pm.Normal(
                "y", pm.NormalMixture("x", [0.5, 0.5], [0, 0], [0.001, 3]), 1, observed=2.5
            ),
            lambda x: (mp.npdf(x, 0, 0.001) + mp.npdf(x, 0, 3)) / 2 * mp.npdf(2.5, x, 1),
            [-15, -0.01, 0, 0.01, 3, 15],
        ),
        (
            lambda: pm.Normal("y", pm.TruncatedNormal("x", 0, 2, upper=1), 1, observed=2),
            lambda x: mp.npdf(x, 0, 2) / mp.ncdf(0.5) * mp.npdf(2, x, 1),
            [-15, -3, 1],
        ),
    ],
    ids=["a kink", "far modes", "a spike", "an upper bound"],
)
def test_awkward_densities_of_one_parameter_match_mpmath(build, density, edges):
    with pm.Model() as model:
        build()
    problem = solved(model)
    evidence, mean, sd = by_quadrature(density, edges)
    assert_moments(problem, {"x": (mean, sd)})
    assert problem.log_evidence == pytest.approx(evidence, abs=problem.accuracy + 1e-9)
    for level in (0.01, 0.4, 0.95):
        point = float(marginal(problem, "x").quantile(level)[0])
        below = mp.quad(density, [*(each for each in edges if each < point), point])
        assert float(below) / np.exp(evidence) == pytest.approx(level, abs=1e-6)


@pytest.mark.parametrize("size", [2, 3, 4])
def test_normal_scores_are_within_the_error_that_the_verdict_allows(size):
    scale = 0.2 * np.eye(size) + 0.8
    with pm.Model() as model:
        pm.MvStudentT("x", nu=7, scale=scale)
    posterior = solved(model).posterior
    draws = stats.multivariate_t(shape=scale, df=7, seed=1).rvs((1, 3000))[None]
    white = np.linalg.solve(np.linalg.cholesky(scale), draws[0].T)
    dofs = 7 + np.arange(size)[:, None]
    earlier = np.cumsum(white**2, axis=0) - white**2
    joint = stats.norm.ppf(stats.t.cdf(white * np.sqrt(dofs / (7 + earlier)), dofs))
    found = posterior.scores(draws)
    marginal = stats.norm.ppf(stats.t.cdf(draws[0].T, 7))
    assert np.abs(found.marginal[:, 0] - marginal).mean(axis=1).max() < posterior.error
    assert np.abs(found.joint[:, 0] - joint).mean(axis=1).max() < posterior.error
