"""PyMC models of every kind that can be solved, small and large. Each takes a random generator."""

from collections.abc import Callable

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import expit

MODELS: dict[str, tuple[str, Callable]] = {}
CONJUGATE, FEW, NORMAL, SCALARS = "conjugate", "up to four", "normal", "scalars"


def listed(kind, **sizes):
    """List a model under its own name, or once for each of some sizes."""

    def add(build):
        for suffix, size in sizes.items() or [("", None)]:

            def model(seed=0, size=size):
                with pm.Model() as made:
                    build(np.random.default_rng(seed), *([] if size is None else [size]))
                return made

            name = f"{build.__name__} {suffix}".replace("_", " ").strip()
            MODELS[name] = kind, model
        return build

    return add


@listed(CONJUGATE, small=4, large=300)
def dirichlet(rng, size):
    counts = rng.poisson(40, size)
    theta = pm.Dirichlet("theta", np.full(size, 2.0))
    pm.Multinomial("counts", counts.sum(), theta, observed=counts)


@listed(CONJUGATE)
def two_arms(rng):
    for arm in "ab":
        pm.Bernoulli(f"y_{arm}", pm.Beta(arm, 2, 3), observed=rng.random(200) < 0.3)


@listed(CONJUGATE)
def rates(rng):
    exposure = rng.uniform(1, 9, 500)
    rate = pm.Gamma("rate", 2, 0.5, shape=500)
    pm.Poisson("y", rate * exposure, observed=rng.poisson(3 * exposure))


@listed(CONJUGATE)
def known_sigma(rng):
    x = rng.normal(size=(200, 6))
    beta = pm.MvNormal("beta", np.zeros(6), cov=np.eye(6) + 0.5)
    pm.Normal("y", x @ beta, 1.5, observed=x.sum(axis=1) + rng.normal(0, 1.5, 200))


@listed(FEW, small=(30, 1), large=(2000, 3))
def logistic(rng, size):
    x = rng.normal(size=size)
    slope = pm.Normal("slope", 0, 2.5, shape=size[1])
    logit = pm.StudentT("intercept", 3, sigma=2.5) + x @ slope
    pm.Bernoulli("y", logit_p=logit, observed=rng.random(len(x)) < expit(x[:, 0] - 0.4))


@listed(FEW)
def robust_regression(rng):
    x = rng.uniform(0, 10, 80)
    mean = pm.Normal("intercept", 0, 10) + pm.Normal("slope", 0, 10) * x
    sigma = pm.HalfCauchy("sigma", 5)
    pm.StudentT("y", 4, mean, sigma=sigma, observed=1 + 2 * x + rng.standard_t(4, 80))


@listed(FEW)
def student(rng):
    nu = pm.Gamma("nu", 2, 0.1)
    sigma = pm.HalfNormal("sigma", 5)
    pm.StudentT("y", nu, pm.Normal("mu", 0, 10), sigma=sigma, observed=rng.standard_t(5, 100))


@listed(FEW)
def negative_binomial(rng):
    x = rng.normal(size=150)
    mean = pt.exp(pm.Normal("a", 0, 3) + pm.Normal("b", 0, 3) * x)
    y = rng.negative_binomial(3, 3 / (3 + np.exp(1 + x / 2)))
    pm.NegativeBinomial("y", mu=mean, alpha=pm.Exponential("alpha", 0.2), observed=y)


@listed(FEW)
def mixture(rng):
    y = np.append(rng.normal(-2, 1, 40), rng.normal(2, 1, 25))
    weights = pm.Dirichlet("w", np.ones(2))
    pm.NormalMixture("y", weights, pm.Normal("mu", 0, 5, shape=2), 1, observed=y)


@listed(FEW)
def change_point(rng):
    change = pm.DiscreteUniform("change", 0, 109)
    rate = pt.switch(np.arange(110) <= change, pm.Exponential("early", 1), pm.HalfNormal("late", 3))
    pm.Poisson("y", rate, observed=rng.poisson(np.repeat([3, 1], [40, 70])))


@listed(FEW)
def marginal_gp(rng):
    x = rng.uniform(0, 10, (40, 1))
    kernel = pm.HalfNormal("eta", 2) ** 2 * pm.gp.cov.Matern52(1, pm.Gamma("length", 4, 2))
    y = np.sin(x[:, 0]) + rng.normal(0, 0.3, 40)
    pm.gp.Marginal(cov_func=kernel).marginal_likelihood("y", x, y, pm.HalfNormal("sigma", 1))


