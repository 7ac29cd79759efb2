from functools import partial

import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from benchmarks import chains, faults, kernels
from conjucheck.testing import assert_draws, assert_invariant, assert_sampler
from tests import samplers_under_test as mine


def counted(sampler):
    def run(problem, **settings):
        run.calls.append((settings["draws"], settings["seed"]))
        return sampler(problem, **settings)

    run.calls = []
    return run


def test_assert_draws_raises_the_report_for_anything_but_a_pass(nuts_draws, phones):
    assert assert_draws(nuts_draws, phones).verdict == "pass"
    for draws in (nuts_draws[..., ::-1], nuts_draws[:, :5]):
        with pytest.raises(AssertionError) as raised:
            assert_draws(draws, phones)
        assert str(raised.value) == str(cc.check(draws, phones))


def test_a_right_sampler_costs_one_run(phones):
    sampler = counted(mine.right)
    assert_sampler(sampler, phones, seed=1)
    assert len(sampler.calls) == 1


def test_one_unlucky_run_is_forgiven(phones):
    def unlucky(problem, **settings):
        return (mine.narrow if settings["draws"] == 1000 else mine.right)(problem, **settings)

    assert assert_sampler(unlucky, phones, seed=1).draws.shape == (4, 2000, 4)


@pytest.mark.parametrize("ratio", [0.95, 1.05])
def test_an_sd_off_by_a_twentieth_fails_even_when_sticky(ratio, phones):
    def sticky(problem, *, draws, chains, seed):
        scores = imitate(np.random.default_rng(seed), (chains, draws, 3), time=4)
        return faults.assemble(scores, faults.with_sd(ratio))

    imitate, sampler = chains.sticky, counted(sticky)
    with pytest.raises(AssertionError, match=r"(?s)are wrong \(seed=7\).*FAIL"):
        assert_sampler(sampler, phones, seed=7)
    sizes, seeds = zip(*sampler.calls, strict=True)
    assert sizes[:3] == (1000, 2000, 4000)
    assert len(set(seeds)) == len(seeds)


def test_a_spent_budget_is_no_pass(phones):
    with pytest.raises(AssertionError, match="budget was spent"):
        assert_sampler("exact", phones, seed=1, draws=10, max_runs=2)


def test_two_clear_fails_are_not_answered_with_more_draws(phones):
    with pytest.raises(AssertionError, match=r"^The draws are wrong"):
        assert_sampler(mine.narrow, phones, seed=1, max_runs=2)


def judge_kernel(name):
    problem, added, step, steps, moved = (kernels.RIGHT | kernels.WRONG)[name]
    kernel = kernels.metropolis(problem.posterior.alpha + added, step, moved)
    return assert_invariant(kernel, problem, unconstrained=True, batched=True, steps=steps, seed=1)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("the manual's kernel, Jacobian dropped", "are wrong"),
        ("500,500,2,1 with steps of 0.05, Jacobian dropped", "hardly moves"),
        ("one log ratio never updated", "hardly moves in the direction of (Windows|Other)"),
    ],
)
def test_a_wrong_kernel_is_not_accepted_for_moving_slowly(name, words):
    with pytest.raises(AssertionError, match=words):
        judge_kernel(name)


def test_a_kernel_that_never_updates_two_shares_is_not_accepted(phones):
    def half(theta, rng):
        theta[:2] = theta[:2].sum() * rng.dirichlet(phones.posterior.alpha[:2])
        return theta

    with pytest.raises(AssertionError, match="hardly moves"):
        assert_invariant(half, phones, seed=1, steps=1)


def test_the_bounds_allow_for_the_starts_that_are_not_yet_forgotten(phones):
    def lazy(theta, rng):
        return rng.dirichlet(phones.posterior.alpha) if rng.random() < 0.6 else theta

    result = assert_invariant(lazy, phones, seed=1, steps=1, starts=30_000)
    of_the_ends = cc.check(result.draws, phones).judgement.rules_out
    assert result.judgement.rules_out.mean == pytest.approx(of_the_ends.mean / 0.6, rel=0.05)


def metropolis(log_density):
    def kernel(x, rng):
        proposal = x + rng.normal(size=x.shape)
        return proposal if np.log(rng.random()) < log_density(proposal) - log_density(x) else x

    return kernel


def test_a_kernel_without_the_jacobian_is_not_invariant():
    problem = cc.named_problem("tiny")
    settings = {"unconstrained": True, "seed": 1, "starts": 1000, "steps": 5}

    def without_jacobian(x):
        return problem.log_density(x) - np.log(problem.to_simplex(x)).sum()

    assert assert_invariant(metropolis(problem.log_density), problem, **settings).verdict == "pass"
    with pytest.raises(AssertionError, match="are wrong"):
        assert_invariant(metropolis(without_jacobian), problem, **settings)


def test_a_kernel_on_the_simplex_may_work_in_place(phones):
    def gibbs(theta, rng):
        i, j = rng.choice(4, 2, replace=False)
        theta[[i, j]] = theta[[i, j]].sum() * rng.dirichlet(phones.posterior.alpha[[i, j]])
        return theta

    assert assert_invariant(gibbs, phones, seed=1, steps=2).verdict == "pass"


@pytest.mark.parametrize(("step", "words"), [(0, "never moves"), (1e-4, "hardly moves")])
def test_a_kernel_that_stays_put_is_reported(step, words, phones):
    with pytest.raises(AssertionError, match=f"{words}.*seed=3"):
        assert_invariant(lambda x, rng: x + step, phones, unconstrained=True, seed=3, starts=500)


def test_a_kernel_that_returns_more_than_the_point_is_refused(phones):
    with pytest.raises(cc.InputError, match="only the next point"):
        assert_invariant(lambda x, rng: (x, True), phones)


def test_a_kernels_end_points_are_not_taken_for_particles():
    def kernel(bits, rng, heads=0.5):
        return 1.0 * (rng.random(bits.shape) < heads)

    coin, settings = {"k": stats.bernoulli(0.5)}, {"batched": True, "steps": 1, "seed": 1}
    assert_invariant(kernel, coin, **settings)
    with pytest.raises(AssertionError, match="are wrong"):
        assert_invariant(partial(kernel, heads=0.56), coin, max_runs=1, **settings)
