"""Planted slips and harmless rewrites across the languages, as `check_model` sees them.

Each case is a model, the model or problem that it should agree with, and for a slip, the variable
at fault and words that its description must have.
"""

import time
from functools import cache, partial

import numpy as np

import conjucheck as cc
from benchmarks.common import main, publish, table

_RNG = np.random.default_rng(23)
Y, SE = np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
X = _RNG.normal([3, -2], 1, (20, 2))
RESPONSE = 1 + X @ [0.5, -1] + _RNG.normal(0, 2, 20)
COUNTS = _RNG.poisson(4, 12)
FEATURES = _RNG.normal(size=(60, 6))
OUTCOMES = (_RNG.random(60) < 1 / (1 + np.exp(-FEATURES[:, 0]))).astype(int)
_DATA = {
    "schools": ("vector[8] y; vector[8] se;", {"y": Y, "se": SE}),
    "line": ("matrix[20, 2] x; vector[20] y;", {"x": X, "y": RESPONSE}),
    "counts": ("array[12] int y;", {"y": COUNTS}),
    "logistic": ("matrix[60, 6] x; array[60] int y;", {"x": FEATURES, "y": OUTCOMES}),
}


def stan(data, parameters, model, transformed="", generated=""):
    declared, values = _DATA[data]
    return cc.StanModel(
        f"data {{{declared}}} parameters {{{parameters}}} transformed parameters {{{transformed}}}"
        f"model {{{model}}} generated quantities {{{generated}}}",
        values,
    )


def pymc(build, **changes):
    import pymc as pm

    with pm.Model() as model:
        build(pm, **changes)
    return model


def numpyro(build, **changes):
    import numpyro

    return cc.NumPyroModel(partial(build, numpyro, numpyro.distributions, **changes))


# Eight schools.


def schools_in_pymc(pm, centred=True, mu=(0, 5), tau=5, se=SE, kept=8, power=1, z=1):
    mu, tau = pm.Normal("mu", *mu), pm.HalfCauchy("tau", tau)
    if centred:
        theta = pm.Normal("theta", mu, tau**power, shape=8)
    else:
        theta = pm.Deterministic("theta", mu + tau**power * pm.Normal("z", 0, z, shape=8))
    pm.Normal("y", theta[:kept], se[:kept], observed=Y[:kept])


def schools_in_numpyro(numpyro, dist, mu=(0, 5), tau=5, power=1):
    mu = numpyro.sample("mu", dist.Normal(*mu))
    tau = numpyro.sample("tau", dist.HalfCauchy(tau))
    eta = numpyro.sample("eta", dist.Normal(np.zeros(8), 1))
    theta = numpyro.deterministic("theta", mu + tau**power * eta)
    numpyro.sample("y", dist.Normal(theta, SE), obs=Y)


def marginal_schools(pm, tau=5):
    mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", tau)
    pm.Normal("y", mu, pm.math.sqrt(SE**2 + tau**2), observed=Y)


def schools_in_stan(tau="real<lower=0> tau;", extra="", transformed="", first=1, scaled=""):
    model = "mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau);"
    model += f"for (j in {first}:8) y[j] ~ normal(theta[j], se[j]);{extra}"
    return stan("schools", f"real mu; {tau} vector{scaled}[8] theta;", model, transformed)


def log_tau_in_stan(extra):
    return schools_in_stan("real log_tau;", extra, "real tau = exp(log_tau);")


# A regression with two predictors that are not centred.


def line_in_pymc(pm, sd=10, centre=0, power=1, rate=0.5, y=RESPONSE, is_centred=False):
    beta, sigma = pm.Normal("beta", 0, 2, shape=2), pm.Exponential("sigma", rate)
    if is_centred:
        alpha = pm.Deterministic("alpha", pm.Normal("level", centre, sd) - beta @ X.mean(axis=0))
    else:
        alpha = pm.Normal("alpha", centre, sd)
    pm.Normal("y", alpha + X[: len(y)] @ beta, sigma**power, observed=y)


def line_by_variance(pm, has_jacobian=True, has_sigma=True):
    variance = pm.HalfFlat("variance")
    sigma = pm.math.sqrt(variance)
    if has_sigma:
        pm.Deterministic("sigma", sigma)
    pm.Potential("prior", -0.5 * sigma - int(has_jacobian) * pm.math.log(sigma))
    mean = pm.Normal("alpha", 0, 10) + X @ pm.Normal("beta", 0, 2, shape=2)
    pm.Normal("y", mean, tau=1 / variance, observed=RESPONSE)


