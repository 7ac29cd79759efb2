"""A family of the user's own, and assert_problem's controls: that family with one slip each."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck.testing import assert_problem


class Waiting(cc.Problem):
    """Exponential waiting times, with a Gamma(2, 1) prior on their rate."""

    def __init__(self, times):
        self.times = np.array(times, dtype=float)
        self.a, self.b = 2 + len(times), 1 + self.times.sum()
        self.posterior = cc.Independent({"rate": stats.gamma(self.a, scale=1 / self.b)})
        self.log_evidence = np.log(np.arange(1, self.a)).sum() - self.a * np.log(self.b)

    dim = 1

    def arguments(self):
        return {"times": self.times}

    def model(self):
        with pm.Model() as model:
            pm.Exponential("y", pm.Gamma("rate", 2, 1), observed=self.times)
        return model

    def log_density(self, x):
        return self.a * x[..., 0] - self.b * np.exp(x[..., 0])

    def gradient(self, x):
        return self.a - self.b * np.exp(x)

    def constrain(self, x):
        return {"rate": np.exp(x[..., 0])}

    def unconstrain(self, values):
        return np.log(values["rate"])[..., None]

    def simulate(self, rng):
        rate = rng.gamma(2, size=1)
        return type(self)(rng.exponential(1 / rate, len(self.times))), rate


TIMES = [0.4, 1.3, 0.2]


def test_the_users_family_conforms_and_works_in_the_jobs(tmp_path):
    problem = Waiting(TIMES)
    assert len(assert_problem(problem)) == 6
    problem.save(tmp_path / "p.json")
    assert cc.load_problem(tmp_path / "p.json") == problem
    assert cc.compare(problem, "slice", seed=1, progress=False).verdict == "pass"
    assert cc.calibrate(problem, "exact", simulations=5, seed=1, jobs=1).verdict == "pass"


class NoJacobian(Waiting):
    def log_density(self, x):
        return super().log_density(x) - x[..., 0]


class WrongGradient(Waiting):
    def gradient(self, x):
        return 1.01 * super().gradient(x)


class WrongModel(Waiting):
    def model(self):
        return Waiting(self.times[:2]).model()


class WrongEvidence(Waiting):
    def __init__(self, times):
        super().__init__(times)
        self.log_evidence += 0.001


class WrongScores(Waiting):
    def __init__(self, times):
        super().__init__(times)
        self.posterior.draw = Waiting(self.times * 1.1).posterior.draw


class WrongMean(Waiting):
    def __init__(self, times):
        super().__init__(times)
        self.posterior.marginals.mean = 1.05 * self.posterior.marginals.mean


class WrongSimulation(Waiting):
    def simulate(self, rng):
        problem, rate = super().simulate(rng)
        return problem, 2 * rate


class Forgetful(Waiting):
    def arguments(self):
        return {"times": self.times.round()}


@pytest.mark.parametrize(
    ("family", "words"),
    [
        (NoJacobian, "log_density:"),
        (WrongGradient, "gradient:"),
        (WrongModel, "model: its log density"),
        (WrongEvidence, "model: log_evidence"),
        (WrongScores, "draws: its own exact draws"),
        (WrongMean, "draws: the mean"),
        (WrongSimulation, "simulate:"),
        (Forgetful, "JSON:"),
    ],
)
def test_each_slip_is_found_in_its_own_part(family, words):
    with pytest.raises(AssertionError, match=words):
        assert_problem(family(TIMES))
