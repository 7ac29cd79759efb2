import numpy as np
import pytest
from scipy import stats

import conjucheck as cc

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
    "law", [stats.poisson(3), stats.norm, stats.norm(0, -1), stats.norm([0, 1])]
)
def test_what_is_no_single_continuous_distribution_is_refused(law):
    with pytest.raises(cc.InputError, match="'x'"):
        cc.check({"x": np.ones((4, 9))}, {"x": law})
