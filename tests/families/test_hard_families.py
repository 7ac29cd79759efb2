"""The funnel, the modes, the wall, the matrix and the change point: input, faults and reports."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import conjucheck as cc
from benchmarks import slow_chains
from conjucheck.core.variables import join
from conjucheck.testing import assert_problem

PRIOR = {"beta": stats.norm(0, 10), "sigma": stats.halfnorm(scale=5)}
HYPERPRIOR = {"mu": stats.norm(0, 5), "tau": stats.halfcauchy(scale=5)}
X, Y = pd.DataFrame({"one": 1.0, "dose": [0, 1, 2, 4, 8]}), pd.Series([1.0, 2.5, 2.0, 5.5, 9.0])


def exact_draws(name, rng):
    problem = cc.named_problem(name)
    return problem, problem.posterior.draw((4, 1000), rng)


@pytest.mark.parametrize(
    "build",
    [
        lambda: cc.LinearRegression(X[:1], Y[:1], PRIOR | {"sigma": stats.uniform(1, 4)}),
        lambda: cc.HierarchicalNormal([2], 3, HYPERPRIOR | {"tau": stats.lognorm(1)}, centred=True),
        lambda: cc.DirichletMixture(
            {"a": 1, "b": 0, "c": 2}, [[50, 1, 1], 0.5, [1, 9, 40]], [1, 2, 3]
        ),
        lambda: cc.NormalWishart(X, mean={"dose": 1, "one": 0}, size=2, dof=4.5, scatter=[1, 3]),
    ],
    ids=["one row", "one group", "three components", "a fractional dof"],
)
def test_other_data_conform(build):
    tested = set(assert_problem(build()))
    assert tested >= {"draws", "model", "log_density", "gradient", "simulate", "JSON"}
    assert tested >= {"prior_marginals", "faults", "data", "design", "overview"}


def test_the_non_centred_model_has_the_density_of_the_unconstrained_view(rng):
    problem = cc.named_problem("eight-schools")
    points, model = problem.unconstrained_draws(5, rng), problem.model()
    logp = model.compile_logp(mode="FAST_COMPILE")
    found = [logp({"mu": np.array(x[0]), "tau_log__": np.array(x[1]), "z": x[2:]}) for x in points]
    assert np.ptp(found - problem.log_density(points)) < 1e-9


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (
            lambda: cc.LinearRegression(X.assign(twice=2 * X.dose), Y),
            "'dose', 'twice' are collinear",
        ),
        (lambda: cc.LinearRegression(X[:2], Y[:2]), "improper: .* more rows than predictors"),
        (lambda: cc.LinearRegression(X, 3 * X.dose), "fit y exactly"),
        (lambda: cc.LinearRegression(X, 3 * X.dose, PRIOR), "improper"),
        (
            lambda: cc.LinearRegression(X.replace(4, np.nan), Y),
            "missing value in row 4, column 'dose'",
        ),
        (
            lambda: cc.LinearRegression(X, pd.Series([1, None, 2, 3, 4], dtype="Int64")),
            "missing value",
        ),
        (lambda: cc.LinearRegression(X, list(Y[:4])), "differ in length"),
        (lambda: cc.LinearRegression(X, Y[:4]), "different indexes"),
        (lambda: cc.LinearRegression(X.assign(site=list("abcde")), Y), "'site' of X does not hold"),
        (lambda: cc.LinearRegression(X, Y, PRIOR | {"sigma": stats.halfnorm(10)}), "scale=10"),
        (lambda: cc.LinearRegression(X, Y, PRIOR | {"beta": stats.t(3)}), "'beta' is t"),
        (lambda: cc.LinearRegression(X, Y, PRIOR | {"sigma": stats.norm()}), "'sigma' is norm"),
        (lambda: cc.LinearRegression(X, Y, PRIOR | {"alpha": stats.norm()}), "'alpha'"),
        (lambda: cc.LinearRegression(X, Y, "flat"), "Give 'reference'"),
        (
            lambda: cc.LinearRegression(X, Y, cc.NormalInverseGamma([0] * 3, 1, 1, 1)),
            "3 prior means",
        ),
        (lambda: cc.HierarchicalNormal([1, 2], [1, 2, 3], HYPERPRIOR), "3 standard errors for 2"),
        (
            lambda: cc.HierarchicalNormal([1, None], 1, HYPERPRIOR),
            "group 2 is None, which is missing",
        ),
        (lambda: cc.HierarchicalNormal([1, 2], [1, 0], HYPERPRIOR), "out of range"),
        (lambda: cc.DirichletMixture([1, 1], [1, 2], [1]), "1 weights for 2 components"),
        (lambda: cc.NormalWishart(X, mean=0, size=1, dof=1, scatter=1), "dof is 1"),
        (
            lambda: cc.NormalWishart(X, mean=0, size=1, dof=3, scatter=[[1, 2], [2, 1]]),
            "not positive",
        ),
        (
            lambda: cc.NormalWishart(X, mean=0, size=1, dof=3, scatter=[[1, 0], [0.5, 1]]),
            "symmetric",
        ),
        (lambda: cc.PoissonChangePoint([3]), "only one count"),
        (lambda: cc.PoissonChangePoint([3, 1.5]), "no count"),
        (lambda: cc.ParetoUniform([1, -2], shape=1, scale=1), "-2 in row 2"),
    ],
)
def test_bad_input_is_refused_by_name(build, words):
    with pytest.raises(cc.InputError, match=words):
        build()


def test_labels_come_from_the_columns_and_large_data_come_back_from_a_file(rng, tmp_path):
    frame = pd.DataFrame(rng.normal(size=(60_000, 2)), columns=["age", "dose"])
    problem = cc.LinearRegression(frame, rng.normal(size=60_000), PRIOR)
    problem.save(tmp_path / "p.json")
    again = cc.load_problem(tmp_path / "p.json")
    assert again.posterior.labels == ("beta[age]", "beta[dose]", "sigma")
    np.testing.assert_array_equal(again.X, frame)


@pytest.mark.parametrize("name", ["midges", "eight-schools", "covariance", "coal"])
def test_a_variable_from_another_run_fails(name, rng):
    problem, draws = exact_draws(name, rng)
    first = next(iter(draws))
    result = cc.check(draws | {first: problem.posterior.draw((4, 1000), rng)[first]}, problem)
    assert (result.verdict, cc.check(draws, problem).verdict) == ("fail", "pass")


@pytest.mark.parametrize(
    "name", ["midges", "cement", "eight-schools", "two-modes", "wall", "covariance"]
)
def test_each_fault_is_named_in_its_own_draws(name, rng):
    # That these are the posteriors of the faults is tested in test_faults.py.
    problem = cc.named_problem(name)
    faults = [fault for fault in problem.faults() if fault.posterior is not None]
    assert len(faults) >= 2
    for fault in faults:
        result = cc.check(fault.posterior.draw((4, 1000), rng), problem)
        # The data hardly change the weights of two-modes, and cement's prior of sigma is near flat.
        hidden = result.verdict == "pass" and (name, fault.formula) in {
            ("two-modes", "the posterior's components with the prior's weights"),
            ("cement", "the posterior under a flat prior on sigma"),
        }
        assert hidden or fault.name in [cause.name for cause in result.causes], result


def test_a_lost_neck_never_passes_and_is_named(rng):
    problem, draws = exact_draws("eight-schools-centred", rng)
    rows = join(draws, problem.posterior.variables).reshape(-1, 10)
    result = cc.check(rows[rows[:, 1] > 0.25][:3600].reshape(4, -1, 10), problem)  # the lowest 5%
    assert (result.verdict, result.causes[0].name) == ("fail", "neck-missed")
    assert "non-centred" in result.causes[0].text
    assert result._report(for_page=True).parts[2].title == "The draws over exact draws"


def test_a_correct_gibbs_sampler_passes_once_it_has_run_long_enough(rng):
    problem, draws = exact_draws("eight-schools-centred", rng)
    gibbs, starts = slow_chains.gibbs_on_schools, join(draws, problem.posterior.variables)[:, 0]
    paths = np.array([gibbs.py_func(rng, start, 3000, problem.y, problem.se) for start in starts])
    assert cc.check(paths[:, :300], problem).verdict == "inconclusive"
    assert cc.check(paths, problem).verdict != "fail"


def test_a_lost_mode_is_a_fail_that_says_so(rng):
    result = cc.check(rng.beta(50, 52, (4, 1000)), cc.named_problem("far-modes"))
    assert (result.verdict, result.diagnostics.look_fine) == ("fail", True)
    assert "missed a mode that holds 30.1%" in result.causes[0].text


def test_divergences_withhold_a_pass_but_not_at_a_wall(rng):
    draws = {"upper": np.repeat(2 * (1 + rng.pareto(4, (4, 85))), 12, axis=1), "diverging": 2000}
    assert cc.check(draws, cc.named_problem("wall")).verdict == "pass"
    assert "diverged" in cc.check(draws, {"upper": stats.pareto(4, scale=2)}).judgement.doubts[0]


def test_a_matrix_is_read_whole(rng):
    problem, draws = exact_draws("covariance", rng)
    with pytest.raises(cc.InputError, match="not symmetric"):
        cc.check(draws | {"precision": np.linalg.cholesky(draws["precision"])}, problem)
    draws["precision"][1, 5, [0, 1], [1, 0]] = 1
    assert "not positive definite" in cc.check(draws, problem).judgement.findings[0].text
    entries = cc.exact(problem).to_dict()["variables"][3:]
    assert [entry["index"] for entry in entries[2:4]] == [["x1", "x3"], ["x2", "x1"]]
    assert (len(entries), entries[1]["mean"]) == (9, entries[3]["mean"])


@pytest.mark.parametrize(("decimals", "is_whole"), [(5, True), (1, False)])
def test_rounding_deep_in_the_funnel_never_fails(decimals, is_whole, rng):
    problem, draws = exact_draws("eight-schools", rng)
    result = cc.check({name: values.round(decimals) for name, values in draws.items()}, problem)
    assert (result.verdict, not result.judgement.not_judged) == ("pass", is_whole)


@pytest.mark.parametrize(
    "problem",
    [cc.PoissonChangePoint([900, 1000, 3, 2]), cc.DirichletMixture([5, 0, 0], [0.01, 1], [1, 1])],
    ids=["a change that is certain", "a share that rounds to 1"],
)
def test_exact_draws_pass_where_they_have_no_digits_to_spare(problem):
    assert cc.compare(problem, "exact", seed=1).verdict == "pass"


def test_a_suite_skips_what_a_sampler_cannot_run_and_groups_by_theme():
    def on_the_view(problem, *, draws, chains, seed):
        points = problem.unconstrained_draws(chains * draws, np.random.default_rng(seed))
        return problem.constrain(points.reshape(chains, draws, -1))

    names = ["core", "coal", "phones", "births", "far-modes"]
    result = cc.suite({"own": on_the_view}, names, draws=200, seed=1, jobs=1, progress=False)
    skipped = [run for run in result.runs if run.verdict != "pass"]
    assert [run.problem for run in skipped] == ["no-change", "coal"]
    assert all("no unconstrained view" in run.reason for run in skipped)
    assert result.verdict == "inconclusive"
    assert "\nmodes\n  two-modes" in str(result)
    with pytest.raises(cc.UnsupportedError, match="needs gradients"):
        cc.compare(cc.named_problem("coal"), "nutpie")


def test_modes_and_medians():
    figures = cc.exact(cc.named_problem("midges")).figures
    assert figures["mode"] == pytest.approx([1.814, (2 * 0.07662 / 11) ** 0.5], rel=1e-8)
    assert figures["median"][1] ** 2 == pytest.approx(stats.invgamma(5, scale=0.07662).median())
    assert cc.exact(cc.named_problem("far-modes")).figures["mode"][0] == pytest.approx(19 / 2020)
    assert cc.exact(cc.named_problem("eight-schools")).figures["mode"][1] == 0
    laws = {"a": stats.gamma([3, 0.5]), "k": stats.poisson(4.5), "flat": stats.uniform()}
    assert cc.exact(laws).figures["mode"] == pytest.approx([2, 0, 4, np.nan], nan_ok=True)
    assert "Dirichlet(195, 245, 72, 51)" in str(cc.exact(cc.named_problem("phones")))


def test_scores_are_not_interpolated_across_the_valley_between_two_modes(rng):
    posterior = cc.named_problem("two-modes").posterior
    modes = [(0.479253, stats.beta(31, 221)), (0.520747, stats.beta(13, 3))]
    for _ in range(200):  # a straight line fits the middle draw by chance in one run of a hundred
        values = join(posterior.draw((1, 4000), rng), posterior.variables)
        exact = sum(weight * mode.cdf(values[0, :, 0]) for weight, mode in modes)
        found = stats.norm.cdf(posterior.scores(values).marginal[0, 0])
        assert np.abs(found - exact).max() < 0.005


@pytest.mark.slow
def test_smc_starts_from_the_prior_although_the_wall_has_an_initial_value():
    result = cc.compare(cc.named_problem("wall"), "smc", seed=1, progress=False)
    assert result.verdict == "pass"
    assert result.run.log_evidence == pytest.approx(result.problem.log_evidence, abs=0.2)
