from functools import partial

import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck.testing import assert_invariant, assert_sampler

LAWS = {
    "normal": (stats.norm(1.2, 0.3), stats.norm(1.2, 0.34)),
    "tiny scale": (stats.norm(0, 1e-12), stats.norm(2e-13, 1e-12)),
    "underflowing gamma": (stats.gamma(0.001), stats.gamma(0.0015)),
    "both edges": (stats.beta(0.05, 0.05), stats.beta(0.08, 0.08)),
    "no moments": (stats.cauchy(), stats.cauchy(0.3)),
}


@pytest.mark.parametrize(("right", "wrong"), LAWS.values(), ids=LAWS)
def test_right_draws_pass_and_wrong_ones_fail(right, wrong, rng):
    for law, verdict in ((right, "pass"), (wrong, "fail")):
        draws = {"x": law.rvs((4, 1000), random_state=rng)}
        assert cc.check(draws, {"x": right}).verdict == verdict


def test_dependence_between_the_variables_is_no_fault(rng):
    mu = rng.normal(size=(4, 1000))
    laws = {"mu": stats.Normal(), "square": stats.chi2(1)}
    assert cc.check({"mu": mu, "square": mu**2}, laws).verdict == "pass"


def test_scipys_wrong_beta_quantile_is_not_shown(rng):
    result = cc.check({"p": rng.beta(1000, 9090, (4, 500))}, {"p": stats.beta(1000, 9090)})
    assert result.rows[3].exact == pytest.approx(0.1050128448, abs=1e-9)


def test_the_hdi_of_an_exponential_and_of_a_beta(rng):
    laws = {"a": stats.expon(), "b": stats.beta(195, 368)}
    rows = cc.check({n: law.rvs(50, random_state=rng) for n, law in laws.items()}, laws).rows
    ends = [row.exact for row in rows if row.statistic.startswith("hdi")]
    np.testing.assert_allclose(ends, [0, np.log(20), 0.30726721, 0.38575614], atol=1e-8)


@pytest.mark.parametrize(
    "law",
    [stats.norm, stats.norm(0, -1), stats.bernoulli(1), stats.wishart(3, np.eye(2)), 0.5, None],
)
def test_what_cannot_be_judged_is_refused(law):
    with pytest.raises(cc.InputError, match="'x'"):
        cc.check({"x": np.ones((4, 9))}, {"x": law})


def test_a_moment_that_scipy_wrongly_gives_is_not_shown():
    # A Frechet distribution of shape 1.5 has the mean Gamma(1 / 3), and no variance.
    (entry,) = cc.exact({"x": stats.invweibull(1.5)}).to_dict()["variables"]
    assert (entry["mean"], entry["sd"]) == (pytest.approx(2.6789385347), None)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (stats.poisson([0.3, 40]), stats.poisson([0.3, 41.5])),
        (stats.bernoulli(0.5), stats.bernoulli(0.56)),
        (stats.norm([[0, 1], [2, 3]], 2), stats.norm([[0, 1], [2, 3.3]], 2)),
    ],
)
def test_vectors_and_discrete_variables(right, wrong, rng):
    size = (4, 1000, *np.shape(right.mean()))
    assert cc.check(right.rvs(size, random_state=rng), {"x": right}).verdict == "pass"
    assert cc.check(wrong.rvs(size, random_state=rng), {"x": right}).verdict == "fail"


def test_a_discrete_variable_has_whole_values_and_whole_intervals(rng):
    exact, draws = {"k": stats.binom(10, 0.3)}, rng.binomial(10, 0.3, (4, 500)) * 1.0
    # P(1 to 6) is 0.961, and P(0 to 5) is 0.953; the CDF is 0.028 at 0 and 0.989 at 6.
    assert [row.exact for row in cc.check(draws, exact).rows[2:]] == [0, 6, 1, 6]
    draws[1, 7] = 2.5
    assert "outside the support" in cc.check(draws, exact).judgement.findings[0].text


SCALE = np.array([[1, 0.6, 0], [0.6, 2, 0.3], [0, 0.3, 1]])


@pytest.mark.parametrize(
    "law", [stats.multivariate_normal([1, 2, 3], SCALE), stats.multivariate_t([1, 2, 3], SCALE, 5)]
)
def test_multivariate_distributions_are_judged_jointly(law, rng):
    draws = law.rvs((4, 1000), random_state=rng)
    right = cc.check(draws, {"x": law})
    assert (right.verdict, right.judgement.not_judged) == ("pass", ())
    assert cc.check(draws.round(1), {"x": law}).verdict == "pass"
    draws[..., 0] = law.rvs((4, 1000), random_state=rng)[..., 0]  # every marginal stays right
    assert cc.check(draws, {"x": law}).verdict == "fail"


@pytest.mark.parametrize("law", [stats.dirichlet([3, 4, 5]), cc.Dirichlet([3, 4, 5])])
def test_a_dirichlet_beside_a_variable_that_depends_on_it(law, rng):
    shares = rng.dirichlet([3, 4, 5], (4, 1000))
    exact = {"p": law, "first": cc.Beta(3, 9), "again": law}
    result = cc.check({"p": shares, "first": shares[..., 0], "again": shares}, exact)
    assert result.verdict == "pass"
    assert "not between them" in result.judgement.not_judged[0]
    wrong = {"p": shares, "first": shares[..., 0], "again": shares[..., ::-1]}
    assert cc.check(wrong, exact).judgement.findings[0].quantity in ("again[1]", "again[3]")


