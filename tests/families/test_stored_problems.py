"""Problems in files, results and baselines."""

import base64
import hashlib
import json

import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck.core.problem import FAMILIES, RESERVED_FAMILIES
from conjucheck.families.registry import BUILT_IN, stored_problem
from conjucheck.jobs.problems import as_problem

SCHOOLS, BIRTHS = map(cc.named_problem, ("eight-schools", "births"))
MAPPING = as_problem({"x": stats.norm(1, 2), "y": stats.expon()})
QUICK = {"seed": 1, "draws": 200, "jobs": 1, "progress": False}


@pytest.fixture(scope="module")
def large():
    return cc.ParetoUniform(np.linspace(1, 2, 400_001), shape=1, scale=1)


@pytest.mark.parametrize(
    ("problem", "old", "new", "words"),
    [
        (SCHOOLS, '"loc"', '"location"', "'location'"),
        (SCHOOLS, '"name"', '"note": 1, "name"', "'note'"),
        (SCHOOLS, '"se"', '"sd"', "'sd'"),
        (SCHOOLS, '"labels"', '"names"', "lacks the key 'labels'.*'names'"),
        (SCHOOLS, '"loc"', '"loc": 20, "loc"', "'loc' is repeated"),
        (BIRTHS, '"2"', '"1"', "repeated: '1'"),
        (BIRTHS, '"schema": 1', '"schema": 2, "schema": 1', "'schema' is repeated"),
        (MAPPING, '"y"', '"x"', "'x' is repeated"),
        (MAPPING, '"variables"', '"seed": 1, "variables"', "'seed'"),
        (MAPPING, '"name"', '"loc": 3, "name"', r"'loc' in variables\[0\]"),
    ],
)
def test_a_file_is_read_whole_or_refused(problem, old, new, words, tmp_path):
    (path := tmp_path / "p.json").write_text(problem.to_json().replace(old, new, 1))
    with pytest.raises(cc.InputError, match=words):
        cc.load_problem(path)


def test_a_later_schema_is_refused_inside_another_document():
    with pytest.raises(cc.InputError, match="schema 2"):
        stored_problem(MAPPING.to_dict() | {"schema": 2})


def test_a_stored_change_point_keeps_its_order():
    stored = {"labels": ["2003", "2001", "2002"], "counts": [5, 0, 1], "shape": 1, "rate": 1}
    stored["family"] = "PoissonChangePoint"
    assert stored_problem(stored).to_dict() == stored


def test_the_built_in_families_are_reserved_and_not_registered():
    assert {*BUILT_IN, "UnsolvedModel"} == set(RESERVED_FAMILIES)
    assert not set(BUILT_IN) & set(FAMILIES)


@pytest.mark.parametrize("name", ["births", "phones"])
def test_a_class_with_the_name_of_a_built_in_is_stored_as_itself(name):
    built_in = cc.named_problem(name)
    namesake = type(built_in.family, (type(built_in),), {"__module__": __name__})
    own = namesake.from_arguments(built_in.arguments())
    assert own.to_dict()["family"] == f"user.{built_in.family}"
    assert type(stored_problem(own.to_dict())) is namesake
    assert type(stored_problem(built_in.to_dict())) is type(built_in)


def test_files_hold_large_data_whole(large, tmp_path):
    for _ in range(2):
        cc.export(large, tmp_path)
    assert json.loads((tmp_path / "data.json").read_text())["y"] == large.y.tolist()
    stored = json.loads((tmp_path / "problem.json").read_text())["y"]
    assert base64.b64decode(stored["float64"], validate=True) == large.y.tobytes()
    again = cc.load_problem(tmp_path / "problem.json")
    assert (again, hash(again)) == (large, hash(large))
    assert again != large.changed(y=large.y[::-1])


def test_a_result_holds_a_digest_of_large_data(large):
    stored = cc.check(large.posterior.draw((4, 200), 1), large).to_dict()["problem"]
    assert stored["y"] == {"shape": [400_001], "sha256": hashlib.sha256(large.y).hexdigest()}


def test_baselines_compare_large_data_whole_or_by_digest(large, tmp_path):
    problems = {"packed": large, "listed": large.changed(y=large.y[:20_000])}
    first, path = cc.suite("exact", problems, **QUICK), tmp_path / "baseline.json"
    whole = {"problems": {name: problem.to_dict() for name, problem in problems.items()}}
    for stored in (first.to_dict() | whole, first.to_dict()):
        path.write_text(json.dumps(stored))
        assert cc.suite("exact", problems, baseline=path, **QUICK).baseline.changes == ()
    assert cc.suite(baseline=first, **QUICK).baseline.changes == ()
    with pytest.raises(cc.InputError, match=r"digest .* Give the problem again"):
        cc.suite(baseline=path, **QUICK)


def test_a_suite_names_the_problems_of_a_list():
    result = cc.suite("exact", [BIRTHS, "Tiny", BIRTHS.changed(shape=3), dict(MAPPING)], **QUICK)
    names = [run.problem for run in result.runs]
    assert names == ["GammaPoisson", "tiny", "GammaPoisson-2", "Distributions"]
