"""Correct draws that are no ordinary chain. Each kind has a control that must fail."""

import numpy as np
import pytest
from scipy import special, stats

import conjucheck as cc
from benchmarks import chains, particles
from benchmarks.weights import KINDS

NORMAL = {"x": stats.norm()}


@pytest.mark.parametrize("name", KINDS)
def test_correct_draws_do_not_fail(name, rng):
    assert "fail" not in [KINDS[name].assess(rng)[0].judgement.verdict for _ in range(6)]


@pytest.mark.parametrize(
    "name",
    [
        "Importance sampling from a Laplace approximation *",
        "Rising and falling step sizes, ESS 400 *",
        "Resampled, 1 decimal, ESS 600",
        "Nested sampling, resampled *",
        "Antithetic halves *",
        "Quasi-random points, cut into chains *",
    ],
)
def test_draws_that_are_twice_too_wide_fail(name, rng):
    assert KINDS[name].assess(rng, sd=2)[0].judgement.verdict == "fail"


def test_step_sizes_are_not_taken_for_nested_sampling(rng):
    for time in (1, 10, 60):
        scores, logs = particles.step_sizes(rng, 1, time)
        assert "nested" not in str(cc.check(scores, NORMAL, log_weights=logs).notes)
    scores, logs = particles.nested(rng, 1, 300)
    assert "nested" in str(cc.check(scores, NORMAL, log_weights=logs).notes)


def test_an_error_that_kin_could_share_is_inconclusive_and_says_so(rng):
    draws = rng.normal(size=4000)
    draws += 0.08 - draws.mean()  # 5 standard errors of independent draws
    assert cc.check(draws[None], NORMAL).verdict == "fail"
    draws[3000:3040] = draws[rng.choice(2000, 40)]
    judgement = cc.check(draws[None], NORMAL).judgement
    assert judgement.verdict == "inconclusive"
    assert "sd too high" in judgement.doubts[0]
    assert "recur out of sequence" in judgement.doubts[0]
    assert cc.check(draws[None] + 0.2, NORMAL).verdict == "fail"


def test_smooth_errors_of_a_discrete_variable_are_not_taken_for_copies(rng):
    exact = {"k": stats.poisson(5)}
    for size in (1, 4000), (4, 1000):
        assert cc.check(rng.poisson(5, size), exact).verdict == "pass"
        assert cc.check(rng.poisson(5.5, size), exact).verdict == "fail"


def test_one_chain_of_bits_could_be_particles(rng):
    exact, bits = {"k": stats.bernoulli(0.5)}, rng.random(4000) < 0.56
    assert "told from ties" in cc.check(bits[None], exact).judgement.doubts[0]
    assert cc.check(bits.reshape(4, -1), exact).verdict == "fail"
    assert cc.check((rng.random(4000) < 0.75)[None], exact).verdict == "fail"


def test_blocks_of_a_sobol_sequence_pass_but_one_block_four_times_fails(rng):
    draws = special.ndtri(stats.qmc.Sobol(1, rng=rng).random(4096)).reshape(4, 1024)
    assert cc.check(draws, NORMAL).verdict == "pass"
    assert cc.check(draws[[0, 0, 0, 0]], NORMAL).judgement.findings[0].kind == "repeated chain"


def test_antithetic_draws_bound_an_sd_as_half_as_many_do(rng):
    half = rng.normal(size=(4, 500))
    _, sd = cc.check(np.hstack([half, -half]), NORMAL).errors
    assert (sd.high - sd.low) / 2 == pytest.approx(3.29 / np.sqrt(2 * 2000), rel=0.25)


@pytest.mark.parametrize(
    ("draw", "exact"),
    [
        (lambda rng: rng.integers(1, 6, (1, 4000)), stats.randint(1, 7)),
        (lambda rng: np.minimum(rng.poisson(5, (4, 1000)), 7), stats.poisson(5)),
        (lambda rng: rng.poisson(4, (4, 1000)) * (rng.random((4, 1000)) > 0.1), stats.poisson(4)),
        (lambda rng: np.maximum(rng.integers(-3, 10, (4, 1000)), 0), stats.randint(0, 10)),
    ],
    ids=["a die without a 6", "clipped", "extra zeros", "one loaded category"],
)
def test_one_wrong_value_is_not_taken_for_copies(draw, exact, rng):
    assert cc.check(draw(rng), {"k": exact}).verdict == "fail"


def test_resampled_counts_beside_a_variable_that_was_drawn_afresh(rng):
    exact = {"k": stats.poisson(5), "x": stats.norm()}
    for _ in range(10):
        draws = {"k": rng.choice(rng.poisson(5, 300), (1, 4000)), "x": rng.normal(size=(1, 4000))}
        assert cc.check(draws, exact).verdict != "fail"
    assert cc.check(draws | {"k": rng.poisson(5.3, (1, 4000))}, exact).verdict == "fail"


@pytest.mark.parametrize("size", [(1, 20_000), (4000, 1)])
def test_gaps_between_heavy_draws_are_no_unvisited_region(size, rng):
    for _ in range(8):
        x = rng.uniform(-8, 8, size)
        assert cc.check({"x": x}, NORMAL, log_weights=-(x**2) / 2).verdict == "pass"
    logs = np.where(np.abs(x) < 0.2, -np.inf, -(x**2) / 2)
    assert cc.check({"x": x}, NORMAL, log_weights=logs).verdict == "fail"


def test_weighted_blocks_of_a_sobol_sequence(rng):
    x = 1.5 * special.ndtri(stats.qmc.Sobol(1, rng=rng).random(4096)).reshape(4, 1024)
    logs = (x / 1.5) ** 2 / 2 - x**2 / 2
    assert cc.check(x, NORMAL, log_weights=logs).verdict == "pass"
    assert cc.check(x, NORMAL, log_weights=2 * logs).verdict == "fail"


@pytest.mark.parametrize("digits", [3, 4])
def test_a_rounded_metropolis_chain_is_not_taken_for_particles(digits, rng):
    for _ in range(5):
        walk = chains.random_walk(rng, (4, 1000), lambda x: -x * x / 2, rng.normal(size=4), 2.4)
        assert cc.check(chains.to_digits(1.25 * walk, digits), NORMAL).verdict == "fail"


def test_several_runs_of_nested_sampling_in_one_chain(rng):
    runs = [particles.nested(rng, 2, 200) for _ in range(4)]
    scores, logs = (np.hstack(parts) for parts in zip(*runs, strict=True))
    assert cc.check(scores, {"x": stats.norm([0, 0])}, log_weights=logs).verdict == "pass"
