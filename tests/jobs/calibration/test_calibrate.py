from concurrent.futures import ThreadPoolExecutor
from functools import partial

import arviz as az
import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from tests import samplers_under_test as mine


@pytest.fixture(scope="module")
def calibrate():
    with ThreadPoolExecutor(1) as executor:  # keeps one child process for all these runs
        yield partial(cc.calibrate, cc.named_problem("phones"), seed=1, executor=executor)


def test_pooling_finds_an_sd_2_percent_off_that_no_fit_shows(calibrate):
    wrong = calibrate(mine.scaled, sd=0.98, draws=250)
    assert (wrong.verdict, wrong.fits["fail"]) == ("fail", 0)
    assert wrong.effects[0].bias == pytest.approx(0.98**2 - 1, abs=0.01)
    right = calibrate(mine.right, draws=250)
    assert right.verdict == "pass"
    # The bound is on the typical fit, so it falls only as the fourth root of their number.
    assert 0.015 < right.judgement.rules_out.sd < 0.035


def test_a_prior_weighed_wrongly_does_not_cancel(calibrate):
    def heavy_prior(problem, *, draws, chains, seed):
        shapes = problem.counts + 1.05 * problem.prior.alpha
        return np.random.default_rng(seed).dirichlet(shapes, (chains, draws))

    result = calibrate(heavy_prior, simulations=60)
    assert (result.verdict, result.effects[0].quantity) == ("fail", "toward the prior")


def test_ranks_are_uniform_only_for_a_right_sampler(calibrate):
    def uniformity(result):
        counts = np.bincount(result.ranks[:, 0] // 20, minlength=5)
        return stats.chisquare(counts).pvalue

    right = calibrate(mine.right, draws=50, simulations=150)
    assert uniformity(right) > 0.001
    assert uniformity(calibrate(mine.scaled, sd=0.4, draws=50, simulations=150)) < 1e-6
    assert len(az.plot_ecdf_pit(right.to_datatree(), backend="none").viz["plot"]["theta"]) == 4
    assert len(right.plot_ranks().axes) == 4


def test_a_failed_fit_is_counted_and_forbids_a_pass(calibrate):
    def fragile(problem, **settings):
        return (mine.raises if settings["seed"] % 4 == 0 else mine.right)(problem, **settings)

    result = calibrate(fragile, simulations=20)
    assert result.verdict == "inconclusive"
    assert result.fits["error"] == np.sum(result.ranks[:, 0] == -1) > 0
    assert sum(result.fits.values()) == 20
    assert "no luck" in result.judgement.doubts[0]


def test_chains_that_stay_at_an_exact_start_do_not_pass(calibrate):
    def still(problem, *, draws, chains, seed):
        return np.repeat(mine.right(problem, draws=1, chains=chains, seed=seed), draws, axis=1)

    assert calibrate(still, simulations=30, draws=20, chains=50).verdict == "inconclusive"


def test_the_result_does_not_depend_on_the_workers(calibrate):
    settings = {"simulations": 12, "draws": 200}
    parallel = calibrate("exact", **settings, executor=None, jobs=2)
    assert parallel.to_dict() == calibrate("exact", **settings).to_dict()


def test_errors_whose_sign_depends_on_the_data_do_not_cancel(calibrate):
    def either_way(problem, *, draws, chains, seed):
        shapes = problem.posterior.alpha.copy()
        shapes[-1] += 0.06 * np.sqrt(shapes[-1]) * (-1) ** problem.counts[-1]
        return np.random.default_rng(seed).dirichlet(shapes, (chains, draws))

    finding = calibrate(either_way, simulations=60).judgement.findings[0]
    assert (finding.kind, finding.quantity) == ("pooled location scatter", "Other")
    assert finding.size == pytest.approx(0.06 * np.sqrt(0.8), abs=0.01)


def test_the_lowest_false_alarm_rate_is_shared_among_the_fits(phones):
    result = cc.calibrate(
        phones, "exact", simulations=2, seed=1, false_alarm=1e-12, jobs=1, progress=False
    )
    assert result.fits["pass"] == 2
