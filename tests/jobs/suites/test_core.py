"""`core` has a discrete problem, and most samplers cannot run one."""

from dataclasses import replace

import numpy as np
import pytest

import conjucheck as cc
from benchmarks.bugs.catalogue import BUGS
from conjucheck.jobs.suites.cell import excusing
from conjucheck.results.suites import SuiteRun

CONTINUOUS = ["tiny", "two-modes", "wall", "covariance"]


def on_the_view(problem, *, draws, chains, seed):
    points = problem.unconstrained_draws(chains * draws, np.random.default_rng(seed))
    return problem.constrain(points.reshape(chains, draws, -1))


def crashes(problem, **settings):
    if isinstance(problem, cc.PoissonChangePoint):
        raise KeyError("change")
    return on_the_view(problem, **settings)


def takes_indices(problem, **settings):
    if isinstance(problem, cc.PoissonChangePoint):
        return BUGS["Discrete Gibbs: an index taken for a value"][0](problem, **settings)
    return on_the_view(problem, **settings)


def suite(sampler, problems, **settings):
    return cc.suite({"own": sampler}, problems, seed=1, jobs=1, progress=False, **settings)


@pytest.mark.parametrize(
    ("sampler", "reason", "alone"),
    [(on_the_view, "no unconstrained view", "inconclusive"), (crashes, "KeyError", "error")],
)
def test_core_passes_without_its_discrete_problem_and_says_so(sampler, reason, alone):
    result = suite(sampler, "core")
    assert result.verdict == "pass"
    assert [run.verdict for run in result.runs] == ["pass"] * 4 + ["skipped"]
    assert reason in result.runs[-1].reason
    assert "Not judged  no-change by own" in str(result)
    assert suite(sampler, ["tiny", "no-change"]).verdict == alone


def test_wrong_discrete_draws_fail_core():
    assert suite(takes_indices, "core").verdict == "fail"


def test_a_baseline_without_the_discrete_problem_still_passes():
    result = suite(crashes, "core", baseline=suite(crashes, CONTINUOUS))
    assert (result.verdict, result.baseline.changes) == ("pass", ())


def test_a_crash_is_excused_only_in_a_function_that_never_ran_the_problem():
    crash = SuiteRun("no-change", "own", 1, "error", "KeyError")
    passed = replace(crash, verdict="pass")

    def verdict(runs, sampler=crashes, before=()):
        baseline = {("no-change", "own"): before}
        return excusing(runs, ["no-change"], {"own": sampler}, baseline)[0].verdict

    assert verdict([crash]) == "skipped"
    assert verdict([crash, passed]) == "error"
    assert verdict([crash], before=[passed]) == "error"
    assert verdict([crash], sampler="pymc") == "error"
