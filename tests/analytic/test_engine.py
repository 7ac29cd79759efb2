"""The engine's integrals against a closed form."""

import numpy as np

import conjucheck as cc
from conjucheck.analytic.conjugate.regression import ConjugateRegression, Reduced
from conjucheck.analytic.integrated.engine import IntegratedNormal
from conjucheck.analytic.integrated.scale import ScaleRule
from conjucheck.analytic.integrated.scale_priors import Reference


def test_mixing_over_the_scale_gives_students_t_wherever_the_scale_stands(rng):
    data = Reduced.of(rng.normal(size=(12, 2)), rng.normal(size=12))
    given = ConjugateRegression(data, 10, Reference(), 0, 0)
    rule = ScaleRule(given.sigma_prior, given.log_likelihood)
    joint = IntegratedNormal([cc.Variable(name) for name in "asb"], ["s"], given, rule)
    first, scale, second = joint.marginals
    found = np.vstack([first.eti(), second.eti()])
    np.testing.assert_allclose(found, given.closed_form.eti(), rtol=1e-8)
    means = np.concatenate([first.mean, scale.mean, second.mean])
    np.testing.assert_allclose(joint.draw(20_000, rng).mean(axis=0), means, atol=0.02)