@pytest.mark.parametrize(
    ("shift", "scale", "cause"), [(0.3, 1, "shifted"), (0, 0.8, "too-narrow"), (0, 1.2, "too-wide")]
)
def test_causes_that_need_no_family(shift, scale, cause, rng):
    result = cc.check(rng.normal(shift, scale, (4, 1000, 3)), {"x": stats.norm(np.zeros(3))})
    assert [each.name for each in result.causes] == [cause]


def test_the_assertions_take_a_mapping():
    exact = {"mu": stats.norm([0, 5], 2), "sigma": stats.gamma(3)}

    def sampler(problem, *, draws, chains, seed, sd=2):
        rng = np.random.default_rng(seed)
        return {
            "mu": rng.normal([0, 5], sd, (chains, draws, 2)),
            "sigma": rng.gamma(3, 1, (chains, draws)),
        }

    def kernel(point, rng, sd=2):
        return {"mu": rng.normal([0, 5], sd), "sigma": rng.gamma(3)}

    assert_sampler(sampler, exact, seed=1)
    assert_invariant(kernel, exact, steps=1, seed=1)
    with pytest.raises(AssertionError, match="are wrong"):
        assert_sampler(sampler, exact, seed=1, sd=2.4)
    with pytest.raises(AssertionError, match="are wrong"):
        assert_invariant(partial(kernel, sd=3), exact, steps=1, starts=500, seed=1)


def test_a_mapping_has_no_model_and_no_prior():
    exact = {"x": stats.norm()}
    with pytest.raises(cc.InputError, match="no PyMC model"):
        cc.compare(exact)
    with pytest.raises(cc.InputError, match="no prior"):
        cc.calibrate(exact, "exact")


def test_a_suite_names_what_it_did_not_judge_and_skips_what_it_cannot_run():
    result = cc.suite(["exact", "pymc"], {"pair": {"x": stats.norm([0, 1])}}, seed=1, jobs=1)
    assert [run.verdict for run in result.runs] == ["pass", "skipped"]
    assert "pair: Dependence between the variables was not judged" in str(result)


@pytest.mark.parametrize("size", [2, 4, 30])
@pytest.mark.parametrize("save", [np.float64, np.float32, partial(np.round, decimals=3)])
def test_a_normal_distribution_on_a_plane(size, save, rng):
    plane = stats.multivariate_normal(np.ones(size), np.eye(size) - 1 / size, allow_singular=True)
    free = rng.normal(size=(4, 1000, size))
    centred = free - free.mean(axis=2, keepdims=True)
    for draws in (1 + centred, plane.rvs((4, 1000), rng)):
        assert cc.check(save(draws), {"x": plane}).verdict == "pass"
    assert cc.check(save(1 + 1.1 * centred), {"x": plane}).verdict == "fail"
    off = cc.check(save(1 + rng.permuted(centred, axis=1)), {"x": plane})
    assert "singular covariance" in off.judgement.findings[0].text


def test_a_singular_covariance_can_be_stored(tmp_path):
    plane = stats.multivariate_normal([0, 0], [[1, -1], [-1, 1]], allow_singular=True)
    problem = cc.compare({"x": plane}, "exact", seed=1).problem
    problem.save(tmp_path / "plane.json")
    assert cc.load_problem(tmp_path / "plane.json") == problem


def test_a_circular_distribution_is_refused_with_a_remedy_that_works(rng):
    angles = rng.vonmises(1, 2, (4, 1000))
    with pytest.raises(cc.InputError, match="vonmises_line"):
        cc.check(angles, {"angle": stats.vonmises(2, loc=1)})
    wrapped = (angles - 1 + np.pi) % (2 * np.pi) + 1 - np.pi
    assert cc.check(wrapped, {"angle": stats.vonmises_line(2, 1)}).verdict == "pass"
    assert cc.check(wrapped, {"angle": stats.vonmises_line(3, 1)}).verdict == "fail"


@pytest.mark.parametrize("values", [[0, 0.5, 1], [0.1, 0.15, 0.2], [1 / 3, 2 / 3, 1], [-2, -1, 5]])
@pytest.mark.parametrize("save", [np.float64, np.float32, partial(np.round, decimals=6)])
def test_listed_values_in_any_precision(values, save, rng):
    masses = [0.475, 0.05, 0.475]
    exact = {"k": stats.rv_discrete(values=(values, masses))}
    assert cc.check(save(rng.choice(values, (4, 1000), p=masses)), exact).verdict == "pass"
    lost = cc.check(save(rng.choice(values[::2], (4, 1000))), exact).judgement.findings[0]
    assert (lost.kind, lost.size) == ("unvisited region", pytest.approx(0.05, abs=0.003))
    indices = rng.choice(3, (4, 1000), p=masses)
    assert cc.check(indices, exact).judgement.findings[0].kind == "invalid draws"


def test_a_shifted_discrete_distribution(rng):
    counts, exact = rng.poisson(3, (4, 1000)), {"k": stats.poisson(3, loc=0.1)}
    assert cc.check(counts + 0.1, exact).verdict == "pass"
    assert cc.check(counts + 0.3, exact).verdict == "fail"


@pytest.mark.parametrize(
    "law", [stats.hypergeom(30, 12, 6), stats.yulesimon(11), stats.logser(0.6)]
)
def test_discrete_distributions_whose_cdf_is_no_step_function_in_scipy(law, rng):
    draws = law.rvs((4, 1000), random_state=rng)
    assert cc.check(draws, {"k": law}).verdict == "pass"
    assert cc.check(np.maximum(draws, law.median() + 1), {"k": law}).verdict == "fail"
