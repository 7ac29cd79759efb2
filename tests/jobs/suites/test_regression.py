import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import conjucheck as cc
from conjucheck.jobs.suites.baseline import read_baseline
from conjucheck.jobs.suites.regression import compare_with
from conjucheck.jobs.suites.result import SuiteResult
from tests import samplers_under_test as mine

STORED = Path(__file__).parents[2] / "data" / "baseline-schema-1.json"


@pytest.fixture(scope="module")
def suite():
    with ThreadPoolExecutor(1) as executor:  # keeps one child process for all these runs

        def suite(sampler, seed, baseline=None, **settings):
            return cc.suite(
                {"s": sampler},
                "phones",
                seed=seed,
                baseline=baseline,
                executor=executor,
                **settings,
            )

        yield suite


def stuck(problem, *, draws, chains, seed):
    """Right, but with 20 different values in each chain, which is inconclusive."""
    rng = np.random.default_rng(seed)
    return rng.dirichlet(problem.posterior.alpha, (chains, 20)).repeat(draws // 20, axis=1)


def costing(cost):
    return partial(mine.with_gradients, cost=cost)


@pytest.mark.parametrize(
    ("then", "now", "verdict", "kinds"),
    [
        (mine.right, mine.right, "pass", []),
        (mine.right, mine.narrow, "fail", ["regression"]),
        (mine.right, mine.raises, "fail", ["regression"]),
        (mine.narrow, mine.narrow, "pass", []),
        (mine.narrow, mine.far_off, "fail", ["regression"]),
        (stuck, mine.far_off, "fail", ["regression"]),
        (stuck, stuck, "pass", []),
        (mine.right, stuck, "inconclusive", ["unsettled"]),
        (mine.narrow, mine.segfaults, "fail", ["regression"]),
        (mine.raises, mine.raises, "error", ["crashed"]),
        (mine.raises, mine.narrow, "inconclusive", ["unsettled"]),
        (mine.raises, mine.right, "pass", ["improved"]),
        (mine.narrow, mine.right, "pass", ["improved"]),
        (costing(10), costing(11), "pass", []),
        (costing(10), costing(20), "fail", ["regression"]),
    ],
)
def test_only_a_change_for_the_worse_fails(then, now, verdict, kinds, suite):
    result = suite(now, 2, suite(then, 1))
    assert (result.verdict, [change.kind for change in result.baseline.changes]) == (verdict, kinds)


def except_on(seeds, usual, unusual):
    return lambda problem, **run: (unusual if run["seed"] in seeds else usual)(problem, **run)


def kinds_of(result):
    return [change.kind for change in result.baseline.changes]


@pytest.mark.parametrize("repeats", [1, 20])
@pytest.mark.parametrize("broken", [mine.far_off, mine.raises])
def test_a_sampler_broken_on_half_of_its_seeds_is_never_excused(broken, repeats, suite):
    baseline = suite(mine.right, 1, repeats=repeats)
    results = [suite(partial(mine.half_broken, broken=broken), n, baseline) for n in range(2, 8)]
    seen = [result.runs[0].seed % 2 == 1 for result in results]
    assert [result.verdict != "pass" for result in results] == seen
    assert set(seen) == {True, False}


@pytest.mark.parametrize(
    ("repeats", "verdict", "kind"), [(1, "inconclusive", "unsettled"), (8, "fail", "regression")]
)
def test_being_right_with_the_baselines_seed_is_no_excuse(repeats, verdict, kind, suite):
    baseline = suite(mine.right, 1, repeats=repeats)
    lucky = {run.seed for run in (*baseline.runs, *baseline.record.repeats)}
    result = suite(except_on(lucky, mine.narrow, mine.right), 2, baseline)
    assert (result.verdict, kinds_of(result)) == (verdict, [kind])
    assert f"9 of 10 now, and 0 of {repeats} in the baseline" in result.baseline.changes[0].text


@pytest.mark.parametrize(
    ("usual", "unusual", "verdict", "kind"),
    [
        (mine.right, mine.narrow, "pass", "unsteady"),
        (mine.right, mine.far_off, "inconclusive", "unsettled"),
        (mine.right, mine.raises, "error", "crashed"),
        (mine.narrow, mine.narrow, "fail", "regression"),
        (mine.raises, mine.narrow, "fail", "regression"),
    ],
)
def test_a_baseline_excuses_only_the_fails_that_it_has(
    usual, unusual, verdict, kind, suite, tmp_path
):
    seeds = [run.seed for run in suite(mine.right, 1, repeats=10).record.repeats]
    baseline = suite(except_on(seeds[:2], mine.right, mine.narrow), 1, repeats=10)
    assert baseline.verdict == "fail"
    assert "phones by s: 8 pass, 2 fail" in str(baseline)
    (tmp_path / "b.json").write_text(json.dumps(baseline.to_dict()))
    first = suite(mine.right, 2).runs[0].seed
    result = suite(except_on([first], usual, unusual), 2, tmp_path / "b.json")
    assert (result.verdict, kinds_of(result)) == (verdict, [kind])


def test_a_run_that_is_inconclusive_only_with_the_new_seed_is_excused(suite):
    baseline = suite(mine.right, 1)
    result = suite(except_on([baseline.runs[0].seed], stuck, mine.right), 2, baseline)
    assert (result.verdict, kinds_of(result)) == ("pass", ["unsteady"])


def test_a_baseline_does_not_pass_a_suite_in_which_nothing_ran(suite):
    record = suite(mine.right, 1).record
    skipped = replace(record, runs=(replace(record.runs[0], verdict="skipped"),))
    assert SuiteResult(skipped, compare_with(skipped, skipped, [])).verdict == "inconclusive"
    assert SuiteResult(record, compare_with(skipped, record, [])).verdict == "pass"


def test_changed_versions_are_named(suite):
    record = suite(mine.right, 1).record
    older = SuiteResult(replace(record, versions={**record.versions, "numpy": "1.0"}))
    assert f"numpy 1.0 to {record.versions['numpy']}" in str(suite(mine.right, 2, older))


def test_a_schema_1_file_opens_with_all_its_values():
    stored, opened = json.loads(STORED.read_text()), SuiteResult(read_baseline(STORED))
    gained = {"chains": None, "draws": None, "not_judged": [], "excused": False}
    stored["runs"] = [run | gained for run in stored["runs"]]
    assert opened.to_dict() == stored | {"repeats": [], "themes": {}}
    last = opened.runs[3]
    assert (last.problem, last.sampler, last.verdict) == ("mixed-scales", "nutpie", "fail")
    assert (last.seed, last.worst_error) == (1922320010, 1250.8815748514694)
    assert "4 x 1,000 draws asked for" in str(opened)


def test_a_schema_1_file_supplies_its_problems():
    result = cc.suite("exact", seed=2, baseline=STORED, jobs=1)
    assert (result.verdict, kinds_of(result)) == ("pass", ["missing", "missing"])
    assert result.record.problems == json.loads(STORED.read_text())["problems"]


def test_a_baseline_with_none_of_the_runs_is_refused():
    with pytest.raises(cc.InputError, match="none of these runs"):
        cc.suite("exact", "huge", baseline=STORED)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:200], "not whole JSON"),
        (lambda text: "[]", "not the result of a suite"),
        (lambda text: text.replace('"schema": 1', '"schema": 2'), "schema 2"),
        (lambda text: text.replace('"pass"', '"fine"'), "damaged"),
        (lambda text: text.replace('"sampler"', '"x"'), "damaged"),
        (lambda text: text.replace("1250.8815748514694", '"far"'), "damaged"),
        (lambda text: text.replace('"tune": null', '"options": 3'), "damaged"),
        (lambda text: text.replace('"seed": 1,', '"seed": 1, "repeats": [3],'), "damaged"),
    ],
)
def test_a_damaged_baseline_is_refused(damage, words, tmp_path):
    (tmp_path / "b.json").write_text(damage(STORED.read_text()))
    with pytest.raises(cc.InputError, match=rf"b\.json.*{words}"):
        read_baseline(tmp_path / "b.json")