def line_by_entries(pm):
    slopes = pm.math.stack([pm.Normal(name, 0, 2) for name in ("first", "second")])
    mean = pm.Normal("alpha", 0, 10) + X @ pm.Deterministic("beta", slopes)
    pm.Normal("y", mean, pm.Gamma("sigma", 1, 0.5), observed=RESPONSE)


def line_in_numpyro(numpyro, dist, sd=2.0, rate=0.5, power=1, times=1):
    alpha = numpyro.sample("alpha", dist.Normal(0, 10))
    beta = numpyro.sample("beta", dist.Normal(np.zeros(2), sd))
    sigma = numpyro.sample("sigma", dist.Exponential(rate))
    with numpyro.handlers.scale(scale=times):
        numpyro.sample("y", dist.Normal(alpha + X @ beta, sigma**power), obs=RESPONSE)


_PRIORS = "alpha ~ normal(0, 10); beta ~ normal(0, 2); sigma ~ exponential(0.5);"
_LINE = "real alpha; vector[2] beta; real<lower=0> sigma;"
_LIKELIHOOD = "y ~ normal(alpha + x * beta, sigma);"


def line_in_stan(old="", new="", parameters=_LINE, **blocks):
    return stan("line", parameters, (_PRIORS + _LIKELIHOOD).replace(old, new), **blocks)


def line_by_precision(extra):
    parameters = "real alpha; vector[2] beta; real<lower=0> prec;"
    transformed = "real sigma = inv_sqrt(prec);"
    return line_in_stan(_LIKELIHOOD, _LIKELIHOOD + extra, parameters, transformed=transformed)


def line_turned():
    transformed = "vector[2] beta = cholesky_decompose(crossprod(x))' \\ turned;"
    parameters = "real alpha; vector[2] turned; real<lower=0> sigma;"
    return line_in_stan(parameters=parameters, transformed=transformed)


# Counts, shares, and a logistic regression that cannot be solved.


def rate_in_pymc(pm, shape=3, rate=4):
    pm.Poisson("y", pm.Gamma("rate", shape, rate), observed=COUNTS)


def rate_by_sum(pm):
    pm.Poisson("total", 12 * pm.Gamma("rate", mu=0.75, sigma=3**0.5 / 4), observed=COUNTS.sum())


def rate_in_stan(model="rate ~ gamma(3, 4);", parameters="real<lower=0> rate;", transformed=""):
    return stan("counts", parameters, f"{model} y ~ poisson(rate);", transformed)


def rate_on_log_scale(extra):
    return rate_in_stan(f"rate ~ gamma(3, 4);{extra}", "real u;", "real rate = exp(u);")


def share_in_stan(extra):
    model = f"p ~ beta(4, 6); 14 ~ binomial(100, p);{extra}"
    return stan("counts", "real u;", model, "real p = inv_logit(u);")


def share_in_pymc(pm):
    pm.Bernoulli("y", pm.Beta("p", 4, 6), observed=np.arange(100) < 14)


def phones_by_gammas(pm, last=10):
    weights = pm.Gamma("weights", np.array([15.0, 15, 10, last]), 1)
    theta = pm.Deterministic("theta", weights / weights.sum())
    pm.Multinomial("y", 513, theta, observed=[180, 230, 62, 41])


def logistic_in_pymc(pm, scale=1, by_logit=True):
    logit = pm.Normal("alpha", 0, 2) + FEATURES @ pm.Laplace("beta", 0, scale, shape=6)
    chance = {"logit_p": logit} if by_logit else {"p": pm.math.sigmoid(logit)}
    pm.Bernoulli("y", **chance, observed=OUTCOMES)


def logistic_in_stan(bound="", likelihood="bernoulli_logit(alpha + x * beta)", sd=2):
    model = f"alpha ~ normal(0, {sd}); beta ~ double_exponential(0, 1); y ~ {likelihood};"
    return stan("logistic", f"real{bound} alpha; vector[6] beta;", model)


def plain_function(sd=2.0):
    return cc.DensityModel(lambda x: -(x @ x) / (2 * sd**2), np.zeros(3))


def vector_in_pymc(pm):
    pm.MvNormal("x", np.zeros(3), cov=4 * np.eye(3))


