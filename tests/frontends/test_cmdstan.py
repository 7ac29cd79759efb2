"""stanli against CmdStan itself. .ci/stan runs this, with CmdStan and its compiler at hand."""

import os

import numpy as np
import pytest

import conjucheck as cc
from conjucheck.core.variables import split
from conjucheck.frontends.registry import density_of
from conjucheck.sampling.stan_runs import _compiled

pytestmark = pytest.mark.skipif("CMDSTAN" not in os.environ, reason="needs CmdStan")
PROGRAM = """
data { vector[4] y; }
parameters {
  real<lower=0> top; real<lower=0, upper=top> scale; array[2] vector[2] effects;
}
model {
  top ~ gamma(9, 3);
  for (at in 1:2) effects[at] ~ normal(at, [1, 2]);
  y ~ normal(append_row(effects[1], effects[2]), scale);
}
"""
MODEL = cc.StanModel(PROGRAM, {"y": [0.3, -1.2, 2.5, 4.0]})


def test_the_density_and_its_gradient_are_cmdstans():
    density, compiled = density_of(MODEL), _compiled(PROGRAM)
    x = np.random.default_rng(0).normal(size=(5, 6))
    for columns, ours, slopes in zip(density.constrain(x), *density.with_gradient(x), strict=True):
        theirs = compiled.log_prob(split(columns, density.variables), MODEL.data, sig_figs=17)
        np.testing.assert_allclose(theirs.to_numpy()[0], [ours, *slopes], rtol=1e-11)


def test_cmdstan_runs_the_model_and_its_files_are_recognised(tmp_path):
    problem = cc.solve(MODEL)
    assert cc.compare(problem, "stan", seed=1, draws=100, progress=False).run.sampler == "stan"
    _compiled(PROGRAM).sample(MODEL.data, output_dir=tmp_path, seed=1, show_progress=False)
    notes = cc.check(sorted(tmp_path.glob("*.csv")), problem).notes
    assert "are those of this model and these data" in " ".join(notes)
