"""Data in the containers that users have: matched by label, or refused."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import conjucheck as cc

PRIOR = {"mu": stats.norm(0, 5), "tau": stats.halfcauchy(scale=5)}
FIRST, SECOND = [28, 8, 3], [1, 10, 30]
ROWS = [[1, 2, 4], [3, 1, 1], [0, 5, 2], [2, 2, 7]]
WISHART = {"size": 1, "dof": 4}
PAIRS = {
    "se": lambda y, se: cc.HierarchicalNormal(y, se, PRIOR).se,
    "exposure": lambda y, each: cc.GammaPoisson(y, each, shape=1, rate=1).exposure,
    "shape": lambda y, each: cc.GammaPoisson(y, shape=each, rate=1).prior.shape,
    "rate": lambda y, each: cc.GammaPoisson(y, shape=1, rate=each).prior.rate,
    "prior": lambda y, each: cc.DirichletMultinomial(y, each).prior.alpha,
    "table": lambda y, each: cc.DirichletMultinomial({"A": y}, each).prior.alpha[0],
    "mixture": lambda y, each: cc.DirichletMixture(y, [each], [1]).priors[0],
    "update": lambda y, each: cc.Dirichlet(y).update(each).alpha - np.asarray(y),
    "response": lambda x, y: cc.LinearRegression(x, y).y,
    "column": lambda x, z: cc.NormalWishart({"x": x, "z": z}, mean=0, scatter=1, **WISHART).x[:, 1],
}


@pytest.mark.parametrize("pair", PAIRS.values(), ids=PAIRS)
@pytest.mark.parametrize("index", [None, list("abc")])
def test_a_sorted_series_is_matched_by_its_index(pair, index):
    first, second = pd.Series(FIRST, index), pd.Series(SECOND, index)
    assert pair(first.sort_values(), second).tolist() == [30, 10, 1]
    assert pair(first, second.iloc[[1, 2, 0]]).tolist() == SECOND
    assert pair(first.to_xarray(), second[::-1].to_xarray()).tolist() == SECOND
    assert pair(first.sort_values(), SECOND).tolist() == SECOND
    assert pair(FIRST, pd.Series(SECOND)).tolist() == SECOND
    assert pair(first, xr.DataArray(SECOND)).tolist() == SECOND


@pytest.mark.parametrize("pair", PAIRS.values(), ids=PAIRS)
@pytest.mark.parametrize("index", [[1, 2, 3], [0, 2, 5], list("abc")])
def test_a_default_index_is_not_paired_with_another(pair, index):
    for indexes in ((index, None), (None, index)):
        with pytest.raises(cc.InputError, match="by position"):
            pair(*map(pd.Series, (FIRST, SECOND), indexes))


def test_a_default_index_is_labelled_from_one():
    problem = cc.DirichletMultinomial(pd.Series(FIRST), {"3": 30, "1": 1, "2": 10})
    assert problem == cc.DirichletMultinomial(FIRST, SECOND)
    assert cc.Dirichlet(pd.Series([4, 6]), ["a", "b"]) == cc.Dirichlet({"a": 4, "b": 6})


def test_the_rows_of_tables_are_matched():
    frame = pd.DataFrame(ROWS)
    problem = cc.DirichletMultinomial(frame.iloc[::-1, ::-1], frame + 1)
    assert np.array_equal(problem.prior.alpha, np.flip(ROWS) + 1)
    weights = pd.Series([0.1, 0.2, 0.3, 0.4])
    mixture = cc.DirichletMixture(FIRST, (frame + 1)[::-1], weights)
    assert mixture.weights == pytest.approx([0.4, 0.3, 0.2, 0.1])


def test_a_prior_s_mean_and_matrix_are_matched():
    x, scatter = pd.DataFrame(ROWS)[[2, 0, 1]], pd.DataFrame(np.diag(SECOND))
    problem = cc.NormalWishart(x, mean=pd.Series(FIRST), scatter=scatter[::-1], **WISHART)
    assert (problem.mean.tolist(), np.diag(problem.scatter).tolist()) == ([3, 28, 8], [30, 1, 10])
    prior = {"beta": stats.norm(pd.Series(FIRST), 1), "sigma": stats.expon()}
    stored = cc.LinearRegression(x, [1, 2, 3, 5], prior).to_dict()["prior"]
    assert stored["beta"]["parameters"]["loc"] == [3, 28, 8]


def test_what_cannot_be_matched_is_refused():
    x = pd.Series(FIRST)
    with pytest.raises(cc.InputError, match="different orders"):
        cc.LinearRegression({"x": x, "z": x[::-1] ** 2}, SECOND)
    with pytest.raises(cc.InputError, match="SciPy pairs them by position"):
        cc.exact({"x": stats.norm(x.sort_values(), pd.Series(SECOND))})


@pytest.mark.parametrize(
    "times",
    [
        pd.Index([2001, 2002, 2005]),
        pd.Index(["999", "1000", "1001"]),
        pd.Index(["week 9", "week 10", "week 11"]),
        pd.Index(["2001-12", "2002-01", "2002-02"]),
        pd.date_range("2001-01-01", periods=3),
        pd.period_range("2001Q4", periods=3, freq="Q"),
    ],
)
def test_times_must_rise(times):
    counts = pd.Series(FIRST, times)
    assert cc.PoissonChangePoint(counts).counts.tolist() == FIRST
    for wrong in (counts[::-1], counts.iloc[[0, 2, 1]].to_dict()):
        with pytest.raises(cc.InputError, match="out of order"):
            cc.PoissonChangePoint(wrong)


def test_a_gap_in_the_years_is_noted():
    notes = cc.exact(cc.PoissonChangePoint({2001: 3, 2002: 1, 2005: 2})).notes
    assert "between '2002' and '2005'" in notes[-1]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (pd.to_timedelta([2, 3], "D"), "unit"),
        (pd.Series(pd.to_timedelta([2, 3], "D")), "unit"),
        ([np.timedelta64(2, "ns"), 3.0], "unit"),
        (pd.date_range("2001", periods=2, tz="UTC"), "unit"),
        (np.array([1 + 1j, 2]), "real"),
    ],
)
def test_other_things_are_not_taken_for_numbers(values, words):
    for build in (
        lambda: cc.GammaPoisson([4, 11], values, shape=1, rate=1),
        lambda: cc.GammaPoisson([4, 11], next(iter(values)), shape=1, rate=1),
        lambda: cc.ParetoUniform(values, shape=1, scale=1),
        lambda: cc.ParetoUniform([1], shape=1, scale=next(iter(values))),
    ):
        with pytest.raises(cc.InputError, match=words):
            build()


def test_a_truth_value_is_no_exposure():
    with pytest.raises(cc.InputError, match="truth value"):
        cc.GammaPoisson([4, 11], [True, 2.5], shape=1, rate=1)


def test_truth_values_among_the_predictors_are_indicators():
    line = cc.LinearRegression(pd.get_dummies(list("aabb")), [1, 2, 5, 8])
    assert line.posterior.marginals.mean[:2] == pytest.approx([1.5, 6.5])


@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_a_multivariate_mean_must_be_finite(wrong):
    with pytest.raises(cc.InputError, match=f"mean of 'x' holds {wrong}"):
        cc.exact({"x": stats.multivariate_normal([0, wrong])})


@pytest.mark.parametrize("scale", [np.inf, [1, [2, 3]], np.timedelta64(2, "ns")])
def test_a_distribution_s_parameters_must_be_numbers(scale):
    with pytest.raises(cc.InputError, match="parameter"):
        cc.exact({"x": stats.norm(0, scale)})


def test_estimates_of_the_size_1e9_have_a_proper_posterior():
    y, se = [28e9, 8e9, -3e9], [15, 10, 16]

    def density(tau):  # with mu integrated out, y is multivariate normal
        covariance = mpmath.diag([each**2 + tau**2 for each in se]) + 25 * mpmath.ones(3)
        squares = (mpmath.matrix(y).T * mpmath.lu_solve(covariance, y))[0]
        normal = mpmath.exp(-squares / 2) / mpmath.sqrt(mpmath.det(2 * mpmath.pi * covariance))
        return normal * 10 / mpmath.pi / (25 + tau**2)

    def integral(power):
        def scaled(u):
            return 1e50 * density(1e10 / u) * (1e10 / u) ** power * 1e10 / u**2

        return mpmath.quad(scaled, [0, 1, 2, 5], method="gauss-legendre", maxdegree=4) / 1e50

    problem, total = cc.HierarchicalNormal(y, se, PRIOR), integral(0)
    assert problem.log_evidence == pytest.approx(float(mpmath.log(total)), abs=1e-9)
    assert problem.posterior.marginals.mean[1] == pytest.approx(float(integral(1) / total), 1e-9)


def test_one_row_of_the_size_1e9_has_a_proper_posterior():
    prior = {"beta": stats.norm(0, 1), "sigma": stats.halfcauchy(scale=1)}
    # The prior's tail is 2 / (pi sigma^2), so 1e9 / sigma has a Rayleigh distribution.
    mean = cc.LinearRegression([1], [1e9], prior).posterior.marginals.mean[1]
    assert mean == pytest.approx(1e9 * np.sqrt(np.pi / 2), 1e-8)


@pytest.mark.parametrize(
    "prior", ["reference", {"beta": stats.norm(0, 1e10), "sigma": stats.expon()}]
)
def test_an_exact_fit_is_improper_under_a_predictor_of_the_size_1e9(prior):
    seconds = np.arange(20.0) ** 2
    X = {"one": np.ones(20), "time": 1.7e9 + seconds}
    with pytest.raises(cc.InputError, match="improper"):
        cc.LinearRegression(X, 2 * seconds, prior)
    y = 2 * seconds + np.resize([0.01, -0.01], 20)
    slope = cc.LinearRegression(X, y, prior).posterior.marginals.mean[1]
    assert slope == pytest.approx(stats.linregress(seconds, y).slope, abs=1e-7)


def test_what_rounding_would_spoil_is_refused():
    with pytest.raises(cc.InputError, match="too far from what the prior allows"):
        cc.HierarchicalNormal([28e9, 8e9], 1, PRIOR | {"tau": stats.uniform(0, 10)})


@pytest.mark.parametrize(("law", "means"), [(cc.Gamma, [1 / 3, 2]), (cc.Beta, [1 / 4, 2 / 3])])
def test_the_parameters_of_our_own_distributions_are_paired_by_index(law, means):
    assert law(pd.Series([1, 2]), pd.Series([3, 1]).sort_values()).mean == pytest.approx(means)
