import json
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import conjucheck as cc
from conjucheck import cli
from tests import samplers_under_test as mine

SCALED = "tests.samplers_under_test:scaled"
TINY = cc.named_problem("tiny")


@pytest.fixture(scope="module")
def suite():
    with ThreadPoolExecutor(1) as executor:  # keeps one child process for all these runs
        yield partial(cc.suite, executor=executor, seed=1)


@pytest.fixture
def run(capfd):
    def run(command):
        status = cli.run([*command.split(), "--jobs", "1", "--json"])
        return status, json.loads(capfd.readouterr().out)

    return run


def test_the_command_restores_problems_and_settings_and_flags_win(run, tmp_path):
    path = tmp_path / "b.json"
    made = "--counts a=30,b=4,c=9 --prior 0.7 --draws 600 --chains 3 --false-alarm 0.002"
    _, then = run(f"suite --sampler {SCALED} --option sd=1 {made} --seed 1 --output {path}")
    assert (then["settings"]["options"], then["runs"][0]["draws"]) == ({"sd": 1}, 600)
    again = f"suite --sampler {SCALED} --baseline {path} --seed 2"
    status, now = run(again)
    assert (status, now["problems"], now["settings"]) == (0, then["problems"], then["settings"])
    status, now = run(f"{again} --problem custom --draws 1000 --option sd=0.7")
    assert (status, now["runs"][0]["chains"], now["runs"][0]["draws"]) == (1, 3, 1000)
    assert now["baseline"]["settings"] == {
        "draws": [600, 1000],
        "options": [{"sd": 1}, {"sd": 0.7}],
    }


def test_python_restores_them_too(suite):
    then = suite("exact", {"Mine": cc.DirichletMultinomial([5, 1], [0.3, 2])}, draws=500, repeats=2)
    now = suite(baseline=then, chains=2)
    assert now.record.problems == then.record.problems
    assert [(r.problem, r.sampler, r.chains, r.draws) for r in now.runs] == [
        ("Mine", "exact", 2, 500)
    ]
    assert (len(then.record.repeats), len(now.record.repeats)) == (1, 0)


@pytest.mark.parametrize("value", [np.ones(2), float("inf"), (1, 2), {"a": 1}, print])
def test_an_option_that_json_would_change_must_be_given_again(value, suite):
    def sampler(problem, *, extra, **settings):
        return mine.right(problem, **settings)

    then = suite(sampler, "tiny", extra=value)
    with pytest.raises(cc.InputError, match="option 'extra'"):
        suite(sampler, baseline=then)
    assert suite(sampler, baseline=then, extra=value).verdict == "pass"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"exact"', '"this:d"', "Name it again"),
        ('"options": {}', '"options": {"fault": "too-wide"}', "'fault'"),
        ('"draws": 1000', '"draws": "many"', r"draws' has a value that it cannot have"),
        ('"draws": 1000, "chains"', '"draws": "many", "chains"', "draws is 'many'"),
        ('"repeats": 1', '"repeats": 0', "repeats is 0"),
        ('"counts": [3', '"counts": [-3', "'tiny' is damaged"),
        ('"labels"', '"names"', "'tiny' is damaged"),
    ],
)
def test_what_a_file_restores_is_validated(old, new, words, suite, tmp_path):
    text = json.dumps(suite("exact", "tiny").to_dict())
    (tmp_path / "b.json").write_text(text.replace(old, new))
    with pytest.raises(cc.InputError, match=words):
        suite(baseline=tmp_path / "b.json")
    assert "this" not in sys.modules


def test_an_option_is_validated_for_every_sampler_before_any_runs(suite, tmp_path):
    def tells(problem, *, sd, **settings):
        (tmp_path / "ran").touch()
        return mine.right(problem, **settings)

    with pytest.raises(cc.InputError, match="'sd'"):
        suite([tells, "exact"], "tiny", sd=1)
    with pytest.raises(cc.InputError, match="cannot be imported"):
        suite([tells, "no_such_module:sample"], "tiny", sd=1)
    assert not (tmp_path / "ran").exists()
    suite(tells, "tiny", sd=1)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("job", "name"),
    [
        (partial(cc.calibrate, TINY), "fault"),
        *((partial(cc.suite, "nutpie"), name) for name in ("model", "var_name", "fault")),
    ],
)
def test_settings_of_a_single_run_are_refused(job, name):
    with pytest.raises(cc.InputError, match=f"'{name}' is a setting of `compare`"):
        job(**{name: "x"})


def test_jobs_beside_an_executor_are_refused(suite):
    with pytest.raises(cc.InputError, match="local processes"):
        suite("exact", jobs=2)


def test_a_dask_client_is_refused_with_the_remedy(suite):
    with pytest.raises(cc.InputError, match="get_executor"):
        suite("exact", ["tiny"], executor=SimpleNamespace(get_executor=None))
