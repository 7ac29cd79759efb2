"""What holds for any problem, on one of each kind."""

import copy
import json
import pickle
from importlib.util import find_spec

import jax
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import conjucheck as cc
from conjucheck import cli
from conjucheck.core.abilities import HasGradient
from conjucheck.families.registry import ALL_PROBLEMS, DEFAULT_PROBLEMS, PROBLEMS
from conjucheck.jobs.problems import as_problem
from conjucheck.testing import assert_invariant, assert_problem

MAPPING = as_problem(
    {
        "P": stats.norm([[0, 1, 2], [3, 4, 5]], 2),
        "x": stats.multivariate_t([1, 2], [[1, 0.5], [0.5, 1]], 6),
        "k": stats.poisson(3),
        "die": stats.rv_discrete(values=([1, 2, 6], [0.2, 0.3, 0.5])),
        "p": cc.Dirichlet({"a": 2, "b": 3, "c": 4}),
        "m": stats.Mixture([stats.Normal(mu=-1), stats.Normal(mu=1)]),
    }
)
WITH_MODELS = {name: cc.named_problem(name) for name in ("phones", "two-polls", "births")}
HARD = {
    name: cc.named_problem(name)
    for name in (
        "midges",
        "cement",
        "eight-schools",
        "eight-schools-centred",
        "two-modes",
        "wall",
        "covariance",
    )
}
EACH = {
    "two-polls": WITH_MODELS["two-polls"],
    "mapping": MAPPING,
    "coal": cc.named_problem("coal"),
    "covariance": HARD["covariance"],
}
SCALES = [
    stats.halfnorm(scale=2),
    stats.halfcauchy(scale=2),
    stats.expon(scale=2),
    stats.gamma(2),
    stats.invgamma(3),
    stats.lognorm(0.7),
    stats.uniform(0.5, 3),
]
EVERY = {name: cc.named_problem(name) for name in PROBLEMS}
for scale in SCALES:
    EVERY[f"regression-{scale.dist.name}"] = cc.LinearRegression(
        [[1, 0], [1, 1], [1, 3]], [1, 2.5, 3], {"beta": stats.norm(0, 5), "sigma": scale}
    )
    for centred in (False, True):
        EVERY[f"hierarchy-{scale.dist.name}-{centred}"] = cc.HierarchicalNormal(
            [1, 2, 5], 1, {"mu": stats.norm(0, 5), "tau": scale}, centred
        )


def each(problems):
    return pytest.mark.parametrize("problem", problems.values(), ids=problems)


@pytest.mark.parametrize("name", ALL_PROBLEMS)
def test_every_named_problem_conforms_in_every_part(name):
    problem = cc.named_problem(name)
    parts = {"draws", "model", "log_density", "gradient", "simulate", "JSON"}
    parts |= {"prior_marginals", "faults", "data", "overview"}
    optional = ("with_prior", "missed_regions", "questions", "facts", "design")
    parts |= {method for method in optional if hasattr(problem, method)}
    if find_spec("stanli"):
        parts.add("stan_model")
    # A non-centred model has other free variables. test_hard_families.py compares it, and
    # test_faults.py its faults.
    view = {"log_density", "gradient"}
    lacking = {"eight-schools": {"model", "faults"}, "coal": view, "no-change": view}
    assert set(assert_problem(problem)) == parts - lacking.get(name, set())


def test_mappings_conform():
    assert assert_problem(MAPPING) == ("draws", "overview", "JSON")
    for law in (stats.beta(2, 3), stats.weibull_max(2), stats.dirichlet([1, 2, 3])):
        tested = assert_problem({"x": law})
        assert tested == ("draws", "log_density", "gradient", "overview", "JSON")


def test_the_default_problems_stay_single_dirichlets():
    assert all(isinstance(cc.named_problem(n).posterior, cc.Dirichlet) for n in DEFAULT_PROBLEMS)
    assert (len(DEFAULT_PROBLEMS), len(ALL_PROBLEMS)) == (13, 25)


@each(WITH_MODELS | HARD)
def test_the_unconstrained_view_traces_under_jax(problem, rng):
    points = problem.unconstrained_draws(3, rng)
    with jax.enable_x64(True):
        gradients = jax.jit(jax.vmap(jax.grad(problem.log_density)))(points)
        named = jax.jit(problem.constrain)(points)
    np.testing.assert_allclose(gradients, problem.gradient(points), rtol=1e-9)
    np.testing.assert_allclose(
        problem.unconstrain({k: np.array(v) for k, v in named.items()}), points
    )


@each({name: problem for name, problem in EVERY.items() if isinstance(problem, HasGradient)})
def test_the_gradient_traces_under_jax(problem, rng):
    def both(x):
        return problem.gradient(x), jax.grad(problem.log_density)(x)

    points = problem.unconstrained_draws(3, rng)
    with jax.enable_x64(True):
        traced, derived = map(np.array, jax.jit(jax.vmap(both))(points))
    rounding = 1e-9 * np.abs(derived).max() + 1e-15 * getattr(problem, "magnitude", 0)
    np.testing.assert_allclose(traced, derived, rtol=1e-7, atol=rounding)
    np.testing.assert_allclose(traced, problem.gradient(points), rtol=1e-7, atol=rounding)