@cache
def _references():
    return {
        "schools in PyMC": partial(pymc, schools_in_pymc),
        "schools in Stan": schools_in_stan,
        "the problem eight-schools": partial(cc.named_problem, "eight-schools"),
        "line in PyMC": partial(pymc, line_in_pymc),
        "line in Stan": line_in_stan,
        "rate in PyMC": partial(pymc, rate_in_pymc),
        "rate in Stan": rate_in_stan,
        "share in PyMC": partial(pymc, share_in_pymc),
        "the problem phones": partial(cc.named_problem, "phones"),
        "logistic in Stan": logistic_in_stan,
        "bounded logistic in Stan": partial(logistic_in_stan, "<lower=0>"),
        "vector in PyMC": partial(pymc, vector_in_pymc),
    }


def _in(language, build, **changes):
    return partial(language, build, **changes)


_SCHOOLS, _STAN_SCHOOLS = "schools in PyMC", "schools in Stan"
_PROBLEM = "the problem eight-schools"
_PYMC_LINE, _STAN_LINE = "line in PyMC", "line in Stan"
_LOGISTIC = "logistic in Stan"
_VARIANCE = "a variance is given for an sd"
_CHANGED = RESPONSE + 3 * (np.arange(20) == 4)

# The model, its reference, the variable at fault, and words of the description.
SLIPS = {
    "PyMC: a wider prior": (_in(pymc, schools_in_pymc, mu=(0, 7)), _STAN_SCHOOLS, "mu", "scale"),
    "PyMC: a variance in a prior": (
        _in(pymc, schools_in_pymc, mu=(0, 25), centred=False),
        _PROBLEM,
        "mu",
        "a variance",
    ),
    "PyMC: a wider half-Cauchy": (_in(pymc, schools_in_pymc, tau=10), _STAN_SCHOOLS, "tau", "10"),
    "PyMC: a variance for the groups' sd": (
        _in(pymc, schools_in_pymc, power=2),
        _STAN_SCHOOLS,
        "tau",
        _VARIANCE,
    ),
    "PyMC: offsets that are too wide": (
        _in(pymc, schools_in_pymc, centred=False, z=2),
        _STAN_SCHOOLS,
        "theta",
        "",
    ),
    "PyMC: variances for standard errors": (
        _in(pymc, schools_in_pymc, se=SE**2),
        _PROBLEM,
        "theta",
        "",
    ),
    "PyMC: a school dropped": (
        _in(pymc, schools_in_pymc, kept=7),
        _STAN_SCHOOLS,
        "theta",
        "dropped",
    ),
    "PyMC: a marginal model with another prior": (
        _in(pymc, marginal_schools, tau=3),
        _STAN_SCHOOLS,
        "tau",
        "",
    ),
    "PyMC: another centre": (_in(pymc, line_in_pymc, centre=1), _STAN_LINE, "alpha", "centre"),
    "PyMC: a variance for the noise's sd": (
        _in(pymc, line_in_pymc, power=2),
        _STAN_LINE,
        "sigma",
        _VARIANCE,
    ),
    "PyMC: a scale for a rate": (_in(pymc, line_in_pymc, rate=2), _STAN_LINE, "sigma", "a rate is"),
    "PyMC: the last row dropped": (
        _in(pymc, line_in_pymc, y=RESPONSE[:19]),
        _STAN_LINE,
        "beta",
        "dropped",
    ),
    "PyMC: a mistyped value": (_in(pymc, line_in_pymc, y=_CHANGED), _STAN_LINE, "beta", "Value 5"),
    "PyMC: the prior on a centred intercept": (
        _in(pymc, line_in_pymc, is_centred=True),
        _STAN_LINE,
        "alpha",
        "centred predictors",
    ),
    "PyMC: a variance without its Jacobian": (
        _in(pymc, line_by_variance, has_jacobian=False),
        _STAN_LINE,
        "sigma",
        "Jacobian",
    ),
    "PyMC: the same, and no sigma": (
        _in(pymc, line_by_variance, has_jacobian=False, has_sigma=False),
        _STAN_LINE,
        "variance",
        "",
    ),
    "PyMC: a gamma's scale for its rate": (
        _in(pymc, rate_in_pymc, rate=0.25),
        "rate in Stan",
        "rate",
        "a rate is",
    ),
    "PyMC: gammas with another shape": (
        _in(pymc, phones_by_gammas, last=12),
        "the problem phones",
        "theta",
        "",
    ),
    "PyMC: a narrower Laplace prior": (
        _in(pymc, logistic_in_pymc, scale=0.5),
        _LOGISTIC,
        "beta",
        "",
    ),
    "Stan: a log without its Jacobian": (partial(log_tau_in_stan, ""), _SCHOOLS, "tau", "missing"),
    "Stan: a Jacobian too many": (
        partial(schools_in_stan, extra="target += log(tau);"),
        _PROBLEM,
        "tau",
        "Jacobian",
    ),
    "Stan: a loop from 2": (partial(schools_in_stan, first=2), _SCHOOLS, "theta", "observation 1 "),
    "Stan: a prior left out": (
        partial(line_in_stan, "beta ~ normal(0, 2);"),
        _PYMC_LINE,
        "beta",
        "",
    ),
    "Stan: a precision for an sd, as in JAGS": (
        partial(line_in_stan, "(0, 10)", "(0, 0.01)"),
        _PYMC_LINE,
        "alpha",
        "a precision",
    ),
    "Stan: a precision for the noise's sd": (
        partial(line_in_stan, "beta, sigma", "beta, sigma^-2"),
        _PYMC_LINE,
        "sigma",
        "a precision",
    ),
    "Stan: a precision without its Jacobian": (
        partial(line_by_precision, ""),
        _PYMC_LINE,
        "sigma",
        "",
    ),
    "Stan: a logit without its Jacobian": (
        partial(share_in_stan, ""),
        "share in PyMC",
        "p",
        "Jacobian",
    ),
    "Stan: a log rate without its Jacobian": (
        partial(rate_on_log_scale, ""),
        "rate in PyMC",
        "rate",
        "missing",
    ),
    "Stan: a bound too many": (
        partial(logistic_in_stan, "<lower=0>"),
        _LOGISTIC,
        "alpha",
        "bounds",
    ),
    "Stan: a bound left out": (logistic_in_stan, "bounded logistic in Stan", "alpha", "bounds"),
    "NumPyro: another centre and scale": (
        _in(numpyro, schools_in_numpyro, mu=(2, 3)),
        _STAN_SCHOOLS,
        "mu",
        "scale or centre",
    ),
    "NumPyro: a root of the groups' sd": (
        _in(numpyro, schools_in_numpyro, power=0.5),
        _PROBLEM,
        "tau",
        "an sd is given",
    ),
    "NumPyro: a variance in a prior": (
        _in(numpyro, line_in_numpyro, sd=4.0),
        _STAN_LINE,
        "beta",
        "a variance",
    ),
    "NumPyro: the data counted twice": (
        _in(numpyro, line_in_numpyro, times=2),
        _PYMC_LINE,
        "sigma",
        "twice",
    ),
    "Python: a variance for an sd": (
        partial(plain_function, 4.0),
        "vector in PyMC",
        "x",
        "a variance",
    ),
}