@listed(NORMAL, small=(50, 2), large=(5000, 50))
def regression(rng, size):
    x = rng.normal(size=size) + 1
    mean = pm.Flat("intercept") + x @ pm.Normal("beta", 0, 5, shape=size[1])
    sigma = pm.HalfStudentT("sigma", nu=3, sigma=2.5)
    pm.Normal("y", mean, sigma, observed=x[:, 0] + rng.normal(size=size[0]))


@listed(NORMAL)
def meta_analysis(rng):
    se = rng.uniform(8, 18, 8)
    theta = pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=8)
    pm.Normal("y", theta, se, observed=rng.normal(7, se))


@listed(NORMAL, small=20, large=1000)
def varying_intercepts(rng, size):
    group = rng.integers(size, size=8 * size)
    x = rng.normal(size=len(group))
    y = rng.normal(1, 0.6, size)[group] + x / 2 + rng.normal(size=len(group))
    effect = pm.Normal("effect", pm.Normal("mu", 0, 5), pm.HalfNormal("tau", 2), shape=size)
    mean = effect[group] + pm.Normal("slope", 0, 5) * pm.Data("x", x)
    pm.Normal("y", mean, pm.Exponential("sigma", 1), observed=y)


@listed(NORMAL)
def varying_slopes(rng):
    group = rng.integers(85, size=900)
    x = rng.random(900) < 0.3
    y = rng.normal(1.4, 0.3, 85)[group] + rng.normal(-0.6, 0.3, 85)[group] * x
    a, b = (
        pm.Normal(f"mu_{name}", 0, 10) + pm.Exponential(f"sd_{name}", 1) * pm.Normal(name, shape=85)
        for name in "ab"
    )
    sigma = pm.Exponential("sigma", 1)
    pm.Normal("y", a[group] + b[group] * x, sigma, observed=rng.normal(y, 0.7))


@listed(NORMAL)
def crossed(rng):
    subject, item = np.indices((24, 12)).reshape(2, -1)
    y = rng.normal(size=24)[subject] + rng.normal(0, 0.7, 12)[item] + rng.normal(size=288)
    subjects = pm.Normal("subject", 0, pm.HalfNormal("sd_subject", 2), shape=24)
    items = pm.ZeroSumNormal("item", pm.HalfNormal("sd_item", 2), shape=12)
    mean = pm.Normal("mu", 0, 5) + subjects[subject] + items[item]
    pm.Normal("y", mean, pm.HalfNormal("sigma", 2), observed=y)


@listed(NORMAL)
def local_level(rng):
    y = rng.normal(0, 0.3, 200).cumsum() + rng.normal(size=200)
    first = pm.Normal.dist(0, 10)
    level = pm.GaussianRandomWalk("level", 0, pm.HalfNormal("step"), init_dist=first, steps=199)
    pm.Normal("y", level, pm.HalfNormal("sigma", 2), observed=y)


@listed(NORMAL)
def latent_gp(rng):
    x = rng.uniform(0, 10, (20, 1))
    kernel = pm.gp.cov.Matern32(1, pm.Gamma("length", 4, 2))
    f = pm.gp.Latent(cov_func=kernel).prior("f", x)
    pm.Normal("y", f, pm.Gamma("sigma", 3, 6), observed=np.sin(x[:, 0]) + rng.normal(0, 0.4, 20))


@listed(SCALARS, small=71, large=500)
def beta_binomial(rng, size):
    trials = rng.integers(10, 50, size)
    mean, total = pm.Beta("mean", 1, 1), pm.Pareto("total", 1.5, 1)
    theta = pm.Beta("theta", mean * total, (1 - mean) * total, shape=size)
    pm.Binomial("y", trials, theta, observed=rng.binomial(trials, rng.beta(2.4, 14, size)))


@listed(SCALARS)
def pumps(rng):
    hours = rng.uniform(1, 100, 10)
    rate = pm.Gamma("rate", pm.Exponential("shape", 1), pm.Gamma("inverse", 0.1, 1), shape=10)
    pm.Poisson("y", rate * hours, observed=rng.poisson(rng.gamma(0.8, 1, 10) * hours))


@listed(SCALARS)
def logit_normal(rng):
    trials = rng.integers(20, 200, 18)
    logit = pm.Normal("mu", 0, 2) + pm.HalfNormal("tau", 1) * pm.Normal("z", shape=18)
    y = rng.binomial(trials, expit(rng.normal(-2, 0.5, 18)))
    pm.Binomial("y", trials, logit_p=logit, observed=y)


@listed(SCALARS)
def poisson_lognormal(rng):
    log_rate = pm.Normal("log_rate", pm.Normal("mu", 0, 3), pm.HalfNormal("tau", 2), shape=60)
    pm.Poisson("y", pt.exp(log_rate), observed=rng.poisson(np.exp(rng.normal(2, 0.7, 60))))
