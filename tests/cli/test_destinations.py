import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import conjucheck as cc
from conjucheck import cli

DATA = Path(__file__).parents[1] / "data"
NEVER = "compare --problem tiny --sampler tests.samplers_under_test:raises"


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    for name in ("CODAindex.txt", "CODAchain1.txt", "phones.csv"):
        shutil.copy(DATA / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def contents():
        return {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}

    def run(command):
        before = contents()
        status = cli.run(command.split())
        assert status != 2 or contents() == before
        return status, *capfd.readouterr()

    return run


@pytest.mark.parametrize("alias", [None, Path.hardlink_to, Path.symlink_to])
@pytest.mark.parametrize(
    ("command", "name", "words"),
    [
        ("exact --data phones.csv --html", "phones.csv", "uses that file already"),
        ("check CODAindex.txt --problem phones --output", "CODAchain1.txt", "may need to read it"),
        ("exact --problem own.json --output", "own.json", "uses that file already"),
        ("suite --problem tiny --problem own.json --output", "own.json", "uses that file already"),
        ("suite --baseline own.json --output", "own.json", "uses that file already"),
        (f"{NEVER} --output", "settings.json", "may need to read it"),
    ],
)
def test_an_input_is_never_replaced(command, name, words, alias, run):
    cc.named_problem("tiny").save("own.json")
    Path("settings.json").write_text('{"step": 0.1}')
    if alias:
        alias(Path("alias"), name)
    status, out, err = run(f"{command} {'alias' if alias else name}")
    assert (status, out) == (2, "")
    assert words in err


@pytest.mark.parametrize("name", ["own_sampler.py", "own_parts.py"])
@pytest.mark.parametrize(
    "command", ["compare --problem tiny --save", "suite --output", "calibrate --html"]
)
def test_the_samplers_modules_are_never_replaced(command, name, run):
    Path("own_sampler.py").write_text("from own_parts import sample")
    Path("own_parts.py").write_text("def sample(problem, **settings): 1 / 0")
    status, _, err = run(f"{command} {name} --sampler own_sampler:sample")
    assert status == 2
    assert err.startswith(f"Error: {name}: This file is not a")


@pytest.mark.parametrize(
    ("destinations", "words"),
    [
        ("--output a --html ./a", "uses that file already"),
        ("--save phones.csv/run.nc", "Cannot write"),
        (f"--html {'x' * 300}", "Cannot write"),
        ("--output loop", "Cannot write"),
        ("--output pipe", "a folder or a device"),
    ],
)
def test_a_bad_destination_is_refused_before_sampling(destinations, words, run):
    Path("loop").symlink_to("loop")
    os.mkfifo("pipe")
    status, _, err = run(f"{NEVER} {destinations}")
    assert status == 2
    assert words in err


def test_an_earlier_output_is_replaced(run):
    Path("out.json").write_text("old")
    assert run("check CODAindex.txt --problem phones --output out.json")[0] == 0
    assert json.loads(Path("out.json").read_text())["verdict"] == "pass"


def test_an_earlier_output_is_known_by_its_content_under_any_name(run):
    command = "compare --problem tiny --sampler exact --seed 1 --output a --html b --save c"
    assert [run(command)[0], run(command)[0]] == [0, 0]