def arrays_in(value):
    if isinstance(value, dict):
        return [array for item in value.values() for array in arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []


@each(EVERY)
def test_a_problem_and_its_copies_are_equal_and_read_only(problem):
    assert not any(array.flags.writeable for array in arrays_in(problem.arguments()))
    for same in (problem, copy.deepcopy(problem), pickle.loads(pickle.dumps(problem))):
        assert (same, same.posterior.variables) == (problem, problem.posterior.variables)
        assert not any(array.flags.writeable for array in arrays_in(vars(same)))


def test_mappings_are_equal_only_if_their_distributions_are():
    def same(first, second):
        return as_problem({"x": first}) == as_problem({"x": second})

    flat, peaked = (stats.rv_histogram((bins, [0, 1, 2, 3]))() for bins in ([1, 1, 1], [1, 5, 1]))
    assert same(flat, flat)
    assert not same(flat, peaked)
    assert same(stats.truncnorm(0, np.inf), stats.truncnorm(0, b=np.inf))
    assert not same(stats.truncnorm(-np.inf, np.inf), stats.truncnorm(-np.inf, 9))
    assert not same(stats.norm(np.float64(1)), stats.norm([1, 1]))
    assert not same(stats.norm(pd.Series([1, 2])), stats.norm(pd.Series([1, 2, 3])))


def test_a_copied_mapping_keeps_its_distributions():
    for again in (pickle.loads(pickle.dumps(MAPPING)), copy.deepcopy(MAPPING)):
        assert again == MAPPING
        np.testing.assert_equal(again.posterior.draw(3, 1), MAPPING.posterior.draw(3, 1))


@each(WITH_MODELS)
def test_a_batched_kernel(problem):
    def kernel(x, rng, power=1):
        assert x.shape[1:] == (problem.dim,)
        proposal = x + 0.08 * rng.normal(size=x.shape)
        gain = power * (problem.log_density(proposal) - problem.log_density(x))
        return np.where((np.log(rng.random(len(x))) < gain)[:, None], proposal, x)

    settings = {"unconstrained": True, "batched": True, "steps": 60, "seed": 1}
    assert_invariant(kernel, problem, **settings)
    with pytest.raises(AssertionError, match="are wrong"):
        assert_invariant(lambda x, rng: kernel(x, rng, 1.3), problem, **settings)


@each(EACH)
def test_problem_files_saved_runs_pages_and_baselines(problem, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    problem.save("p.json")
    assert cc.load_problem("p.json") == problem
    run = "--problem p.json --sampler exact --seed 1 --draws 300"
    for command in (
        f"compare {run} --save run.nc --output made.json",
        "check run.nc --output read.json --html check.html",
        "exact --problem p.json --output exact.json --html exact.html",
        f"suite {run} --jobs 1 --output baseline.json",
        "suite --baseline baseline.json --jobs 1 --seed 2",
    ):
        assert cli.run(command.split()) == 0, capsys.readouterr()
    made, read, exact = (
        json.loads((tmp_path / f"{n}.json").read_text()) for n in ("made", "read", "exact")
    )
    assert (read["rows"], read["problem"]) == (made["rows"], problem.to_dict())
    assert len(exact["variables"]) == sum(np.prod(v.shape) for v in problem.posterior.variables)
    with xr.open_datatree("run.nc") as tree:
        assert set(tree.posterior.data_vars) == {v.name for v in problem.posterior.variables}


def test_the_exact_document_lists_entries_in_c_order():
    document = cc.exact(EACH["two-polls"]).to_dict()
    entry = document["variables"][3]
    assert (entry["variable"], entry["index"], "categories" in document) == (
        "theta",
        ["after", "Bush"],
        False,
    )
    assert entry["mean"] == pytest.approx(289 / 642)


@each(
    {
        name: cc.named_problem(name)
        for name in ("two-polls", "births", "eight-schools", "covariance", "coal")
    }
)
def test_calibration(problem):
    result = cc.calibrate(problem, "exact", simulations=12, draws=200, seed=1, jobs=1)
    variable = problem.posterior.variables[-1]
    assert result.verdict == "pass"
    assert result.to_datatree()["prior_sbc"][variable.name].shape == (1, 12, *variable.shape)


@pytest.mark.parametrize("form", ["{}.{}.{}", "{}[{},{}]", "{}[{}, {}]"])
def test_a_matrix_and_a_scalar_from_a_file(form, rng, tmp_path):
    exact = {"P": MAPPING["P"], "sigma": stats.gamma(3)}
    matrix, sigma = MAPPING["P"].rvs((800, 2, 3), random_state=rng), rng.gamma(3, size=800)
    # Stan and JAGS write the first index fastest.
    columns = {form.format("P", i + 1, j + 1): matrix[:, i, j] for j in range(3) for i in range(2)}
    frame = pd.DataFrame({".chain": np.repeat([1, 2], 400), "s": sigma, **columns})
    frame.to_csv(path := tmp_path / "draws.csv", index=False)
    result = cc.check(path, exact, var_name={"sigma": "s"})
    np.testing.assert_array_equal(result.variables["P"], matrix.reshape(2, 400, 2, 3))
    frame.iloc[:, :-1].to_csv(path, index=False)
    with pytest.raises(cc.InputError, match=r"not the whole of one array of shape \(2, 3\)"):
        cc.check(path, exact, var_name={"sigma": "s"})


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        ({"family": "os.system"}, "not known"),
        ({"family": "GammaPoisson", "labels": ["a"]}, "damaged"),
        (
            {"family": "DirichletMultinomial", "labels": ["a", "b"], "counts": [1, -2], "prior": 1},
            "-2",
        ),
        (
            {"family": "Distributions", "variables": [{"variable": "x", "name": "describe"}]},
            "cannot be stored",
        ),
        ({"family": "GammaPoisson", "schema": 2}, "Upgrade"),
        ({"runs": []}, "not a problem file"),
    ],
)
def test_a_damaged_problem_file_is_bad_input(stored, words, write):
    with pytest.raises(cc.InputError, match=words):
        cc.load_problem(write(json.dumps({"schema": 1} | stored), "p.json"))
