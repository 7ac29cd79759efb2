import pickle

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import conjucheck as cc
from conjucheck.families.dirichlet.posterior import DirichletPosterior
from conjucheck.families.registry import PROBLEMS


def test_the_posterior_adds_counts_and_prior_by_label():
    problem = cc.DirichletMultinomial({"a": 5_000_000_000, "b": 0}, {"b": 2, "a": 0.5})
    assert problem.posterior.alpha.tolist() == [5_000_000_000.5, 2]
    assert pickle.loads(pickle.dumps(problem)) == problem


def test_the_log_density_is_the_dirichlets_times_the_jacobian(phones, rng):
    x = rng.normal(size=(5, 3))
    theta = phones.to_simplex(x)
    steps = [phones.to_simplex(x + h) - phones.to_simplex(x - h) for h in 1e-6 * np.eye(3)]
    jacobian = np.linalg.det(np.stack(steps, axis=1)[:, :, :3] / 2e-6)
    expected = stats.dirichlet([195, 245, 72, 51]).logpdf(theta.T) + np.log(np.abs(jacobian))
    assert np.ptp(phones.log_density(x) - expected) < 1e-6


def test_the_gradient_is_the_log_densitys(phones):
    def density(*x):
        total = mpmath.log(1 + sum(map(mpmath.exp, x)))
        return 195 * x[0] + 245 * x[1] + 72 * x[2] - 563 * total

    point = (0.3, -1.2, 2.0)
    expected = [
        float(mpmath.diff(density, point, order)) for order in np.eye(3, dtype=int).tolist()
    ]
    np.testing.assert_allclose(phones.gradient(point), expected, rtol=1e-12)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.floats(-300, 300), min_size=2, max_size=2))
def test_the_maps_are_inverse(x):
    problem = cc.named_problem("tiny")
    np.testing.assert_allclose(problem.from_simplex(problem.to_simplex(x)), x, atol=1e-9)


def test_interpolated_scores_match_the_beta_cdf(rng):
    alpha = np.array([0.05, 1, 3, 40])
    draws = rng.dirichlet(alpha, (4, 1000))
    scores = DirichletPosterior(alpha, tuple("abcd")).scores(draws)
    expected = special.ndtri(stats.beta(alpha, alpha.sum() - alpha).cdf(draws))
    error = np.moveaxis(scores.marginal, 0, 2) - expected
    assert np.abs(error).max() < 5e-3
    assert np.abs(error.mean(axis=(0, 1))).max() < 3e-4
    second = stats.beta(1, 43).cdf(draws[..., 1] / draws[..., 1:].sum(axis=-1))
    np.testing.assert_allclose(scores.joint[1], special.ndtri(second), atol=5e-3)


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_exact_sampler_passes_every_named_problem(name):
    assert cc.compare(cc.named_problem(name), "exact", seed=1).verdict == "pass"
