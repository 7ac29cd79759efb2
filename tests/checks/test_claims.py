"""What a report says must be true of the draws."""

import re

import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from benchmarks import chains
from conjucheck.core.variables import join


def test_moments_that_draws_cannot_bound_get_no_bound(rng):
    def bounds(**laws):
        draws = {name: law.rvs((4, 1000), random_state=rng) for name, law in laws.items()}
        result = cc.check(draws, laws)
        return result.to_dict()["rules_out"], " ".join(str(result).split())

    found, report = bounds(x=stats.invgamma(3), y=stats.norm())
    assert (found["sd"], "an sd off" in report) == (None, False)
    assert 0.05 < found["mean"] < 0.2
    found, report = bounds(x=stats.cauchy())
    assert (found["mean"], found["sd"], "a mean off" in report) == (None, None, False)
    assert 3.29 * np.sqrt(0.25 / 4000) * 0.9 < found["quartiles"] < 0.06
    assert "below a quartile" in report
    assert None not in (bounds(x=stats.norm())[0][name] for name in ("mean", "sd"))


def test_a_pass_on_marginals_says_that_dependence_was_not_judged(rng, nuts_draws, phones, tmp_path):
    x = rng.normal(size=(4, 1000))
    result = cc.check({"x": x, "copy": x}, {"x": stats.norm(), "copy": stats.norm()})
    result.save_html(tmp_path / "page.html")
    assert str(result).startswith("PASS  The draws match the exact marginal distributions.")
    for text in (
        str(result),
        (tmp_path / "page.html").read_text(),
        *result.to_dict()["not_judged"],
    ):
        assert "Dependence between the variables was not judged" in text
    assert cc.check(nuts_draws, phones).to_dict()["not_judged"] == []
    assert cc.check(nuts_draws.round(2), phones).to_dict()["not_judged"]


def test_a_shift_is_not_called_a_wide_spread(rng):
    draws = {"x": rng.normal(2, 0.5, (4, 1000)), "y": rng.normal(2, 1, (4, 1000))}
    result = cc.check(draws, {"x": stats.norm(), "y": stats.norm()})
    first = result.judgement.findings[0]
    assert (first.kind, first.size, first.unit) == (
        "location",
        pytest.approx(2, abs=0.06),
        "exact sd",
    )
    assert "too wide" not in str(result)
    assert result.to_dict()["findings"][0]["size"] == first.size


def test_the_worst_finding_is_the_fault_and_not_its_side_effect(rng):
    tiny = cc.named_problem("tiny")
    first = cc.check(rng.dirichlet(10 * tiny.posterior.alpha, (4, 1000)), tiny).judgement.findings[
        0
    ]
    assert "too narrow" in first.text
    assert first.size == pytest.approx(np.sqrt(10 / 91) - 1, abs=0.03)


@pytest.mark.parametrize("shapes", [[195, 245, 72, 51], [195, 245, 72, 54], [130, 163, 48, 34]])
def test_a_variable_has_one_count_of_mcse(shapes, phones, rng):
    result = cc.check(rng.dirichlet(shapes, (4, 1000)), phones)
    errors = {(row.quantity, row.statistic): f"{abs(row.error):.1f}" for row in result.rows}
    about = [each for each in result.judgement.findings if each.kind in ("location", "spread")]
    assert about
    for finding in about:
        statistic = "mean" if finding.kind == "location" else "variance"
        assert re.findall(r"([\d.]+) MCSE", finding.text) == [errors[finding.quantity, statistic]]


def test_a_pass_shows_only_a_plain_error(phones, rng):
    results = [cc.check(rng.dirichlet(phones.posterior.alpha, (2, 300)), phones) for _ in range(40)]
    assert {result.judgement.findings[0].kind for result in results} == {"location", "spread"}


@pytest.mark.parametrize("place", [(0, 3), (1, 90), (3, 999)])
def test_one_corrupt_draw_is_not_blamed_on_warm_up_or_a_chain(place, nuts_draws, phones):
    nuts_draws[place] = 0.25
    (cause,) = cc.check(nuts_draws, phones).causes
    assert f"draw {place[1]} of chain {place[0]}:" in cause.text


def test_chains_that_are_equally_wrong_throughout_are_only_called_shifted(rng):
    results = [cc.check(rng.normal(0.075, 1, (4, 1000)), {"x": stats.norm()}) for _ in range(30)]
    assert sum(result.verdict == "fail" for result in results) > 15
    assert {cause.name for result in results for cause in result.causes} == {"shifted"}


@pytest.mark.parametrize(
    ("counts", "blamed"), [([14, 116], "116 for no"), ([20, 86], "20 for yes")]
)
def test_the_count_that_is_wrong_is_the_one_named(counts, blamed, rng):
    draws = rng.dirichlet(np.add(counts, [4, 6]), (4, 20_000))
    assert blamed in cc.check(draws, cc.named_problem("binomial")).causes[0].text


def test_float32_is_blamed_only_where_it_can_explain_a_fail(phones, rng):
    def causes(problem, precision):
        normals = rng.standard_t(3, (4, 1000, 4))
        draws = precision(chains.to_simplex(normals, problem.posterior.alpha))
        result = cc.check(draws, problem)
        assert result.verdict == "fail"
        return [cause.name for cause in result.causes]

    assert causes(cc.named_problem("huge"), np.float32) == ["float32"]
    assert causes(cc.named_problem("huge"), np.float64) == causes(phones, np.float32) == []


