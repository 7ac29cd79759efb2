import arviz as az
import numpy as np
import pytest
from arviz_stats.base import array_stats

import conjucheck as cc
from benchmarks import chains


def figures(result, column):
    return result.to_dataframe()[column].to_numpy().reshape(-1, 6)


def test_the_figures_are_those_of_az_summary_whatever_its_settings(nuts_draws, phones):
    nuts_draws[:, 1::7] = nuts_draws[:, :-1:7]  # ties, as from rejected proposals
    draws = nuts_draws[:, :999]
    with az.rc_context({"stats.ci_prob": 0.5, "stats.round_to": "1g"}):
        result = cc.check(draws, phones, ci_prob=0.975)
    data = az.from_dict({"posterior": {"theta": draws}})
    eti, hdi = (az.summary(data, ci_prob=0.975, ci_kind=k, round_to="none") for k in ("eti", "hdi"))
    expected = np.column_stack([eti["mean"], eti["sd"] ** 2, eti.iloc[:, 2:4], hdi.iloc[:, 2:4]])
    np.testing.assert_allclose(figures(result, "sampled"), expected, rtol=1e-12)
    np.testing.assert_allclose(result.diagnostics.r_hat, eti["r_hat"], rtol=1e-10)
    np.testing.assert_allclose(result.diagnostics.ess, eti["ess_bulk"], rtol=1e-10)


def test_the_exact_figures_are_the_reference_values(nuts_draws, phones):
    reference = [0.3463587922, 4.0140847387e-4, 0.30762481, 0.38612673, 0.30726721, 0.38575614]
    np.testing.assert_allclose(
        figures(cc.check(nuts_draws, phones), "exact")[0], reference, rtol=3e-8
    )


@pytest.mark.parametrize("name", ["mean", "var", "eti", "hdi"])
def test_a_wrong_summary_fails_although_the_draws_are_right(name, nuts_draws, phones, monkeypatch):
    assert cc.check(nuts_draws, phones).verdict == "pass"
    right = getattr(array_stats, name)
    monkeypatch.setattr(array_stats, name, lambda *a, **k: 1.01 * right(*a, **k))
    result = cc.check(nuts_draws, phones)
    assert (result.verdict, result.judgement.findings[0].kind) == ("fail", "wrong summary")


@pytest.mark.parametrize("name", ["phones", "huge", "tiny"])
def test_errors_in_mcse_have_a_spread_near_one(name, rng):
    problem = cc.named_problem(name)
    shape = (4, 500, len(problem.labels))
    runs = (
        chains.to_simplex(chains.nuts_like(rng, shape), problem.posterior.alpha) for _ in range(60)
    )
    errors = np.array([figures(cc.check(draws, problem), "error") for draws in runs])
    spreads = np.sqrt(np.mean(errors**2, axis=(0, 1)))
    assert np.all((spreads > 0.7) & (spreads < 1.25)), spreads


def test_one_chain_has_an_ess_and_no_r_hat(nuts_draws, phones):
    result = cc.check(nuts_draws[0], phones)
    assert result.verdict == "pass"
    assert np.isnan(result.diagnostics.worst_r_hat)
    assert result.diagnostics.least_ess > 400
