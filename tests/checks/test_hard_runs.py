"""Runs that are easily misjudged. Each kind has a correct case and a control that must fail."""

import numpy as np
import pytest
import xarray as xr
from scipy import special, stats

import conjucheck as cc
from benchmarks import chains
from benchmarks.correct import KINDS, SPARSE


def verdicts(make, problem, runs):
    return [str(cc.check(make(), problem).verdict) for _ in range(runs)]


def test_slow_chains_that_never_enter_the_lowest_tenth_never_pass(rng):
    law = stats.gamma(3)

    def draws(lost):
        return law.ppf(special.ndtr(chains.reflected(rng, (4, 1000, 1), 20, lost)))

    results = [cc.check(draws(0.1), {"x": law}) for _ in range(10)]
    assert "pass" not in [result.verdict for result in results]
    finding = next(r for r in results if r.verdict == "fail").judgement.findings[0]
    assert (finding.kind, finding.size) == ("unvisited region", pytest.approx(0.1, abs=0.01))
    assert "fail" not in verdicts(lambda: draws(0), {"x": law}, 10)


def test_a_hole_between_the_draws_is_found(rng):
    levels = rng.uniform(0, 0.98, (4, 1000))
    finding = cc.check(levels + 0.02 * (levels > 0.49), {"x": stats.uniform()}).judgement.findings[
        0
    ]
    assert (finding.kind, finding.size) == ("unvisited region", pytest.approx(0.02, abs=0.003))
    assert "between the exact 49." in finding.text or "between the exact 48." in finding.text


@pytest.mark.parametrize(
    "name",
    [
        "Metropolis on 0,20, 3 decimals",
        "Metropolis on 0,20, 4 decimals",
        "resampled, weight ESS 850, 3 decimals",
        "two modes, redrawn every 300 draws",
        "two modes, redrawn at random times",
        "persistent momentum, 32 chains of 50",
        "2 decimals, the last share by subtraction",
    ],
)
def test_correct_runs_that_carry_little_information_do_not_fail(name, rng):
    kind = KINDS[name]
    assert "fail" not in verdicts(lambda: kind(rng), kind.problem, 20)


def test_modes_that_are_seldom_crossed_are_inconclusive_and_a_lost_one_fails(rng):
    kind = KINDS["two modes, redrawn every 300 draws"]
    results = [cc.check(kind(rng), kind.problem) for _ in range(5)]
    assert {result.verdict for result in results} == {"inconclusive"}
    assert any("crossings" in doubt for r in results for doubt in r.judgement.doubts)
    finding = cc.check(rng.normal(6, 1, (4, 1000)), kind.problem).judgement.findings[0]
    assert (finding.kind, finding.size) == ("unvisited region", pytest.approx(0.3, abs=0.01))


def test_resampled_draws_are_worth_fewer_but_still_show_a_fault(phones, rng):
    normals = chains.resampled(rng, (4, 1000, 4), particles=4000, sd=2.1)
    result = cc.check(chains.to_simplex(normals, phones.posterior.alpha), phones)
    _, copies = np.unique(normals[..., 0], return_counts=True)
    assert result.verdict == "pass"
    assert result.judgement.rules_out.mean > 3.29 * np.sqrt(np.sum(copies**2)) / 4000 * 0.9
    assert (
        cc.check(chains.to_simplex(0.8 * normals, phones.posterior.alpha), phones).verdict == "fail"
    )


@pytest.mark.parametrize(("sd", "decimals"), [(0.2, 1), (3, 0)])
def test_coarse_decimals_are_allowed_for(sd, decimals, rng):
    exact, normals = {"x": stats.norm(0, sd)}, rng.normal(size=(4, 1000))
    assert cc.check((sd * normals).round(decimals), exact).verdict == "pass"
    assert cc.check((1.15 * sd * normals).round(decimals), exact).verdict == "fail"


def test_a_grid_that_is_not_recognised_is_inconclusive(rng):
    draws = np.rint(rng.normal(size=(4, 1000)) * 3) / 3
    result = cc.check(draws, {"x": stats.norm()})
    assert result.verdict == "inconclusive"
    assert "more digits" in result.judgement.doubts[-1]


@pytest.mark.parametrize(
    "rounded",
    [lambda x: x.round(2), lambda x: x.round(4), lambda x: chains.to_digits(x, 2)],
    ids=["2 decimals", "4 decimals", "2 digits"],
)
@pytest.mark.parametrize("saved", [np.float64, np.float32])
def test_rounded_shares_may_be_rescaled(rounded, saved, rng):
    def verdict(shapes):
        shares = rounded(rng.dirichlet(shapes, (4, 1000)))
        return cc.check(saved(shares / shares.sum(axis=2, keepdims=True)), SPARSE).verdict

    assert verdict(SPARSE.posterior.alpha) == "pass"
    assert verdict(SPARSE.posterior.alpha + 0.25) == "fail"


def test_a_copy_among_many_short_chains_still_fails(rng):
    kind = KINDS["persistent momentum, 32 chains of 50"]
    draws = kind(rng)
    draws[20] = draws[3]
    assert cc.check(draws, kind.problem).judgement.findings[0].text == "chain 20 repeats chain 3"


@pytest.mark.parametrize("size", [(4, 1000), (200, 60)])
def test_a_bare_array_with_the_draws_first_is_read_that_way(size, phones, rng):
    draws = chains.to_simplex(chains.autoregressive(rng, (*size, 4), 8), phones.posterior.alpha)
    result = cc.check(draws.swapaxes(0, 1), phones)
    assert result.judgement == cc.check(draws, phones).judgement
    assert "read as (draw, chain)" in result.notes[0]
    assert cc.check(draws.swapaxes(0, 1)[..., [1, 0, 2, 3]], phones).verdict == "fail"


def test_many_short_chains_and_named_axes_are_read_as_they_are(phones, rng):
    draws = chains.to_simplex(chains.autoregressive(rng, (500, 8, 4), 8), phones.posterior.alpha)
    result = cc.check(draws, phones)
    assert (result.verdict, result.draws.shape, result.notes) == ("pass", (500, 8, 4), ())
    named = xr.DataArray(draws, dims=("draw", "chain", "k"))
    assert cc.check(named, phones).draws.shape == (8, 500, 4)


@pytest.mark.parametrize("shape", [(1000, 4), (1000, 32), (4, 500), (1, 1000)])
def test_a_sampler_that_returns_another_shape_is_an_error(shape, phones):
    def sampler(problem, *, draws, chains, seed):
        return problem.posterior.draw(shape, seed)

    with pytest.raises(cc.InputError, match=rf"\({shape[0]}, {shape[1]}, 4\).*\(4, 1000, 4\)"):
        cc.compare(phones, sampler, seed=1)


def test_an_ensemble_may_return_more_chains(phones):
    def sampler(problem, *, draws, chains, seed):
        return problem.posterior.draw((16, draws // 2), seed)

    assert cc.compare(phones, sampler, seed=1).verdict == "pass"
