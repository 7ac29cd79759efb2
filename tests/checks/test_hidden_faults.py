"""Wrong draws whose marginal scores look right. Each kind has a correct twin that must pass."""

import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from benchmarks import chains, wrong
from benchmarks.targets import FAMILIES, target


@pytest.mark.parametrize("name", wrong.KINDS)
def test_wrong_runs_fail(name, rng):
    assert wrong.verdict_of(name, rng) == "fail"


def two_normals(first, second, weight):
    return stats.Mixture(
        [stats.Normal(**first), stats.Normal(**second)], weights=[weight, 1 - weight]
    )


@pytest.mark.parametrize(
    ("law", "between"),
    [
        (two_normals({"mu": -8}, {"mu": 8}, 0.5), 0.123),
        (two_normals({"mu": 0, "sigma": 1e-3}, {"mu": 500}, 0.97), 30.5),
        (stats.rv_histogram(([5, 0, 5], [0, 1, 1.2, 2.2]), density=True)(), 1.1),
        (stats.rv_discrete(values=([0, 1, 2], [0.5, 1e-12, 0.5 - 1e-12]))(), 1),
    ],
    ids=["two modes", "a small far mode", "a hole", "a rare value"],
)
def test_a_few_draws_in_a_valley_fail(law, between, rng):
    draws = law.sample((4, 1000), rng=rng) if hasattr(law, "sample") else law.rvs((4, 1000), rng)
    assert cc.check(draws, {"x": law}).verdict == "pass"
    draws[2, 100:900:200] = between
    finding = cc.check(draws, {"x": law}).judgement.findings[0]
    assert (finding.kind, finding.size) == ("valley", 4 / 4000)
    assert f"such as {between:g} at chain 2, draw 100" in finding.text


def test_rounding_into_a_valley_is_no_fault(rng):
    law = two_normals({"mu": 0.04, "sigma": 0.002}, {"mu": 0.96, "sigma": 0.002}, 0.5)
    for step in (0.1, 0.25):
        rounded = np.rint(law.sample((4, 1000), rng=rng) / step) * step
        kinds = [each.kind for each in cc.check(rounded, {"x": law}).judgement.findings]
        assert "valley" not in kinds


@pytest.mark.parametrize("name", [name for name in FAMILIES if target(name).dim > 2])
@pytest.mark.parametrize("digits", [2, 3, 6])
def test_rounded_draws_show_their_dependence(name, digits, rng):
    family = target(name)
    normals = chains.nuts_like(rng, (4, 1000, family.dim))
    assert cc.check(chains.to_digits(family(normals), digits), family.problem).verdict == "pass"
    if name == "phones":  # shuffled shares would not sum to 1
        normals[..., 2] = 0.6 * normals[..., 1] + 0.8 * normals[..., 2]
        draws = family(normals)
    else:
        draws = rng.permuted(family(normals), axis=1)
    assert cc.check(chains.to_digits(draws, digits), family.problem).verdict == "fail"


def test_a_weak_correlation_shows_through_rounding(rng):
    exact = stats.multivariate_normal([0, 0], [[1, 0.2], [0.2, 1]])
    right = cc.check((exact.rvs((4, 1000), rng)).round(1), {"x": exact}).judgement
    assert (right.verdict, "coarsely rounded" in right.not_judged[0]) == ("pass", True)
    found = cc.check(rng.normal(size=(4, 1000, 2)).round(1), {"x": exact}).judgement
    assert found.findings[0].kind == "rounded dependence"


def test_rows_of_a_rounded_table_must_be_independent(rng):
    table = cc.DirichletMultinomial([[30, 70], [30, 70]])
    draws = rng.dirichlet([31, 71], (4, 1000, 2))
    assert cc.check(draws.round(2), table).verdict == "pass"
    draws[:, ::2, 1] = draws[:, ::2, 0]
    assert cc.check(draws.round(2), table).judgement.findings[0].kind == "rounded dependence"


def test_a_fixed_total_is_named_past_the_blocks_of_pairs(rng):
    exact = cc.GammaPoisson([30] * 600, shape=1, rate=1)
    rates = rng.gamma(31, 0.5, (4, 250, 600))
    assert cc.check(rates, exact).verdict == "pass"
    finding = cc.check(rates * 9300 / rates.sum(2, keepdims=True), exact).judgement.findings[0]
    assert (finding.kind, finding.size < -0.8) == ("combination", True)


def test_one_slow_direction_among_many_is_no_fixed_contrast(rng):
    exact = {"x": stats.multivariate_normal(np.zeros(40))}
    for _ in range(10):
        normals = rng.normal(size=(4, 1000, 40))
        normals[..., :1] = chains.autoregressive(rng, (4, 1000, 1), 3000)
        turned = normals @ stats.ortho_group.rvs(40, random_state=rng)
        assert cc.check(turned, exact).verdict != "fail"