REWRITES = {
    "PyMC: centred schools": (_in(pymc, schools_in_pymc), _STAN_SCHOOLS),
    "PyMC: non-centred schools": (_in(pymc, schools_in_pymc, centred=False), _STAN_SCHOOLS),
    "PyMC: non-centred, in PyMC too": (_in(pymc, schools_in_pymc, centred=False), _SCHOOLS),
    "PyMC: non-centred, as a problem": (_in(pymc, schools_in_pymc, centred=False), _PROBLEM),
    "PyMC: the built-in non-centred model": (
        lambda: cc.named_problem("eight-schools").model(),
        _PROBLEM,
    ),
    "PyMC: the schools summed out": (_in(pymc, marginal_schools), _STAN_SCHOOLS),
    "PyMC: the same, as a problem": (_in(pymc, marginal_schools), _PROBLEM),
    "PyMC: a port of the line": (_in(pymc, line_in_pymc), _STAN_LINE),
    "PyMC: a variance with its Jacobian": (_in(pymc, line_by_variance), _STAN_LINE),
    "PyMC: the same, and no sigma": (_in(pymc, line_by_variance, has_sigma=False), _STAN_LINE),
    "PyMC: a variable for each slope": (_in(pymc, line_by_entries), _STAN_LINE),
    "PyMC: a port of the rate": (_in(pymc, rate_in_pymc), "rate in Stan"),
    "PyMC: a sufficient statistic": (_in(pymc, rate_by_sum), "rate in Stan"),
    "PyMC: normalised gammas": (_in(pymc, phones_by_gammas), "the problem phones"),
    "PyMC: a port of the logistic": (_in(pymc, logistic_in_pymc), _LOGISTIC),
    "PyMC: a chance for a logit": (_in(pymc, logistic_in_pymc, by_logit=False), _LOGISTIC),
    "Stan: schools, as a problem": (schools_in_stan, _PROBLEM),
    "Stan: a log with its Jacobian": (partial(log_tau_in_stan, "target += log_tau;"), _SCHOOLS),
    "Stan: an offset and a multiplier": (
        partial(schools_in_stan, scaled="<offset=mu, multiplier=tau>"),
        _SCHOOLS,
    ),
    "Stan: a constant added": (partial(schools_in_stan, extra="target += 1000;"), _SCHOOLS),
    "Stan: a precision with its Jacobian": (
        partial(line_by_precision, "target += -1.5 * log(prec);"),
        _PYMC_LINE,
    ),
    "Stan: orthogonal predictors": (line_turned, _PYMC_LINE),
    "Stan: a fused likelihood": (
        partial(line_in_stan, "normal(alpha + x * beta,", "normal_id_glm(x, alpha, beta,"),
        _PYMC_LINE,
    ),
    "Stan: predictions": (
        partial(line_in_stan, generated="real next = normal_rng(alpha, sigma);"),
        _PYMC_LINE,
    ),
    "Stan: a parameter that nothing uses": (
        partial(line_in_stan, _LIKELIHOOD, f"{_LIKELIHOOD} w ~ std_normal();", f"{_LINE} real w;"),
        _PYMC_LINE,
    ),
    "Stan: a bound far from the mass": (
        partial(line_in_stan, parameters=_LINE.replace("=0>", "=0, upper=1000>")),
        _PYMC_LINE,
    ),
    "Stan: a logit with its Jacobian": (
        partial(share_in_stan, "target += log(p) + log1m(p);"),
        "share in PyMC",
    ),
    "Stan: a log rate with its Jacobian": (
        partial(rate_on_log_scale, "target += u;"),
        "rate in PyMC",
    ),
    "Stan: a scaled rate": (
        partial(rate_in_stan, "raw ~ gamma(3, 1);", "real<lower=0> raw;", "real rate = raw / 4;"),
        "rate in PyMC",
    ),
    "Stan: a chance for a logit": (
        partial(logistic_in_stan, likelihood="bernoulli(inv_logit(alpha + x * beta))"),
        _LOGISTIC,
    ),
    "NumPyro: non-centred schools": (_in(numpyro, schools_in_numpyro), _STAN_SCHOOLS),
    "NumPyro: the same, as a problem": (_in(numpyro, schools_in_numpyro), _PROBLEM),
    "NumPyro: a port from Stan": (_in(numpyro, line_in_numpyro), _STAN_LINE),
    "NumPyro: a port from PyMC": (_in(numpyro, line_in_numpyro), _PYMC_LINE),
    "Python: a normal density": (plain_function, "vector in PyMC"),
}


