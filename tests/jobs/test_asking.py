import math

import mpmath
import numpy as np
import pytest

import conjucheck as cc

SMART = {"smart": ["iPhone", "Android"]}


def test_published_figures(phones):
    answers = cc.ask(phones, groups=SMART, largest=True, weights=True)
    assert answers["P(Android is largest)"].exact == pytest.approx(0.991541476992, abs=1e-11)
    assert answers["smart: mean"].exact == pytest.approx(0.7815275311, abs=1e-10)
    assert answers["smart: 95% ETI high"].exact == pytest.approx(0.8146597, abs=1e-7)
    assert answers["weight of the prior"].exact == pytest.approx(50 / 563)
    poll = cc.ask(cc.named_problem("poll-1988"), difference=("Bush", "Dukakis"))
    assert poll["Bush - Dukakis: sd"].exact == pytest.approx(0.0248, abs=5e-5)


def test_thresholds_predictions_and_bayes_factors_by_derivation():
    problem = cc.DirichletMultinomial({"a": 3, "b": 1})
    answers = cc.ask(
        problem,
        exceeds=("a", 0.3),
        predict=[2, 0],
        against_shares=[0.5, 0.5],
        against_prior=2,
        prior_sizes=[4],
    )
    above = float(mpmath.betainc(4, 2, 0.3, 1, regularized=True))
    # Under a flat prior every split of four answers has probability 1/5; under Beta(2, 2), 8/35.
    factors = [0.8, math.log(0.8), 7 / 8, math.log(7 / 8)]
    expected = [above, 4 / 6 * 5 / 7, *factors, 5 / 8]
    np.testing.assert_allclose([answer.exact for answer in answers][:7], expected, rtol=1e-12)


def test_a_missing_moment_is_said_and_not_estimated(rng):
    problem = cc.DirichletMultinomial({"a": 3, "b": 0})
    mean, _, low, _ = cc.ask(problem, rng.dirichlet([4, 1], (4, 500)), ratio=("a", "b"))
    assert (mean.exact, math.isnan(mean.sampled)) == (math.inf, True)
    assert "no mean" in mean.note
    assert low.sampled == pytest.approx(low.exact, abs=5 * low.mcse)


def test_estimates_lie_within_their_errors_only_for_right_draws(nuts_draws, phones, rng):
    def errors(draws):
        answers = cc.ask(
            phones,
            draws,
            groups=SMART,
            largest=True,
            exceeds=[("Android", "iPhone"), ("smart", 0.8)],
            difference=("smart", "Other"),
            ratio=("iPhone", "Windows"),
            predict=50,
        )
        return np.array([(a.sampled - a.exact) / a.mcse for a in answers if a.mcse > 0])

    right = errors(nuts_draws)
    assert len(right) == 24
    assert np.abs(right).max() < 4
    assert np.sqrt(np.mean(right**2)) > 0.3
    assert np.abs(errors(rng.dirichlet([181, 231, 63, 42], (4, 1000)))).max() > 10


@pytest.mark.parametrize(
    "question",
    [
        {"exceeds": ("Nokia", "iPhone")},
        {"exceeds": ("iPhone", 30)},
        {"difference": ["iPhone"]},
        {"groups": {"Other": ["iPhone", "Android"]}},
        {"predict": 2.5},
    ],
)
def test_bad_questions_are_refused(question, phones):
    with pytest.raises(cc.InputError):
        cc.ask(phones, **question)
