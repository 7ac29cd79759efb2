"""Stan programs that cannot be solved, with 5 to 500 parameters. Each function makes its data."""

import re
from functools import cache

import numpy as np
from scipy.special import expit

import conjucheck as cc

_REGRESSION = "int N; int K; matrix[N, K] x;"
_GROUPS = "int N; int J; array[N] int g; vector[N] x;"


def _program(data, parameters, model, **values):
    return f"data {{{data}}} parameters {{{parameters}}} model {{{model}}}", values


def without_jacobian(model):
    """Take the Jacobians of the positive and the ordered parameters out of a program."""
    found = re.findall(r"(real|vector)<lower=(\d)>\S* (\w+);", model.program)
    terms = [
        f"target += -{'sum' * (kind == 'vector')}(log({name} - {edge}));"
        for kind, edge, name in found
    ]
    for size, name in re.findall(r"ordered\[(\d)\] (\w+);", model.program):
        terms.append(f"target += -sum(log({name}[2:] - {name}[:{size} - 1]));")
    return model._replace(program=f"{model.program[:-1]}{''.join(terms)}}}")


def _predictors(rng, rows, columns, shared=0.0):
    x = rng.normal(size=(rows, columns)) + shared * rng.normal(size=(rows, 1))
    return {"N": rows, "K": columns, "x": x}, x @ rng.normal(0, columns**-0.5, columns)


def _groups(rng, groups, each, sd):
    g = np.repeat(np.arange(groups), each)
    x = rng.normal(size=len(g))
    return {"N": len(g), "J": groups, "g": g + 1, "x": x}, rng.normal(0, sd, groups)[g] + x / 2


def robust(rng):
    data, mean = _predictors(rng, 30, 2)
    return _program(
        f"{_REGRESSION} vector[N] y;",
        "real a; vector[K] b; real<lower=0> sigma; real<lower=1> nu;",
        "a ~ normal(0, 5); b ~ normal(0, 5); sigma ~ exponential(1); nu ~ gamma(2, 0.1);"
        "y ~ student_t(nu, a + x * b, sigma);",
        **data,
        y=mean + rng.standard_t(4, 30),
    )


def median_regression(rng):
    data, mean = _predictors(rng, 40, 5)
    return _program(
        f"{_REGRESSION} vector[N] y;",
        "vector[K] b; real<lower=0> scale;",
        "b ~ normal(0, 5); scale ~ exponential(1); y ~ double_exponential(x * b, scale);",
        **data,
        y=mean + rng.laplace(size=40),
    )


def mixture(rng):
    return _program(
        "int N; vector[N] y;",
        "ordered[2] mu; vector<lower=0>[2] sigma; simplex[2] w;",
        "mu ~ normal(0, 5); sigma ~ lognormal(0, 0.5); w ~ dirichlet([2, 2]');"
        "for (n in 1:N) target += log_mix(w[1], normal_lpdf(y[n] | mu[1], sigma[1]),"
        "normal_lpdf(y[n] | mu[2], sigma[2]));",
        N=50,
        y=np.append(rng.normal(-3, 1, 30), rng.normal(3, 0.7, 20)),
    )


def ordinal(rng):
    data, mean = _predictors(rng, 60, 4)
    return _program(
        f"{_REGRESSION} array[N] int y;",
        "vector[K] b; ordered[3] cuts;",
        "b ~ normal(0, 2); cuts ~ normal(0, 3); y ~ ordered_logistic(x * b, cuts);",
        **data,
        y=1 + np.searchsorted([-1, 0, 1], mean + rng.logistic(size=60)),
    )


def correlations(rng):
    return _program(
        "int N; array[N] vector[3] y;",
        "vector[3] mu; vector<lower=0>[3] sigma; cholesky_factor_corr[3] L;",
        "mu ~ normal(0, 5); sigma ~ exponential(1); L ~ lkj_corr_cholesky(2);"
        "y ~ multi_normal_cholesky(mu, diag_pre_multiply(sigma, L));",
        N=20,
        y=rng.normal(size=(20, 3)) + rng.normal(size=(20, 1)),
    )


def collinear_counts(rng):
    data, mean = _predictors(rng, 60, 11, shared=4)
    return _program(
        f"{_REGRESSION} array[N] int y;",
        "vector[K] b; real<lower=0> phi;",
        "b ~ normal(0, 1); phi ~ gamma(2, 0.5); y ~ neg_binomial_2_log(1 + x * b, phi);",
        **data,
        y=rng.negative_binomial(4, 4 / (4 + np.exp(1 + mean / 4))),
    )


def logistic(rng):
    data, mean = _predictors(rng, 100, 29, shared=0.5)
    return _program(
        f"{_REGRESSION} array[N] int y;",
        "vector[K] b; real<lower=0> tau;",
        "b ~ student_t(5, 0, 1); tau ~ gamma(6, 12); y ~ bernoulli_logit(x * (tau * b));",
        **data,
        y=(rng.random(100) < expit(2 * mean)).astype(int),
    )


def item_response(rng):
    ability, difficulty = rng.normal(size=(40, 1)), rng.normal(size=10)
    person, item = np.indices((40, 10)).reshape(2, -1) + 1
    return _program(
        "int N; array[N] int person; array[N] int item; array[N] int y;",
        "vector[40] ability; vector[10] difficulty; real<lower=0> slope;",
        "ability ~ std_normal(); difficulty ~ normal(0, 2); slope ~ gamma(2, 2);"
        "y ~ bernoulli_logit(slope * ability[person] - difficulty[item]);",
        N=400,
        person=person,
        item=item,
        y=(rng.random((40, 10)) < expit(ability - difficulty)).astype(int).ravel(),
    )


def _varying_slopes(rng, groups):
    data, mean = _groups(rng, groups, 4, 0.7)
    return _program(
        f"{_GROUPS} array[N] int y;",
        "vector[J] u; vector[J] v; real a; real b; real<lower=0> tau; real<lower=0> omega;",
        "u ~ std_normal(); v ~ std_normal(); a ~ normal(0, 2); b ~ normal(0, 2);"
        "tau ~ normal(0, 1); omega ~ gamma(4, 16);"
        "y ~ poisson_log(a + tau * u[g] + (b + omega * v[g]) .* x);",
        **data,
        y=rng.poisson(np.exp(mean)),
    )


def varying_slopes(rng):
    return _varying_slopes(rng, 98)


def varying_slopes_large(rng):
    return _varying_slopes(rng, 248)


MODELS = {
    build.__name__.replace("_", " "): build
    for build in (
        *(robust, median_regression, mixture, ordinal, correlations, collinear_counts),
        *(logistic, item_response, varying_slopes, varying_slopes_large),
    )
}


@cache
def model_of(name, seed=0):
    return cc.StanModel(*MODELS[name](np.random.default_rng(seed)))
