"""A few of the imitated bugs of benchmarks.bugs, on the problems that they need."""

import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from benchmarks.bugs import trials
from benchmarks.bugs.catalogue import BUGS, Wishart
from conjucheck.families.registry import CORE_PROBLEMS


@pytest.mark.parametrize(
    ("title", "problem"),
    [
        ("Metropolis: redrawn until inside the support", "wall"),
        ("HMC: a NaN energy is accepted", "wall"),
        ("Wishart: the scale taken for its inverse", "covariance"),
        ("Binary Metropolis keeps the parity", "two bits"),
        ("Regression: the prior on a centred intercept", "cement"),
        ("ICAR: no normalising constant", "regions"),
        ("Zero-sum normal: the density tempered", "plane"),
    ],
)
def test_the_bug_is_caught_and_its_twin_accepted(title, problem):
    found = [trials.by_sampler(sampler, problem, seed=1) for sampler in BUGS[title][:2]]
    assert found == [trials.WRONG, trials.ACCEPTED]


def test_core_catches_an_index_taken_for_a_value():
    bug, twin, _ = BUGS["Discrete Gibbs: an index taken for a value"]
    assert "no-change" in CORE_PROBLEMS
    assert trials.by_sampler(bug, "no-change", seed=1) == trials.WRONG
    assert trials.by_sampler(twin, "no-change", seed=1) == trials.ACCEPTED


@pytest.mark.parametrize(
    ("title", "cause"),
    [
        ("Wishart: the scale taken for its inverse", "scale-inverted"),
        ("Wishart: the scatter added to the scale", "scale-added"),
    ],
)
def test_each_mistake_in_a_wishart_update_gets_its_own_cause(title, cause):
    result = cc.compare(cc.named_problem("covariance"), BUGS[title][0], seed=1, progress=False)
    assert [each.name for each in result.causes] == [cause]


def test_a_scatter_that_was_not_inverted_is_named():
    problem = cc.named_problem("covariance")
    # The bug inverts the prior's scatter, so here it adds to the true one.
    inverted = problem.changed(scatter=np.linalg.inv(problem.scatter))
    draws = Wishart("added")(inverted, draws=1000, chains=4, seed=1)
    assert [each.name for each in cc.check(draws, problem).causes] == ["scatter-as-scale"]


@pytest.mark.slow
def test_under_a_vague_prior_only_the_density_shows_a_centred_intercept():
    import pymc as pm

    cement = cc.named_problem("cement")
    prior = {"beta": stats.norm(0, 1000), "sigma": stats.halfnorm(scale=10)}
    problem = cc.LinearRegression(cement.X, cement.y, prior)

    def model(intercept):
        combinations = np.vstack([intercept, np.eye(5)[1:]])
        with pm.Model() as built:
            beta = pm.Flat("beta", shape=5)
            pm.Potential("prior", pm.logp(pm.Normal.dist(0, 1000), combinations @ beta).sum())
            pm.Normal("y", cement.X @ beta, pm.HalfNormal("sigma", 10), observed=cement.y)
        return built

    bug = BUGS["Regression: the prior on a centred intercept"][0]
    assert cc.compare(problem, bug, seed=1, progress=False).verdict == "pass"
    assert not cc.check_model(model(cement.X.mean(axis=0)), problem).matches
    assert cc.check_model(model(np.eye(5)[0]), problem).matches
