"""Each fault's stated posterior, against the model that it runs or a formula written here."""

from functools import partial

import numpy as np
import pytest
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import stats
from scipy.special import logsumexp

import conjucheck as cc
from conjucheck.core.variables import join, split
from conjucheck.families.registry import ALL_PROBLEMS
from conjucheck.sampling.faults import distorted

X = np.array([[1, 0], [1, 1], [1, 2], [1, 4], [1, 8], [1, 9.0]])
Y = np.array([1.0, 2.5, 2.0, 5.5, 9.0, 8.5])
COUNTS = np.array([7, 3, 12])
TABLE = np.array([[7, 3, 12], [2, 9, 4]])
EXPOSURE = np.array([2, 0.5, 3])
COMPONENTS = np.array([[5, 1, 1], [1, 2, 6]])
SCATTER = np.array([[2, 0.5], [0.5, 3]])
ROWS = np.column_stack([X[:, 1], Y])
NORMAL = stats.norm(1, 3)
SCALES = {
    "halfnorm": stats.halfnorm(scale=2),
    "uniform": stats.uniform(0.1, 5),
    "lognorm": stats.lognorm(1),
}


def regression(values):
    return stats.norm.logpdf(Y, X @ values["beta"], values["sigma"]).sum()


def hierarchy(values):
    groups = stats.norm.logpdf(values["theta"], values["mu"], values["tau"])
    return groups.sum() + stats.norm.logpdf(Y, values["theta"], 2).sum()


def stale_weights(values):
    parts = [stats.dirichlet.logpdf(values["theta"], prior + COUNTS) for prior in COMPONENTS]
    return logsumexp(parts, b=[0.3, 0.7])


def normal_wishart(values, prior_part):
    """Return the density if the posterior's scatter, with this part of the prior's, is a scale."""
    size = 2 + len(ROWS)
    centre = ROWS.mean(axis=0)
    scatter = len(ROWS) * (np.cov(ROWS.T, bias=True) + 2 / size * np.outer(centre, centre))
    mu = stats.multivariate_normal(ROWS.sum(0) / size, np.linalg.inv(size * values["precision"]))
    precision = stats.wishart(4 + len(ROWS), prior_part + scatter)
    return mu.logpdf(values["mu"]) + precision.logpdf(values["precision"])


def flat(names):
    return f"the posterior under a flat prior on {names}"


# Each problem, with the log density of every fault that cannot be run, by its formula in words.
CASES = {
    "dirichlet": (
        cc.DirichletMultinomial(COUNTS, [2, 3, 0.5]),
        {"Dirichlet(counts)": lambda values: stats.dirichlet.logpdf(values["theta"], COUNTS)},
    ),
    "table": (
        cc.DirichletMultinomial(TABLE, 2),
        {"Dirichlet(counts)": lambda v: sum(map(stats.dirichlet.logpdf, v["theta"], TABLE))},
    ),
    "mixture": (
        cc.DirichletMixture(COUNTS, COMPONENTS, [0.3, 0.7]),
        {"the posterior's components with the prior's weights": stale_weights},
    ),
    "gamma": (
        cc.GammaPoisson(COUNTS, exposure=EXPOSURE, shape=2, rate=3),
        {
            "Gamma(counts, exposure)": lambda v: sum(
                stats.gamma.logpdf(v["rate"] * EXPOSURE, COUNTS)
            )
        },
    ),
    "reference": (cc.LinearRegression(X, Y), {flat("beta and sigma"): regression}),
    "conjugate": (
        cc.LinearRegression(X, Y, cc.NormalInverseGamma(0, 4, 2, 1)),
        {flat("beta and sigma"): regression},
    ),
    # These two are run as a problem that is made from the stated posterior, which proves little.
    "wishart": (
        cc.NormalWishart(ROWS, mean=0, size=2, dof=4, scatter=SCATTER),
        {
            "a normal-Wishart whose scale is the prior's scale plus the data's scatter": partial(
                normal_wishart, prior_part=np.linalg.inv(SCATTER)
            ),
            "a normal-Wishart whose scale is the posterior's scatter": partial(
                normal_wishart, prior_part=SCATTER
            ),
        },
    ),
    "pareto": (cc.ParetoUniform(Y, shape=2, scale=1), {}),
    "change": (cc.PoissonChangePoint([4, 5, 3, 1, 0, 2], shape=2, rate=1), {}),
}
for kind, scale in SCALES.items():
    CASES[f"regression, {kind}"] = (
        cc.LinearRegression(X, Y, {"beta": NORMAL, "sigma": scale}),
        {
            flat("sigma"): lambda v: regression(v) + NORMAL.logpdf(v["beta"]).sum(),
            flat("beta and sigma"): regression,
        },
    )
    for centred in (True, False):
        CASES[f"hierarchy, {kind}, {centred=}"] = (
            cc.HierarchicalNormal(Y, 2, {"mu": NORMAL, "tau": scale}, centred=centred),
            {flat("tau"): lambda values: hierarchy(values) + NORMAL.logpdf(values["mu"])},
        )


def as_run(problem, fault, points):
    """Return the log density, at points by name, of the model that the fault hands a sampler."""

    def fit(wrong=problem, *, jacobian=1, power=1):
        model = distorted(wrong.model(), jacobian, power)
        model.rvs_to_initial_values = dict.fromkeys(model.rvs_to_initial_values)
        logp = remove_value_transforms(model).compile_logp(mode="FAST_COMPILE")
        if "z" not in model.named_vars:
            types = {each.name: each.dtype for each in model.free_RVs}
            return [logp({name: np.array(at[name], types[name]) for name in at}) for at in points]
        found = []
        for mu, tau, theta in (at.values() for at in points):
            at = {"mu": np.array(mu), "tau": np.array(tau), "z": (theta - mu) / tau}
            found.append(logp(at) - len(theta) * np.log(tau))
        return found

    return fault.build(fit)


@pytest.mark.parametrize("name", CASES)
def test_a_stated_posterior_has_the_density_of_the_fault(name, rng):
    problem, formulas = CASES[name]
    variables = problem.posterior.variables
    faults = [fault for fault in problem.faults() if fault.posterior is not None]
    assert len(faults) >= 2
    for fault in faults:
        columns = join(fault.posterior.draw(20, rng), variables)
        points = [split(row, variables) for row in columns]
        densities = [as_run(problem, fault, points)] if fault.build else []
        if fault.build is None or fault.formula in formulas:
            densities.append([formulas[fault.formula](at) for at in points])
        for density in densities:
            assert np.ptp(density - fault.posterior.log_density(columns)) < 1e-6, fault.formula


def test_every_family_is_among_the_cases():
    families = {type(problem) for problem, _ in CASES.values()}
    assert {type(cc.named_problem(name)) for name in ALL_PROBLEMS} <= families


@pytest.mark.parametrize(
    ("problem", "name"),
    [
        (cc.HierarchicalNormal(Y, 1, {"mu": NORMAL, "tau": SCALES["lognorm"]}), "sd-as-variance"),
        (cc.NormalWishart(ROWS, mean=0, size=1, dof=4, scatter=1), "scale-inverted"),
        (cc.DirichletMixture([2, 2], [[1, 4], [4, 1]], [1, 1]), "weights-not-updated"),
        (cc.LinearRegression(X, Y, {"beta": NORMAL, "sigma": stats.uniform(0, 1e6)}), "flat-prior"),
    ],
)
def test_a_fault_that_would_change_nothing_does_not_apply(problem, name):
    fault = next(fault for fault in problem.faults() if fault.name == name)
    assert (fault.posterior, fault.needs) == (None, "data whose posterior it changes")