@pytest.mark.parametrize("tau", [stats.gamma(6), stats.invgamma(2, scale=5), stats.uniform(1, 10)])
def test_another_prior_is_not_blamed_on_the_neck(tau, rng):
    schools = cc.named_problem("eight-schools")
    other = cc.HierarchicalNormal(schools.y, schools.se, {"mu": stats.norm(0, 5), "tau": tau})
    result = cc.check(other.posterior.draw((4, 1000), rng), schools)
    assert (result.verdict, result.causes) == ("fail", ())


@pytest.mark.parametrize(
    ("shapes", "causes"), [([50, 52], ["mode-missed"]), ([55, 52], []), ([40, 42], [])]
)
def test_a_mode_is_blamed_only_if_the_other_is_right(shapes, causes, rng):
    result = cc.check(rng.dirichlet(shapes, (4, 1000)), cc.named_problem("far-modes"))
    assert (result.verdict, [each.name for each in result.causes]) == ("fail", causes)


def test_a_flat_prior_on_sigma_is_named_first(rng):
    y = rng.normal(size=12)
    # Under a flat prior, sigma's chi-squared has one degree of freedom fewer.
    sigma = np.sqrt(12 * y.var() / rng.chisquare(10, (4, 1000)))
    draws = {"beta": rng.normal(y.mean(), sigma / np.sqrt(12)), "sigma": sigma}
    first, second = cc.check(draws, cc.LinearRegression(np.ones(12), y)).causes
    assert first.name == "flat-prior"
    assert "or does the prior of sigma differ" in second.text


@pytest.mark.parametrize("name", ["cement", "eight-schools", "coal", "births"])
@pytest.mark.parametrize("column", [0, -1])
def test_a_constant_variable_is_the_one_named(name, column, rng):
    problem = cc.named_problem(name)
    draws = join(problem.posterior.draw((4, 1000), rng), problem.posterior.variables)
    draws[..., column] = draws[0, 0, column]
    judgement, label = cc.check(draws, problem).judgement, problem.posterior.labels[column]
    said = judgement.doubts[0] if judgement.doubts else judgement.findings[0].text
    assert said.startswith((f"{label} never moves", f"{label}: it never moves"))
    assert judgement.draws_to_try is None


def test_more_draws_are_not_advised_where_they_cannot_help(nuts_draws, phones, rng):
    nuts_draws[3] = nuts_draws[3, 0]
    for tolerance in (None, 0.1):
        stuck = cc.check(nuts_draws, phones, tolerance=tolerance).judgement
        assert (stuck.draws_to_try, "small enough to be accepted" in stuck.doubts[0]) == (
            None,
            True,
        )
    modes = stats.Mixture([stats.Normal(mu=-9), stats.Normal(mu=9)])
    apart = cc.check(rng.normal([[-9], [9], [9], [-9]], 1, (4, 1000)), {"x": modes}).judgement
    assert (apart.draws_to_try, "tempering" in apart.doubts[-1]) == (None, True)
    cut = {"x": chains.reflected(rng, (4, 1000, 1), time=100, lost=0.1)[..., 0]}
    assert cc.check(cut, {"x": stats.norm()}).judgement.draws_to_try > 1000
    neck = cc.check(cut | {"diverging": rng.random((4, 1000)) < 0.005}, {"x": stats.norm()})
    assert (neck.judgement.draws_to_try, "Reparameterise" in str(neck)) == (None, True)


@pytest.mark.parametrize("law", [stats.bernoulli(1e-6), stats.poisson([1e-6, 3])])
def test_a_nearly_certain_value_passes_without_an_infinite_bound(law, rng):
    result = cc.check(law.rvs((4, 1000, *np.shape(law.mean())), rng), {"k": law})
    assert (result.verdict, result.judgement.rules_out.mean) == ("pass", None)
    assert not re.search(r"\binf\b|unbounded", str(result))


def test_one_parameter_has_the_share_of_the_joint_tests(rng):
    draws = rng.normal(size=(4, 1000))
    draws = 1.043 * (draws - draws.mean()) / draws.std()
    overall = cc.check(draws, {"x": stats.norm()}).battery.overall_spread
    # With independent draws, 4000 times the variance is chi-squared.
    exact = 2 * stats.chi2.sf(4000 * 1.043**2, 4000)
    expected = -stats.norm.ppf(exact / 2) / np.sqrt(overall.averages.time[0])
    assert overall.errors[0] == pytest.approx(expected, rel=0.03)
    assert overall.p_values[0] == pytest.approx(overall.averages.p_value(overall.errors)[0] / 0.64)


def test_a_handful_of_draws_has_not_missed_the_neck(rng):
    schools = cc.named_problem("eight-schools")
    assert not any(cc.check(schools.posterior.draw((2, 3), rng), schools).causes for _ in range(8))


def test_a_run_too_short_for_its_many_parameters_says_what_it_could_not_see(rng):
    exact = {"x": stats.multivariate_normal(np.zeros(300))}
    slow = cc.check(chains.autoregressive(rng, (4, 1000, 300), 9), exact).judgement
    assert "varies too little" in slow.not_judged[0]
    assert cc.check(rng.normal(size=(4, 500, 300)), exact).judgement.not_judged == ()
