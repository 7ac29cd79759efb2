import pytest

from conjucheck import pytest_plugin
from conjucheck.families.registry import DEFAULT_PROBLEMS


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.delenv("CONJUCHECK_SEED", raising=False)

    def run(source, *options):
        pytester.makepyfile(source)
        return pytester.runpytest_subprocess(*options)

    return run


def test_the_fixture_runs_over_the_named_problems(run):
    source = """
        import pytest

        def test_all(conjucheck_problem):
            assert conjucheck_problem.dim >= 1

        @pytest.mark.conjucheck_problems("Tiny", "no-data")
        def test_some(conjucheck_problem):
            assert conjucheck_problem.dim == 2
    """
    run(source, "--strict-markers").assert_outcomes(passed=len(DEFAULT_PROBLEMS) + 2)
    run(source, "--conjucheck-problem=TINY", "--conjucheck-problem=tiny").assert_outcomes(passed=2)
    run(source, "--conjucheck-problem=tinny").stdout.fnmatch_lines(["*no problem 'tinny'*"])


def test_every_failure_shows_the_seed(run):
    source = """
        import conjucheck as cc
        from conjucheck.testing import assert_sampler

        def test_fixture(conjucheck_seed):
            assert conjucheck_seed < 0

        def test_assertion():
            def prior(problem, *, draws, chains, seed):
                return problem.prior.draw((chains, draws), seed)

            assert_sampler(prior, cc.named_problem("tiny"))
    """
    result = run(source, "--conjucheck-seed=41")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*--conjucheck-seed=41*", "*are wrong (seed=41)*"])
    run(source, "-k", "fixture").stdout.re_match_lines([r".*--conjucheck-seed=\d+"])


def test_the_hooks_use_only_what_pluggy_1_0_has():
    hooks = [hook for name, hook in vars(pytest_plugin).items() if name.startswith("pytest_")]
    options = [getattr(hook, "pytest_impl", {}) for hook in hooks]
    used = {name for each in options for name, value in each.items() if value}
    assert used == {"hookwrapper"}
