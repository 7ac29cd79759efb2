import json
import os
import py_compile
import shutil
import sys
from pathlib import Path

import pytest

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
    ("command", "name"),
    [
        ("exact --data phones.csv --html", "phones.csv"),
        ("check CODAindex.txt --problem phones --output", "CODAchain1.txt"),
    ],
)
def test_an_input_is_never_replaced(command, name, alias, run):
    if alias:
        alias(Path("alias"), name)
    status, out, err = run(f"{command} {'alias' if alias else name}")
    assert (status, out) == (2, "")
    assert "uses that file already" in err


@pytest.mark.parametrize("name", ["own_sampler.py", "own_parts.py"])
@pytest.mark.parametrize(
    "command", ["compare --problem tiny --save", "suite --output", "calibrate --html"]
)
def test_the_samplers_modules_are_never_replaced(command, name, run):
    Path("own_sampler.py").write_text("from own_parts import sample")
    Path("own_parts.py").write_text("def sample(problem, **settings): 1 / 0")
    py_compile.compile("own_parts.py")  # so that its source is not opened
    status, _, err = run(f"{command} {name} --sampler own_sampler:sample")
    assert (status, err) == (
        2,
        f"Error: {name}: This command uses that file already. Name another.\n",
    )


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
