"""NumPyro models and plain functions."""

import math

import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck import cli
from tests.solving.truth import assert_moments, marginal, solved

Y = np.array([28, 8, -3, 7, -1, 1, 18, 12.0])
SE = np.array([15, 10, 16, 11, 9, 11, 10, 18.0])
TAU = 3.597705484098, 3.219958414663


@pytest.fixture(scope="module")
def numpyro():
    return pytest.importorskip("numpyro")


def schools(se, y=None):
    import numpyro
    from numpyro import distributions as dist

    mu, tau = numpyro.sample("mu", dist.Normal(0, 5)), numpyro.sample("tau", dist.HalfCauchy(5))
    with numpyro.plate("school", len(se)):
        theta = numpyro.deterministic("theta", mu + tau * numpyro.sample("z", dist.Normal()))
        numpyro.sample("y", dist.Normal(theta, se), obs=y)


def test_numpyro_is_solved_in_double_precision_and_jax_is_left_alone(numpyro):
    import jax

    with jax.enable_x64(False):
        problem = solved(cc.NumPyroModel(schools, jax.numpy.array(SE), y=jax.numpy.array(Y)))
        assert jax.numpy.zeros(1).dtype == np.float32
    assert_moments(problem, {"tau": TAU})
    assert problem.log_evidence == pytest.approx(-31.311347352293, abs=1e-8)
    with pytest.raises(cc.UnsupportedError, match="Choose from 'numpyro', 'exact'"):
        cc.compare(problem, "pymc")


def test_a_dirichlet_in_numpyro(numpyro):
    def survey(counts):
        theta = numpyro.sample(
            "theta", numpyro.distributions.Dirichlet(np.array([15.0, 15, 10, 10]))
        )
        numpyro.sample("counts", numpyro.distributions.Multinomial(513, theta), obs=counts)

    family = cc.named_problem("phones")
    model = cc.NumPyroModel(survey, family.counts)
    problem = solved(model)
    assert problem.method.startswith("theta is Dirichlet(195, 245, 72, 51).")
    assert problem.log_evidence == pytest.approx(family.log_evidence, abs=1e-8)
    assert cc.check_model(model, family).matches


def test_a_discrete_site_keeps_to_its_support(numpyro):
    def model():
        count = numpyro.sample("count", numpyro.distributions.DiscreteUniform(2, 5))
        numpyro.sample("y", numpyro.distributions.Normal(count, 2), obs=1.0)

    weights = stats.norm.pdf(1, np.arange(2, 6), 2) / 4
    problem = solved(cc.NumPyroModel(model))
    assert problem.log_evidence == pytest.approx(np.log(weights.sum()))
    assert marginal(problem, "count").mean == pytest.approx(
        np.average(np.arange(2, 6), weights=weights)
    )


def test_what_numpyro_cannot_give(numpyro):
    def subsampled():
        mu = numpyro.sample("mu", numpyro.distributions.Normal())
        with numpyro.plate("rows", 8, subsample_size=2) as rows:
            numpyro.sample("y", numpyro.distributions.Normal(mu), obs=Y[rows])

    with pytest.raises(cc.UnsupportedError, match="'rows' takes a subsample"):
        solved(cc.NumPyroModel(subsampled))
    with pytest.raises(cc.InputError, match="fails when it is called: TypeError"):
        solved(cc.NumPyroModel(schools))


@pytest.mark.slow
def test_numpyro_samples_its_own_model_and_its_runs_are_recognised(numpyro):
    import jax

    problem = solved(cc.NumPyroModel(schools, SE, y=Y))
    result = cc.compare(problem, seed=1, target_accept=0.95, progress=False)
    assert (result.verdict, result.run.sampler) == ("pass", "numpyro")
    kernel = numpyro.infer.NUTS(schools, target_accept_prob=0.95)
    mcmc = numpyro.infer.MCMC(kernel, num_warmup=500, num_samples=3000, progress_bar=False)
    with jax.enable_x64(False):
        mcmc.run(jax.random.key(0), SE, y=Y, extra_fields=["potential_energy"])
    assert "are those of this model" in " ".join(cc.check(mcmc, problem).notes)
    other = cc.check(mcmc, cc.NumPyroModel(schools, SE, y=Y + 0.5))
    assert other.judgement.findings[0].kind == "other model"


def schools_by_hand(x):
    mu, tau, z = x[0], x[1], x[2:]
    if tau <= 0:
        return -math.inf
    squares = mu**2 / 25 + z @ z + np.square((Y - mu - tau * z) / SE).sum()
    return -squares / 2 - math.log1p(tau**2 / 25)


def gradient_by_hand(x):
    mu, tau, z = x[0], x[1], x[2:]
    pulls = (Y - mu - tau * z) / SE**2
    return np.r_[pulls.sum() - mu / 25, pulls @ z - 2 * tau / (25 + tau**2), tau * pulls - z]


def by_hand():
    return cc.DensityModel(schools_by_hand, np.ones(10), gradient_by_hand)


@pytest.mark.parametrize("gradient", [None, gradient_by_hand])
def test_a_function_with_a_wall_and_ten_parameters(gradient):
    problem = solved(cc.DensityModel(schools_by_hand, np.ones(10), gradient))
    assert_moments(problem, {"x[1]": TAU})
    assert hasattr(problem, "gradient") == (gradient is not None)


