import numpy as np
import pytest

import conjucheck as cc
from benchmarks import chains, faults
from benchmarks.correct import KINDS, Imitation, RealRun
from conjucheck.checks.verdict.assessment import assess
from conjucheck.results.records import Diagnostics

IMITATED = [
    name for name, kind in KINDS.items() if not isinstance(kind, RealRun) and "1000 cat" not in name
]


@pytest.mark.parametrize("name", IMITATED)
def test_correct_runs_do_not_fail(name, rng):
    assert KINDS[name].check(rng).verdict != "fail"


@pytest.mark.parametrize("name", faults.FAULTS)
def test_each_fault_fails_with_its_cause(name, nuts_draws, phones, rng):
    make, cause = faults.FAULTS[name]
    # Three runs' worth, so that the faults at the edge of sight are plain.
    longer = chains.nuts_like(rng, (4, 3000, 3))
    result = cc.check(make(longer, rng), phones)
    assert result.verdict == "fail"
    offered = [each.name for each in result.causes]
    assert cause in offered if cause else offered == []
    assert cc.check(faults.assemble(longer), phones).verdict == "pass"


def test_p_values_are_not_too_small_under_the_null(phones, rng):
    kind = Imitation(chains.nuts_like, phones, (4, 300))
    p_values = np.array([kind.check(rng).judgement.p_value for _ in range(150)])
    assert np.sum(p_values <= 0.2) <= 45  # Binomial(150, 0.2) passes 45 once in 800
    assert np.sum(p_values <= 0.2) >= 5


def test_a_pass_bounds_the_errors_by_a_few_standard_errors(phones, rng):
    bounds = cc.check(rng.dirichlet(phones.posterior.alpha, (4, 2500)), phones).judgement.rules_out
    assert 3.2 / 100 < bounds.mean < 7 / 100
    assert 3.2 / 141 < bounds.sd < 7 / 141


def test_the_draws_to_try_settle_an_inconclusive_run(phones, rng):
    def run(draws):
        normals = chains.autoregressive(rng, (4, draws, 4), time=50)
        return cc.check(chains.to_simplex(normals, phones.posterior.alpha), phones)

    short = run(500)
    assert short.verdict == "inconclusive"
    assert "effective sample size" in short.judgement.doubts[0]
    assert short.judgement.rules_out is None
    assert run(short.judgement.draws_to_try).verdict == "pass"


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (2, 1), (4, 5)])
def test_a_handful_of_draws_is_inconclusive(shape, phones, rng):
    assert cc.check(rng.dirichlet(phones.posterior.alpha, shape), phones).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("value", "words"),
    [(np.nan, "NaN"), (np.inf, "infinite"), (-0.1, "Negative"), (0.9, "do not sum to 1")],
)
def test_invalid_draws_fail_and_say_where(value, words, nuts_draws, phones):
    nuts_draws[2, 17, 1] = value
    result = cc.check(nuts_draws, phones)
    assert result.verdict == "fail"
    assert words in result.judgement.findings[0].text
    assert "chain 2, draw 17" in result.judgement.findings[0].text


def test_rows_off_by_a_millionth_fail_unless_rounding_explains_it(nuts_draws, phones):
    assert cc.check(nuts_draws * (1 + 1e-6), phones).verdict == "fail"
    assert cc.check(nuts_draws.round(4), phones).verdict == "pass"


def test_constant_chains_never_pass(nuts_draws, phones):
    all_still = np.broadcast_to(phones.posterior.mean, nuts_draws.shape)
    nuts_draws[3] = nuts_draws[3, 0]
    for draws in (all_still, nuts_draws):
        result = cc.check(draws, phones)
        assert result.verdict == "inconclusive"
        assert "never moves" in result.judgement.doubts[0]
    assert np.isnan(cc.check(all_still, phones).diagnostics.ess).all()


def test_one_impossible_draw_fails(nuts_draws, phones):
    nuts_draws[1, 500] = 0.25
    assert "chain 1, draw 500" in cc.check(nuts_draws, phones).judgement.findings[0].text


@pytest.mark.parametrize("lag", [0, 7])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_copied_chain_fails_at_any_lag(lag, dtype, nuts_draws, phones):
    nuts_draws[3] = np.roll(nuts_draws[1], lag, axis=0)
    finding = cc.check(nuts_draws.astype(dtype), phones).judgement.findings[0]
    assert finding.text == "chain 3 repeats chain 1"


def test_a_nearly_copied_chain_fails(phones, rng):
    normals = chains.nuts_like(rng, (4, 1000, 4))
    normals[2] = normals[0] + 1e-3 * normals[2]
    result = cc.check(chains.to_simplex(normals, phones.posterior.alpha), phones)
    assert [cause.name for cause in result.causes] == ["repeated-chain"]


def test_a_fail_puts_the_worst_quantity_first_in_exact_sd(phones, rng):
    result = cc.check(rng.dirichlet([195, 245, 72, 101], (4, 1000)), phones)
    shift = (101 / 613 - 51 / 563) / 1.4606435437e-4**0.5
    assert result.judgement.findings[0].text.startswith(
        f"Other: the mean is {shift:.1f} sd too high"
    )
    assert "count of about 91 for Other" in result.causes[0].text


def test_rounding_that_hides_the_posterior_is_inconclusive(rng):
    result = KINDS["6 digits, shapes of 1e12"].check(rng)
    assert result.verdict == "inconclusive"
    assert "more digits" in result.judgement.doubts[0]


@pytest.mark.parametrize("save", [np.float64, np.float32, lambda x: chains.to_digits(x, 6)])
def test_underflow_does_not_hide_a_wrong_shape(save, rng):
    problem = cc.DirichletMultinomial([20, 10, 0, 0], 0.001)
    normals = chains.independent(rng, (4, 1000, 4))
    assert (
        cc.check(save(chains.to_simplex(normals, problem.posterior.alpha)), problem).verdict
        == "pass"
    )
    wrong = chains.to_simplex(normals, [20.001, 10.001, 0.002, 0.002])
    assert cc.check(save(wrong), problem).verdict == "fail"


def test_the_same_draws_get_the_same_judgement(rng):
    kind = KINDS["shapes of 0.001"]
    draws = kind(rng)
    assert cc.check(draws, kind.problem).judgement == cc.check(draws.copy(), kind.problem).judgement


def test_a_slight_error_in_every_one_of_many_categories_is_found(rng):
    problem = cc.named_problem("wide-100")
    alpha = problem.posterior.alpha
    assert cc.check(rng.dirichlet(alpha * 1.03, (4, 1000)), problem).verdict == "fail"
    assert cc.check(rng.dirichlet(alpha, (4, 1000)), problem).verdict == "pass"


@pytest.mark.parametrize("settings", [{"false_alarm": 5}, {"false_alarm": 0}, {"ci_prob": 95}])
def test_bad_levels_are_refused(settings, nuts_draws, phones):
    with pytest.raises(cc.InputError, match="Give a probability"):
        cc.check(nuts_draws, phones, **settings)


@pytest.mark.parametrize(
    ("ess", "divergences", "verdict"),
    [(399, 40, "pass"), (399, 41, "inconclusive"), (400, 800, "pass")],
)
def test_divergences_withhold_a_pass_only_at_a_low_ess(
    ess, divergences, verdict, nuts_draws, phones
):
    diagnostics = Diagnostics((1.0,) * 4, (ess,) * 4, divergences, None)
    found = assess(nuts_draws, phones.posterior, diagnostics=diagnostics)
    assert found.judgement.verdict == verdict
