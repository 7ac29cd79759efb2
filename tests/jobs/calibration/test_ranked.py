"""Calibration of a user's own model, with samplers whose posterior is written down here."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import conjucheck as cc
from benchmarks import chains
from conjucheck.checks.ranks import rank_effects, uniform_ranks
from conjucheck.jobs.calibration.ranked import RankTally, Template, simulate_and_rank
from conjucheck.sampling.settings import RunSettings


def normal_mean():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), 1, observed=np.zeros(8))
    return model


@pytest.fixture(scope="module")
def template():
    return Template.of(cc.unsolved(normal_mean()))


def judged(template, monkeypatch, posterior, time=1):
    """Calibrate in this process, with a sampler that reads the data of the simulator's model."""

    def sampler(model, *, draws, chains, seed, rng=chains.autoregressive):
        mean, sd = posterior(model.given["y"])
        return mean + sd * rng(np.random.default_rng(seed), (chains, draws, 1), time)[..., 0]

    def problem_of(self, data, _, original=Template.problem_of):
        problem = original(self, data, "nutpie")
        problem.given = data
        return problem

    monkeypatch.setattr(Template, "problem_of", problem_of)
    tally = RankTally(120, ("mu",))
    for seed in range(120):
        tally.add(seed, simulate_and_rank(template, sampler, RunSettings(100, 4, seed=seed)))
    return tally.judgement(0.001)


@pytest.mark.parametrize(
    ("posterior", "verdict", "quantity"),
    [
        (lambda y: (y.sum() / 9, 1 / 3), "pass", None),
        (lambda y: (y.sum() / 9 + 0.2, 1 / 3), "fail", "mu"),
        (lambda y: (y.sum() / 9, 1 / 6), "fail", None),
        (lambda y: (0, 1), "fail", "log likelihood"),
    ],
    ids=["right", "shifted", "narrow", "data ignored"],
)
def test_ranks_judge_a_sampler(template, monkeypatch, posterior, verdict, quantity):
    found = judged(template, monkeypatch, posterior)
    assert found.verdict == verdict
    assert quantity in (None, found.findings[0].quantity)


def test_a_slow_chain_is_no_fault(template, monkeypatch):
    found = judged(template, monkeypatch, lambda y: (y.sum() / 9, 1 / 3), time=60)
    assert (found.verdict, "effective draws" in found.doubts[0]) == ("inconclusive", True)


def test_ranks_are_uniform_under_ties(rng):
    ranks = [uniform_ranks(rng.poisson(1, 1), rng.poisson(1, (3, 1)), rng) for _ in range(3000)]
    assert stats.kstest(np.ravel(ranks), "uniform").pvalue > 1e-3


def test_the_tests_of_ranks_keep_their_level(rng):
    p_values = [rank_effects(rng.random((100, 4)), tuple("abc"))[0][0] for _ in range(2000)]
    assert 0.01 < np.mean(np.array(p_values) <= 0.05) < 0.06


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: pm.Normal("y", pm.Flat("mu"), observed=1), "'mu' is improper"),
        (lambda: pm.Potential("tilt", -pm.Normal("mu")), "potential 'tilt'"),
        (lambda: pm.Normal("mu"), "no observed"),
        (lambda: pm.Normal("y", pm.Normal("mu"), observed=[1, 2], total_size=9), "total_size"),
    ],
)
def test_a_model_that_makes_no_data_is_refused(build, words):
    with pm.Model() as model:
        build()
    with pytest.raises(cc.UnsupportedError, match=words):
        cc.calibrate(model)


def test_stan_is_refused():
    with pytest.raises(cc.UnsupportedError, match="only a density"):
        cc.calibrate(cc.StanModel("parameters {real x;} model {x ~ std_normal();}"))


@pytest.mark.slow
def test_numpyro_sites_that_cannot_be_simulated_are_refused():
    import numpyro
    from numpyro import distributions as dist
    from numpyro.contrib.control_flow import scan

    def residuals(y):
        numpyro.sample("e", dist.Normal(), obs=y - numpyro.sample("a", dist.Normal()))

    def series(y):
        slope = numpyro.sample("slope", dist.Uniform())
        scan(lambda last, now: (numpyro.sample("y", dist.Normal(slope * last), obs=now), 0), 0.0, y)

    for model, words in ((residuals, "depends on a parameter"), (series, "own observations")):
        with pytest.raises(cc.UnsupportedError, match=words):
            cc.calibrate(cc.NumPyroModel(model, np.ones(5)))


def in_numpyro():
    import numpyro
    from numpyro import distributions as dist

    def model(y):
        numpyro.sample("y", dist.Normal(numpyro.sample("mu", dist.Normal()), 1), obs=y)

    return cc.NumPyroModel(model, np.zeros(8))


@pytest.mark.slow
@pytest.mark.parametrize(("build", "sampler"), [(normal_mean, "nutpie"), (in_numpyro, "numpyro")])
def test_a_real_sampler_is_calibrated(build, sampler, tmp_path):
    result = cc.calibrate(build(), simulations=120, draws=200, seed=1, jobs=1, progress=False)
    assert (result.verdict, result.sampler, result.fits["ranked"]) == ("pass", sampler, 120)
    assert len(result.to_dict()["likelihood_ranks"]) == 120
    assert len(result.plot_ranks().axes) == 2


@pytest.mark.slow
def test_a_function_that_ignores_the_data_fails():
    def from_the_prior(problem, *, draws, chains, seed):
        return np.random.default_rng(seed).standard_normal((chains, draws))

    result = cc.calibrate(normal_mean(), from_the_prior, simulations=40, seed=1, progress=False)
    assert (result.verdict, result.judgement.findings[0].quantity) == ("fail", "log likelihood")
