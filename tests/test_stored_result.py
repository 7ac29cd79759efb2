"""A result that release 0.1.0 wrote is still what the same run gives."""

import json
from pathlib import Path

import pytest

import conjucheck as cc

STORED = json.loads((Path(__file__).parent / "data" / "result-schema-1.json").read_text())


@pytest.fixture(scope="module")
def today():
    problem = cc.DirichletMultinomial({"yes": 14, "no": 86}, prior=[4, 6])
    return cc.compare(problem, "exact", seed=1, progress=False).to_dict()


def paths(value, path=""):
    if isinstance(value, list):
        return {path}.union(*(paths(item, path) for item in value))
    entries = value.items() if isinstance(value, dict) else ()
    return {path}.union(*(paths(item, f"{path}.{name}") for name, item in entries))


def test_every_key_remains(today):
    assert paths(STORED) <= paths(today)


def test_what_the_draws_do_not_decide_is_the_same(today):
    for key in ("schema", "verdict", "false_alarm", "chains", "draws", "ci_prob", "model_check"):
        assert today[key] == STORED[key]
    assert STORED["problem"].items() <= today["problem"].items()
    for key in ("sampler", "seed", "settings", "log_evidence"):
        assert today["run"][key] == STORED["run"][key]


def test_the_rows_have_the_same_order_and_exact_figures(today):
    for now, then in zip(today["rows"], STORED["rows"], strict=True):
        assert (now["quantity"], now["statistic"]) == (then["quantity"], then["statistic"])
        assert now["exact"] == pytest.approx(then["exact"], rel=1e-12, abs=0)
        assert now["error"] == pytest.approx((now["sampled"] - then["exact"]) / now["mcse"])
