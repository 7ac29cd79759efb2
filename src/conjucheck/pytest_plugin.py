"""The pytest plugin. Every pytest run loads it, so it imports nothing heavy until it is used."""

from collections.abc import Generator
from typing import Any

import pytest

from conjucheck.core.seeds import SEED_VARIABLE, seed_for_test


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add the options."""
    group = parser.getgroup("conjucheck")
    group.addoption("--conjucheck-seed", type=int, help="seed for conjucheck (default: fresh)")
    group.addoption(
        "--conjucheck-problem",
        action="append",
        metavar="NAME",
        help="run the conjucheck_problem fixture on this named problem only (repeatable)",
    )


def pytest_configure(config: pytest.Config) -> None:
    """Register the marker, and hand the seed to assertions that are given none."""
    config.addinivalue_line(
        "markers", "conjucheck_problems(*names): the named problems for conjucheck_problem"
    )
    if (seed := config.getoption("--conjucheck-seed")) is not None:
        patch = pytest.MonkeyPatch()
        patch.setenv(SEED_VARIABLE, str(seed))
        config.add_cleanup(patch.undo)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Run a test that asks for `conjucheck_problem` once for each named problem."""
    if "conjucheck_problem" not in metafunc.fixturenames:
        return
    from conjucheck.families.registry import DEFAULT_PROBLEMS, expanded, named_problem

    marker = metafunc.definition.get_closest_marker("conjucheck_problems")
    option = metafunc.config.getoption("--conjucheck-problem") or ()
    given = expanded(marker.args if marker else ()), expanded(option)
    for name in (*given[0], *given[1]):
        named_problem(name)  # a misspelt name must not quietly select nothing
    marked, chosen = (list(dict.fromkeys(name.lower() for name in names)) for names in given)
    names = (
        [n for n in marked if not chosen or n in chosen] if marked else chosen or DEFAULT_PROBLEMS
    )
    metafunc.parametrize("conjucheck_problem", names, indirect=True)


@pytest.fixture
def conjucheck_problem(request: pytest.FixtureRequest) -> Any:
    """Return each named problem in turn; the ``conjucheck_problems`` marker chooses some."""
    from conjucheck.families.registry import named_problem

    return named_problem(request.param)


@pytest.fixture
def conjucheck_seed() -> int:
    """Return ``--conjucheck-seed``, or else a fresh seed. A failing test shows it."""
    return seed_for_test()


@pytest.hookimpl(hookwrapper=True)  # the newer wrapper=True breaks every run with pluggy 1.0
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any]:
    """Show the fixture's seed under any failure of a test that used it."""
    report = (yield).get_result()
    seed = (getattr(item, "funcargs", None) or {}).get("conjucheck_seed")
    if report.failed and seed is not None:
        report.sections.append(("conjucheck", f"Repeat this with --conjucheck-seed={seed}"))