def checked(title, cases):
    build, reference, *_ = cases[title]
    return cc.check_model(build(), _references()[reference]())


def _slip(title, _):
    started = time.perf_counter()
    found = checked(title, SLIPS)
    *_, culprit, words = SLIPS[title]
    is_found = found.matches is False and culprit in found.suspects[:3]
    return is_found, bool(words) and words in found.reason, time.perf_counter() - started, found


def _rewrite(title, _):
    started = time.perf_counter()
    found = checked(title, REWRITES)
    return found.matches is True, found.matches is False, time.perf_counter() - started, found


def measure(repeat, quick):
    slips, rewrites = (list(cases)[:: 12 if quick else 1] for cases in (SLIPS, REWRITES))
    of_slips = dict(zip(slips, repeat.each(_slip, [(each,) for each in slips]), strict=True))
    others = dict(zip(rewrites, repeat.each(_rewrite, [(each,) for each in rewrites]), strict=True))
    for title, (*_, seconds, found) in (*of_slips.items(), *others.items()):
        print(f"{title} ({seconds:.1f} s): {found.suspects} {found}")
    rows = []
    for language in dict.fromkeys(title.partition(":")[0] for title in slips):
        own, harmless = (
            np.array([each[:3] for title, each in found.items() if title.startswith(language)])
            for found in (of_slips, others)
        )
        harmless = harmless.reshape(-1, 3)
        counts = len(own), *own[:, :2].sum(axis=0), len(harmless), *harmless[:, :2].sum(axis=0)
        seconds = np.median(np.append(own[:, 2], harmless[:, 2]))
        rows.append([language, *map(int, counts), f"{seconds:.1f} s"])
    headings = ["Model in", "Slips", "Found, with the right suspect", "Described", "Rewrites"]
    headings += ["Matched", "Accused", "Median time"]
    publish("slips", table(headings, rows), quick)
    return [title for found in (of_slips, others) for title, each in found.items() if not each[0]]


if __name__ == "__main__":
    main(__doc__, measure)
