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


def test_core_skips_its_discrete_problem_only_for_a_test_that_cannot_run_it(run):
    source = """
        import pytest

        pytestmark = pytest.mark.conjucheck_problems("core")

        @pytest.fixture
        def dim(conjucheck_problem):
            return conjucheck_problem.dim

        def test_needs_a_view(conjucheck_problem):
            assert conjucheck_problem.dim >= 1

        def test_needs_it_in_a_fixture(dim):
            pass

        def test_crashes(conjucheck_problem):
            1 / (conjucheck_problem.family != "PoissonChangePoint")

        def test_is_wrong(conjucheck_problem):
            assert conjucheck_problem.family != "PoissonChangePoint"
    """
    result = run(source, "-rs")
    result.assert_outcomes(passed=16, skipped=3, failed=1)
    result.stdout.fnmatch_lines(["SKIPPED*does not require*ZeroDivisionError*"])
    run(source, "--conjucheck-problem=no-change").assert_outcomes(failed=3, errors=1)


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
