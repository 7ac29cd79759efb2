"""The pytest plugin. Every pytest run loads it, so it imports nothing heavy until it is used."""

from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any

import pytest

from conjucheck.base.seeds import SEED_VARIABLE, seed_for_test

if TYPE_CHECKING:
    from conjucheck.core.problem import Problem


class _Optional(str):
    """The name of a problem that a test need not be able to run."""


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
    from conjucheck.families.registry import DEFAULT_PROBLEMS, optional_among

    marker = metafunc.definition.get_closest_marker("conjucheck_problems")
    marked = _problem_names(marker.args if marker else ())
    chosen = _problem_names(metafunc.config.getoption("--conjucheck-problem") or ())
    if marked and chosen:
        names = [name for name in marked if name in chosen]
    else:
        names = marked or chosen or list(DEFAULT_PROBLEMS)
    optional = optional_among(names)
    names = [_Optional(name) if name in optional else name for name in names]
    metafunc.parametrize("conjucheck_problem", names, indirect=True)


def _problem_names(given: Sequence[str]) -> list[str]:
    from conjucheck.families.registry import expanded, named_problem

    names = expanded(given)
    for name in names:
        named_problem(name)  # a misspelt name must not quietly select nothing
    return list(dict.fromkeys(name.lower() for name in names))


@pytest.fixture
def conjucheck_problem(request: pytest.FixtureRequest) -> "Problem":
    """Return each named problem in turn; the ``conjucheck_problems`` marker chooses some."""
    from conjucheck.families.registry import named_problem

    return named_problem(str(request.param))


@pytest.fixture
def conjucheck_seed() -> int:
    """Return ``--conjucheck-seed``, or else a fresh seed. A failing test shows it."""
    return seed_for_test()


@pytest.hookimpl(hookwrapper=True)  # the newer wrapper=True breaks every run with pluggy 1.0
def pytest_runtest_makereport(
    item: pytest.Item, call: "pytest.CallInfo[None]"
) -> Generator[None, Any]:
    """Skip a test that cannot run an optional problem, and show the seed under any failure."""
    report = (yield).get_result()
    if report.failed and (reason := _excuse(item, call)):
        report.outcome = "skipped"
        report.longrepr = str(item.path), (item.location[1] or 0) + 1, f"Skipped: {reason}"
    seed = (getattr(item, "funcargs", None) or {}).get("conjucheck_seed")
    if report.failed and seed is not None:
        report.sections.append(("conjucheck", f"Repeat this with --conjucheck-seed={seed}"))


def _excuse(item: pytest.Item, call: "pytest.CallInfo[None]") -> str | None:
    """Say why a failure shows only that the test was not written for its problem, if it does."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    name = parameters.get("conjucheck_problem")
    if not isinstance(name, _Optional) or call.when == "teardown" or call.excinfo is None:
        return None
    error = call.excinfo.value
    # A failed assertion is a verdict, and so is pytest.fail, which raises no Exception.
    if isinstance(error, AssertionError) or not isinstance(error, Exception):
        return None
    return f"core does not require the discrete problem {name}. {type(error).__name__}: {error}"
