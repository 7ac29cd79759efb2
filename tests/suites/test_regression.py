import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

import conjucheck as cc
from conjucheck.report.suite_result import SuiteResult
from conjucheck.suites.baseline import read_baseline
from tests import samplers_under_test as mine

STORED = Path(__file__).parents[1] / "data" / "baseline-schema-1.json"


@pytest.fixture(scope="module")
def suite():
    with ThreadPoolExecutor(1) as executor:  # keeps one child process for all these runs

        def suite(sampler, seed, baseline=None):
            return cc.suite(
                {"s": sampler}, "phones", seed=seed, baseline=baseline, executor=executor
            )

        yield suite


def costing(cost):
    return partial(mine.with_gradients, cost=cost)


@pytest.mark.parametrize(
    ("then", "now", "verdict", "kinds"),
    [
        (mine.right, mine.right, "pass", []),
        (mine.right, mine.narrow, "fail", ["regression"]),
        (mine.right, mine.raises, "fail", ["regression"]),
        (mine.narrow, mine.narrow, "pass", []),
        (mine.narrow, mine.right, "pass", ["improved"]),
        (costing(10), costing(11), "pass", []),
        (costing(10), costing(20), "fail", ["regression"]),
    ],
)
def test_only_a_change_for_the_worse_fails(then, now, verdict, kinds, suite):
    result = suite(now, 2, suite(then, 1))
    assert (result.verdict, [change.kind for change in result.baseline.changes]) == (verdict, kinds)


def test_a_run_that_fails_only_with_the_new_seed_does_not_trip_it(suite):
    baseline = suite(mine.right, 1)
    lucky = baseline.runs[0].seed

    def unsteady(problem, **settings):
        return (mine.right if settings["seed"] == lucky else mine.narrow)(problem, **settings)

    result = suite(unsteady, 2, baseline)
    assert (result.verdict, result.baseline.changes[0].kind) == ("pass", "unsteady")


def test_changed_versions_are_named(suite):
    record = suite(mine.right, 1).record
    older = SuiteResult(replace(record, versions={**record.versions, "numpy": "1.0"}))
    assert f"numpy 1.0 to {record.versions['numpy']}" in str(suite(mine.right, 2, older))


def test_a_schema_1_file_opens_whole():
    assert SuiteResult(read_baseline(STORED)).to_dict() == json.loads(STORED.read_text())
    assert cc.suite("exact", "phones", seed=2, baseline=STORED, jobs=1).verdict == "pass"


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
    ],
)
def test_a_damaged_baseline_is_refused(damage, words, tmp_path):
    (tmp_path / "b.json").write_text(damage(STORED.read_text()))
    with pytest.raises(cc.InputError, match=rf"b\.json.*{words}"):
        read_baseline(tmp_path / "b.json")