def test_a_box_of_flat_priors_and_blobs():
    def log_density(x):
        is_inside = 0 < x[0] < 1 and -5 < x[1] < 0.5
        return (
            7 * math.log(x[0]) + 3 * math.log(1 - x[0]) - x[1] ** 2 / 2 if is_inside else -math.inf
        ), "blob"

    problem = solved(cc.DensityModel(log_density, [0.5, 0]))
    expected = {"x[0]": stats.beta(8, 4), "x[1]": stats.truncnorm(-5, 0.5)}
    assert_moments(problem, {label: (each.mean(), each.std()) for label, each in expected.items()})


def test_a_function_that_raises_outside_its_support():
    problem = solved(cc.DensityModel(lambda x: 218 * math.log(x[0]) - 112 * x[0], 2.0))
    assert_moments(problem, {"x[0]": (219 / 112, 219**0.5 / 112)})


def test_emcees_run_is_checked_with_its_log_densities():
    import emcee

    def log_density(x):
        return -(x[0] ** 2 + (x[1] - x[0]) ** 4) / 2

    sampler = emcee.EnsembleSampler(16, 2, log_density)
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(np.random.default_rng(0).normal(size=(16, 2)), 2500)
    result = cc.check(sampler, cc.DensityModel(log_density, [0, 0]), discard=200)
    assert (result.verdict, "are those of this model" in " ".join(result.notes)) == ("pass", True)
    other = cc.DensityModel(lambda x: 1.001 * log_density(x), [0, 0])
    assert cc.check(sampler, other, discard=200).judgement.findings[0].kind == "other model"


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (cc.DensityModel(schools_by_hand, -np.ones(10)), "gives -inf at the start"),
        (cc.DensityModel(schools_by_hand, np.ones(4)), "fails at the start: ValueError"),
        (cc.DensityModel(lambda x: -(x**2), [1, 2]), "must give one finite number"),
        (cc.DensityModel(lambda x: 0, [[1, 2]]), "Give one vector"),
        (
            cc.DensityModel(schools_by_hand, np.ones(10), lambda x: -gradient_by_hand(x)),
            "not the gradient",
        ),
        (cc.DensityModel(lambda x: np.float32(-(x @ x)), [1]), "float32"),
        (cc.DensityModel(lambda x: -((x @ x) ** 2), np.ones(5)), "has no gradient"),
    ],
)
def test_bad_functions(model, words):
    with pytest.raises(cc.InputError, match=words):
        solved(model)


@pytest.mark.slow
@pytest.mark.parametrize("gradient", [None, lambda x: -(x**3)])
def test_pymc_samples_a_function(gradient):
    result = cc.compare(
        cc.DensityModel(lambda x: -(x**4).sum() / 4, [0, 0], gradient), seed=1, progress=False
    )
    assert result.verdict == "pass"


@pytest.mark.slow
def test_one_suite_runs_each_language_with_its_own_sampler(numpyro):
    stan = cc.StanModel("parameters { real x; } model { x ~ logistic(0, 1); }")
    found = cc.suite(
        problems={"stan": stan, "numpyro": cc.NumPyroModel(schools, SE, Y)}, seed=1, progress=False
    )
    assert [(run.problem, run.sampler, run.verdict) for run in found.runs] == [
        ("stan", "stanli", "pass"),
        ("numpyro", "numpyro", "pass"),
    ]
    assert "stanli" in str(found)


def test_the_command_imports_the_model_that_it_is_told_to(capsys):
    for name in ("tests.frontends.test_python:by_hand", f"{__file__}:by_hand"):
        assert cli.run(["compare", "--model", name, "--sampler", "exact", "--seed", "1"]) == 0
        assert "x[1]" in capsys.readouterr().out


def test_a_jax_function_in_single_precision_gets_double_and_still_runs_afterward():
    jax = pytest.importorskip("jax")
    centres = np.linspace(0.1, 0.9, 12)

    @jax.jit
    def log_density(x):
        return jax.scipy.stats.logistic.logpdf(x - centres).sum()

    with jax.enable_x64(False):
        before = log_density(np.zeros(12))
        problem = solved(cc.DensityModel(log_density, np.zeros(12)))
        assert log_density(np.zeros(12)) == before
        assert (jax.numpy.ones(12) * centres).dtype == np.float32
    assert_moments(problem, {"x[11]": (0.9, np.pi / 3**0.5)})


def test_a_slip_in_a_function_is_no_wall():
    def log_density(x):
        return -(x[0] ** 2) / 2 if x[0] < 1 else (np.ones(2) + np.ones(3)).sum()

    with pytest.raises(cc.InputError, match=r"The function fails at .* could not be broadcast"):
        solved(cc.DensityModel(log_density, [0]))


def test_a_far_mode_of_a_function():
    model = cc.DensityModel(lambda x: np.logaddexp(-(x[0] ** 2) / 2, -((x[0] - 300) ** 2) / 2), [0])
    assert_moments(solved(model), {"x[0]": (150, np.hypot(150, 1))})


def test_a_numpyro_model_with_its_own_random_numbers(numpyro):
    import jax

    def model():
        numpyro.sample("a", numpyro.distributions.Normal(jax.random.normal(numpyro.prng_key())))

    with pytest.raises(cc.UnsupportedError, match="random key"):
        solved(cc.NumPyroModel(model))


@pytest.mark.slow
def test_an_enumerated_site_is_sampled(numpyro):
    def model():
        z = numpyro.sample(
            "z", numpyro.distributions.Bernoulli(0.3), infer={"enumerate": "parallel"}
        )
        numpyro.sample("x", numpyro.distributions.Normal(z))

    assert cc.compare(cc.NumPyroModel(model), seed=1, progress=False).verdict == "pass"
