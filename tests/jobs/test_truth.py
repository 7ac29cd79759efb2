"""``assert result`` must fail unless the result is a pass."""

from dataclasses import replace

import pytest

import conjucheck as cc
from conjucheck.jobs.suites.result import SuiteResult
from conjucheck.results.records import ModelCheck
from conjucheck.results.suites import VERDICTS, SuiteRecord, SuiteRun


def from_the_prior(problem, *, draws, chains, seed):
    return problem.prior.draw((chains, draws), seed)


@pytest.mark.parametrize(
    ("sampler", "draws", "verdict"),
    [("exact", 1000, "pass"), (from_the_prior, 1000, "fail"), ("exact", 10, "inconclusive")],
)
def test_a_result_is_true_only_for_a_pass(sampler, draws, verdict, phones):
    result = cc.compare(phones, sampler, draws=draws, seed=1)
    assert result.verdict == verdict
    assert bool(result) is bool(result.judgement) is (verdict == "pass")


@pytest.mark.parametrize("verdict", VERDICTS)
def test_a_suite_and_its_runs_are_true_only_for_a_pass(verdict):
    run = SuiteRun("phones", "mine", 1, verdict)
    suite = SuiteResult(SuiteRecord((run,), 1, {}, {}, {}))
    assert bool(run) is bool(suite) is (verdict == "pass")


def test_a_calibration_is_true_only_for_a_pass(phones):
    passed = cc.calibrate(phones, "exact", simulations=20, seed=1, jobs=1, progress=False)
    assert passed
    for verdict in cc.Verdict.FAIL, cc.Verdict.INCONCLUSIVE:
        assert not replace(passed, judgement=replace(passed.judgement, verdict=verdict))


@pytest.mark.parametrize(
    ("matches", "words"),
    [(True, "is the exact one"), (False, "is not the exact one"), (None, "by its draws alone")],
)
def test_a_model_check_is_true_only_for_a_match_and_is_always_reported(matches, words, phones):
    check = ModelCheck(matches, 0.0)
    assert bool(check) is (matches is True)
    result = cc.compare(phones, "exact", seed=1, tolerance=0.2)
    assert words in str(replace(result, model_check=check))
