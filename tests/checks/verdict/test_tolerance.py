"""Estimated errors, and verdicts at a tolerance."""

import json

import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck import cli
from conjucheck.testing import assert_draws, assert_sampler

NORMAL = {"x": stats.norm(3, 2)}


def approximate(shift=0.0, ratio=1.0):
    def sampler(problem, *, draws, chains, seed):
        return np.random.default_rng(seed).normal(3 + 2 * shift, 2 * ratio, (chains, draws))

    return sampler


@pytest.mark.parametrize(
    ("shift", "ratio", "verdict"),
    [(0.05, 0.95, "pass"), (0.15, 1, "fail"), (0, 0.85, "fail"), (0, 1.1, "inconclusive")],
)
def test_errors_have_intervals_and_meet_the_tolerance(shift, ratio, verdict):
    result = cc.compare(NORMAL, approximate(shift, ratio), draws=10_000, seed=1, tolerance=0.1)
    assert (result.verdict, result.to_dict()["tolerance"]) == (verdict, 0.1)
    assert "tolerance of 0.1" in str(result).splitlines()[0]
    for estimate, truth in zip(result.errors, (shift, ratio - 1), strict=True):
        assert estimate.low < truth < estimate.high < estimate.low + 0.04
    assert cc.check(result.draws, NORMAL).verdict == "fail"


def test_what_no_tolerance_excuses(rng):
    draws = rng.normal(3, 2, (4, 5000))
    assert "shape" in assert_draws(draws, NORMAL, tolerance=0.1).judgement.not_judged[0]
    assert cc.check(draws[[0, 1, 2, 0]], NORMAL, tolerance=0.5).verdict == "fail"
    draws[0, 0] = np.inf
    assert cc.check(draws, NORMAL, tolerance=0.5).verdict == "fail"


def test_a_parameter_without_moments_is_judged_by_its_quartiles_and_scores(rng):
    cauchy, draws = {"x": stats.cauchy()}, rng.standard_cauchy((4, 5000))
    result = cc.check(draws, cauchy, tolerance=0.1)
    assert result.verdict == "pass"
    assert [each.unit for each in result.errors[:2]] == ["normal score"] * 2
    assert [each.statistic for each in result.errors] == ["mean", "sd", "median", "IQR"]
    assert cc.check(draws + 1, cauchy, tolerance=0.1).verdict == "fail"


@pytest.mark.parametrize("law", [stats.cauchy(), stats.t(2), stats.t(3), stats.levy()])
@pytest.mark.parametrize(("ratio", "verdict"), [(1.25, "fail"), (0.85, "fail"), (1.04, "pass")])
def test_a_tolerance_means_the_same_under_heavy_tails(law, ratio, verdict, rng):
    result = cc.check(ratio * law.rvs((4, 50_000), random_state=rng), {"x": law}, tolerance=0.1)
    assert result.verdict == verdict
    assert result.errors[3].low < ratio - 1 < result.errors[3].high


def test_a_baseline_records_its_tolerance(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    first = "suite --sampler exact --problem tiny --jobs 1 --seed 1 --tolerance 0.2 --output b.json"
    assert cli.run(first.split()) == 0
    assert json.loads((tmp_path / "b.json").read_text())["settings"]["tolerance"] == 0.2
    assert cc.suite(baseline="b.json", jobs=1, seed=2).record.settings["tolerance"] == 0.2
    assert "at a tolerance of 0.2" in capsys.readouterr().out


@pytest.mark.parametrize("size", [0, -0.1, 10, "0.1", True])
def test_a_tolerance_out_of_range(size):
    with pytest.raises(cc.InputError, match="tolerance is"):
        cc.compare(NORMAL, "exact", tolerance=size)


def test_a_resolution_finds_what_the_default_accepts():
    assert_sampler(approximate(ratio=1.012), NORMAL, seed=1)
    with pytest.raises(AssertionError, match="are wrong"):
        assert_sampler(approximate(ratio=1.012), NORMAL, seed=1, resolution=0.01)
    bounds = assert_sampler(approximate(), NORMAL, seed=1, resolution=0.01).judgement.rules_out
    assert max(bounds.mean, bounds.sd) <= 0.01


def test_a_resolution_out_of_reach_is_announced_before_the_long_runs():
    lengths = []

    def sticky(problem, *, draws, chains, seed):
        lengths.append(draws)
        return np.repeat(approximate()(problem, draws=draws // 10, chains=chains, seed=seed), 10, 1)

    with pytest.raises(cc.InputError, match="Even independent draws"):
        assert_sampler(sticky, NORMAL, resolution=0.01, max_runs=1)
    with pytest.raises(AssertionError, match="This sampler would need about"):
        assert_sampler(sticky, NORMAL, seed=1, resolution=0.01, max_draws=100_000)
    assert lengths == [1000]


def test_an_sd_without_an_error_bar_cannot_pass_while_it_is_far_off(rng):
    exact = {"x": stats.t(3)}
    judgement = cc.check(rng.normal(0, 1.2, (4, 20_000)), exact, tolerance=0.2).judgement
    assert (judgement.verdict, "off by -31%" in judgement.doubts[0]) == ("inconclusive", True)
    assert cc.check(rng.standard_t(3, (4, 20_000)), exact, tolerance=0.2).verdict == "pass"
