import subprocess
import sys

import pytest

import conjucheck as cc


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return {name.partition(".")[0] for name in done.stderr.split()}


def test_the_package_and_the_plugin_load_nothing_heavy():
    assert not {"numpy", "scipy", "rich"} & loaded_by("import conjucheck.pytest_plugin")


@pytest.mark.parametrize(
    ("arguments", "status", "absent"),
    [
        (
            "exact --problem phones --group s=iPhone+Android",
            0,
            "pymc arviz_stats pandas matplotlib",
        ),
        ("compare --counts 3,-1", 2, "pymc arviz_stats"),
        ("compare --counts 3,1 --draws 0", 2, "pymc arviz_stats"),
        ("compare --counts 3,1 --option target_accept=2", 2, "pymc arviz_stats"),
        ("check tests/data/cmdstan-phones-1.csv --problem phones", 0, "pymc pytensor"),
    ],
)
def test_commands_load_only_what_they_need(arguments, status, absent):
    code = f"from conjucheck.cli import run; assert run({arguments.split()}) == {status}"
    assert not set(absent.split()) & loaded_by(code)


@pytest.mark.parametrize("name", cc.__all__)
def test_every_public_name_has_an_example(name):
    assert ">>>" in getattr(cc, name).__doc__
