"""A family of the user's own, and assert_problem's controls: that family with one slip each."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck.core import faults
from conjucheck.core.abilities import Overview, StanModel
from conjucheck.core.questions import Question
from conjucheck.testing import assert_problem
from conjucheck.testing.conformance import stan

needs_stanli = pytest.mark.skipif(not find_spec("stanli"), reason="stanli is not installed")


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


PROGRAM = """
data { int N; vector[N] times; real shape; }
parameters { real<lower=0> rate; }
model { rate ~ gamma(shape, 1); times ~ exponential(rate); }
"""
# Its parameter is not the problem's variable, so it can only be sampled.
RESCALED = """
data { int N; vector[N] times; real shape; }
parameters { real<lower=0> tenths; }
transformed parameters { real rate = tenths / 10; }
model { tenths ~ gamma(shape, 0.1); times ~ exponential(rate); }
"""
LOCAL = """
data { int N; vector[N] times; real shape; }
parameters { real<lower=0> tenths; }
model { real rate = tenths / 10; tenths ~ gamma(shape, 0.1); times ~ exponential(rate); }
"""


def gamma(shape, rate, name="rate"):
    return cc.Independent({name: stats.gamma(shape, scale=1 / rate)})


class Able(Waiting):
    """The same family with every other ability. Its prior is Gamma(prior, 1)."""

    program = PROGRAM

    def __init__(self, times, prior=2):
        self.times = np.array(times, dtype=float)
        self.prior = prior
        self.a = prior + len(times)
        self.b = 1 + self.times.sum()
        self.posterior = gamma(self.a, self.b)
        self.prior_marginals = gamma(prior, 1).marginals

    def arguments(self):
        return {"times": self.times, "prior": self.prior}

    def model(self):
        with pm.Model() as model:
            pm.Exponential("y", pm.Gamma("rate", self.prior, 1), observed=self.times)
        return model

    def stan_model(self):
        data = {"N": len(self.times), "times": self.times, "shape": self.prior}
        return StanModel(self.program, data)

    def with_prior(self, prior):
        return self.changed(prior=prior)

    def faults(self, values=None):
        twice = self.changed(times=np.tile(self.times, 2))
        yield faults.DATA_COUNTED_TWICE.implying("", twice.posterior, wrong=lambda: twice)
        yield faults.JACOBIAN_DROPPED.implying("", gamma(self.a - 1, self.b))
        yield cc.Fault("halved", "", lambda fit: fit() / 2, posterior=gamma(self.a, 2 * self.b))

    def missed_regions(self, values):
        mass = stats.gamma.cdf(values.min() * self.b, self.a)
        yield faults.MissedRegion(
            "low", "Low rates were missed.", mass, lambda v: (v, self.posterior)
        )

    def questions(self, asked, ci_prob):
        yield Question("the mean wait", self.b / (self.a - 1), lambda values: 1 / values[..., 0])

    def data(self):
        return {"times": self.times, "prior": np.array(self.prior)}

    def facts(self):
        return {"total": self.times.sum(keepdims=True)}

    def design(self):
        return {"size": len(self.times)}

    def overview(self):
        return Overview("waiting times", figures={"shape": ("shape", np.array([self.a]))})


def able(**members):
    """Return a problem of a family that differs from Able in just these members."""
    return type("Slipped", (Able,), members)(TIMES)


def stating(prior):
    def build(self, *args, **kwargs):
        Able.__init__(self, *args, **kwargs)
        self.prior_marginals = prior.marginals

    return {"__init__": build}


def returning(method, value):
    return {method: lambda self, *args: value}


def with_fault(fault, **changes):
    return returning("faults", [replace(fault, **changes)])


def test_every_ability_is_tried():
    assert [part for part in assert_problem(Able(TIMES)) if part != "stan_model"] == [
        *("draws", "model", "log_density", "gradient", "simulate", "prior_marginals"),
        *("with_prior", "faults", "missed_regions", "questions"),
        *("data", "facts", "design", "overview", "JSON"),
    ]


def no_model(problem):
    raise cc.UnsupportedError("It has no model.")


NO_MODEL = {"model": no_model}
TWICE, DROPPED, HALVED = Able(TIMES).faults()
SLIPS = {
    "stan_model: .* never mentions 'rate'": {"program": PROGRAM.replace("rate", "x") + "// rate"},
    "stan_model: .* never mentions 'times'": {"program": PROGRAM.replace("times", "y")},
    "prior_marginals: draws of rate": stating(gamma(2.4, 1)),
    "prior_marginals: they have 2 columns": stating(gamma([2, 2], 1)),
    "prior_marginals: draws of rate from": stating(gamma(2.4, 1)) | NO_MODEL,
    "with_prior: the priors 2 and 3": {"with_prior": lambda self, prior: self},
    "with_prior: under its own": {"with_prior": lambda self, prior: Able(TIMES[:2], prior)},
    "faults: .* other variables": with_fault(TWICE, posterior=gamma(8, 4.8, "pace")),
    "faults: .* is the true one": with_fault(TWICE, posterior=gamma(5, 2.9), build=None),
    "faults: what 'data-counted-twice' runs": with_fault(TWICE, posterior=gamma(8.01, 4.8)),
    "faults: what 'jacobian-dropped' runs": with_fault(DROPPED, posterior=gamma(6, 2.9)),
    "faults: what 'halved' runs": with_fault(HALVED, posterior=gamma(5, 5.4)),
    "faults: 'halved' builds the shape": with_fault(HALVED, build=lambda fit: fit()[..., 0]),
    "missed_regions:": returning("missed_regions", [faults.MissedRegion("", "", 0.01, None)]),
    "questions: the mean wait": returning(
        "questions", [Question("the mean wait", 2.9 / 5, lambda values: 1 / values[..., 0])]
    ),
    "data: 'times' is a list": returning("data", {"times": TIMES}),
    "data: the observations": {"data": lambda self: dict(reversed(Able.data(self).items()))},
    "facts: 'time' must": returning("facts", {"time": np.array(TIMES)}),
    "design: it changes": {"design": Able.arguments},
    "overview: it is a str": returning("overview", "waiting times"),
    "overview: 'time' must": returning("overview", Overview("", "", {"time": ("", np.ones(3))})),
}


@pytest.mark.parametrize("words", SLIPS)
def test_a_slip_in_each_further_ability_is_found_in_its_own_part(words):
    with pytest.raises(AssertionError, match=words):
        assert_problem(able(**SLIPS[words]))


@needs_stanli
@pytest.mark.parametrize("program", [PROGRAM, RESCALED], ids=["by density", "by sampling"])
def test_a_right_stan_program_counts_as_tested(program):
    assert "stan_model" in assert_problem(able(program=program))


@needs_stanli
@pytest.mark.parametrize(
    ("program", "words"),
    [
        (PROGRAM.replace("shape, 1)", "shape, 1.01)"), "its log density differs"),
        (PROGRAM.replace("lower=0", "lower=1"), "Stan's draws do not pass"),
        (RESCALED.replace("0.1)", "0.13)"), "Stan's draws do not pass"),
        (LOCAL, "have no 'rate'"),
        ("N times shape rate", "Stan cannot load"),
        (f"{PROGRAM} unsupported", "Stan cannot load"),
    ],
    ids=[
        "prior",
        "support",
        "prior of a rescaled parameter",
        "a local variable",
        "syntax",
        "a word of stanli's",
    ],
)
def test_a_wrong_stan_program_fails(program, words):
    with pytest.raises(AssertionError, match=f"stan_model: .*{words}"):
        assert_problem(able(program=program))


def test_a_fault_that_cannot_be_run_is_not_claimed():
    unrunnable = with_fault(TWICE, posterior=gamma(50, 1), build=None)
    assert "faults" not in assert_problem(able(**unrunnable))


def test_what_cannot_be_decided_is_not_claimed(monkeypatch):
    monkeypatch.setattr(stan, "find_spec", lambda name: None)
    unanswered = returning("questions", [Question("the evidence", 1.0)])
    tested = assert_problem(able(**NO_MODEL, **unanswered))
    assert "prior_marginals" in tested  # by simulation
    assert not {"model", "stan_model", "faults", "questions"} & set(tested)
